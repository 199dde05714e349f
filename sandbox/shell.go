package sandbox

import (
	"io"
	"os/exec"
)

// enterDir starts every script. See changeDirLater.
const enterDir = `[ $# = 0 ] || { exec 3<&- 4<&- 5<&- 6<&- 7<&- 8<&-; cd -- "$1" || exit; shift; }; `

// shell is the program that runs scripts.
type shell struct {
	path string
	bash bool
}

// command returns a shell that waits for its script on standard input. A script that is not
// an argument can have any length, and `pkill -f` in it does not match its own shell.
// In a terminal, the script comes on a fourth file.
func (s shell) command(terminal bool) *exec.Cmd {
	prepare, input := enterDir, "</dev/null"
	if terminal {
		prepare, input = `exec <&3 3<&-; `+enterDir, "<&1"
	}
	if !s.bash {
		return exec.Command(s.path, "-c", prepare+`eval "$(command -p cat)" `+input, "sh")
	}
	script := `IFS= read -rd '' BASH_EXECUTION_STRING || exit; exec ` + input + `; SECONDS=0; eval -- "$BASH_EXECUTION_STRING"`
	// Without --norc, bash reads ~/.bashrc when it believes that sshd started it.
	return exec.Command(s.path, "--norc", "-c", prepare+script, "bash")
}

// changeDirLater has a shell go to its directory, and close its extra files, by itself. That suits a program in front of it that does neither.
func changeDirLater(cmd *exec.Cmd) { cmd.Args = append(cmd.Args, cmd.Dir) }

// sendScript lets the shell run. A failure means that the shell has died, which its status shows.
func (s shell) sendScript(stdin io.WriteCloser, script string) {
	script += "\n"
	if s.bash {
		script += "\x00"
	}
	_, _ = io.WriteString(stdin, script)
	_ = stdin.Close()
}
