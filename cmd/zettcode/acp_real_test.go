//go:build real && unix

package main

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/zettcode/zettcode/internal/testkit/modeltest"
	"github.com/zettcode/zettcode/providers/scripted"
)

func TestRealTypeScriptClientDrivesTheProgram(t *testing.T) {
	u := newUser(t)
	modules := os.Getenv("ZETTCODE_NODE_MODULES")
	if modules == "" {
		t.Fatal("set ZETTCODE_NODE_MODULES to a node_modules directory that holds @agentclientprotocol/sdk")
	}
	u.check(os.WriteFile(filepath.Join(u.work, "greeting.txt"), []byte("hello\n"), 0o644))
	// These make the replay long enough for zettcode to ask whether the client has caught up.
	many := scripted.Call("todo_write", `{"todos":[{"content":"Greet","status":"completed"}]}`)
	for range 300 {
		many = many.And("read_file", `{"path":"greeting.txt"}`)
	}
	server := u.serve(modeltest.Chat, scripted.New(
		scripted.Reply{Reasoning: "A greeting.", Text: "Hello."},
		scripted.Call("edit_file", `{"path":"greeting.txt","edits":[{"old_text":"hello","new_text":"goodbye"}]}`), scripted.Say("Edited."),
		scripted.Call("run_shell", `{"command":"printf yes > allowed"}`), scripted.Say("Ran."),
		scripted.Call("run_shell", `{"command":"printf yes > cancelled"}`),
		many, scripted.Say("Read."),
		scripted.Say("Still here."),
	).Next)
	u.configure(server.ConfigTOML(modeltest.Chat) + "\n[harness]\ntodowrite = true\n")
	binary := program()
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	client := exec.CommandContext(ctx, "node", "testdata/acp_client.mjs", modules, binary, u.work)
	client.Env, client.WaitDelay = u.environment(), time.Second
	// The library prints what does not fit its schema.
	if printed, err := client.CombinedOutput(); err != nil || string(printed) != "passed\n" {
		t.Fatalf("%v\n%s", err, printed)
	}
	if got := u.read("greeting.txt") + u.read("allowed") + u.read("cancelled"); got != "goodbye\nyes" {
		t.Errorf("the files hold %q", got)
	}
}
