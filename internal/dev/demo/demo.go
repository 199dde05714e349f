// Package demo is a small project with a failing test, and a scripted model that fixes it with the real tools.
package demo

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/providers"
	"github.com/zettcode/zettcode/providers/scripted"
)

// Request is what the user asks for, and Title what the model calls the session.
const (
	Request = "TestPaging fails: add limit/offset paging to GET /users"
	Title   = "Page the user list"
)

const (
	source = `package api

// ListUsers answers GET /users.
func ListUsers(all []string, limit, offset int) []string {
	return all
}
`
	paging = `	limit = min(max(limit, 1), 100) // never the whole table
	offset = min(max(offset, 0), len(all))
	return all[offset:min(offset+limit, len(all))]`

	test = `package api

import "testing"

func TestPaging(t *testing.T) {
	if page := ListUsers([]string{"a", "b", "c"}, 2, 2); len(page) != 1 {
		t.Fatal(page)
	}
}
`
	answer = "## Paging is in\n\n`ListUsers` now returns **one page**, and `TestPaging` passes.\n\n" +
		"| Parameter | Range | Out of range |\n|---|---|---|\n| `limit` | 1 to 100 | clamped |\n| `offset` | 0 to the total | an empty page |\n\n" +
		"```go\npage := api.ListUsers(all, 20, 40) // users 41 to 60\n```"
)

// WriteProject makes the Go module in dir.
func WriteProject(dir string) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	for name, content := range map[string]string{"go.mod": "module api\n\ngo 1.21\n", "users.go": source, "users_test.go": test} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644); err != nil {
			return err
		}
	}
	return nil
}

// Model searches, reads, edits and tests, and claims success only if the test passed. Pace is the pause before each delta.
func Model(pace time.Duration) scripted.Func {
	replacement, _ := json.Marshal(paging)
	steps := []scripted.Reply{
		scripted.Call("grep", `{"pattern":"func ListUsers"}`).And("read_file", `{"path":"users.go","start_line":4,"line_count":2}`),
		scripted.Call("edit_file", `{"path":"users.go","edits":[{"old_text":"\treturn all","new_text":`+string(replacement)+`}]}`),
		scripted.Call("run_shell", `{"command":"go test ./..."}`),
	}
	steps[0].Reasoning = "Find the handler first, then clamp both parameters."
	return func(request providers.Request) scripted.Reply {
		if len(request.Tools) == 0 {
			return scripted.Say(Title)
		}
		step, size := 0, messages.EstimateTokens(request.System)
		for _, tool := range request.Tools {
			size += tool.Tokens()
		}
		for _, message := range request.Messages {
			size += message.Tokens()
			if message.Role == messages.RoleAssistant {
				step++
			}
		}
		reply := scripted.Say("I am a scripted model, and my script has ended. Ctrl-D leaves; `make run` starts zettcode with a real one.")
		switch last := request.Messages[len(request.Messages)-1].Text(); {
		case step < len(steps):
			reply = steps[step]
		case step == len(steps) && strings.HasPrefix(last, "ok"):
			reply = scripted.Say(answer)
		case step == len(steps):
			reply = scripted.Say("I made the change, but I have not seen the test pass.")
		}
		reply.Pace, reply.Usage = pace, messages.Usage{InputTokens: size, OutputTokens: messages.EstimateTokens(reply.Text) + 30*len(reply.Calls)}
		return reply
	}
}
