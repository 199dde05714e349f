//go:build unix

package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/zettcode/zettcode/internal/testkit/modeltest"
	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/providers/scripted"
)

func TestManagingSessionsNeedsNoModel(t *testing.T) {
	u := newUser(t)
	u.command("sessions", "--json").expect(0, "[]")
	u.script(scripted.Reply{Text: "<script>answer</script>", Usage: messages.Usage{InputTokens: 18_400, OutputTokens: 900}})
	u.command("run", "给用户加上分页\x1b[2J").expect(0)
	u.configure("")

	var found []messages.SessionInfo
	u.check(json.Unmarshal([]byte(u.command("sessions", "--json", "分页").expect(0)), &found))
	id := found[0].ID[:5]
	u.command("sessions").expect(0, "分页␛[2J")
	u.command("sessions", "-w", u.home).expect(0, "--all")
	u.command("sessions", "-w", u.home, "--all").expect(0, id)
	u.command("sessions", "--rename", id, "New", "name").expect(0)
	fork := strings.TrimSpace(u.command("sessions", "--fork", id).expect(0))
	u.command("usage").expect(0, "18.4k", "████", "New name")
	u.command("usage", id).expect(0, "tool definitions", "instructions", "prompts", "replies")
	u.command("usage", "--json").expect(0, `"spending"`, `"instructions"`)

	u.command("export", id).expect(0, "<!doctype html>", "&lt;script&gt;answer")
	u.command("export", fork, "-o", "out.md").expect(0)
	if !strings.HasPrefix(u.read("out.md"), "# New name (fork)") {
		t.Errorf("exported %q", u.read("out.md"))
	}
	u.command("sessions", "--delete", id).expect(0)
	u.command("export", id, "-o", "out.md").expect(2, "no id starts with")
	u.command("__complete", "export", "").expect(0, fork)
	u.command("__complete", "export", "--format", "").expect(0, "html", "markdown")
}

func TestDoctorSaysWhatBecameOfEachFile(t *testing.T) {
	u := newUser(t)
	u.script()
	for _, name := range []string{"AGENTS.md", "CLAUDE.md"} {
		u.check(os.WriteFile(filepath.Join(u.work, name), []byte("text of "+name), 0o600))
	}
	u.command("doctor").expect(0, "✓ read", " AGENTS.md: instructions", "- not used", " CLAUDE.md: an AGENTS.md takes its place")

	u.check(os.Mkdir(filepath.Join(u.home, ".claude"), 0o700))
	u.check(os.WriteFile(filepath.Join(u.home, ".claude", "settings.json"), []byte(`{"permissions": {"deny": ["Read(a)"`), 0o600))
	u.command("run", "hi").expect(2, "settings.json:1", "[other_agents]")
	u.command("doctor").expect(1, "settings.json:1", "✓ read", "✓ store")
}

func TestFromAnEmptyHomeToAWorkingModel(t *testing.T) {
	u := newUser(t)
	server := modeltest.Serve(scripted.New(scripted.Say("OK")).Next)
	defer server.Close()
	u.command("doctor").expect(2, "✗ settings", "models add")
	u.command("models", "add", "m", "--base-url", server.URL+"/v1", "--token", modeltest.Token).expect(0)
	u.command("models", "add", "m").expect(2, "display_model")
	u.command("doctor").expect(0, "✓ model m", "✓ store")
	withoutBubblewrap := u.command("doctor")
	withoutBubblewrap.Env = append(withoutBubblewrap.Env, "PATH="+t.TempDir())
	withoutBubblewrap.expect(0, "! sandbox")
	u.command("run", "hi").expect(0, "OK")

	u.command("models", "add", "m", "--display-model", "Keyless", "--token-env", "UNSET", "--base-url", server.URL).expect(0)
	u.command("doctor", "--json").expect(1, `"ok": false`, "$UNSET")
	if listed := u.command("models", "list", "--json").expect(0, "Keyless"); strings.Contains(listed, modeltest.Token) {
		t.Error("the listing holds the key")
	}
	u.command("doctor", "-m", "keyless").expect(1, "✓ model m", "✗ model Keyless", "$UNSET", "✓ store")
	const pasted = "abc_0123456789abcdefghijklmnopqrstuvwxyz"
	if said := u.command("models", "add", "x", "--token-env", pasted); said.expect(2, "goes in token") != "" || strings.Contains(said.stderr.String(), pasted) {
		t.Error("a key in token_env is shown")
	}
	u.command("models", "remove", "keyless").expect(0)
	u.command("models", "remove", "m").expect(2, "only model")

	u.check(os.WriteFile(filepath.Join(u.home, ".zettcode", "sessions", "sessions.db"), []byte(strings.Repeat("damage", 999)), 0o600))
	u.command("doctor").expect(1, "✗ store", "move it away")
	u.command("run", "hi").expect(1, "is damaged")
	u.command("completion", "zsh").expect(0, "#compdef zettcode")
}
