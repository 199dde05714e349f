//go:build unix

package sandbox

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"syscall"
	"time"

	"github.com/charmbracelet/x/termios"
	"github.com/creack/pty"
	"golang.org/x/sys/unix"
)

// terminal is a pseudo-terminal that is one command's alone.
type terminal struct {
	// master is our end. probe is the command's, opened again so that it does not block.
	master, probe *os.File
	// leader is the shell, if a program in front of it has given it a session of its own.
	leader *os.Process
}

// openTerminal also returns the command's end.
func openTerminal() (_ *terminal, slave *os.File, err error) {
	blocking, slave, err := pty.Open()
	if err != nil {
		return nil, nil, fmt.Errorf("open a terminal: %w", err)
	}
	defer blocking.Close()
	_ = pty.Setsize(blocking, &pty.Winsize{Rows: terminalRows, Cols: terminalColumns}) // programs have defaults
	// Only a file that is made without blocking has deadlines.
	descriptor, err := unix.FcntlInt(blocking.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return nil, nil, errors.Join(err, slave.Close())
	}
	_ = unix.SetNonblock(descriptor, true)
	t := &terminal{master: os.NewFile(uintptr(descriptor), "terminal")}
	t.probe, err = os.OpenFile(slave.Name(), os.O_RDWR|unix.O_NOCTTY|unix.O_NONBLOCK, 0)
	if err != nil {
		return nil, nil, errors.Join(err, slave.Close(), t.master.Close())
	}
	return t, slave, nil
}

// attach makes the terminal the shell's input, and the one that its /dev/tty leads to. The script comes on a fourth file.
func (t *terminal) attach(cmd *exec.Cmd, slave, script *os.File) {
	cmd.Stdin, cmd.ExtraFiles, cmd.SysProcAttr = slave, []*os.File{script}, &syscall.SysProcAttr{Setctty: true}
	// A signal that we ignore, as under nohup, would be ignored in the terminal too, whose programs would then outlive it.
	// One that we catch and drop is not inherited.
	for _, sig := range []os.Signal{syscall.SIGHUP, syscall.SIGINT} {
		if signal.Ignored(sig) {
			signal.Notify(make(chan os.Signal, 1), sig)
		}
	}
}

func (g group) hangUp() { g.signal(syscall.SIGHUP) }

// inputState tells whether all that was typed has been read, whether a read of whole lines blocks now, and whether the program takes single keys.
func (t *terminal) inputState() (state inputState) {
	raw, err := t.probe.SyscallConn()
	if err != nil {
		return state
	}
	_ = raw.Control(func(descriptor uintptr) {
		settings, err := termios.GetTermios(int(descriptor))
		unread, _ := unix.Poll([]unix.PollFd{{Fd: int32(descriptor), Events: unix.POLLIN}}, 0)
		state.consumed, state.byKey = unread == 0, err == nil && settings.Lflag&unix.ICANON == 0
		// Linux lets one reader in at a time, so a read of nothing fails only while another blocks.
		_, err = unix.Read(int(descriptor), nil)
		state.blocked = errors.Is(err, unix.EAGAIN)
	})
	return state
}

func (t *terminal) write(keys string) error {
	_ = t.master.SetWriteDeadline(time.Now().Add(2 * time.Second))
	_, err := t.master.WriteString(keys)
	if errors.Is(err, os.ErrDeadlineExceeded) {
		return errors.New("the program does not read its input, so only a part was typed")
	}
	return err
}
