package harness

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/zettcode/zettcode/internal/bash"
	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/plugins/internal/schema"
	"github.com/zettcode/zettcode/tools"
)

const (
	// marker starts a script's first line, which holds its header. One file is saved whole or not at all.
	marker  = "# zettcode tool: "
	maxFile = 128 << 10
	// maxArguments is below the length that Linux allows one argument of a program.
	maxArguments = 120 << 10
)

type header struct {
	Description    string         `json:"description"`
	Parameters     map[string]any `json:"parameters,omitempty"`
	TimeoutSeconds int            `json:"timeout_seconds,omitempty"`
}

type script struct {
	header
	name, code string
	// schema is what the model sees, and validator what its arguments must obey. Check sets both.
	schema    json.RawMessage
	validator *jsonschema.Resolved
}

func parse(name, text string) (*script, error) {
	first, code, _ := strings.Cut(strings.TrimLeft(text, " \t\n"), "\n")
	s := &script{name: name, code: code}
	encoded, marked := strings.CutPrefix(first, marker)
	if !marked || json.Unmarshal([]byte(encoded), &s.header) != nil {
		return nil, fmt.Errorf(`its first line must be %s{"description":"…","parameters":{…}}`, marker)
	}
	return s, s.check()
}

func (s *script) file() []byte {
	encoded, _ := json.Marshal(s.header) // it was JSON before
	return []byte(marker + string(encoded) + "\n" + s.code)
}

func (s *script) check() (err error) {
	switch {
	// A double underscore marks an MCP server's tool, and letter case does not tell files apart everywhere.
	case tools.CheckName(s.name) != nil || strings.Contains(s.name, "__") || s.name != strings.ToLower(s.name):
		return errors.New("its name must be at most 64 lower-case letters, digits and single underscores, and start with a letter")
	case strings.ContainsRune(s.code, 0):
		return errors.New(`its script holds a NUL character: write \0`)
	case len(s.file()) > maxFile:
		return fmt.Errorf("it is larger than %d KB", maxFile>>10)
	}
	s.schema, err = schema.Fit(s.Parameters)
	if err != nil {
		return err
	}
	var validator jsonschema.Schema
	encoded := s.schema
	if s.Parameters != nil {
		encoded, _ = json.Marshal(s.Parameters)
	}
	if err = json.Unmarshal(encoded, &validator); err == nil {
		validator.Schema = "" // the library refuses drafts that it does not know by name
		s.validator, err = validator.Resolve(nil)
	}
	if err != nil {
		return fmt.Errorf("its parameters are not a JSON Schema: %w", err)
	}
	return nil
}

func (s *script) tool() tools.Tool {
	return tools.Tool{
		Name: s.name, Description: s.Description, Effect: tools.Runs,
		Schema: func() json.RawMessage { return s.schema }, Prepare: s.prepare,
	}
}

// defaultSeconds is spelled out, since a script that overruns is killed and does not become a job.
const defaultSeconds = 120

// prepare makes a call of run_shell, which so gets the shell's permission, sandbox and limits.
func (s *script) prepare(workspace string, arguments json.RawMessage) (tools.Call, error) {
	if len(arguments) > maxArguments {
		return tools.Call{}, fmt.Errorf("the arguments are larger than %d KB: pass the name of a file instead", maxArguments>>10)
	}
	var values map[string]any
	err := json.Unmarshal(arguments, &values)
	if err == nil {
		err = s.validator.Validate(values)
	}
	if err != nil {
		return tools.Call{}, fmt.Errorf("invalid arguments for %s: %w", s.name, err)
	}
	shell, _ := json.Marshal(struct {
		Command        string `json:"command"`
		TimeoutSeconds int    `json:"timeout_seconds"`
	}{s.command(string(arguments)), cmp.Or(s.TimeoutSeconds, defaultSeconds)})
	call, err := tools.RunShell().Prepare(workspace, shell)
	call.Action = messages.Action{Doing: "Running", Done: "Ran", Subject: s.name, Detail: schema.ArgSummary(arguments)}
	return call, err
}

// command holds the whole script: the user approves what will run, and the sandbox needs no access to the file.
func (s *script) command(arguments string) string {
	end := "PYTHON"
	for strings.Contains(s.code, end) {
		end += "_"
	}
	return fmt.Sprintf("python3 - %s <<'%s'\n%s\n%s", bash.Quote(arguments), end, strings.TrimRight(s.code, "\n"), end)
}
