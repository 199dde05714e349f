//go:build unix

package main

import (
	"bytes"
	"image"
	"image/png"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/zettcode/zettcode/internal/testkit/modeltest"
	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/providers/scripted"
)

func (u user) put(name, text string) {
	u.check(os.WriteFile(filepath.Join(u.work, name), []byte(text), 0o600))
}

func TestAPromptMayStartWithADash(t *testing.T) {
	u := newUser(t)
	ok := scripted.Say("ok")
	model := u.script(ok, ok, ok, ok)
	for want, arguments := range map[string][]string{
		"- rename x":         {"run", "- rename x", "--timeout", "1m"},
		"---\na: b and more": {"--effort", "low", "run", "---\na: b", "and", "more"},
		"--json is broken":   {"run", "--deny=Bash(rm *)", "--json is broken"},
		"go":                 {"run", "-w" + u.work + "/no such/..", "go"},
	} {
		u.command(arguments...).expect(0)
		if lastText(model) != want {
			t.Errorf("%q sent %q", arguments, lastText(model))
		}
	}
	u.command("run", "--jsno", "go").expect(2, "unknown flag: --jsno")
	u.command("run", "--timeout", "- 1 m", "go").expect(2, `"- 1 m"`)
}

func TestRunPlansWithoutChanging(t *testing.T) {
	u := newUser(t)
	write, done := scripted.Call("write_file", `{"path":"a.txt","content":"x"}`), scripted.Say("done")
	model := u.script(write, done, write, done, write, done)
	u.command("run", "/plan review").expect(0, "Denied 1 call: a.txt")
	u.command("run", "--plan", "review").expect(0, "Denied 1 call: a.txt")
	if sent := model.Requests()[0].Messages[0].Text(); u.read("a.txt") != "" || !strings.HasPrefix(sent, "review") {
		t.Errorf("the prompt is %q and the file %q", sent, u.read("a.txt"))
	}
	u.command("run", "/plan").expect(2, "/plan needs a prompt")
	u.command("run", "-c", "do it").expect(0, "Changed 1 file: a.txt")
}

func TestRunCountsDenials(t *testing.T) {
	u := newUser(t)
	done := scripted.Say("done")
	u.script(scripted.Call("run_shell", `{"command":"touch a"}`).And("run_shell", `{"command":"touch b"}`), done, done)
	u.command("run", "--json", "go").expect(1, "Denied 2 calls: touch a, touch b", `"stop":"blocked"`, `"error":"nothing was done`, `"tool":"run_shell","subject":"touch b"`)
	u.command("run", "--json", "go").expect(0, `"files_changed":[],"denied":[]`)
}

func TestARunThatGivesUpAtADenialFails(t *testing.T) {
	t.Parallel()
	denied, allowed := scripted.Call("run_shell", `{"command":"touch a"}`), scripted.Call("run_shell", `{"command":"false"}`)
	read, write := scripted.Call("glob", `{"pattern":"*"}`), scripted.Call("write_file", `{"path":"a.txt","content":"x"}`)
	task, report := scripted.Call("task", `{"description":"d","prompt":"p"}`), scripted.Say("the report")
	for name, test := range map[string]struct {
		calls  []scripted.Reply
		status int
	}{
		"every command is denied":   {[]scripted.Reply{read, denied, read, denied}, 1},
		"a read beside the denial":  {[]scripted.Reply{denied.And("glob", `{"pattern":"*"}`)}, 1},
		"an edit has failed":        {[]scripted.Reply{scripted.Call("delete_file", `{"path":"missing.txt"}`), denied}, 1},
		"it reads instead":          {[]scripted.Reply{denied, read}, 0},
		"it has changed a file":     {[]scripted.Reply{write, denied}, 0},
		"it has run a command":      {[]scripted.Reply{allowed, denied}, 0},
		"its subagent gives up":     {[]scripted.Reply{task, read, denied, report}, 1},
		"its subagent only read":    {[]scripted.Reply{task, read, report, denied}, 1},
		"its subagent has worked":   {[]scripted.Reply{task, allowed, denied, report}, 0},
		"it reads for its subagent": {[]scripted.Reply{task, denied, report, read}, 0},
	} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t)
			u.script(append(test.calls, scripted.Say("the answer"))...)
			if stdout := u.command("run", "--allow", "Bash(false)", "go").expect(test.status); stdout != "the answer\n" {
				t.Errorf("printed %q", stdout)
			}
		})
	}
}

