package sandbox

import (
	"io"
	"os/exec"
)

// startStdio starts a command that has a [Command.Stdout], and leaves its input open.
func (r *Runner) startStdio(command Command) (process *Process, err error) {
	command.Background, command.Spill = true, ""
	err = r.withShell(func(sh shell) (err error) {
		if process, err = r.start(sh, command); err == nil {
			process.script = command.Script
			_, _ = io.WriteString(process.stdin, "\n") // a failure shows in its status
		}
		return err
	})
	return process, err
}

// stdioCommand returns a shell that runs a script after a first line of input, and leaves the rest of the input to it.
func (s shell) stdioCommand(script string) *exec.Cmd {
	args := []string{"-c", enterDir + "read -r _ || exit; " + script, "sh"}
	if s.bash {
		args = append([]string{"--norc"}, args...)
	}
	return exec.Command(s.path, args...)
}

// Stdin returns the input of a command that has a [Command.Stdout]. The caller closes it.
func (p *Process) Stdin() io.WriteCloser { return p.stdin }

// Memory returns the resident bytes of the command's group, or 0 where the system does not tell.
func (p *Process) Memory() int64 { return p.group.memory() }
