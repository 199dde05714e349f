//go:build unix

package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/zettcode/zettcode/internal/testkit/proctest"
	"github.com/zettcode/zettcode/providers/scripted"
)

// editor talks to the program over its stdin and stdout.
type editor struct {
	*process
	in    io.WriteCloser
	out   *os.File
	lines *bufio.Scanner
}

// edit starts the program outside the workspace, opens a session there and returns the answer.
func (u user) edit(arguments ...string) (editor, gjson.Result) {
	p := u.command(arguments...)
	out, stdout, err := os.Pipe()
	u.check(err)
	u.Cleanup(func() { out.Close() })
	p.Dir, p.Stdout = u.home, stdout
	in, err := p.StdinPipe()
	u.check(err)
	u.check(p.Start())
	stdout.Close()
	e := editor{p, in, out, bufio.NewScanner(out)}
	e.request(1, "initialize", `{"protocolVersion":1}`)
	e.await(`"id":1`)
	e.request(2, "session/new", fmt.Sprintf(`{"cwd":%q,"mcpServers":[]}`, u.work))
	return e, e.await(`"id":2`)
}

func (e editor) request(id int, method, params string) {
	fmt.Fprintf(e.in, `{"jsonrpc":"2.0","id":%d,"method":%q,"params":%s}`+"\n", id, method, params)
}

// await returns the next message that holds the text.
func (e editor) await(text string) gjson.Result {
	e.t.Helper()
	for e.lines.Scan() {
		message := gjson.Parse(e.lines.Text())
		if message.Get("jsonrpc").Str != "2.0" {
			e.t.Errorf("not protocol: %s", e.lines.Text())
		}
		if strings.Contains(message.Raw, text) {
			return message
		}
	}
	e.t.Fatalf("the output ended without %s", text)
	return gjson.Result{}
}

func TestDocumentedEditorSettingsOpenASession(t *testing.T) {
	u := newUser(t)
	u.script()
	page, err := os.ReadFile("../../docs/editors.md")
	u.check(err)
	_, example, _ := strings.Cut(string(page), "```json\n")
	example, _, _ = strings.Cut(example, "```")
	var settings struct {
		Servers map[string]struct{ Args []string } `json:"agent_servers"`
	}
	u.check(json.Unmarshal([]byte(example), &settings))
	e, answer := u.edit(settings.Servers["zettcode"].Args...)
	if answer.Get("result.modes.currentModeId").Str != "safe" {
		t.Errorf("got %s", answer.Raw)
	}
	e.in.Close()
	e.expect(0)
}

func TestEditorIsToldOfAMissingModel(t *testing.T) {
	u := newUser(t)
	e, answer := u.edit("acp")
	if !strings.Contains(answer.Get("error.message").Str, "zettcode models add") {
		t.Errorf("got %s", answer.Raw)
	}
	e.in.Close()
	e.expect(0)
	u.command("acp", "--continue").expect(exitUsage, "Leave out --continue")
}

func TestLeavingAnEditorStoresTheRunAndEndsItsCommand(t *testing.T) {
	for name, way := range map[string]struct {
		leave  func(editor)
		status int
	}{
		"stdin closes":  {func(e editor) { e.in.Close() }, 0},
		"signal":        {func(e editor) { _ = e.Process.Signal(syscall.SIGTERM) }, exitInterrupted},
		"stdout closes": {func(e editor) { e.out.Close(); e.request(4, "session/list", "{}") }, exitFailed},
	} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t)
			u.script(scripted.Call("run_shell", `{"command":"echo $$ > pid; echo got $((40+2)); exec sleep 60"}`))
			e, answer := u.edit("acp", "--permission", "full")
			id := answer.Get("result.sessionId").Str
			e.request(3, "session/prompt", fmt.Sprintf(`{"sessionId":%q,"prompt":[{"type":"text","text":"wait"}]}`, id))
			e.await("got 42")
			way.leave(e)
			e.expect(way.status)
			if pid := u.read("pid"); pid == "" || proctest.Alive(pid) {
				t.Errorf("the command %q is left", pid)
			}
			u.command("export", id, "--format", "markdown").expect(0, "got 42")
		})
	}
}
