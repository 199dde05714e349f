// Package proctest lets tests see whether a process is still there.
package proctest

import (
	"os/exec"
	"slices"
	"strings"
)

// Alive reports whether any process runs whose id is in a list with commas. One that only waits to be reaped does not.
func Alive(pids string) bool {
	states, _ := exec.Command("ps", "-o", "state=", "-p", strings.TrimSpace(pids)).Output()
	return slices.ContainsFunc(strings.Fields(string(states)), func(state string) bool { return state[0] != 'Z' })
}
