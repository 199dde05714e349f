//go:build unix

package tokens

import "os/exec"

func shellCommand(script string) *exec.Cmd { return exec.Command("/bin/sh", "-c", script) }
