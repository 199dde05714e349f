package tools

import (
	"strconv"
	"strings"
)

// sleeps reports whether a command pauses for long enough to be waiting for something, as in "sleep 30; gh run view".
func sleeps(command string) bool {
	const leastSeconds = 5
	for _, after := range strings.Split(command, "sleep ")[1:] {
		unit := strings.TrimLeft(after, "0123456789.")
		seconds, _ := strconv.ParseFloat(after[:len(after)-len(unit)], 64)
		if seconds >= leastSeconds || seconds > 0 && strings.HasPrefix(unit, "m") {
			return true
		}
	}
	return false
}
