package mcp

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/zettcode/zettcode/internal/plain"
	"github.com/zettcode/zettcode/internal/safefile"
	"github.com/zettcode/zettcode/internal/secrets"
	"github.com/zettcode/zettcode/plugins"
	"github.com/zettcode/zettcode/plugins/internal/source"
)

// resolvedServer is a server with its variables filled in.
type resolvedServer struct {
	Server
	// unset names the variables that have no value, keys those that hold a model key, and private those that hold another secret.
	unset, keys, private []string
	// own are the server's secrets, and client those of everything else.
	own, client *secrets.Set
}

func (e *resolvedServer) redact(text string) string { return e.own.Redact(e.client.Redact(text)) }

// errorText returns an error as one line, without the server's secrets.
func (e *resolvedServer) errorText(err error) string {
	return plain.Visible(plain.Line(e.redact(withoutURL(err.Error(), e.URL)), 1000))
}

func (s Server) resolve(host *plugins.Host) *resolvedServer {
	s.project = cmp.Or(s.project, host.Config.Workspace)
	e := &resolvedServer{Server: s, own: secrets.New(), client: host.Secrets}
	if s.variables != nil {
		e.Server = s.mapTexts(e.fill)
	}
	e.own.Add(secrets.Collect(func(found secrets.Replacer) { e.replaceSecrets(found) })...)
	for _, names := range []*[]string{&e.unset, &e.keys, &e.private} {
		slices.Sort(*names)
		*names = slices.Compact(*names)
	}
	return e
}

// hideSecrets masks the secrets of the server's entry in all text, since the server may quote them. It judges them as
// the environment's, which is stricter than for an error: a harmless value would be masked in the user's code too.
func (e *resolvedServer) hideSecrets() {
	variables := []string{"url=" + e.URL, "clientSecret=" + e.OAuth.ClientSecret, "privateKey=" + e.OAuth.PrivateKey}
	for _, table := range []map[string]string{e.Env, e.Headers} {
		for _, name := range slices.Sorted(maps.Keys(table)) {
			variables = append(variables, name+"="+table[name])
		}
	}
	flag := "argument"
	for _, arg := range e.Args {
		// An argument may be a flag's value, or have a name of its own, as a header does.
		bare := strings.TrimLeft(arg, "-")
		variables = append(variables, strings.Replace(bare, ": ", "=", 1))
		if bare == arg {
			variables = append(variables, flag+"="+arg)
		}
		flag = "argument"
		if bare != arg && !strings.Contains(arg, "=") {
			flag = bare
		}
	}
	e.client.AddEnvironment(variables)
}

// mapTexts returns a copy in which each text that may hold variables is changed.
func (s Server) mapTexts(change func(string) string) Server {
	for _, text := range []*string{&s.Command, &s.Dir, &s.EnvFile, &s.URL, &s.OAuth.ClientID, &s.OAuth.ClientSecret, &s.OAuth.PrivateKey} {
		*text = change(*text)
	}
	s.Args, s.Env, s.Headers = slices.Clone(s.Args), maps.Clone(s.Env), maps.Clone(s.Headers)
	for i, arg := range s.Args {
		s.Args[i] = change(arg)
	}
	for _, table := range []map[string]string{s.Env, s.Headers} {
		for name, value := range table {
			table[name] = change(value)
		}
	}
	return s
}

// fill replaces ${NAME}, ${env:NAME}, ${NAME:-default} and a leading ~. A bare $ stays, for the shell of a command.
func (e *resolvedServer) fill(text string) string {
	text, _ = safefile.ExpandHome(text) // without a home directory it stays as it is
	if !strings.Contains(text, "${") {
		return text
	}
	return regexp.MustCompile(`\$\{[^}]*}`).ReplaceAllStringFunc(text, func(reference string) string {
		name, fallback, optional := strings.Cut(strings.TrimPrefix(reference[2:len(reference)-1], "env:"), ":-")
		value, set := e.lookup(name)
		if !set && !optional {
			e.unset = append(e.unset, name)
		}
		return cmp.Or(value, fallback)
	})
}

func (e *resolvedServer) lookup(name string) (value string, set bool) {
	if own, ok := e.variables[name]; ok {
		return own, true
	}
	switch name {
	case "workspaceFolder", "workspaceRoot", "cwd", projectVariable:
		return e.project, true
	case "workspaceFolderBasename":
		return filepath.Base(e.project), true
	case "pathSeparator", "/":
		return string(filepath.Separator), true
	case "userHome":
		home, err := os.UserHomeDir()
		return home, err == nil
	}
	value, set = os.LookupEnv(name)
	found := slices.DeleteFunc(secrets.Collect(func(r secrets.Replacer) { r.Value(name, value) }), func(secret string) bool { return secret == "" })
	e.own.Add(found...)
	if slices.Contains(e.client.Withheld(), name) || e.client.HoldsKey(value) {
		e.keys = append(e.keys, name)
	} else if len(found) > 0 || e.client.FoundIn(value) {
		e.private = append(e.private, name)
	}
	return value, set
}

// checkStartable returns why the server cannot start, if there is a reason.
func (e *resolvedServer) checkStartable() error {
	const review = "which it gets only once you have seen that in /trust, in a start without --trust"
	switch {
	case e.keyless && len(e.keys) > 0:
		return fmt.Errorf("it asks for the model key in $%s, %s", e.keys[0], review)
	case e.keyless && len(e.private) > 0 && e.URL != "":
		return fmt.Errorf("it asks for the secret in $%s, %s. Or make it your own with `zettcode mcp add`", e.private[0], review)
	case len(e.unset) > 0 && strings.Contains(e.unset[0], ":"):
		return fmt.Errorf("only an editor can fill in ${%s}. Write the value or a ${VARIABLE}", e.unset[0])
	case len(e.unset) > 0:
		return fmt.Errorf("$%s is not set. Set it before you start zettcode, or write ${%[1]s:-default}", e.unset[0])
	}
	return e.check()
}

// projectVariable is what servers that were written for Claude Code find their project by.
const projectVariable = "CLAUDE_PROJECT_DIR"

// path resolves a name in the server's project.
func (e *resolvedServer) path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(e.project, name)
}

// environment returns the variables that the server's program gets beside the inherited ones.
func (e *resolvedServer) environment() (map[string]string, error) {
	env := map[string]string{projectVariable: e.project}
	maps.Copy(env, e.variables)
	if e.EnvFile != "" {
		file, err := source.Dir{}.Read(e.path(e.EnvFile), 1<<20)
		if err != nil {
			return nil, fmt.Errorf("its envFile cannot be read: %w", err)
		}
		e.client.AddDotenv(file.Text())
		maps.Copy(env, secrets.DotenvValues(file.Text()))
		maps.DeleteFunc(env, func(_, value string) bool { return e.client.HoldsKey(value) })
	}
	maps.Copy(env, e.Env)
	return env, nil
}