func TestRunSendsImages(t *testing.T) {
	u := newUser(t)
	model := scripted.New(scripted.Say("ok"))
	u.serve(modeltest.Chat, model.Next)
	var file bytes.Buffer
	u.check(png.Encode(&file, image.NewGray(image.Rect(0, 0, 8, 8))))
	u.put("a.png", file.String())
	u.put("cut.png", file.String()[:30])
	u.command("run", "--image", "cut.png", "go").expect(2, "--image cut.png: the image is damaged")
	u.command("run", "--image", "gone.png", "go").expect(2, "--image gone.png: no such file")

	p := u.command("run", "--image", "a.png", "what is it")
	p.Stdin = &file
	p.expect(0)
	prompt := model.Requests()[0].Messages[0]
	if len(prompt.Parts) != 3 || prompt.Text() != "what is it" || prompt.Parts[2].Kind != messages.PartImage {
		t.Errorf("the prompt is %+v", prompt.Parts)
	}
}

func TestRunPrintsOnlyAnAnswerThatFitsItsSchema(t *testing.T) {
	u := newUser(t)
	prose, fits := scripted.Say("One."), scripted.Say("```json\n{\"n\": 1}\n```")
	u.script(prose, fits, prose, prose, prose, prose, fits, scripted.Reply{Text: `{"n":`, Stop: messages.StopLength}, fits)
	u.put("s.json", `{"type":"object","required":["n"]}`)
	run := func(more ...string) *process {
		return u.command(append([]string{"run", "--output-schema", "s.json", "go"}, more...)...)
	}
	if answer := run().expect(0, "goes back to the model"); answer != "{\"n\":1}\n" {
		t.Errorf("stdout is %q", answer)
	}
	printed := run().expect(1, "does not fit the output schema after 4 attempts")
	printed += run("--check", "false", "--max-turns", "1").expect(1, "the check still fails")
	printed += run().expect(1, "output limit")
	if printed != "" {
		t.Errorf("failed runs printed %q", printed)
	}
	run("--json").expect(0, `"output":{"n":1}`)
}

func TestABadFlagOfRunIsNamedBeforeAnyRequest(t *testing.T) {
	u := newUser(t)
	server := u.serve(modeltest.Chat, scripted.New().Next)
	u.put("s.json", `{"type":"objet"}`)
	u.put("binary", "a\x00\x01\x02\x00\x00")
	for want, arguments := range map[string][]string{
		`--output-schema s.json: at #: there is no type "objet"`: {"--output-schema", "s.json"},
		"--output-schema .: is a directory":                      {"--output-schema", "."},
		"not the schema itself":                                  {"--output-schema", "{}"},
		"--system-prompt gone.md: no such file":                  {"--system-prompt", "gone.md"},
		"--system-prompt is empty":                               {"--system-prompt", ""},
		"--append-system-prompt binary: it is not a text file":   {"--append-system-prompt", "binary"},
		`"--max-turns" flag: give a whole number`:                {"--max-turns", "0"},
		"without a currency":                                     {"--max-cost", "$1"},
		"A rule goes in --allow":                                 {"--tools", "Bash(git *)"},
		"--system-prompt ./提示.md: no such file":                  {"--system-prompt", "./提示.md"},
		`"--max-cost" flag: give a number above 0`:               {"--max-cost", "NaN"},
		"has no price":                                           {"--max-cost", "1"},
		"Unknown tool: grpe":                                     {"--tools", "glob,grpe"},
	} {
		u.command(append([]string{"run", "go"}, arguments...)...).expect(2, want)
	}
	u.command("review", "--max-cost", "0").expect(2, "above 0")
	u.command("run", "--json", "--tools", "grpe", "go").expect(2, `"seq":1}`)
	if sent := len(server.Requests()); sent > 0 {
		t.Errorf("%d requests were made", sent)
	}
}

func TestASentenceWithoutSpacesIsNoPath(t *testing.T) {
	for _, sentence := range []string{"请用中文/英文回答。", "请遵守AGENTS.md"} {
		if text, err := textOrFile(sentence); text != sentence || err != nil {
			t.Errorf("%s gave %q and %v", sentence, text, err)
		}
	}
}

func TestToolsTakesClaudeCodesNamesOfMCPTools(t *testing.T) {
	if names := strings.Join(toolNames([]string{"mcp__github__*,mcp__plugin_p_db__query"}), " "); names != "github__* db__query" {
		t.Error(names)
	}
}

