//go:build unix

package tools

import (
	"context"
	"runtime"
	"strings"
	"testing"
)

func TestShellJobFollowsACommand(t *testing.T) {
	s, _ := newShellScratch(t)
	const command = "step() { until [ -e $1 ]; do sleep 0.01; done; echo $1; }; echo one; step two; step 'three('; step four; exit 3"
	s.gives(RunShell(), runShellArgs{Command: command, Until: "^o.e$"}, "one\n[job 1 is running; jobs end when zettcode exits]")

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	s.env.Progress = func(tail string) {
		if strings.Contains(tail, "two") {
			cancel()
		}
	}
	s.put("two", "")
	if got := s.callIn(ctx, ShellJob(), shellJobArgs{ID: 1, Action: "wait"}); got.Text != "two\n[job 1 is still running]" || got.IsError {
		t.Errorf("got %+v", got)
	}
	s.gives(ShellJob(), shellJobArgs{ID: 1, Action: "output"}, "[no new output; job 1 is still running]")
	s.gives(ShellJob(), shellJobArgs{ID: 1, Action: "wait", Until: "two", TimeoutSeconds: 1}, "[no new output matched until in 1 s; job 1 is still running]")
	s.put("three(", "")
	s.gives(ShellJob(), shellJobArgs{ID: 1, Action: "wait", Until: "three("}, "three(\n[job 1 is still running]")
	s.fails(ShellJob(), shellJobArgs{ID: 1, Action: "write", Input: "y"}, "has no terminal")
	s.put("four", "")
	s.fails(ShellJob(), shellJobArgs{ID: 1, Action: "wait"}, "four\n[job 1 has ended, exit status 3]")
	s.fails(ShellJob(), shellJobArgs{ID: 2, Action: "output"}, "no such job")
	s.fails(ShellJob(), shellJobArgs{ID: 0, Action: "write", Input: "ls"}, "id is below 1")
	s.fails(ShellJob(), shellJobArgs{ID: 1, Action: "pause"}, "kill")
}

func TestShellJobKills(t *testing.T) {
	s, _ := newShellScratch(t)
	s.succeeds(RunShell(), runShellArgs{Command: "echo started; sleep 600 | cat", Until: "started"}, "job 1")
	s.succeeds(ShellJob(), shellJobArgs{ID: 1, Action: "kill"}, "job 1 has ended, killed")
	s.succeeds(ShellJob(), shellJobArgs{ID: 1, Action: "output"}, "no new output; job 1 has ended")
}

func TestANewJobReturnsItsFirstOutputOrItsFailure(t *testing.T) {
	s, _ := newShellScratch(t)
	s.succeeds(RunShell(), runShellArgs{Command: "echo listening; sleep 600", Background: true}, "listening\n[job 1 is running")
	s.fails(RunShell(), runShellArgs{Command: "echo port in use; exit 1", Background: true}, "port in use\n[job 2 has ended, exit status 1]")
}

func typing(input string) shellJobArgs { return shellJobArgs{ID: 1, Action: "write", Input: input} }

func TestAProgramInATerminalIsAnswered(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux shows that a read without a prompt blocks")
	}
	s, _ := newShellScratch(t)
	const command = `trap 'echo interrupted' INT; read -p 'Name: ' name; read -p 'Port: ' port; read -sp 'PIN: ' pin </dev/tty; echo
		read -n1 -p 'Sure? ' sure; echo; read -p 'Again? ' again; echo "$name,$port,$pin,$sure,$again"; cat; echo next; cat; echo last`
	s.gives(RunShell(), runShellArgs{Command: command, TTY: true}, "Name: \n[job 1 waits for input]")
	s.gives(ShellJob(), typing("api\n\n1234"), "Name: api\nPort:\nPIN:\nSure? \n[job 1 waits for input]")
	s.gives(ShellJob(), typing("y"), "Sure? y\nAgain? \n[job 1 waits for input]")
	s.gives(ShellJob(), typing("n"), "Again? n\napi,,1234,y,n\n[job 1 waits for input]")
	s.fails(ShellJob(), typing(strings.Repeat("x", 5000)), "would cut a line")
	s.fails(ShellJob(), typing("[key hidden by zettcode]"), "only stands for a secret")
	s.gives(ShellJob(), typing("\x03"), "^Cinterrupted\nnext\n[job 1 waits for input]")
	s.gives(ShellJob(), typing("^D"), "last\n[job 1 has ended, exit status 0]")
	s.fails(ShellJob(), typing("more"), "has ended", "nothing was typed")
}

func TestUntilIgnoresTheEchoOfInput(t *testing.T) {
	s, _ := newShellScratch(t)
	s.succeeds(RunShell(), runShellArgs{Command: "read -p '> '; sleep 600", TTY: true})
	s.succeeds(ShellJob(), shellJobArgs{ID: 1, Action: "write", Input: "echo done", Until: "done", TimeoutSeconds: 1}, "no new output matched")
}

func TestUntilWaitsForTheNextPrompt(t *testing.T) {
	s, _ := newShellScratch(t)
	s.succeeds(RunShell(), runShellArgs{Command: "while read -p '> '; do sleep 0.4; echo answered; done", TTY: true, Until: "> "})
	for _, input := range []string{"work", ""} {
		s.succeeds(ShellJob(), shellJobArgs{ID: 1, Action: "write", Input: input, Until: ">"}, "answered\n> ")
	}
}

func TestOnlyTheEchoIsLeftOut(t *testing.T) {
	for _, c := range [][3]string{
		{"(gdb) b\nbreak\n(gdb) ", "b", "break\n(gdb) "},
		{"Sure?\nready\n", "y", "Sure?\nready\n"},
		{"PIN:\n> ls\nls\n", "1234\nls\n", "PIN:\nls\n"},
		{"> a\n1\n>\n> b\n> ", "a\n\nb", "1\n> "},
		{">\nanswer\n> ", "\n", "answer\n> "},
	} {
		if got := withoutEcho(c[0], c[1], "> "); got != c[2] {
			t.Errorf("%q after typing %q: got %q", c[0], c[1], got)
		}
	}
}
