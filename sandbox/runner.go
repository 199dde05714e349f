// Package sandbox runs shell commands, confined or not, and makes sure that they end with the program.
// It is not a supported API: use the root package.
//
// A [Runner] starts each [Command] as a [Process] in a group of its own. A [Policy] says what a
// confined command and the file tools may touch, and [Probe] finds the [Jail] that enforces it.
// The confined commands of one session share a private network, whose only way out is a proxy.
// Where there is no jail, [ReadOnly] tells which commands need no confinement.
package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/zettcode/zettcode/internal/secrets"
)

// Command is a shell script and its surroundings.
type Command struct {
	Script string
	Dir    string
	// Env is the whole environment. Nil stands for Environment(nil).
	Env []string
	// Spill is a private directory, made only when needed, for a file with long output.
	Spill string
	// Secrets are kept out of that file. It may be nil.
	Secrets *secrets.Set
	// Jail confines the command. Nil means that nothing does.
	Jail *Jail
	// Limits adjust what the jail allows.
	Limits Limits
	// Session names the confined commands that share a private network and see each other's processes.
	Session string
	// Connect returns nil if a confined command may reach a host. It may wait. Without it, no host is allowed.
	Connect func(ctx context.Context, host string) error
	// Background means that nobody waits for the command.
	Background bool
	// Stdout takes the standard output of a program that speaks a protocol there, and on [Process.Stdin].
	Stdout *os.File
	// Terminal gives the command a terminal of its own, for [Process.Type].
	Terminal bool
}

// Runner starts processes and owns them. It is safe for concurrent use.
type Runner struct {
	// lifetime is cancelled by Close. Every process's context derives from it.
	lifetime   context.Context
	end        context.CancelCauseFunc
	shell      func() (shell, error)
	spillBytes int64

	// closeLock orders Close after every start that it did not refuse.
	closeLock sync.RWMutex
	work      sync.WaitGroup
	watchdog  watchdog
	pool      shellPool

	mu       sync.Mutex
	sessions map[string]*session
}

// NewRunner returns a runner. It does no I/O.
func NewRunner() *Runner {
	lifetime, end := context.WithCancelCause(context.Background())
	return &Runner{lifetime: lifetime, end: end, shell: sync.OnceValues(findShell), spillBytes: spillBytes, sessions: map[string]*session{}}
}

// Start runs a command. It has no input unless it asks for a terminal.
func (r *Runner) Start(command Command) (*Process, error) {
	if strings.ContainsRune(command.Script, 0) {
		return nil, errors.New(`a shell command cannot hold a NUL character: write it as printf '\0'`)
	}
	if command.Stdout != nil {
		return r.startStdio(command)
	}
	var next *Process
	err := r.withShell(func(sh shell) (err error) {
		next = r.pool.take(command)
		if next == nil {
			if next, err = r.start(sh, command); err != nil {
				return err
			}
		}
		next.script, next.started = command.Script, time.Now()
		next.output.touch()
		r.work.Go(func() {
			sh.sendScript(next.stdin, command.Script)
			<-next.Done()
			if command.Jail == nil && command.Env != nil && !command.Terminal {
				r.pool.refill(command, r.startIdle)
			}
		})
		return nil
	})
	if err != nil {
		return nil, err
	}
	return next, nil
}

func (r *Runner) startIdle(like Command) (idle *Process) {
	// If this fails, the next command fails in the same way and reports it.
	_ = r.withShell(func(sh shell) (err error) {
		idle, err = r.start(sh, like)
		return err
	})
	return idle
}

// start starts a shell that waits for its script.
func (r *Runner) start(sh shell, command Command) (*Process, error) {
	lifetime, kill := context.WithCancelCause(r.lifetime)
	process := &Process{
		command: command, kill: kill, done: make(chan struct{}), gone: make(chan struct{}),
		output: output{decoder: new(cleaner), spill: spill{dir: command.Spill, limit: r.spillBytes, redactor: secrets.Stream{Set: command.Secrets}}}, gate: &gate{lifetime: lifetime, connect: command.Connect},
	}
	if command.Jail != nil {
		process.session = r.session(command.Session)
		process.session.starting.Lock()
		defer process.session.starting.Unlock()
	}
	cmd := sh.command(command.Terminal)
	if command.Stdout != nil {
		cmd = sh.stdioCommand(command.Script)
	}
	pipe, err := r.launchShell(cmd, process)
	if err != nil {
		kill(nil)
		return nil, err
	}
	if process.session != nil {
		process.session.add(process)
	}
	r.work.Go(func() {
		defer close(process.gone)
		defer kill(nil)
		process.supervise(lifetime, cmd, pipe, func(pipe *os.File) { r.work.Go(func() { discard(r.lifetime, pipe, process.gone) }) })
		r.watchdog.forget(process.group)
		if process.session != nil {
			command.Jail.policy.resolved().repository.removeRedirection()
			process.session.remove(process)
		}
	})
	return process, nil
}

