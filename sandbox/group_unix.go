//go:build unix

package sandbox

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"
)

// group is the id of a process group.
type group int

// detach gives cmd a session of its own: a new group, and no terminal to draw on or read from.
func detach(cmd *exec.Cmd) {
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	cmd.SysProcAttr.Setsid, cmd.SysProcAttr.Setpgid = true, false
}

// signal reports whether the group has a member that took the signal.
func (g group) signal(signal syscall.Signal) bool { return syscall.Kill(-int(g), signal) == nil }

func (g group) alive() bool { return g.signal(0) }

// end asks the group to end, and forces it after the grace period.
func (g group) end(grace time.Duration) {
	if !g.signal(syscall.SIGTERM) {
		return
	}
	g.signal(syscall.SIGCONT) // a stopped process cannot clean up
	deadline, cancel := context.WithTimeout(context.Background(), grace)
	defer cancel()
	if !g.awaitEmpty(deadline, 20*time.Millisecond) {
		g.signal(syscall.SIGKILL)
	}
}

func exitCode(state *os.ProcessState) int {
	if state != nil {
		if status := state.Sys().(syscall.WaitStatus); status.Signaled() {
			return 128 + int(status.Signal())
		}
	}
	return state.ExitCode()
}

// interrupt makes a read of the pipe return.
func interrupt(pipe *os.File) { _ = pipe.SetReadDeadline(time.Unix(1, 0)) }

// drain copies what an interrupted pipe holds now, and reports whether it has no writer left.
func drain(to io.Writer, pipe *os.File) (closed bool) {
	// No pipe holds more than this, and a process that goes on writing must not keep us here.
	const capacity = 1 << 20
	_ = pipe.SetReadDeadline(time.Time{})
	raw, err := pipe.SyscallConn()
	if err != nil {
		return false
	}
	buf := buffers.Get().(*buffer)
	defer buffers.Put(buf)
	_ = raw.Control(func(fd uintptr) {
		for total := 0; total < capacity; {
			n, _ := syscall.Read(int(fd), buf[:]) // the pipe does not block
			closed = n == 0
			if n <= 0 {
				return
			}
			_, _ = to.Write(buf[:n])
			total += n
		}
	})
	return closed
}

func findShell() (shell, error) {
	for _, name := range []string{"bash", "/bin/bash", "sh", "/bin/sh"} {
		if path, err := exec.LookPath(name); err == nil {
			return shell{path: path, bash: filepath.Base(name) == "bash"}, nil
		}
	}
	return shell{}, errors.New("there is no shell to run commands with: install bash")
}

// delayStart makes a program wait until open is called. It uses a fourth file, as the program needs its standard input.
func (r *Runner) delayStart(cmd *exec.Cmd) (open func(pass bool), err error) {
	s, err := r.shell()
	if err != nil {
		return nil, err
	}
	if len(cmd.ExtraFiles) > 0 {
		return nil, errors.New("an adopted program cannot have extra files")
	}
	program := cmd.Path
	if !filepath.IsAbs(program) {
		if program, err = filepath.Abs(filepath.Join(cmd.Dir, program)); err != nil {
			return nil, err
		}
	}
	// Behind the shell, a missing program would only be an exit status.
	if _, err := exec.LookPath(program); cmd.Err != nil || err != nil {
		return nil, cmp.Or(cmd.Err, err)
	}
	wait, stdin, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	args := []string{s.path}
	if s.bash {
		args = append(args, "--norc")
	}
	args = append(args, "-c", `read -r _ <&3 && exec "$0" "$@" 3<&-`, program)
	cmd.Path, cmd.Args, cmd.ExtraFiles = s.path, append(args, cmd.Args[min(1, len(cmd.Args)):]...), []*os.File{wait}
	return func(pass bool) {
		if pass {
			_, _ = stdin.WriteString("\n")
		}
		_, _ = stdin.Close(), wait.Close()
	}, nil
}
