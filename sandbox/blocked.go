package sandbox

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/zettcode/zettcode/internal/safefile"
)

// What programs print when the sandbox stops them, in lower case.
var (
	writeErrors   = []string{"read-only file system", "device or resource busy"}
	denialErrors  = []string{"permission denied", "operation not permitted", "eacces", "eperm"}
	socketErrors  = []string{".sock", "unix socket", "dial unix", "listen unix", "af_unix", "docker daemon", "connect to bus"}
	networkErrors = []string{
		"network is unreachable", "could not resolve", "couldn't resolve", "name resolution", "name or service not known", "nodename nor servname",
		"temporary failure resolving", "dial udp", "no such host", "unknownhostexception", "socket: ",
		"getaddrinfo", "eai_again", "enetunreach", "offline mode", "--offline",
	}
	loopbackErrors = []string{"dial tcp", "listen tcp", "connection refused", "failed to connect", "couldn't connect", "econnrefused", "listen eperm", "connect eperm"}
)

// Blocked says in a sentence what the sandbox probably kept a finished command from doing, or nothing.
// The system does not tell, so this goes by the command's output.
func (p *Process) Blocked() string {
	status, done := p.Status()
	if p.command.Jail == nil || !done {
		return ""
	}
	if len(p.restored) > 0 {
		return strings.Join(p.restored, " ")
	}
	if p.gate.hasRefused() {
		return "" // the cause is known, and in the notes
	}
	if path := p.command.Jail.hiddenFromGit(p.script, p.Tail(16<<10), p.command.Limits); path != "" {
		return "A rule denies " + path + ", so git in the sandbox takes it for deleted or changed, though it is not. " +
			"Keep it out of commits, and tell the user if one has it."
	}
	// A pipeline hides a failure in its status, but a success prints such words for other reasons too.
	tailBytes := 16 << 10
	if status.Code == 0 {
		tailBytes = 300
	}
	return p.command.Jail.explain(p.script, p.Tail(tailBytes), status.Code != 0, p.command.Limits)
}

func (j *Jail) explain(script, output string, failed bool, limits Limits) string {
	lower := strings.ToLower(output)
	shows := func(phrases []string) bool {
		return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(lower, phrase) })
	}
	denied := shows(denialErrors)
	// A hidden directory looks empty, so any failure may come from it.
	if failed || denied || output == "" {
		if path := j.policy.namedCredential(script + "\n" + output); path != "" {
			return "The sandbox hides " + path + ", which may hold credentials."
		}
	}
	if failed && slices.ContainsFunc(limits.Hidden, func(path string) bool { return strings.Contains(script+output, filepath.Base(path)) }) {
		return "The sandbox hides a path that this names, since a rule denies it."
	}
	switch {
	case shows(writeErrors) && limits.ReadOnlyWorkspace:
		return "The sandbox probably blocked a write: in plan mode the workspace is read-only, and only temporary directories are writable."
	case shows(writeErrors):
		return "The sandbox probably blocked a write: only the workspace and temporary directories are writable, less git's hooks and config, .zettcode, .agents, .claude, files such as .cursorignore, and what a rule denies."
	case (failed || denied) && shows(socketErrors) && !j.unixSockets:
		return "The sandbox probably blocked a unix socket. This system cannot tell a command's own from the host's, so it allows none: use a TCP port or a pipe."
	case denied && shows(socketErrors):
		return "The sandbox probably blocked a unix socket that was made outside it."
	case j.policy.options.Network:
	case !j.loopback && (shows(networkErrors) || shows(loopbackErrors)):
		return j.explainNoLoopback()
	case shows(networkErrors):
		return "The sandbox probably blocked the network: other hosts are reached only through the proxy in HTTPS_PROXY, which this program may not use."
	case failed && shows(loopbackErrors):
		return "If that server runs outside the sandbox, it is out of reach: commands have a private network, with only the servers that they have started."
	}
	if denied {
		return "The sandbox may have blocked this: it refuses writes outside the workspace and temporary directories, credential files, and sockets."
	}
	return ""
}

// hiddenFromGit returns a denied path that git reports as changed.
func (j *Jail) hiddenFromGit(script, output string, limits Limits) string {
	if len(limits.Hidden) == 0 || !strings.Contains(script, "git ") {
		return ""
	}
	for line := range strings.Lines(output) {
		words := strings.Fields(line)
		if len(words) < 2 || !slices.Contains([]string{"D", "M", "deleted:", "modified:", "delete"}, words[0]) {
			continue
		}
		changed := filepath.Join(j.policy.resolved().workspace, words[len(words)-1])
		if slices.ContainsFunc(limits.Hidden, func(hidden string) bool { return safefile.Within(changed, hidden) }) {
			return words[len(words)-1]
		}
	}
	return ""
}

func (j *Jail) explainNoLoopback() string {
	if j.proxy {
		return "The sandbox probably blocked the network: " + j.backend + " allows no servers and no loopback, only the proxy in HTTPS_PROXY."
	}
	return "The sandbox probably blocked the network: " + j.backend + " allows none, not even loopback. With bubblewrap it would."
}

// namedCredential returns a credential that exists and that text names.
func (p *Policy) namedCredential(text string) string {
	resolved := p.resolved()
	// A readable path inside a hidden one begins with its name.
	for _, rule := range resolved.rules {
		if rule.access != hidden && resolved.rules.above(rule.path).access == hidden {
			text = strings.ReplaceAll(text, rule.path, "")
		}
	}
	for _, rule := range resolved.rules.sorted() {
		if rule.access != hidden {
			continue
		}
		named := strings.Contains(text, rule.path)
		if rest, ok := strings.CutPrefix(rule.path, resolved.home+string(filepath.Separator)); ok {
			named = named || strings.Contains(text, "~/"+rest) || strings.Contains(text, "HOME/"+rest)
		}
		if named && safefile.Exists(rule.path) {
			return rule.path
		}
	}
	return ""
}
