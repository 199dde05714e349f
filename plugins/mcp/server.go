package mcp

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/zettcode/zettcode/internal/bash"
	"github.com/zettcode/zettcode/internal/plain"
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
	// EnvFile is a dotenv file with more variables. Those that hold a model key are left out.
	EnvFile string
	// Dir is where the command runs. It is relative to the workspace.
	Dir     string
	URL     string
	Headers map[string]string
	// SSE chooses the older transport in place of Streamable HTTP.
	SSE bool
	// OAuth is for a server that cannot register a client by itself, or that a program signs in to.
	OAuth OAuth
	// IncludeTools names the only tools to use, unless it is nil. ExcludeTools names tools to leave out.
	IncludeTools, ExcludeTools []string
	// Timeout is how long a call may go without a result or progress. Zero means 5 minutes.
	Timeout time.Duration

	// variables is nil for a server that is given in code, whose text is taken as it is.
	variables map[string]string
	// project stands in for the workspace, if it is set.
	project string
	keyless bool
}

// maskedServer has no methods, so fmt and slog show its fields.
type maskedServer Server

func (s Server) masked() maskedServer { return maskedServer(s.replaceSecrets(secrets.Mask)) }

func (s Server) replaceSecrets(r secrets.Replacer) Server {
	s.URL, s.Env, s.Headers, s.Args = r.URL(s.URL), r.Map(s.Env), r.Map(s.Headers), slices.Clone(s.Args)
	s.OAuth.ClientSecret, s.OAuth.PrivateKey = r(s.OAuth.ClientSecret), r(s.OAuth.PrivateKey)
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

// In returns a server of the project in a directory, which is where it starts and what ${workspaceFolder} means.
func (s Server) In(project string) Server {
	s.project = project
	return s
}

// With returns a server with one more variable, for its ${NAME} and its environment.
func (s Server) With(name, value string) Server {
	variables := map[string]string{name: value}
	maps.Copy(variables, s.variables)
	s.variables = variables
	return s
}

// Keyless returns a server that fails rather than get a model key through ${VAR}, or have another secret sent to its address.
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
	return s.OAuth.check()
}

// Describe returns lines that say all that the server runs and gets. Variables show by name, never by value.
func (s Server) Describe(host *plugins.Host) []string {
	lines := []string{"connects to " + s.URL}
	if s.Command != "" {
		lines[0] = "runs " + s.target()
	}
	if s.EnvFile != "" {
		lines = append(lines, "with the variables in "+s.EnvFile)
	}
	if o := s.OAuth; o.ClientID+o.ClientSecret+o.PrivateKey != "" {
		lines = append(lines, strings.TrimSpace("with the OAuth client "+o.ClientID+" "+o.ClientSecret+" "+o.PrivateKey))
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

// Warnings returns lines about the secrets of the environment that would go to the server's address.
func (s Server) Warnings(host *plugins.Host) (lines []string) {
	if s.URL == "" {
		return nil
	}
	for _, name := range s.resolve(host).private {
		lines = append(lines, "and so sends YOUR SECRET from $"+name+" to the server "+s.Name)
	}
	return lines
}

// Target returns the command or the address, without secrets.
func (s Server) Target() string { return Server(s.masked()).target() }

func (s Server) target() string {
	if s.Command == "" {
		return s.URL
	}
	return bash.Join(append([]string{s.Command}, s.Args...)...)
}

// SameAs reports whether two entries stand for one server, whatever their names and their files' forms.
func (s Server) SameAs(other Server, workspace string) bool {
	identity := func(s Server) string {
		s = s.mapTexts(strings.NewReplacer("${env:", "${", "${"+projectVariable+"}", "${workspaceFolder}").Replace)
		if s.URL != "" {
			return fmt.Sprintf("%q %q", strings.TrimSuffix(s.URL, "/"), s.Headers)
		}
		dir := strings.TrimPrefix(s.Dir, "${workspaceFolder}")
		return fmt.Sprintf("%q %q %q %q %q", s.target(), s.Env, s.EnvFile, dir, cmp.Or(s.project, workspace))
	}
	return identity(s) == identity(other)
}

func (s Server) offers(tool string) bool {
	return (s.IncludeTools == nil || slices.Contains(s.IncludeTools, tool)) && !slices.Contains(s.ExcludeTools, tool)
}

// ErrMissing is the error for a name that no server has.
var ErrMissing = errors.New("there is no MCP server")

// Missing returns the error for a name that is not among the servers' names.
func Missing(name string, names []string) error {
	if len(names) == 0 {
		return fmt.Errorf("%w %s, nor any other", ErrMissing, name)
	}
	return fmt.Errorf("%w %s. %s", ErrMissing, name, plain.Suggest(name, names))
}
