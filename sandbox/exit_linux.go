package sandbox

import (
	"os"

	"golang.org/x/sys/unix"
)

// awaitExit returns when a child has exited, or at once on a kernel that cannot tell.
// A plain wait would block a thread, and the runtime can take 10 ms to hand that thread's work to another.
func awaitExit(pid int) {
	descriptor, err := unix.PidfdOpen(pid, unix.PIDFD_NONBLOCK)
	if err != nil {
		return
	}
	handle := os.NewFile(uintptr(descriptor), "pidfd")
	defer handle.Close()
	if raw, err := handle.SyscallConn(); err == nil {
		_ = raw.Read(func(descriptor uintptr) bool {
			ready, _ := unix.Poll([]unix.PollFd{{Fd: int32(descriptor), Events: unix.POLLIN}}, 0)
			return ready != 0
		})
	}
}
