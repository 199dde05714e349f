package sandbox

import (
	"path/filepath"
	"slices"
	"strings"
)

// What programs print when the sandbox stops them, in lower case.
var (
	writeErrors   = []string{"read-only file system", "device or resource busy"}
	denialErrors  = []string{"permission denied", "operation not permitted", "eacces", "eperm"}
	socketErrors  = []string{".sock", "unix socket", "dial unix", "listen unix", "af_unix", "docker daemon", "connect to bus"}
	networkErrors = []string{
		"network is unreachable", "could not resolve", "couldn't resolve", "name resolution", "name or service not known", "nodename nor servname",
		"temporary failure resolving", "dial tcp", "dial udp", "listen tcp", "connection refused", "failed to connect", "couldn't connect", "socket: ",
		"getaddrinfo", "eai_again", "enetunreach", "econnrefused", "listen eperm", "connect eperm", "offline mode", "--offline",
	}
)

// Blocked says in a sentence what the sandbox probably kept a finished command from doing, or nothing.
// The system does not tell, so this goes by the command's output.
func (p *Process) Blocked() string {
	status, done := p.Status()
	if p.command.Jail == nil || !done {
		return ""
	}
	if p.removedRedirection {
		return "The sandbox removed .git/commondir, which would give git another config and other hooks."
	}
	// A pipeline hides a failure in its status, but a success prints such words for other reasons too.
	tailBytes := 16 << 10
	if status.Code == 0 {
		tailBytes = 300
	}
	return p.command.Jail.explain(p.script, p.Tail(tailBytes), status.Code != 0)
}

func (j *Jail) explain(script, output string, failed bool) string {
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
	switch {
	case shows(writeErrors):
		return "The sandbox probably blocked a write: only the workspace and temporary directories are writable, less git's hooks and config, .zettcode and .agents."
	case (failed || denied) && shows(socketErrors):
		return "The sandbox probably blocked a unix socket: it allows none."
	case j.policy.options.Network || !shows(networkErrors):
	case j.backend == "bubblewrap":
		return "The sandbox probably blocked the network: each command has only a loopback of its own, so start a server and its client in one command."
	default:
		return "The sandbox probably blocked the network, which includes loopback."
	}
	if denied {
		return "The sandbox may have blocked this: it refuses writes outside the workspace and temporary directories, credential files, and sockets."
	}
	return ""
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
		if named && exists(rule.path) {
			return rule.path
		}
	}
	return ""
}
