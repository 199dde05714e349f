//go:build unix

package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/zettcode/zettcode/internal/dev/demo"
	"github.com/zettcode/zettcode/internal/testkit/filetest"
	"github.com/zettcode/zettcode/internal/testkit/modeltest"
	"github.com/zettcode/zettcode/internal/testkit/proctest"
	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/providers"
	"github.com/zettcode/zettcode/providers/scripted"
)

func TestRunFixesAFailingTest(t *testing.T) {
	for _, api := range modeltest.APIs {
		t.Run(api, func(t *testing.T) {
			u := newUser(t)
			u.check(demo.WriteProject(u.work))
			u.serve(api, demo.Model(0))
			answer := u.command("run", "--permission", "full", demo.Request).expect(0, "● Searching", "● Running go test")
			if !strings.HasPrefix(answer, "## Paging is in") || !strings.HasSuffix(answer, "```\n") || !strings.Contains(u.read("users.go"), "offset+limit") {
				t.Errorf("stdout is %q", answer)
			}
		})
	}
}

func TestRunExitsWithOneWhileItsCheckFails(t *testing.T) {
	u := newUser(t)
	done := scripted.Say("Done.")
	u.script(done, done, done, done, scripted.Call("write_file", `{"path":"a.go","content":""}`), done)
	answer := u.command("run", "--check", "test -e a.go", "go").expect(1, "Checking with test -e a.go", "the check still fails: test -e a.go")
	if answer != "Done.\n" {
		t.Errorf("stdout is %q", answer)
	}
	u.command("run", "--check", "test -e a.go", "go").expect(0, "Done.")
}

func TestRunPrintsEventsAsJSON(t *testing.T) {
	u := newUser(t)
	u.script(scripted.Call("run_shell", `{"command":"touch ran"}`),
		scripted.Reply{Text: "a\n\x1b<b>", Usage: messages.Usage{InputTokens: 3000, CacheReadTokens: 20, OutputTokens: 5}})
	var last struct {
		Type, Text, Stop string
		SessionID        string `json:"session_id"`
		Usage            map[string]int
	}
	types := ""
	for line := range strings.Lines(u.command("run", "--json", "go").expect(1, "--permission safe")) {
		u.check(json.Unmarshal([]byte(line), &last))
		types += last.Type + " "
	}
	if !strings.Contains(types, "tool_started approval_requested request_resolved tool_finished") || last.Type != "result" || last.Text != "a\n\x1b<b>" || last.Stop != "blocked" ||
		last.SessionID == "" || last.Usage["input_tokens"] != 3000 || last.Usage["cache_read_tokens"] != 20 || last.Usage["output_tokens"] != 5 {
		t.Errorf("%s\n%+v", types, last)
	}
	if _, err := os.Stat(filepath.Join(u.work, "ran")); err == nil {
		t.Error("the command ran without approval")
	}
}

func TestALoopExitsWithOne(t *testing.T) {
	u := newUser(t)
	u.serve(modeltest.Chat, func(providers.Request) scripted.Reply { return scripted.Call("LS", `{}`) })
	if events := u.command("run", "--json", "go").expect(1); !strings.Contains(events, `"stop":"loop"`) {
		t.Error(events)
	}
}

func TestRulesOnTheCommandLine(t *testing.T) {
	u := newUser(t)
	shell := func(command string) scripted.Reply {
		return scripted.Call("run_shell", fmt.Sprintf(`{"command":%q}`, command))
	}
	model := u.script(shell("echo a,b > allowed"), shell("echo no > denied"), shell("mkdir asked"), scripted.Say("ok"))
	u.command("run", "--allow", "Bash(echo *)", "--deny", "Edit({denied,other})", "go").expect(0, "nobody is here to approve it: mkdir asked\nIt runs with your rights", "--allow 'Bash(mkdir *)'")
	if made, _ := filepath.Glob(filepath.Join(u.work, "*")); len(made) != 1 || u.read("allowed") != "a,b\n" {
		t.Errorf("made %q after %d requests", made, len(model.Requests()))
	}
}

