package term

import (
	"errors"

	"github.com/gdamore/tcell/v2"
)

func openDevice(string) (tcell.Tty, error) { return tcell.NewDevTty() }

// Suspend fails, because Windows has no job control.
func (t *Terminal) Suspend() error { return errors.New("a program cannot be suspended on Windows") }
