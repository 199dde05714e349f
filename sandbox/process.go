package sandbox

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"sync"
	"sync/atomic"
	"time"

	"github.com/zettcode/zettcode/internal/chans"
)

var errKilled = errors.New("killed")

const (
	// grace is how long a command has to clean up, as an exit trap does.
	grace = 2 * time.Second
	// briefGrace is for helper programs.
	briefGrace = 20 * time.Millisecond
)

// Process is a started command. It is safe for concurrent use.
type Process struct {
	command Command
	script  string
	started time.Time
	// stdin takes the script.
	stdin  io.WriteCloser
	group  group
	kill   context.CancelCauseFunc
	output output
	gate   *gate
	// terminal is nil unless the command asked for one.
	terminal *terminal
	// typed is the last input, as its echo reads.
	typed atomic.Pointer[string]
	// session and watch are nil unless the command is confined.
	session *session
	watch   *watch
	// status and restored are written once, before done is closed.
	status     Status
	restored   []string
	done, gone chan struct{}
}

// Status is how a command ended.
type Status struct {
	// Code is the shell's exit status: 128 plus the number of a signal that ended it, or -1 if there is a Cause.
	Code int
	// Cause is why the command was killed. It is nil if the command ended by itself.
	Cause error
}

// Script returns the text of the command.
func (p *Process) Script() string { return p.script }

// Started returns when the shell got its script.
func (p *Process) Started() time.Time { return p.started }

// Done is closed when the shell has exited and all that it wrote has been read.
func (p *Process) Done() <-chan struct{} { return p.done }

// Status returns how the command ended, if it has.
func (p *Process) Status() (status Status, done bool) {
	if chans.IsClosed(p.done) {
		return p.status, true
	}
	return Status{}, false
}

// Gone is closed, after [Process.Done], when what the shell left running has ended too.
func (p *Process) Gone() <-chan struct{} { return p.gone }

// Waited returns how long the command has waited for decisions about hosts. A timeout should not count that.
func (p *Process) Waited() time.Duration { return p.gate.timeWaited() }

// TakeNotes returns what the sandbox has to say since the last call: the hosts that it refused
// the command, and what it put back after commands of the session that ran in the background.
func (p *Process) TakeNotes() []string {
	if p.session == nil {
		return nil
	}
	if p.terminal != nil {
		p.session.note(p.watch.restore(false))
	}
	return append(p.gate.takeRefusals(), p.session.takeNotes()...)
}

// Kill asks the whole group to end, and forces it 2 s later. It does not wait.
// After the shell's exit it ends what the shell left running.
func (p *Process) Kill(cause error) { p.kill(cmp.Or(cause, errKilled)) }

// Take returns the output that no earlier call returned. A line without its end comes again.
func (p *Process) Take() Output { return p.output.take() }

// Tail returns at most the last n bytes of the output so far.
func (p *Process) Tail(n int) string { return p.output.tail(n) }

// Expect passes the output that has not been taken to matches, in pieces of whole lines, until stop is called. Met reports whether any has matched,
// or the text that may still change does so now.
func (p *Process) Expect(matches func(text string) bool) (met func() bool, stop func()) {
	return p.output.expect(matches)
}

// Detach says that nobody waits for the command. The watch on protected paths then ends after a while.
func (p *Process) Detach() {
	if p.watch != nil {
		p.watch.expireAfter(jobWatch, p.endWatch)
	}
}

func (p *Process) endWatch() {
	if p.watch != nil {
		p.session.note(p.watch.restore(true))
	}
}

// follow collects the output until the shell exits or lifetime ends, and reports whether the pipe has no writer left.
func (p *Process) follow(lifetime context.Context, cmd *exec.Cmd, pipe *os.File) (closed bool) {
	exited, copied := make(chan int, 1), make(chan error, 1)
	go func() {
		awaitExit(cmd.Process.Pid)
		_ = cmd.Wait() // the state tells all
		exited <- exitCode(cmd.ProcessState)
	}()
	go func() { copied <- pump(&p.output, pipe) }()

	select {
	case p.status.Code = <-exited:
	case <-lifetime.Done():
		p.status = Status{Code: -1, Cause: context.Cause(lifetime)}
		if p.terminal != nil {
			p.group.hangUp() // an interactive shell ignores the request to end
		}
		p.group.end(grace)
		select {
		case <-exited:
		case <-time.After(time.Second): // stuck in the kernel, or no longer ours to signal
		}
	}
	// The pipe may never close: a process left behind can hold it.
	interrupt(pipe)
	closed = <-copied == nil || drain(&p.output, pipe)
	p.output.close()
	if p.terminal != nil {
		_ = p.terminal.probe.Close()
	}
	if p.watch != nil {
		p.restored = p.watch.restore(false)
	}
	close(p.done)
	return closed
}

// supervise follows the command until its whole group has ended. It hands on the pipe if that may still have a writer.
func (p *Process) supervise(lifetime context.Context, cmd *exec.Cmd, pipe *os.File, handOn func(*os.File)) {
	defer p.endWatch()
	if p.command.Background {
		p.Detach()
	}
	if p.follow(lifetime, cmd, pipe) {
		_ = pipe.Close()
	} else {
		handOn(pipe)
	}
	p.Detach()
	if p.status.Cause == nil && !p.group.awaitEmpty(lifetime, 500*time.Millisecond) {
		p.group.end(grace)
	}
}

// awaitEmpty reports whether the group became empty before ctx ended. The system cannot give the id to
// another group while it has a member, but can afterwards, so an empty group must be noticed soon.
func (g group) awaitEmpty(ctx context.Context, longestPause time.Duration) bool {
	member := 0
	for pause := time.Millisecond; g.alive(); pause = min(2*pause, longestPause) {
		// Most groups are gone before this costlier look.
		if pause > 4*time.Millisecond {
			member = g.liveMember(member)
			if member == 0 && g.liveMember(0) == 0 { // twice, as a member may have forked and ended meanwhile
				return true
			}
		}
		select {
		case <-ctx.Done():
			return false
		case <-time.After(pause):
		}
	}
	return true
}

// discard keeps what a shell left behind from blocking on its output or dying of a closed pipe.
// When lifetime ends, it goes on while the group cleans up.
func discard(lifetime context.Context, pipe *os.File, gone <-chan struct{}) {
	defer pipe.Close()
	defer context.AfterFunc(lifetime, func() {
		<-gone
		_ = pipe.Close()
	})()
	_ = pump(io.Discard, pipe)
}

type buffer [64 << 10]byte

var buffers = sync.Pool{New: func() any { return new(buffer) }}

// pump copies until the pipe closes, without a new buffer for every command.
func pump(to io.Writer, pipe io.Reader) error {
	buf := buffers.Get().(*buffer)
	defer buffers.Put(buf)
	_, err := io.CopyBuffer(to, struct{ io.Reader }{pipe}, buf[:])
	return err
}