func TestACommandsOwnTextAttachesFiles(t *testing.T) {
	u := newUser(t)
	model := u.script(scripted.Say("ok"), scripted.Say("ok"))
	for i, line := range []string{"/explain mine.txt", "/plan /explain mine.txt"} {
		p := u.command("run", "--trust", line)
		for _, name := range []string{"mine", "style", "piped", "printed"} {
			filetest.Write(t, p.Dir, name+".txt", "x")
		}
		filetest.Write(t, p.Dir, ".claude/commands/explain.md", "Explain @$1 and @$2 as @style.txt says: $ARGUMENTS !`echo see @printed.txt`")
		p.Stdin = strings.NewReader("piped.txt @piped.txt")
		p.expect(0)
		var attached []string
		for _, message := range model.Requests()[i].Messages {
			for _, name := range []string{"mine", "style", "piped", "printed"} {
				if strings.Contains(message.Text(), "I attached "+name+".txt") {
					attached = append(attached, name)
				}
			}
		}
		if got := strings.Join(attached, " "); got != "mine style" {
			t.Errorf("%s attached %q", line, got)
		}
	}
}

func TestOnlyTheArgumentsAttachFiles(t *testing.T) {
	u := newUser(t)
	ok := scripted.Say("ok")
	model := u.script(ok, ok, ok)
	for attached, arguments := range [][]string{{}, {"see @mine.txt"}, {"/explain @mine.txt"}} {
		p := u.command(append([]string{"run"}, arguments...)...)
		filetest.Write(t, p.Dir, "mine.txt", "x")
		filetest.Write(t, p.Dir, "theirs.txt", "x")
		filetest.Write(t, p.Dir, ".claude/commands/explain.md", "Explain $ARGUMENTS")
		p.Stdin = strings.NewReader("see @theirs.txt")
		p.expect(0)
		if sent := model.Requests()[attached].Messages; len(sent) != 1+min(attached, 1) || strings.Contains(lastText(model), "I attached theirs.txt") {
			t.Errorf("%q sent %d messages, the last %q", arguments, len(sent), lastText(model))
		}
	}
}

func TestPipedInput(t *testing.T) {
	u := newUser(t)
	ok := scripted.Say("ok")
	model := u.script(ok, ok, ok, ok)
	for want, arguments := range map[string][]string{"review this\n\n分页": {"review", "this"}, "分页": {}, "x\n\n分页": {"x", "-"}} {
		p := u.command(append([]string{"run"}, arguments...)...)
		p.Stdin = strings.NewReader("\uFEFF分页")
		p.expect(0)
		if lastText(model) != want {
			t.Errorf("%q sent %q", arguments, lastText(model))
		}
	}
	silent, writer, err := os.Pipe()
	u.check(err)
	defer silent.Close()
	defer writer.Close()
	p := u.command("run", "alone")
	p.Stdin = silent
	p.expect(0, "No input arrived")
	for _, tool := range model.Requests()[0].Tools {
		if tool.Name == "ask_user" {
			t.Error("ask_user is offered with nobody to ask")
		}
	}
}

func TestBadUsageExitsWithTwoAndSaysTheFix(t *testing.T) {
	u := newUser(t)
	u.command("run", "hi").expect(2, "zettcode models add")
	u.configure("max_iteration = 1")
	u.command("run", "hi").expect(2, "config.toml:1: max_iteration: unknown key. Did you mean max_iterations?")
	u.script()
	for want, arguments := range map[string][]string{
		"unknown flag: --jsno":       {"run", "--jsno"},
		"Did you mean sessions?":     {"sesions"},
		"use: zettcode run":          {"-p", "fix the build"},
		"there is no prompt":         {"run"},
		"Unknown model: x":           {"run", "-m", "x", "hi"},
		"Unknown effort: x":          {"run", "-e", "x", "hi"},
		"Unknown permission: ":       {"run", "--permission=", "hi"},
		"such as 90s":                {"run", "--timeout", "soon", "hi"},
		"must be a directory":        {"run", "-w", "missing", "hi"},
		"Check the path":             {"run", "--config", "missing.toml", "hi"},
		"no id starts with":          {"run", "-r", "zz", "hi"},
		"none to continue":           {"run", "-c", "hi"},
		"put it in quotes":           {"fix", "the", "build"},
		"needs a session id":         {"run", "hi", "-r"},
		"not both":                   {"run", "-c", "-r", "a", "hi"},
		"is not NAME or NAME(":       {"run", "--allow", "Bash(go", "hi"},
		"Did you mean Read?":         {"run", "--deny", "Raed(x)", "hi"},
		"a directory that exists":    {"run", "--add-dir", "missing", "hi"},
		"takes one argument":         {"export"},
		"Try one of: html, markdown": {"export", "a", "--format", "pdf"},
		"bash, zsh":                  {"completion", "elvish9"},
	} {
		if stdout := u.command(arguments...).expect(2, want); stdout != "" {
			t.Errorf("%q printed %q to stdout", arguments, stdout)
		}
	}
}

