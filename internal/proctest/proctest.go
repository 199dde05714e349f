// Package proctest lets tests see whether a process is still there.
package proctest

import (
	"os/exec"
	"strings"
)

// Alive reports whether the process with this id, as a shell printed it, runs. One that only waits to be reaped does not.
func Alive(pid string) bool {
	state, _ := exec.Command("ps", "-o", "state=", "-p", strings.TrimSpace(pid)).Output()
	return len(state) > 0 && state[0] != 'Z'
}