func TestTheSystemPromptAndToolsOfRunAlsoOnAResume(t *testing.T) {
	u := newUser(t)
	ok := scripted.Say("ok")
	model := u.script(scripted.Call("task", `{"description":"d","prompt":"p"}`), ok, ok, ok, scripted.Call("glob", `{"pattern":"*"}`), ok)
	u.put("role.md", "You are a poet.")
	flags := []string{"run", "--system-prompt", "role.md", "--append-system-prompt", "- Be brief, and/or kind.", "--tools", "Glob, grep", "--tools", "task"}
	u.command(append(flags, "one")...).expect(0)
	first, child := model.Requests()[0], model.Requests()[1]
	if !strings.HasPrefix(first.System, "You are a poet.") || strings.Contains(first.System, "You are zettcode") || !strings.Contains(first.System, "- Be brief") || len(first.Tools) != 3 {
		t.Errorf("%d tools and %s", len(first.Tools), first.System)
	}
	if !strings.HasPrefix(child.System, "You are zettcode") || !strings.Contains(child.System, "- Be brief") {
		t.Errorf("the subagent has %s", child.System)
	}
	u.command(append(flags, "-c", "two")...).expect(0)
	if lastText(model) != "two" {
		t.Errorf("the same flags added %q", lastText(model))
	}
	u.command("run", "-c", "--system-prompt", "You are a judge.", "--tools", "grep", "three").expect(1, "✗", "Denied 1 call: glob")
	last := model.Requests()[4]
	note := last.Messages[len(last.Messages)-1].Text()
	if last.System != first.System || len(last.Tools) != 3 || !strings.Contains(note, "<removed>\nYou are a poet.") || !strings.Contains(note, "<added>\nYou are a judge.") {
		t.Errorf("the note is %s", note)
	}
}

func TestRunWithNoToolsAndFewTurns(t *testing.T) {
	u := newUser(t)
	server := u.serve(modeltest.Chat, scripted.New(scripted.Call("glob", `{"pattern":"*"}`)).Next)
	u.command("run", "--max-turns", "1", "--json", "go").expect(1, `"stop":"max_iterations"`, `"error":"stopped after 1 model call. Raise --max-turns"`)
	u.command("run", "--tools", "", "go").expect(0, scripted.SideText)
	if sent := server.Requests(); len(sent) != 2 || bytes.Contains(sent[1].Body, []byte(`"tools"`)) {
		t.Errorf("%d requests, and the last has tools", len(sent))
	}
}

func TestAKilledEphemeralRunLeavesNoConversationAndTheNextRunTheRest(t *testing.T) {
	u := newUser(t)
	model := u.script(scripted.Call("run_shell", `{"command":"seq -f long-output-%g 20000"}`), scripted.Reply{Hold: make(chan struct{})}, scripted.Say("ok"))
	inHome := func(text string) (found bool) {
		u.check(filepath.WalkDir(u.home, func(path string, _ fs.DirEntry, err error) error {
			data, _ := os.ReadFile(path)
			found = found || bytes.Contains(data, []byte(text))
			return err
		}))
		return found
	}
	p := u.command("run", "--ephemeral", "--permission", "full", "the private prompt")
	u.check(p.Start())
	u.eventually("the second request", func() bool { return len(model.Requests()) == 2 })
	u.check(p.Process.Kill())
	p.expect(-1)
	if inHome("the private prompt") || !inHome("long-output-10000") {
		t.Error("the prompt is on disk, or the long output is not")
	}
	u.command("run", "go").expect(0)
	if inHome("long-output-10000") {
		t.Error("the long output is still there")
	}
}

func TestAnEphemeralRunCleansUpAfterItsReaderHasGone(t *testing.T) {
	u := newUser(t)
	u.script(scripted.Say("ok"))
	reader, writer, err := os.Pipe()
	u.check(err)
	defer writer.Close()
	u.check(reader.Close())
	p := u.command("run", "--ephemeral", "--json", "go")
	p.Stdout = writer
	p.expect(exitFailed, "cannot write the output")
}

func TestAResumeDropsNoDenyRuleUnasked(t *testing.T) {
	u := newUser(t)
	u.script(scripted.Say("one"), scripted.Say("two"), scripted.Say("three"), scripted.Say("four"))
	const rule = "Read(./vault/**)"
	u.command("run", "--deny", rule, "go").expect(0, "one")
	u.command("run", "-c", "go").expect(exitUsage, "--deny 'Read(./vault/**)'", "--drop-deny")
	u.command("run", "-c", "--ephemeral", "--allow", rule, "go").expect(exitUsage, "--drop-deny")
	u.command("run", "-c", "--deny", rule, "go").expect(0, "two")
	u.command("run", "-c", "--drop-deny", "go").expect(0, "three")
	u.command("run", "-c", "go").expect(0, "four")
}

func TestALimitsAdviceFitsTheFlags(t *testing.T) {
	u := newUser(t)
	glob, slow := scripted.Call("glob", `{"pattern":"*"}`), scripted.Reply{Text: "working", Hold: make(chan struct{})}
	u.script(glob, glob, slow, slow)
	u.command("run", "--max-turns", "1", "go").expect(1, "after 1 model call. Raise --max-turns, or go on with --continue")
	u.command("run", "--max-turns", "1", "--ephemeral", "go").expect(1, "Raise --max-turns\n")
	u.command("run", "--timeout", "0.5", "go").expect(1, "Raise --timeout, or go on with --continue")
	u.command("run", "--timeout", "0.5", "--ephemeral", "go").expect(1, "Raise --timeout\n")
}
