//go:build unix

package term

import (
	"cmp"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/gdamore/tcell/v2"
)

func openDevice(path string) (tcell.Tty, error) {
	device, err := tcell.NewDevTtyFromDev(cmp.Or(path, "/dev/tty"))
	if err != nil && path == "" {
		// Under su -c or setsid there is a terminal on stdin, but no controlling one.
		return tcell.NewStdIoTty()
	}
	return device, err
}

// Suspend stops the process as Ctrl-Z does in a shell, and returns when it is continued.
func (t *Terminal) Suspend() error {
	return t.RunOutside(func() error {
		continued := make(chan os.Signal, 1)
		signal.Notify(continued, syscall.SIGCONT)
		defer signal.Stop(continued)
		if err := syscall.Kill(0, syscall.SIGTSTP); err != nil {
			return err
		}
		select {
		case <-continued:
		case <-time.After(200 * time.Millisecond): // Without a shell above us, the system discards the signal.
		}
		return nil
	})
}