// launchShell returns the pipe with the shell's output.
func (r *Runner) launchShell(cmd *exec.Cmd, process *Process) (pipe *os.File, err error) {
	source, stdin, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer source.Close()
	pipe, sink, err := process.openOutput()
	if err != nil {
		return nil, errors.Join(err, stdin.Close())
	}
	defer sink.Close()
	command, start := process.command, (*exec.Cmd).Start
	cmd.Dir, cmd.Env, cmd.Stdin, cmd.Stdout, cmd.Stderr = command.Dir, command.Env, source, cmp.Or(command.Stdout, sink), sink
	if process.terminal != nil {
		process.terminal.attach(cmd, sink, source)
	}
	if command.Jail != nil {
		start = func(cmd *exec.Cmd) error { return command.Jail.confine(cmd, process) }
	}
	if process.group, err = r.launch(cmd, start); err != nil {
		if process.watch != nil {
			process.watch.restore(true)
		}
		if process.terminal != nil {
			_ = process.terminal.probe.Close()
		}
		return nil, errors.Join(err, pipe.Close(), stdin.Close())
	}
	process.stdin = stdin
	if process.terminal != nil && process.terminal.leader != nil {
		r.regroup(process, process.terminal.leader)
	}
	return pipe, nil
}

// regroup follows a shell that has left the group of the program that started it. If that fails, the shell ends without a script.
func (r *Runner) regroup(process *Process, leader *os.Process) {
	inner, err := r.watchdog.watch(leader)
	if err != nil {
		_ = process.stdin.Close()
		return
	}
	r.watchdog.forget(process.group)
	process.group = inner
}

// openOutput returns the two ends of a pipe, or of a terminal.
func (p *Process) openOutput() (ours, theirs *os.File, err error) {
	if !p.command.Terminal {
		return os.Pipe()
	}
	p.terminal, theirs, err = openTerminal()
	if err != nil {
		return nil, nil, err
	}
	p.output.decoder = newScreen()
	return p.terminal.master, theirs, nil
}

func (r *Runner) session(name string) *session {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.sessions[name] == nil {
		r.sessions[name] = &session{}
	}
	return r.sessions[name]
}

// EndSession ends the confined commands of a session, with their network. It does not wait. A later command gets a new one.
func (r *Runner) EndSession(name string) {
	r.closeLock.RLock()
	defer r.closeLock.RUnlock()
	r.mu.Lock()
	defer r.mu.Unlock()
	if session := r.sessions[name]; session != nil && r.lifetime.Err() == nil {
		delete(r.sessions, name)
		r.work.Go(session.close)
	}
}

// Adopt starts a helper program, with the pipes that cmd gives it, in a group that ends with the runner.
// A nil cmd.Env stands for Environment(nil). The caller waits for cmd, and calls release before
// that to stop it or right after. Release ends the group and can be repeated.
func (r *Runner) Adopt(cmd *exec.Cmd) (release func(), err error) {
	err = r.whileOpen(func() error {
		open, err := r.delayStart(cmd)
		if err != nil {
			return err
		}
		group, err := r.launch(cmd, (*exec.Cmd).Start)
		open(err == nil)
		if err != nil {
			return err
		}
		lifetime, kill := context.WithCancel(r.lifetime)
		ended := make(chan struct{})
		r.work.Go(func() {
			defer close(ended)
			<-lifetime.Done()
			group.end(briefGrace)
			r.watchdog.forget(group)
		})
		release = func() {
			kill()
			<-ended
		}
		return nil
	})
	return release, err
}

// Close kills every group, also one that a finished shell left behind, and refuses later starts.
// Unfinished processes get the cause. It returns when they have ended, and can be repeated.
func (r *Runner) Close(cause error) {
	r.closeLock.Lock()
	r.end(cmp.Or(cause, errKilled))
	r.closeLock.Unlock()
	r.work.Wait()
	r.mu.Lock()
	sessions := slices.Collect(maps.Values(r.sessions))
	r.mu.Unlock()
	for _, session := range sessions {
		session.close()
	}
	r.watchdog.stop()
}

func (r *Runner) withShell(start func(shell) error) error {
	return r.whileOpen(func() error {
		sh, err := r.shell()
		if err != nil {
			return err
		}
		return start(sh)
	})
}

func (r *Runner) whileOpen(start func() error) error {
	r.closeLock.RLock()
	defer r.closeLock.RUnlock()
	if cause := context.Cause(r.lifetime); cause != nil {
		return fmt.Errorf("no more commands can start: %w", cause)
	}
	return start()
}

// launch starts cmd in a new group and registers that with the watchdog. Until then cmd must block on
// a pipe from us, and exit if it closes, so that nothing ever runs unwatched.
func (r *Runner) launch(cmd *exec.Cmd, start func(*exec.Cmd) error) (group, error) {
	if cmd.Env == nil {
		cmd.Env = Environment(nil)
	}
	detach(cmd)
	if err := start(cmd); err != nil {
		if _, missing := os.Stat(cmp.Or(cmd.Dir, ".")); missing != nil {
			return 0, fmt.Errorf("the working directory is gone: %w", missing)
		}
		return 0, err
	}
	group, err := r.watchdog.watch(cmd.Process)
	if err != nil {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
		return 0, fmt.Errorf("start the watchdog that ends commands with zettcode: %w", err)
	}
	return group, nil
}
