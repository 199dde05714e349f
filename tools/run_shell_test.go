//go:build unix

package tools

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/zettcode/zettcode/internal/secrets"
	"github.com/zettcode/zettcode/sandbox"
)

// jobTable is a session's shell without the actors.
type jobTable struct {
	runner *sandbox.Runner
	env    *Env
	jail   *sandbox.Jail
	jobs   []*sandbox.Process
}

func (j *jobTable) Start(ctx context.Context, command string, mode Mode) (*sandbox.Process, int, error) {
	process, err := j.runner.Start(sandbox.Command{Script: command, Dir: j.env.Workspace, Spill: j.env.Spill, Jail: j.jail, Terminal: mode == Terminal})
	if err != nil || mode == Foreground {
		return process, 0, err
	}
	id, err := j.Detach(ctx, process)
	return process, id, err
}

func (j *jobTable) Detach(_ context.Context, process *sandbox.Process) (int, error) {
	j.jobs = append(j.jobs, process)
	return len(j.jobs), nil
}

func (j *jobTable) Job(_ context.Context, id int) (*sandbox.Process, error) {
	if id < 1 || id > len(j.jobs) {
		return nil, errors.New("there is no such job")
	}
	return j.jobs[id-1], nil
}

func newShellScratch(t testing.TB) (scratch, *jobTable) {
	s := newScratch(t)
	table := &jobTable{runner: sandbox.NewRunner(), env: s.env}
	t.Cleanup(func() { table.runner.Close(nil) })
	s.env.Shell, s.env.Spill = table, t.TempDir()
	return s, table
}

func TestRunShellReportsOutputAndStatus(t *testing.T) {
	s, _ := newShellScratch(t)
	for _, c := range []struct {
		command, text, summary string
		isError                bool
	}{
		{`printf '\033[1mbold\033[0m\n'; echo error >&2`, "bold\nerror\n", "", false},
		{"true", "[no output; exit status 0]", "no output", false},
		{`printf '\0\n'; exit 2`, "[no output; exit status 2]", "exit 2", true},
		{"printf half; exit 1", "half\n[exit status 1]", "exit 1", true},
		{"sleep 600 & echo started", "started\n", "", false},
	} {
		got := s.callIn(t.Context(), RunShell(), runShellArgs{Command: c.command})
		if got.Text != c.text || got.Display.Summary != c.summary || got.IsError != c.isError {
			t.Errorf("%s: got %+v", c.command, got)
		}
	}
	s.fails(RunShell(), runShellArgs{Command: " "}, "command is empty")
	s.fails(RunShell(), runShellArgs{Command: "true", TimeoutSeconds: -1}, "negative")
	s.succeeds(RunShell(), runShellArgs{Command: "sleep 0.1; echo done", TimeoutSeconds: 1<<31 - 1}, "done")
}

func TestRunShellDescribesItsCall(t *testing.T) {
	call, err := RunShell().Prepare("", []byte(`{"command":"make","outside_sandbox":true}`))
	if err != nil || call.Command != "make" || !call.Unconfined || call.Action.Line(true) != "Ran make" {
		t.Errorf("got %+v, %v", call, err)
	}
	size := 0
	for _, tool := range []Tool{RunShell(), ShellJob()} {
		size += len(fmt.Sprintf(`{"name":%q,"description":%q,"parameters":%s}`, tool.Name, tool.Description, tool.Schema()))
	}
	if size > 1650 {
		t.Errorf("the shell tools take %d bytes of every request", size)
	}
}

func TestRunShellKeepsPartialOutput(t *testing.T) {
	s, _ := newShellScratch(t)
	const command = "echo partial; sleep 600 | cat"
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	s.env.Progress = func(tail string) {
		if tail == "partial\n" {
			cancel()
		}
	}
	if got := s.callIn(ctx, RunShell(), runShellArgs{Command: command}); got.Text != "partial\n[killed before it finished: cancelled]" || !got.IsError {
		t.Errorf("got %+v", got)
	}
	s.fails(RunShell(), runShellArgs{Command: command, TimeoutSeconds: 1}, "partial\n", "killed after 1 s", "timeout_seconds")
}

