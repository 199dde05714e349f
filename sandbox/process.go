package sandbox

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"sync"
	"time"
)

var errKilled = errors.New("killed")

// Process is a started command. It is safe for concurrent use.
type Process struct {
	command Command
	script  string
	kill    context.CancelCauseFunc
	output  output
	// status and tidied are written once, before done is closed.
	status             Status
	removedRedirection bool
	done               chan struct{}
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

// Done is closed when the shell has exited and all that it wrote has been read.
func (p *Process) Done() <-chan struct{} { return p.done }

// Status returns how the command ended, if it has.
func (p *Process) Status() (status Status, done bool) {
	select {
	case <-p.done:
		return p.status, true
	default:
		return Status{}, false
	}
}

// Kill asks the whole group to end, and forces it 20 ms later. It does not wait.
// After the shell's exit it ends what the shell left running.
func (p *Process) Kill(cause error) { p.kill(cmp.Or(cause, errKilled)) }

// Take returns the output that no earlier call returned. A line without its end comes again.
func (p *Process) Take() Output { return p.output.take() }

// Tail returns at most the last n bytes of the output so far.
func (p *Process) Tail(n int) string { return p.output.tail(n) }

// follow collects the output until the shell exits or lifetime ends, and reports whether the pipe has no writer left.
func (p *Process) follow(lifetime context.Context, cmd *exec.Cmd, group group, pipe *os.File) (closed bool) {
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
		group.end()
		select {
		case <-exited:
		case <-time.After(time.Second): // stuck in the kernel, or no longer ours to signal
		}
	}
	// The pipe may never close: a process left behind can hold it.
	interrupt(pipe)
	closed = <-copied == nil || drain(&p.output, pipe)
	p.output.close()
	p.removedRedirection = p.command.Jail.removeRedirection()
	close(p.done)
	return closed
}

// waitUntilEmpty waits until the group is empty, or ends it with lifetime. The system cannot give the id to
// another group while it has a member, but can afterwards, so an empty group must be noticed soon.
func (g group) waitUntilEmpty(lifetime context.Context) {
	for pause := 4 * time.Millisecond; g.alive(); pause = min(2*pause, 250*time.Millisecond) {
		select {
		case <-lifetime.Done():
			g.end()
			return
		case <-time.After(pause):
		}
	}
}

// discard keeps what a shell left behind from blocking on its output or dying of a closed pipe.
func discard(lifetime context.Context, pipe *os.File) {
	defer pipe.Close()
	defer context.AfterFunc(lifetime, func() { _ = pipe.Close() })()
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
