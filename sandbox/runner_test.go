//go:build unix

package sandbox

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/creack/pty"

	"github.com/zettcode/zettcode/internal/safefile"
)

// printedPid waits for the first line of a process's output.
func printedPid(t *testing.T, process *Process) int {
	t.Helper()
	eventually(t, "a pid is printed", func() bool { return strings.Contains(process.Tail(100), "\n") })
	return must(strconv.Atoi(strings.Fields(process.Tail(100))[0]))
}

func ends(t *testing.T, pid int) {
	t.Helper()
	eventually(t, fmt.Sprint("process ", pid, " ends"), func() bool { return !running(pid) })
}

func TestScriptsRunInBashAndSh(t *testing.T) {
	dir := safefile.RealPath(t.TempDir())
	cases := []struct {
		script, output string
		code           int
	}{
		{"echo a; echo b >&2; printf c", "a\nb\nc", 0},
		{"exit 3", "", 3},
		{"pwd", dir + "\n", 0},
		{"kill -9 $$", "", 137},
		{"cat; read x || echo no input; test -p /dev/stdin", "no input\n", 1},
		{`printf "%s|" $# '  \n' 你好 # comment`, `0|  \n|你好|`, 0},
		{"cat <<'E'\n  $x \\\nE", "  $x \\\n", 0},
		{"wc -c <<E | tr -d ' '\n" + strings.Repeat("x", 200_000) + "\nE", "200001\n", 0},
	}
	for _, sh := range []shell{must(findShell()), {path: "/bin/sh"}} {
		runner := newRunner(t)
		runner.shell = func() (shell, error) { return sh, nil }
		for _, c := range cases {
			if output, status := run(t, runner, Command{Script: c.script, Dir: dir}); output != c.output || status != (Status{Code: c.code}) {
				t.Errorf("%s: %.60q gave %q, %v", sh.path, c.script, output, status)
			}
		}
	}
}