func TestRunShellBoundsLongOutput(t *testing.T) {
	s, _ := newShellScratch(t)
	for _, lines := range []int{5000, 500_000} {
		got := s.callIn(t.Context(), RunShell(), runShellArgs{Command: fmt.Sprintf("seq 1 %d; exit 1", lines)})
		if len(got.Text) > 16000 || !strings.HasPrefix(got.Text, "1\n2\n") || !strings.Contains(got.Text, fmt.Sprintf("\n%d\n[Long output", lines)) {
			t.Fatalf("got %d bytes: %.100q", len(got.Text), got.Text)
		}
		_, path, _ := strings.Cut(got.Text, ", in ")
		path, _, _ = strings.Cut(path, "]")
		if saved, err := os.ReadFile(path); err != nil || strings.Count(string(saved), "\n") != lines {
			t.Errorf("%s does not hold the output: %v", path, err)
		}
	}
}

func TestRunShellCutsLeaveNoPartOfAKey(t *testing.T) {
	s, _ := newShellScratch(t)
	// Hiding a long key shrinks the text, which brings the ends that were cut before into view.
	key := "sk-" + strings.Repeat("Z", 150)
	s.env.Secrets = secrets.New(key)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	s.env.Progress = func(tail string) {
		if strings.Contains(tail, "Z") {
			t.Errorf("the live output shows %.200q", tail)
		}
		if strings.HasSuffix(tail, "end\n") {
			cancel()
		}
	}
	got := s.callIn(ctx, RunShell(), runShellArgs{Command: "yes " + key + " | head -n 5000; echo end; sleep 600"})
	if strings.Contains(got.Text, "ZZ") || !strings.Contains(got.Text, "Long output") {
		t.Error("the result shows part of the key")
	}
}

func BenchmarkRunShellCat(b *testing.B) {
	s, _ := newShellScratch(b)
	s.put("file", "text\n")
	tool := RunShell()
	for b.Loop() {
		s.gives(tool, runShellArgs{Command: "cat file"}, "text\n")
	}
}

func TestACancelDoesNotWaitForAnExitTrap(t *testing.T) {
	s, _ := newShellScratch(t)
	ctx, cancel := context.WithCancel(t.Context())
	s.env.Progress = func(string) { cancel() }
	args := runShellArgs{Command: "trap 'until [ -e go ]; do sleep 0.01; done; touch cleaned' EXIT; echo ready; sleep 600"}
	result, err := args.run(ctx, s.env)
	if err != nil || !result.IsError || result.Display.Summary != "cancelled" {
		t.Fatalf("got %+v, %v", result, err)
	}
	// Only now can the trap end, and it has not been killed.
	s.gives(RunShell(), runShellArgs{Command: "touch go; until [ -e cleaned ]; do sleep 0.01; done; echo done", TimeoutSeconds: 20}, "done\n")
}

func TestWorkdirIsACdBeforeTheCommand(t *testing.T) {
	s, _ := newShellScratch(t)
	s.put("a b/file", "inner\n")
	s.put("-d/file", "dash\n")
	s.put("file", "outer\n")
	for _, c := range []struct{ dir, command, declared, text string }{
		{".", "cat file", "cat file", "outer\n"},
		{s.env.Workspace + "/", "cat file", "cat file", "outer\n"},
		{s.path("a b"), "cat file 2>&1 | cat", "cd 'a b' && cat file 2>&1 | cat", "inner\n"},
		{"a b", "true & cat file # why", "cd 'a b' && { true & cat file # why\n}", "inner\n"},
		{"-d", "cat file", "cd " + s.path("-d") + " && cat file", "dash\n"},
	} {
		args := runShellArgs{Command: c.command, Workdir: c.dir}
		if call, err := RunShell().Prepare(s.env.Workspace, []byte(asJSON(args))); err != nil || call.Command != c.declared {
			t.Errorf("%+v declares %q, %v", args, call.Command, err)
		}
		s.gives(RunShell(), args, c.text)
	}
	for _, command := range []string{"true; rm file", "true || rm file", "true\nrm file"} {
		s.fails(RunShell(), runShellArgs{Command: command, Workdir: "missing"}, "missing: No such file")
	}
	s.holds("file", "outer\n")
}

// goTestLog prints what go test -v does for many tests with the same log line, one of which fails.
const goTestLog = `awk -v n=%d 'BEGIN {
	for (i = 1; i <= n; i++) {
		print "=== RUN   TestPrice/items_" i "\n    price_test.go:11: db: opened connection " i
		if (i == n/2) print "    price_test.go:17: got 5, want 4"
	}
	for (i = 1; i <= n; i++) print "    --- " (i == n/2 ? "FAIL" : "PASS") ": TestPrice/items_" i " (0.00s)"
}'`

