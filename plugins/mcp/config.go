package mcp

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/jsonc"

	"github.com/zettcode/zettcode/internal/plain"
)

// Entry is a server as mcp.json and plugin.toml describe it.
type Entry struct {
	Type           string            `json:"type" toml:"type"`
	Command        string            `json:"command" toml:"command"`
	Args           []scalar          `json:"args" toml:"args"`
	Env            map[string]scalar `json:"env" toml:"env"`
	Cwd            string            `json:"cwd" toml:"cwd"`
	URL            string            `json:"url" toml:"url"`
	Headers        map[string]scalar `json:"headers" toml:"headers"`
	TimeoutSeconds int               `json:"timeout_seconds" toml:"timeout_seconds"`
}

// scalar is text, which in JSON may lack its quotes, as in "PORT": 8080.
type scalar string

// UnmarshalJSON takes a string, a number, true or false.
func (w *scalar) UnmarshalJSON(data []byte) error {
	if strings.ContainsAny(string(data[:1]), `"[{n`) {
		return json.Unmarshal(data, (*string)(w))
	}
	*w = scalar(data)
	return nil
}

// Server returns the entry's server. Its ${VAR} are filled in at its start, from variables and then the environment.
func (e Entry) Server(name string, variables map[string]string) (Server, error) {
	s := Server{
		Name: name, Command: strings.TrimSpace(e.Command), Dir: e.Cwd, URL: strings.TrimSpace(e.URL), Env: texts(e.Env), Headers: texts(e.Headers),
		SSE: strings.EqualFold(e.Type, "sse"), Timeout: time.Duration(min(e.TimeoutSeconds, 24*60*60)) * time.Second,
		variables: map[string]string{},
	}
	maps.Copy(s.variables, variables)
	for _, arg := range e.Args {
		s.Args = append(s.Args, string(arg))
	}
	return s, s.check()
}

func texts(scalars map[string]scalar) map[string]string {
	table := make(map[string]string, len(scalars))
	for key, value := range scalars {
		table[key] = string(value)
	}
	return table
}

// Parse returns the servers of an mcp.json by name, and what is wrong with the others. It may have comments and trailing commas.
func Parse(text string) (servers []Server, problems []error) {
	data := jsonc.ToJSON([]byte(text))
	if strings.TrimSpace(string(data)) == "" {
		return nil, nil
	}
	var keys map[string]json.RawMessage
	var file struct{ Servers, MCPServers map[string]json.RawMessage }
	if err := cmp.Or(json.Unmarshal(data, &keys), json.Unmarshal(data, &file)); err != nil {
		return nil, []error{explainJSON(err, data)}
	}
	delete(keys, "$schema")
	if file.Servers == nil && file.MCPServers == nil && len(keys) > 0 {
		return nil, []error{errors.New(`it lists no servers. Put them in {"mcpServers": {"NAME": {…}}}`)}
	}
	entries := map[string]json.RawMessage{}
	maps.Copy(entries, file.Servers)
	maps.Copy(entries, file.MCPServers)
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		if s, on, err := parseEntry(name, entries[name]); err != nil {
			problems = append(problems, fmt.Errorf("the server %s: %w", name, err))
		} else if on {
			servers = append(servers, s)
		}
	}
	return servers, problems
}

// parseEntry also knows the spellings of other agents, and passes over the keys that only they use.
func parseEntry(name string, data json.RawMessage) (s Server, on bool, err error) {
	entry := struct {
		Entry
		ServerURL, HTTPURL string
		Disabled, Enabled  bool
	}{Enabled: true}
	if err := json.Unmarshal(data, &entry); err != nil {
		return s, false, explainJSON(err, data)
	}
	if entry.Disabled || !entry.Enabled {
		return s, false, nil
	}
	entry.URL = cmp.Or(entry.URL, entry.HTTPURL, entry.ServerURL)
	s, err = entry.Server(name, nil)
	return s, true, err
}

func explainJSON(err error, data []byte) error {
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Errorf("line %d: invalid JSON: %w", 1+strings.Count(plain.Head(string(data), int(syntax.Offset)), "\n"), err)
	}
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		wanted := map[string]string{"slice": "a list in brackets", "string": "text in quotes", "bool": "true or false", "int": "a whole number"}
		return fmt.Errorf("%s must be %s, not a JSON %s", cmp.Or(strings.TrimPrefix(mismatch.Field, "Entry."), "it"),
			cmp.Or(wanted[mismatch.Type.Kind().String()], "an object in braces"), mismatch.Value)
	}
	return err
}
