package mcp

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/zettcode/zettcode/internal/bash"
	"github.com/zettcode/zettcode/internal/safefile"
	"github.com/zettcode/zettcode/internal/secrets"
	"github.com/zettcode/zettcode/plugins"
)

// Server says how to reach an MCP server: by a Command, or at a URL.
type Server struct {
	Name    string
	Command string
	Args    []string
	// Env is added to the inherited variables, which hold no model key.
	Env map[string]string
	// Dir is where the command runs. It is relative to the workspace.
	Dir     string
	URL     string
	Headers map[string]string
	// SSE chooses the older transport in place of Streamable HTTP.
	SSE bool
	// Timeout is how long a call may go without a result or progress. Zero means 5 minutes.
	Timeout time.Duration

	// variables is nil for a server that is given in code, whose text is taken as it is.
	variables map[string]string
	keyless   bool
}

// maskedServer has no methods, so fmt and slog show its fields.
type maskedServer Server

func (s Server) masked() maskedServer { return maskedServer(s.replaceSecrets(secrets.Mask)) }

func (s Server) replaceSecrets(r secrets.Replacer) Server {
	s.URL, s.Env, s.Headers, s.Args = r.URL(s.URL), r.Map(s.Env), r.Map(s.Headers), slices.Clone(s.Args)
	flag := ""
	for i, arg := range s.Args {
		switch name, value, assigns := strings.Cut(arg, "="); {
		case assigns && !strings.Contains(name, "://") && !secrets.IsSecretName(flag):
			s.Args[i], flag = name+"="+r.Value(name, value), ""
		case strings.HasPrefix(arg, "-"):
			flag = arg
		default:
			s.Args[i], flag = r.Value(flag, arg), ""
		}
	}
	return s
}

// Format prints the server without its secrets.
func (s Server) Format(f fmt.State, verb rune) { fmt.Fprintf(f, fmt.FormatString(f, verb), s.masked()) }

// LogValue is the server without its secrets.
func (s Server) LogValue() slog.Value { return slog.AnyValue(s.masked()) }

// Keyless returns a server that fails rather than get a model key through ${VAR}.
func (s Server) Keyless() Server {
	s.keyless = true
	return s
}

func (s Server) check() error {
	switch {
	case strings.TrimSpace(s.Name) == "":
		return errors.New("it needs a name")
	case (s.Command == "") == (s.URL == ""):
		return errors.New("it needs either a command or a url")
	case s.Timeout < 0:
		return errors.New("its timeout is negative")
	}
	return nil
}

// Describe returns lines that say all that the server runs and gets. Variables show by name, never by value.
func (s Server) Describe(host *plugins.Host) []string {
	lines := []string{"connects to " + s.URL}
	if s.Command != "" {
		lines[0] = "runs " + bash.Quote(s.Command)
		for _, arg := range s.Args {
			lines[0] += " " + bash.Quote(arg)
		}
	}
	if s.Dir != "" {
		lines = append(lines, "in "+s.Dir)
	}
	for _, name := range slices.Sorted(maps.Keys(s.Env)) {
		lines = append(lines, "with "+bash.Quote(name)+"="+bash.Quote(s.Env[name]))
	}
	for _, name := range slices.Sorted(maps.Keys(s.Headers)) {
		lines = append(lines, "with the header "+name+": "+s.Headers[name])
	}
	for _, name := range s.resolve(host).keys {
		lines = append(lines, "and so gets YOUR MODEL KEY from $"+name)
	}
	return lines
}

// resolvedServer is a server with its variables filled in.
type resolvedServer struct {
	Server
	// unset names the variables that have no value, and keys those that hold a model key.
	unset, keys []string
	// own are the server's secrets, and client those of everything else.
	own, client *secrets.Set
}

func (e *resolvedServer) redact(text string) string { return e.own.Redact(e.client.Redact(text)) }

func (s Server) resolve(host *plugins.Host) *resolvedServer {
	e := &resolvedServer{Server: s, own: secrets.New(), client: host.Secrets}
	if s.variables != nil {
		fill := func(text string) string { return e.fill(text, host) }
		e.Command, e.Dir, e.URL = fill(s.Command), fill(s.Dir), fill(s.URL)
		e.Args, e.Env, e.Headers = slices.Clone(s.Args), maps.Clone(s.Env), maps.Clone(s.Headers)
		for i, arg := range e.Args {
			e.Args[i] = fill(arg)
		}
		for _, table := range []map[string]string{e.Env, e.Headers} {
			for name, value := range table {
				table[name] = fill(value)
			}
		}
	}
	e.own.Add(secrets.Collect(func(found secrets.Replacer) { e.replaceSecrets(found) })...)
	slices.Sort(e.unset)
	slices.Sort(e.keys)
	e.keys = slices.Compact(e.keys)
	return e
}

// fill replaces ${NAME}, ${env:NAME}, ${NAME:-default} and a leading ~. A bare $ stays, for the shell of a command.
func (e *resolvedServer) fill(text string, host *plugins.Host) string {
	text, _ = safefile.ExpandHome(text) // without a home directory it stays as it is
	return regexp.MustCompile(`\$\{[^}]*}`).ReplaceAllStringFunc(text, func(reference string) string {
		name, fallback, optional := strings.Cut(strings.TrimPrefix(reference[2:len(reference)-1], "env:"), ":-")
		value, set := e.lookup(name, host)
		if !set && !optional {
			e.unset = append(e.unset, name)
		}
		return cmp.Or(value, fallback)
	})
}

func (e *resolvedServer) lookup(name string, host *plugins.Host) (value string, set bool) {
	value, set = e.variables[name]
	switch {
	case set:
		return value, true
	case name == "workspaceFolder":
		return host.Config.Workspace, true
	case name == "userHome":
		home, err := os.UserHomeDir()
		return home, err == nil
	}
	value, set = os.LookupEnv(name)
	if slices.Contains(host.Secrets.Withheld(), name) || host.Secrets.HoldsKey(value) {
		e.keys = append(e.keys, name)
	}
	if secrets.IsSecretName(name) {
		e.own.Add(value)
	}
	return value, set
}

// checkStartable returns why the server cannot start, if there is a reason.
func (e *resolvedServer) checkStartable() error {
	switch {
	case e.keyless && len(e.keys) > 0:
		return fmt.Errorf("it asks for the model key in $%s, which it gets only once you have seen that in /trust", e.keys[0])
	case len(e.unset) > 0:
		return fmt.Errorf("$%s is not set. Set it before you start zettcode, or write ${%[1]s:-default}", e.unset[0])
	}
	return e.check()
}