func TestBadCommandsAreExplained(t *testing.T) {
	runner := newRunner(t)
	for want, command := range map[string]Command{
		"NUL":                       {Script: "echo \x00"},
		"working directory is gone": {Script: "true", Dir: filepath.Join(t.TempDir(), "gone")},
		"no sandbox":                {Script: "true", Jail: probe(NewPolicy(Options{}))},
	} {
		if _, err := runner.Start(command); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestAllOutputArrivesThoughThePipeStaysOpen(t *testing.T) {
	runner := newRunner(t)
	var group sync.WaitGroup
	for range 8 {
		group.Go(func() {
			for range 5 {
				if output, _ := run(t, runner, Command{Script: "sleep 600 & seq 20000"}); !strings.HasSuffix(output, "\n20000\n") || strings.Count(output, "\n") != 20000 {
					t.Errorf("got %d lines", strings.Count(output, "\n"))
				}
			}
		})
	}
	group.Wait()
}

func TestWhatAShellLeavesRunsOnUntilClose(t *testing.T) {
	runner, dir := newRunner(t), t.TempDir()
	process := start(t, runner, Command{Dir: dir, Script: "(until [ -e go ]; do sleep 0.01; done; seq 100000 && touch wrote; exec sleep 600) & echo $!"})
	if status := wait(t, process); status != (Status{}) {
		t.Fatal(status)
	}
	pid := printedPid(t, process)
	write(t, dir+"/go", "")
	eventually(t, "it has written its output", func() bool { return safefile.Exists(dir + "/wrote") })
	runner.Close(nil)
	ends(t, pid)
}

func TestAProcessThatLeavesItsGroupHoldsNothingUp(t *testing.T) {
	runner := newRunner(t)
	process := start(t, runner, Command{Script: "set -m; sleep 600 & echo $!"})
	pid := printedPid(t, process)
	defer syscall.Kill(pid, syscall.SIGKILL) //nolint:errcheck // only tidies up
	wait(t, process)
	runner.Close(nil)
	if !running(pid) {
		t.Error("a process in a group of its own was killed")
	}
}

func TestKillEndsTheWholeGroup(t *testing.T) {
	cause := errors.New("enough")
	for name, stop := range map[string]func(*Runner, *Process){
		"kill":  func(_ *Runner, p *Process) { p.Kill(cause) },
		"close": func(r *Runner, _ *Process) { r.Close(cause) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			runner := newRunner(t)
			process := start(t, runner, Command{Script: `sh -c 'trap "" TERM; echo $$; exec sleep 600' | cat`})
			pid := printedPid(t, process)
			stop(runner, process)
			if status := wait(t, process); !errors.Is(status.Cause, cause) || status.Code != -1 {
				t.Errorf("got %v", status)
			}
			if output := process.Take().Text; !strings.HasPrefix(output, strconv.Itoa(pid)) {
				t.Errorf("the partial output is %q", output)
			}
			ends(t, pid)
		})
	}
}

// The child says that it is ready, since one that is forked after the signal would miss it.
const slowTrap = `trap 'sleep 0.2; echo cleaned; touch cleaned' EXIT; sh -c 'echo ready; exec sleep 600'`

func letsTheTrapFinish(t *testing.T, runner *Runner, command Command) {
	command.Script = slowTrap
	process := start(t, runner, command)
	eventually(t, "it is ready", func() bool { return process.Tail(9) != "" })
	process.Kill(nil)
	wait(t, process)
	if output := process.Take().Text; !strings.HasSuffix(output, "cleaned\n") || !safefile.Exists(command.Dir+"/cleaned") {
		t.Errorf("the output is %q", output)
	}
}

func TestKillLetsAnExitTrapFinish(t *testing.T) {
	letsTheTrapFinish(t, newRunner(t), Command{Dir: t.TempDir()})
}

func TestCloseRacesWithStarts(t *testing.T) {
	runner, cause := newRunner(t), errors.New("closing")
	first := start(t, runner, Command{Script: "sleep 600"})
	var group sync.WaitGroup
	for range 8 {
		group.Go(func() {
			process, err := runner.Start(Command{Script: "sleep 600"})
			if err == nil {
				err = wait(t, process).Cause
			}
			if !errors.Is(err, cause) {
				t.Errorf("got %v", err)
			}
		})
		group.Go(func() { runner.Close(cause) })
	}
	group.Wait()
	if _, done := first.Status(); !done {
		t.Error("Close returned before the process had ended")
	}
}

func init() {
	// host starts many commands, each of which adds its pid to a file.
	roles["host"] = func(args []string) {
		runner, record := NewRunner(), "echo $$ >> "+args[0]+"; exec sleep 600"
		<-must(runner.Start(Command{Script: "sh -c '" + record + "' &"})).Done()
		must(runner.Adopt(exec.Command("sh", "-c", record)))
		for range 100 {
			must(runner.Start(Command{Script: "sh -c '" + record + "' | cat"}))
		}
		_, _ = io.Copy(io.Discard, os.Stdin)
	}
	roles["terminal"] = func([]string) {
		process := must(NewRunner().Start(Command{Script: "echo drawn >/dev/tty || read x </dev/tty"}))
		<-process.Done()
		fmt.Print("status ", process.status.Code != 0)
	}
}

func role(name string, args ...string) *exec.Cmd {
	cmd := exec.Command(must(os.Executable()), args...)
	cmd.Env = append(os.Environ(), roleVariable+"="+name, "GORACE=atexit_sleep_ms=0")
	return cmd
}

func TestCommandsDieWithAKilledHost(t *testing.T) {
	for _, started := range []int{1, 3, 8, 20} {
		list := filepath.Join(t.TempDir(), "pids")
		pids := func() []string {
			text, _ := os.ReadFile(list)
			return strings.Fields(string(text))
		}
		// Every descendant inherits this pipe, so its end shows that none is left, known to us or not.
		alive, held, err := os.Pipe()
		if err != nil {
			t.Fatal(err)
		}
		host := role("host", list)
		host.ExtraFiles = []*os.File{nil, nil, nil, nil, nil, nil, held}
		must(host.StdinPipe())
		if err := errors.Join(host.Start(), held.Close()); err != nil {
			t.Fatal(err)
		}
		eventually(t, "commands run", func() bool { return len(pids()) >= started })
		_, _ = host.Process.Kill(), host.Wait()
		eventually(t, "no descendant is left", func() bool {
			_ = alive.SetReadDeadline(time.Now().Add(10 * time.Millisecond))
			_, err := alive.Read(make([]byte, 1))
			return errors.Is(err, io.EOF)
		})
		for _, pid := range pids() {
			ends(t, must(strconv.Atoi(pid)))
		}
		_ = alive.Close()
	}
}

func TestAShellThatGetsNoScriptRunsNothing(t *testing.T) {
	cmd := must(findShell()).command(false)
	cmd.Dir, cmd.Stdin = t.TempDir(), strings.NewReader("touch half-a-script")
	if err := cmd.Run(); err == nil || safefile.Exists(cmd.Dir+"/half-a-script") {
		t.Errorf("it ran: %v", err)
	}
}

func TestTheWatchdogForgetsEmptyGroupsAndIsReplaced(t *testing.T) {
	runner := newRunner(t)
	watched := func() (groups []group, pid int) {
		runner.watchdog.mu.Lock()
		defer runner.watchdog.mu.Unlock()
		return slices.Clone(runner.watchdog.groups), runner.watchdog.cmd.Process.Pid
	}
	run(t, runner, Command{Script: "true"})
	eventually(t, "the group is forgotten", func() bool { groups, _ := watched(); return len(groups) == 0 })

	_, first := watched()
	_ = syscall.Kill(first, syscall.SIGKILL)
	ends(t, first)
	start(t, runner, Command{Script: "sleep 600"})
	groups, second := watched()
	if len(groups) != 1 || !running(second) {
		t.Errorf("watchdog %d has %v", second, groups)
	}
	runner.Close(nil)
	ends(t, second)
}

func TestCommandsCannotReachTheTerminal(t *testing.T) {
	host := role("terminal")
	terminal := must(pty.Start(host))
	defer terminal.Close()
	screen, _ := io.ReadAll(terminal)
	_ = host.Wait()
	if string(screen) != "status true" {
		t.Errorf("the screen shows %q", screen)
	}
}

func TestEnvironment(t *testing.T) {
	m := newMachine(t)
	m.shell(t, initRepository+"; echo more >> file; git config core.editor 'echo edited >'; git config core.pager 'sleep 600'")
	write(t, m.outside+"/private-tool", "#!/bin/sh\necho private")
	_ = os.Chmod(m.outside+"/private-tool", 0o755)
	for _, name := range []string{".bashrc", ".bash_profile", ".profile"} {
		write(t, filepath.Join(m.home, name), "echo start-up file; PATH=/usr/bin:/bin")
	}
	for name, value := range map[string]string{
		"PATH": m.outside + ":" + os.Getenv("PATH"), "EDITOR": "echo edited >", "GIT_EDITOR": "echo edited >",
		"BASH_ENV": m.home + "/.bashrc", "SSH_CLIENT": "made up", "SHLVL": "0",
		"OPENAI_API_KEY": secret, "ANTHROPIC_API_KEY": secret, "OWN_TOKEN": secret, "OWN_TOKEN_NOTE": "kept",
	} {
		t.Setenv(name, value)
	}
	runner, env := newRunner(t), Environment([]string{"OWN_TOKEN"})
	for script, want := range map[string]string{
		"private-tool": "private\n",
		"echo $OPENAI_API_KEY$ANTHROPIC_API_KEY$OWN_TOKEN$OWN_TOKEN_NOTE": "kept\n",
		"git commit -a >/dev/null 2>&1 || echo failed":                    "failed\n",
		"git --paginate log --format=%s":                                  "first\n",
	} {
		if output, _ := run(t, runner, Command{Script: script, Dir: m.workspace, Env: env}); output != want {
			t.Errorf("%s gave %q", script, output)
		}
	}
	if output, _ := run(t, runner, Command{Script: "echo key=$OPENAI_API_KEY"}); output != "key=\n" {
		t.Errorf("without an environment: %q", output)
	}
}

func TestAdopt(t *testing.T) {
	t.Setenv("OPENAI_API_KEY", secret)
	runner := newRunner(t)
	cmd := exec.Command("sh", "-c", `sleep 600 & read line; echo "$! $line $1$OPENAI_API_KEY"; wait`, "sh", "two words")
	input, output := must(cmd.StdinPipe()), must(cmd.StdoutPipe())
	release := must(runner.Adopt(cmd))
	must(io.WriteString(input, "hello\n"))
	pid, rest, _ := strings.Cut(must(bufio.NewReader(output).ReadString('\n')), " ")
	if rest != "hello two words\n" {
		t.Errorf("got %q", rest)
	}
	release()
	release()
	if cmd.Wait() == nil {
		t.Error("it was not killed")
	}
	ends(t, must(strconv.Atoi(pid)))

	for _, missing := range []string{"no-such-program-here", "./no-such-program-here"} {
		if _, err := runner.Adopt(exec.Command(missing)); err == nil || !strings.Contains(err.Error(), "no-such-program-here") {
			t.Errorf("got %v", err)
		}
	}
}

func BenchmarkCat(b *testing.B) {
	m, runner := newMachine(b), newRunner(b)
	b.Run("bare bash", func(b *testing.B) {
		for b.Loop() {
			must(exec.Command("bash", "-c", "cat "+m.workspace+"/file").Output())
		}
	})
	b.Run("runner", func(b *testing.B) {
		for b.Loop() {
			run(b, runner, Command{Script: "cat file", Dir: m.workspace})
		}
	})
}

func BenchmarkSixteenHalfSecondSleeps(b *testing.B) {
	runner := newRunner(b)
	for b.Loop() {
		var processes []*Process
		for range 16 {
			processes = append(processes, start(b, runner, Command{Script: "sleep 0.5"}))
		}
		for _, process := range processes {
			wait(b, process)
		}
	}
}

func BenchmarkGigabyteOfOutput(b *testing.B) {
	for name, source := range map[string]string{
		"lines": "yes a line of an ordinary log", "colours": `yes $'\e[32mok\e[0m a line of a test run'`, "zeros": "cat /dev/zero",
	} {
		b.Run(name, func(b *testing.B) {
			runner := newRunner(b)
			b.SetBytes(1e9)
			b.ReportAllocs()
			for b.Loop() {
				run(b, runner, Command{Script: source + " | head -c 1000000000", Spill: b.TempDir()})
			}
		})
	}
}

func TestAShellStartedAheadIsLikeANewOne(t *testing.T) {
	runner, dir := newRunner(t), filepath.Join(safefile.RealPath(t.TempDir()), "work")
	sh := func(script string) {
		if err := exec.Command("sh", "-c", script, dir).Run(); err != nil {
			t.Fatal(err)
		}
	}
	sh(`mkdir "$0"; touch "$0/old"`)
	for _, c := range []struct {
		name, word, want string
		meanwhile        func(idle *Process)
		reused           bool
	}{
		{"first", "a", "old a", nil, false},
		{"nothing changed", "a", "old a", func(*Process) {}, true},
		{"another environment", "b", "old b", func(*Process) {}, false},
		{"the directory is replaced", "b", "new b", func(*Process) { sh(`mv "$0" "$0.moved"; mkdir "$0"; touch "$0/new"`) }, false},
		{"it was killed", "b", "new b", func(idle *Process) { idle.Kill(nil); <-idle.Done() }, false},
	} {
		var idle *Process
		if c.meanwhile != nil {
			eventually(t, "an idle shell is ready", func() bool {
				runner.pool.mu.Lock()
				defer runner.pool.mu.Unlock()
				idle = runner.pool.ready
				return idle != nil
			})
			c.meanwhile(idle)
		}
		process := start(t, runner, Command{Script: `printf '%s %s' * "$WORD"`, Dir: dir, Env: []string{"WORD=" + c.word}})
		wait(t, process)
		if got, reused := process.Take().Text, idle != nil && process == idle; got != c.want || reused != c.reused {
			t.Errorf("%s: got %q, reused: %v", c.name, got, reused)
		}
	}
}
