package sandbox

import (
	"errors"
	"os"
	"os/exec"
)

type terminal struct {
	master, probe *os.File
	leader        *os.Process
}

func openTerminal() (_ *terminal, slave *os.File, err error) {
	return nil, nil, errors.New("commands get no terminal on Windows: use non-interactive flags, or pipe the input to the program")
}

func (*terminal) attach(_ *exec.Cmd, _, _ *os.File) {}
func (*terminal) inputState() (state inputState)    { return state }
func (*terminal) write(string) error                { return errors.ErrUnsupported }
func (group) hangUp()                               {}
