//go:build unix

package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"time"

	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/providers/scripted"
)

// The model's part is scripted. The tools really search, edit and run these files.
const (
	request = "Add limit/offset paging to GET /users, and keep the response format"

	before = `package api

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
	answer = "## Paging is in\n\n`ListUsers` now returns **one page**, and the response keeps its format.\n\n" +
		"| Parameter | Range | Out of range |\n|---|---|---|\n| `limit` | 1 to 100 | clamped |\n| `offset` | 0 to the total | an empty page |\n\n" +
		"```go\npage := api.ListUsers(all, 20, 40) // users 41 to 60\n```"
)

func writeProject(dir string) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	for name, content := range map[string]string{"go.mod": "module api\n\ngo 1.21\n", "users.go": before, "users_test.go": test} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644); err != nil {
			return err
		}
	}
	return nil
}

func script() *scripted.Model {
	replacement, _ := json.Marshal(paging)
	replies := []scripted.Reply{
		scripted.Call("grep", `{"pattern":"func ListUsers"}`),
		scripted.Call("edit_file", `{"path":"users.go","edits":[{"old_text":"\treturn all","new_text":`+string(replacement)+`}]}`),
		scripted.Call("run_shell", `{"command":"go test ./..."}`),
		scripted.Say(answer),
	}
	replies[0].Reasoning = "Find the handler first, then clamp both parameters."
	replies[3].Pace = 150 * time.Millisecond
	for i := range replies {
		replies[i].Usage = messages.Usage{InputTokens: 3100 + 900*i, CacheReadTokens: 1800 * min(i, 2), OutputTokens: 40 + 20*i}
	}
	return scripted.New(replies...)
}
