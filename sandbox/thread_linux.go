package sandbox

import (
	"fmt"
	"runtime"
	"unsafe"

	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/net/bpf"
	"golang.org/x/sys/unix"
)

// onDisposableThread runs work on a thread that ends with it, so that its restrictions reach only its children.
// It returns when the thread is gone: until then a child, being in the same sandbox, could read our memory through it.
func onDisposableThread(work func() error) error {
	var thread int
	done := make(chan error)
	go func() {
		runtime.LockOSThread()
		// The main thread never ends. While this goroutine holds it, the next one cannot land there.
		if unix.Gettid() == unix.Getpid() {
			defer runtime.UnlockOSThread()
			done <- onDisposableThread(work)
			return
		}
		thread = unix.Gettid()
		done <- work()
	}()
	err := <-done
	for thread != 0 && unix.Tgkill(unix.Getpid(), thread, 0) == nil {
		_ = unix.Nanosleep(&unix.Timespec{Nsec: 20_000}, nil) // time.Sleep would take a millisecond
	}
	return err
}

// restrictThread confines the calling thread, and all that it starts, for good.
func restrictThread(ruleset int, filter []bpf.RawInstruction) error {
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return fmt.Errorf("forbid new privileges: %w", err)
	}
	if err := dropCapabilities(); err != nil {
		return fmt.Errorf("drop capabilities: %w", err)
	}
	if err := ll.LandlockRestrictSelf(ruleset, 0); err != nil {
		return fmt.Errorf("enforce the file rules: %w", err)
	}
	program := unix.SockFprog{Len: uint16(len(filter)), Filter: (*unix.SockFilter)(unsafe.Pointer(&filter[0]))}
	if _, _, errno := unix.Syscall(unix.SYS_PRCTL, unix.PR_SET_SECCOMP, unix.SECCOMP_MODE_FILTER, uintptr(unsafe.Pointer(&program))); errno != 0 {
		return fmt.Errorf("install the socket filter: %w", errno)
	}
	return nil
}

func dropCapabilities() error {
	header := unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}
	var held, kept [2]unix.CapUserData
	if err := unix.Capget(&header, &held[0]); err != nil {
		return err
	}
	for _, capability := range fileCapabilities {
		kept[0].Permitted |= held[0].Permitted & (1 << capability.bit)
	}
	kept[0].Effective = kept[0].Permitted
	return unix.Capset(&header, &kept[0])
}