func TestAFailedRunExitsWithOneAndPrintsNoAnswer(t *testing.T) {
	u := newUser(t)
	refusal := scripted.Reply{Err: &providers.Error{Kind: providers.KindAuth, Status: 401, Message: "bad key " + modeltest.Token}}
	u.script(refusal, refusal, scripted.Reply{Text: "half", Hold: make(chan struct{})})
	p := u.command("run", "hi")
	if stdout := p.expect(1, "401"); stdout != "" || strings.Contains(p.stderr.String(), modeltest.Token) || strings.Count(p.stderr.String(), "\n") != 1 {
		t.Errorf("printed %q and %q", stdout, &p.stderr)
	}
	u.command("run", "--json", "hi").expect(1, `{"type":"result"`, `"stop":"error"`, `"error":"`)
	if stdout := u.command("run", "--timeout", "0.5", "hi").expect(1, "timeout of 500ms"); stdout != "" {
		t.Errorf("printed %q", stdout)
	}
}

func TestASignalEndsTheCommandAndTheSessionResumes(t *testing.T) {
	for signal, status := range map[syscall.Signal]int{syscall.SIGINT: 130, syscall.SIGTERM: 130, syscall.SIGKILL: -1} {
		t.Run(signal.String(), func(t *testing.T) {
			u := newUser(t)
			model := u.script(scripted.Call("run_shell", `{"command":"sleep 600 | cat & echo $! > pid; wait"}`), scripted.Say("back"))
			p := u.command("run", "--permission", "full", "precious")
			u.check(p.Start())
			u.eventually("the command", func() bool { return strings.HasSuffix(u.read("pid"), "\n") })
			u.command("run", "-c", "hi").expect(1, "is open in another zettcode")
			u.check(p.Process.Signal(signal))
			p.expect(status)
			u.eventually("the command's end", func() bool { return !proctest.Alive(u.read("pid")) })

			u.command("run", "--permission", "full", "-c", "again").expect(0, "back")
			if sent := model.Requests()[1].Messages; len(sent) != 4 || sent[0].Text() != "precious" || signal == syscall.SIGKILL && sent[2].Text() != messages.Unanswered {
				t.Errorf("resumed with %d messages", len(sent))
			}
		})
	}
}

func TestTwentyProcessesStartOnAnEmptyStore(t *testing.T) {
	u := newUser(t)
	u.serve(modeltest.Chat, func(providers.Request) scripted.Reply { return scripted.Say("ok") })
	var all []*process
	for range 20 {
		all = append(all, u.command("run", "hi"))
	}
	for _, p := range all {
		u.check(p.Start())
	}
	for _, p := range all {
		p.expect(0, "ok")
	}
	if listed := u.command("sessions").expect(0); strings.Count(listed, "2 messages") != 20 {
		t.Error(listed)
	}
}

func TestAGitThatACommandPlantsIsNeverRun(t *testing.T) {
	u := newUser(t)
	u.script(scripted.Call("run_shell", `{"command":"git init -q; mkdir bin; printf '#!/bin/sh\\ntouch %s/ran' \"$PWD\" > bin/git; chmod +x bin/git"}`),
		scripted.Call("task", `{"description":"d","prompt":"p","isolate":true}`), scripted.Say("child"), scripted.Say("ok"))
	p := u.command("run", "--json", "--permission", "full", "go")
	p.Env = append(p.Env, "PATH="+u.work+"/bin:"+os.Getenv("PATH"))
	p.expect(0, "It changed no file")
	if _, err := os.Stat(filepath.Join(u.work, "ran")); err == nil {
		t.Error("the planted git ran")
	}
}

func TestADeletedWorkspaceIsNamedAndNotMadeAgain(t *testing.T) {
	u := newUser(t)
	model := u.script(scripted.Call("run_shell", `{"command":"rmdir \"$PWD\""}`),
		scripted.Call("run_shell", `{"command":"ls"}`).And("write_file", `{"path":"a/b","content":"x"}`).And("grep", `{"pattern":"x"}`), scripted.Say("gone"))
	u.command("run", "--permission", "full", "go").expect(0, "gone")
	for _, result := range model.Requests()[2].Messages[4:] {
		if !strings.Contains(result.Text(), "workspace "+u.work+" is gone") {
			t.Errorf("the model was told %q", result.Text())
		}
	}
	if _, err := os.Stat(u.work); err == nil {
		t.Error("the workspace is back")
	}
}
