package mcp

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/tidwall/gjson"

	"github.com/zettcode/zettcode/internal/plain"
	"github.com/zettcode/zettcode/internal/safefile"
	"github.com/zettcode/zettcode/internal/tomldoc"
	"github.com/zettcode/zettcode/plugins/internal/source"
)

// maxAgentFile is large, since Claude Code keeps its history beside its servers.
const maxAgentFile = 256 << 20

// AgentFile is where another agent keeps the user's own servers.
type AgentFile struct {
	Agent, Path string
	parse       func(text, workspace string) ([]Server, []error)
}

// AgentFiles returns the files, which need not exist.
func AgentFiles() []AgentFile {
	home, err := os.UserHomeDir()
	settings, noSettings := os.UserConfigDir()
	if err != nil || noSettings != nil {
		return nil
	}
	whole := func(text, _ string) ([]Server, []error) { return Parse(text) }
	return []AgentFile{
		{"Claude Code", filepath.Join(cmp.Or(os.Getenv("CLAUDE_CONFIG_DIR"), home), ".claude.json"), parseClaude},
		{"Cursor", filepath.Join(home, ".cursor", "mcp.json"), whole},
		{"VS Code", filepath.Join(settings, "Code", "User", "mcp.json"), whole},
		{"Codex", filepath.Join(cmp.Or(os.Getenv("CODEX_HOME"), filepath.Join(home, ".codex")), "config.toml"), parseCodex},
		{"Gemini CLI", filepath.Join(home, ".gemini", "settings.json"), parseGemini},
	}
}

// Servers returns the file's servers, and what is wrong with the others. It may take long.
func (f AgentFile) Servers(workspace string) (servers []Server, problems []error) {
	file, err := source.Dir{}.Read(f.Path, maxAgentFile)
	if safefile.IsMissing(err) {
		return nil, nil
	} else if err != nil {
		return nil, []error{err}
	}
	servers, problems = f.parse(plain.Decode(file.Data), workspace)
	for i, err := range problems {
		problems[i] = fmt.Errorf("%s: %w", f.Path, err)
	}
	return servers, problems
}

// parseTable parses the servers of one object in a larger text.
func parseTable(text string, table gjson.Result) ([]Server, []error) {
	if !table.Exists() {
		return nil, nil
	}
	return Parse(strings.Repeat("\n", strings.Count(text[:table.Index], "\n")) + `{"mcpServers":` + table.Raw + "}")
}

// parseClaude also returns those that the user has added for this workspace, which come first.
func parseClaude(text, workspace string) (servers []Server, problems []error) {
	if !gjson.Valid(text) {
		if _, err := parseDocument(text); err != nil {
			return nil, []error{err}
		}
	}
	for _, path := range []string{"projects." + gjson.Escape(filepath.ToSlash(workspace)) + ".mcpServers", "mcpServers"} {
		more, failures := parseTable(text, gjson.Get(text, path))
		servers, problems = append(servers, more...), append(problems, failures...)
	}
	return servers, problems
}

func parseGemini(text, _ string) ([]Server, []error) {
	d, err := parseDocument(text)
	if err != nil {
		return nil, []error{err}
	}
	servers, problems := parseTable(d.bare, gjson.Get(d.bare, "mcpServers"))
	bare := regexp.MustCompile(`\$([A-Za-z_]\w*)`)
	for i, server := range servers {
		servers[i] = server.mapTexts(func(text string) string { return bare.ReplaceAllString(text, "$${$1}") })
	}
	return servers, problems
}

type codexEntry struct {
	Command, URL, Cwd string
	Args              []scalar
	Env               map[string]scalar
	Enabled           *bool
	Scopes            Scopes
	Headers           map[string]scalar `toml:"http_headers"`
	HeaderVariables   map[string]string `toml:"env_http_headers"`
	TokenVariable     string            `toml:"bearer_token_env_var"`
	Timeout           float64           `toml:"tool_timeout_sec"`
	EnabledTools      []string          `toml:"enabled_tools"`
	DisabledTools     []string          `toml:"disabled_tools"`
	OAuth             struct {
		ClientID string `toml:"client_id"`
	}
}

func parseCodex(text, _ string) (servers []Server, problems []error) {
	var file struct {
		Servers map[string]any `toml:"mcp_servers"`
	}
	document := tomldoc.Parse(text)
	if err := toml.Unmarshal([]byte(text), &file); err != nil {
		if invalid, ok := errors.AsType[*toml.DecodeError](err); ok {
			line, _ := invalid.Position()
			err = fmt.Errorf("line %d: %w", line, err)
		}
		return nil, []error{err}
	}
	for _, name := range slices.Sorted(maps.Keys(file.Servers)) {
		// Each is decoded alone, so that a wrong one costs no other.
		var c codexEntry
		table, err := toml.Marshal(file.Servers[name])
		err = cmp.Or(err, toml.Unmarshal(table, &c))
		server, invalid := c.entry().Server(name, nil)
		err = cmp.Or(err, invalid)
		switch {
		case c.Enabled != nil && !*c.Enabled:
		case err != nil:
			problems = append(problems, fmt.Errorf("line %d: the server %s: %w", document.Line("mcp_servers."+strings.ToLower(name)), name, err))
		default:
			servers = append(servers, server)
		}
	}
	return servers, problems
}

func (c codexEntry) entry() Entry {
	e := Entry{
		Command: c.Command, Args: c.Args, Env: c.Env, Cwd: c.Cwd, URL: c.URL, Headers: convertValues[scalar](c.Headers),
		OAuth: OAuth{ClientID: c.OAuth.ClientID, Scopes: c.Scopes}, IncludeTools: c.EnabledTools, ExcludeTools: c.DisabledTools, TimeoutSeconds: int(min(c.Timeout, 1e6)),
	}
	for header, variable := range c.HeaderVariables {
		e.Headers[header] = scalar("${" + variable + ":-}")
	}
	if c.TokenVariable != "" {
		e.Headers["Authorization"] = scalar("Bearer ${" + c.TokenVariable + "}")
	}
	return e
}
