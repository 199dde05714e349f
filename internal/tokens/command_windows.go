package tokens

import (
	"cmp"
	"os"
	"os/exec"
	"syscall"
)

// shellCommand writes the command line itself, since cmd.exe does not undo the quoting that other programs expect.
func shellCommand(script string) *exec.Cmd {
	cmd := exec.Command(cmp.Or(os.Getenv("ComSpec"), "cmd.exe"))
	cmd.SysProcAttr = &syscall.SysProcAttr{CmdLine: `cmd.exe /d /s /c "` + script + `"`}
	return cmd
}
