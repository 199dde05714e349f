package tools

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"github.com/zettcode/zettcode/messages"
)

func TestDefaultSpecsAreSmallAndSelfContained(t *testing.T) {
	size := 0
	for _, tool := range []Tool{ReadFile(), WriteFile(), EditFile(), DeleteFile(), Glob(), Grep(), ViewImage(), AskUser()} {
		spec := asJSON(tool.Spec())
		size += len(spec)
		if strings.Contains(spec, `"$`) || !strings.Contains(spec, `"type":"object"`) {
			t.Error(spec)
		}
	}
	t.Log(size, "bytes")
	if size > 3700 {
		t.Error("the first request has no room for that")
	}
	if got := string(CompactContext().Schema()); got != `{"properties":{},"type":"object"}` {
		t.Errorf("without arguments: %s", got)
	}
}

func TestBadArgumentsNameTheFieldAndTheFix(t *testing.T) {
	s := newScratch(t)
	for _, c := range []struct {
		tool            Tool
		arguments, want string
	}{
		{ReadFile(), `{}`, "required field path is missing"},
		{ReadFile(), `{"path":null}`, "required field path is missing"},
		{ReadFile(), `[]`, "must be of type object, not array"},
		{ReadFile(), `{"path":" "}`, "path is empty"},
		{ReadFile(), `{"path":"a\u0000"}`, "NUL"},
		{ReadFile(), `{"file_path":"a"}`, "unknown field file_path; the required field path is missing"},
		{ReadFile(), `{"path":"a","offset":1}`, "The shape is {path: string, start_line?: integer, line_count?: integer"},
		{ReadFile(), `{"path":"a","start_line":"three"}`, "start_line must be of type integer, not string"},
		{ReadFile(), `{"path":"a","start_line":1e30}`, "start_line must be a plain int"},
		{WriteFile(), `{"path":"a"}`, "content is missing"},
		{EditFile(), `{"path":"a","edits":[]}`, "edits must have at least 1 item"},
		{EditFile(), `{"path":"a","edits":"[{"}`, "edits must be of type array, not string"},
		{EditFile(), `{"path":"a","edits":[{"old_text":"a"}]}`, "edits[0].new_text is missing"},
		{EditFile(), `{"path":"a","edits":[{"oldText":"a"}]}`, "unknown field edits[0].oldText; the required field edits[0].old_text is missing; the required field edits[0].new_text is missing"},
		{TodoWrite(), `{"todos":[{"content":"a","status":"done"}]}`, "todos[0].status must be one of: pending, in_progress, completed"},
		{CompactContext(), `{"now":true}`, "unknown field now\nThe shape is {}"},
	} {
		s.fails(c.tool, json.RawMessage(c.arguments), c.want)
	}
	if _, err := CompactContext().Prepare("", nil); err != nil {
		t.Errorf("no arguments: %v", err)
	}
	if _, err := ReadFile().Prepare("", []byte(`{"path":"a`)); err == nil || !strings.Contains(err.Error(), "not valid JSON") {
		t.Errorf("cut arguments: %v", err)
	}
}

func TestQuotedValuesMeanWhatTheySay(t *testing.T) {
	s := newScratch(t, "7", "1\n1\n")
	s.succeeds(EditFile(), json.RawMessage(`{"path":"7","edits":"[{\"old_text\":\"1\",\"new_text\":\"[]\",\"replace_all\":\"true\"}]"}`))
	s.gives(ReadFile(), json.RawMessage(`{"path":"7","start_line":"2","line_count":1.0}`), "2\t[]\n")
}

func TestFuncTakesAnyStruct(t *testing.T) {
	type node struct {
		Raw      string          `json:"raw,omitempty"`
		Name     string          `json:"name"`
		Weight   float64         `json:"weight,omitempty" jsonschema:"minimum=1,maximum=5"`
		Children []node          `json:"children,omitempty"`
		Labels   map[string]int  `json:"labels,omitempty"`
		Extra    json.RawMessage `json:"extra,omitempty"`
	}
	tool := Func("plant", "Plant a tree.", func(_ context.Context, n node) (string, error) {
		if len(n.Children) == 0 {
			return "so far", errors.New("no children")
		}
		return n.Children[0].Name, nil
	})
	s := newScratch(t)
	s.gives(tool, json.RawMessage(`{"name":"a","weight":2,"raw":null,"labels":{"x":1},"extra":{"y":[]},"children":[{"name":"b"}]}`), "b")
	s.fails(tool, node{Name: "a"}, "so far\nno children")
	s.fails(tool, node{Weight: 0.5}, "weight must be at least 1")
	s.fails(tool, node{Weight: 6}, "weight must be at most 5")
	if call, _ := tool.Prepare("", []byte(`{"raw":"{\"a\":1}","name":"oak"}`)); call.Action.Line(true) != "Called plant (oak)" {
		t.Error(call.Action)
	}
}

func TestActionsReadLikeALogAndPathsAreAbsolute(t *testing.T) {
	s := newScratch(t)
	t.Setenv("HOME", s.path("home"))
	for _, c := range []struct {
		tool       Tool
		args       any
		line, path string
	}{
		{ReadFile(), pathArgs{s.path("src/app.py")}, "Read src/app.py", "src/app.py"},
		{ReadFile(), pathArgs{"~/a"}, "Read home/a", "home/a"},
		{DeleteFile(), pathArgs{"../a"}, "Deleted " + s.path("../a"), "../a"},
		{EditFile(), replacing("./app.py", "a", "b", "c", "d"), "Edited app.py (2 edits)", "app.py"},
		{Grep(), grepArgs{Pattern: "TODO", Path: "src/"}, "Searched TODO in src", "src"},
		{Glob(), globArgs{Pattern: "*.go"}, "Listed *.go", ""},
		{Glob(), globArgs{Pattern: "../up/*"}, "Listed ../up/*", "../up"},
		{Glob(), globArgs{Pattern: "~/.ssh/*"}, "Listed ~/.ssh/*", "home/.ssh"},
	} {
		call, err := c.tool.Prepare(s.env.Workspace, []byte(asJSON(c.args)))
		if err != nil || call.Action.Line(true) != c.line || call.Path != s.path(c.path) {
			t.Errorf("%q at %s, %v; want %q at %s", call.Action.Line(true), call.Path, err, c.line, c.path)
		}
	}
}

func TestAskUser(t *testing.T) {
	s, args := newScratch(t), askUserArgs{Question: "Which?", Options: []string{"a", " ", "b"}, AllowMultiple: true}
	s.fails(AskUser(), args, "nobody")
	for picked, want := range []string{"cancelled the question", "answered: a", "answered:\n- a\n- b"} {
		s.env.Ask = func(_ context.Context, q messages.Question) (messages.Answer, error) { return q.Options[:picked], nil }
		s.succeeds(AskUser(), args, want)
	}
}

func TestTodosAndCompactionReachTheSession(t *testing.T) {
	s := newScratch(t)
	todos := []messages.Todo{{Content: "a", Status: messages.TodoCompleted}, {Content: "b", Status: messages.TodoPending}}
	for _, list := range [][]messages.Todo{todos, {}} {
		if got := s.succeeds(TodoWrite(), todoWriteArgs{list}).Display.Todos; asJSON(got) != asJSON(list) {
			t.Errorf("todos are %s", asJSON(got))
		}
	}
	if !s.succeeds(CompactContext(), struct{}{}).Compact {
		t.Error("no compaction was asked for")
	}
}
