package sandbox

import (
	"errors"
	"os/exec"
)

// Jail confines commands.
type Jail struct{}

func (j *Jail) start(cmd *exec.Cmd) error {
	if j == nil {
		return cmd.Start()
	}
	return errors.New("no sandbox is available")
}

// Blocked says what the sandbox probably kept the command from doing, or nothing.
func (p *Process) Blocked() string { return "" }
