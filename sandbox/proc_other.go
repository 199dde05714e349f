//go:build !linux

package sandbox

func awaitExit(int) {}

func (group) liveMember(int) int { return -1 }

func (group) asleep() bool { return true }

// namespaces exist only on Linux.
type namespaces struct{}

func (*namespaces) close() {}

func (group) memory() int64 { return 0 }
