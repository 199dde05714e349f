//go:build unix

package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/zettcode/zettcode/providers/scripted"
)

// untilReleased is the start of a command that waits for the test.
const untilReleased = `touch started; until [ -e released ]; do sleep 0.01; done; `

func (u user) awaitFile(name string) {
	u.eventually(name, func() bool {
		_, err := os.Stat(filepath.Join(u.work, name))
		return err == nil
	})
}

func (u user) release() { u.check(os.WriteFile(filepath.Join(u.work, "released"), nil, 0o600)) }

func TestARunUnderNohupOutlivesAHangup(t *testing.T) {
	u := newUser(t)
	// A terminal's programs must not inherit the ignored signal: it is what ends them with the terminal.
	u.script(scripted.Call("run_shell", `{"command":"trap 'touch heard' HUP; kill -HUP $$","tty":true}`),
		scripted.Call("run_shell", `{"command":"`+untilReleased+`"}`), scripted.Say("went on"))
	p := u.command("run", "--permission", "full", "go")
	nohup, err := exec.LookPath("nohup")
	u.check(err)
	p.Path, p.Args = nohup, append([]string{nohup}, p.Args...)
	u.check(p.Start())
	u.awaitFile("heard")
	u.awaitFile("started")
	u.check(p.Process.Signal(syscall.SIGHUP))
	u.release()
	p.expect(0, "went on")
}

func TestTheTimeoutEndsARunWhoseOutputNobodyReads(t *testing.T) {
	for _, flag := range []string{"--json=false", "--json"} {
		t.Run(flag, func(t *testing.T) {
			u := newUser(t)
			u.script(scripted.Say(strings.Repeat(strings.Repeat("x", 1000)+" ", 300)))
			unread, pipe, err := os.Pipe()
			u.check(err)
			defer unread.Close()
			defer pipe.Close()
			p := u.command("run", "--timeout", "1s", flag, "go")
			p.Stdout, p.Stderr = pipe, pipe
			p.expect(exitFailed)
		})
	}
}

func TestACommandThatEndsDuringASuspensionKeepsItsResult(t *testing.T) {
	u := newUser(t)
	// The command's own child outlasts the timeout, and more output than a pipe holds keeps the command from ending unseen.
	command := untilReleased + `sleep 2.5; touch late; head -c 300000 /dev/zero | tr '\\0' x; exit 7`
	model := u.script(scripted.Call("run_shell", `{"timeout_seconds":2,"command":"`+command+`"}`), scripted.Say("ok"))
	p := u.command("run", "--permission", "full", "go")
	u.check(p.Start())
	u.awaitFile("started")
	u.check(p.Process.Signal(syscall.SIGSTOP))
	u.release()
	u.awaitFile("late")
	u.check(p.Process.Signal(syscall.SIGCONT))
	p.expect(0, "ok")
	if result := lastText(model); !strings.HasSuffix(result, "[exit status 7]") {
		t.Error(result[max(len(result)-200, 0):])
	}
}