func TestAFailureInTheMiddleIsInTheResult(t *testing.T) {
	s, _ := newShellScratch(t)
	for _, tests := range []int{200, 1600, 40_000} {
		log := fmt.Sprintf(goTestLog, tests)
		commands := []string{log + " > log; sh -c 'cat log'", "cat log"}
		if tests == 200 {
			commands = commands[:1] // it fits, and is shown whole to who asks for it
		}
		for _, command := range commands {
			got := s.succeeds(RunShell(), runShellArgs{Command: command}, "got 5, want 4\n", fmt.Sprintf("--- FAIL: TestPrice/items_%d ", tests/2)).Text
			before, _, _ := strings.Cut(got, "    price_test.go:17")
			gap := before[strings.LastIndex(before, "[… lines"):]
			var from, to int
			_, _ = fmt.Sscanf(gap, "[… lines %d-%d", &from, &to)
			if line := to + strings.Count(gap, "\n"); len(got) > 3000 || line != tests+1 {
				t.Errorf("%d bytes, which put the message on line %d:\n%s", len(got), line, got)
			}
		}
	}
}

func TestTextThatWasAskedForIsNotAnExcerpt(t *testing.T) {
	s, _ := newShellScratch(t)
	var text strings.Builder
	for i := range 1000 {
		fmt.Fprintf(&text, "return errors.New(%q)\n", strings.Map(func(r rune) rune { return r + 'a' - '0' }, fmt.Sprint(i*7919)))
	}
	s.put("source", text.String())
	s.gives(RunShell(), runShellArgs{Command: "sh -c 'cat source'"}, text.String())
	s.fails(RunShell(), runShellArgs{Command: "git diff --no-index /dev/null source"}, strings.ReplaceAll(text.String(), "return", "+return"))
	s.fails(RunShell(), runShellArgs{Command: "sh -c 'cat source; exit 1'"}, "Long output")
	for _, command := range []string{"cat source source", "cat" + strings.Repeat(" source", 18)} {
		s.succeeds(RunShell(), runShellArgs{Command: command}, text.String(), "cut here, from line")
	}
}

func TestAnExcerptHidesASecretThatBecameKnownLate(t *testing.T) {
	s, _ := newShellScratch(t)
	key := "sk-" + strings.Repeat("Z", 600)
	s.succeeds(RunShell(), runShellArgs{Command: "until [ -e go ]; do sleep 0.01; done; seq 100000; echo error: " + key + "; seq 100000; echo end; sleep 600", Background: true})
	s.put("go", "")
	s.env.Secrets.Add(key)
	if got := s.succeeds(ShellJob(), shellJobArgs{ID: 1, Action: "wait", Until: "^end"}, "error: [key hidden", "-99997 …]").Text; strings.Contains(got, "ZZ") {
		t.Errorf("the result shows part of the key:\n%s", got)
	}
}

func TestACommandPastTheDefaultTimeoutBecomesAJob(t *testing.T) {
	s, _ := newShellScratch(t)
	process, _, err := s.env.Shell.Start(t.Context(), "until [ -e go ]; do sleep 0.01; done; echo finished", Foreground)
	s.must(err)
	got, err := runShellArgs{}.finish(t.Context(), job{process: process, env: s.env, isNew: true}, 0)
	if err != nil || !got.IsError || got.Unfinished == nil || !strings.Contains(got.Text, "job 1 is running") {
		t.Errorf("got %+v, %v", got, err)
	}
	s.put("go", "")
	s.gives(ShellJob(), shellJobArgs{ID: 1, Action: "wait"}, "finished\n[job 1 has ended, exit status 0]")
}

func TestGitNeedsNoEditor(t *testing.T) {
	s, _ := newShellScratch(t)
	s.succeeds(RunShell(), runShellArgs{Command: `set -e; git init -qb main; git config user.name A; git config user.email a@example.test
		commit() { echo $1 > file; git add file; git commit -qm $1; }
		commit base; git checkout -qb side; commit side; git checkout -q main; commit main; git checkout -q side
		git rebase main || echo both > file; git add file`})
	s.succeeds(RunShell(), runShellArgs{Command: "git rebase --continue && git commit --amend"}, "Successfully rebased")
	s.succeeds(RunShell(), runShellArgs{Command: "git rebase -i main"}, "todo list is unchanged")
	s.fails(RunShell(), runShellArgs{Command: "git commit --allow-empty"}, "empty commit message")
}
