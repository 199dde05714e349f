//go:build !linux

package sandbox

import (
	"os"
)

func awaitExit(int) {}

func holdsInput(*os.File) bool { return false }

func (group) liveMember(int) int { return -1 }

// namespaces exist only on Linux.
type namespaces struct{}

func (*namespaces) close() {}
