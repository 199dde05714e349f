//go:build unix

package tools

import (
	"context"
	"testing"
)

func TestShellJobFollowsACommand(t *testing.T) {
	s, _ := newShellScratch(t)
	s.succeeds(RunShell(), runShellArgs{Command: "echo one; until [ -e go ]; do sleep 0.01; done; echo two; exit 3", Background: true}, "job 1")

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	s.env.Progress = func(string) { cancel() }
	if got := s.callIn(ctx, ShellJob(), shellJobArgs{ID: 1, Action: "wait"}); got.Text != "one\n[job 1 is still running]" || got.IsError {
		t.Errorf("got %+v", got)
	}
	s.gives(ShellJob(), shellJobArgs{ID: 1, Action: "output"}, "[no new output; job 1 is still running]")
	s.put("go", "")
	s.fails(ShellJob(), shellJobArgs{ID: 1, Action: "wait"}, "two\n[job 1 has ended, exit status 3]")
	s.fails(ShellJob(), shellJobArgs{ID: 2, Action: "output"}, "no such job")
	s.fails(ShellJob(), shellJobArgs{ID: 1, Action: "pause"}, "kill")
}

func TestShellJobKills(t *testing.T) {
	s, _ := newShellScratch(t)
	s.succeeds(RunShell(), runShellArgs{Command: "yes | cat", Background: true}, "job 1")
	s.succeeds(ShellJob(), shellJobArgs{ID: 1, Action: "kill"}, "job 1 has ended, killed")
	s.succeeds(ShellJob(), shellJobArgs{ID: 1, Action: "output"}, "no new output; job 1 has ended")
}
