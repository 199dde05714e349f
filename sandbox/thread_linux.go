package sandbox

import (
	"errors"
	"fmt"
	"runtime"
	"unsafe"

	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/net/bpf"
	"golang.org/x/sys/unix"
)

// thread is an operating system thread that ends with its work, so that its restrictions reach only its children.
type thread struct {
	id   int
	work chan func()
}

func newThread() *thread {
	made := make(chan *thread)
	go func() {
		runtime.LockOSThread()
		// The main thread never ends. While this goroutine holds it, the next one cannot land there.
		if unix.Gettid() == unix.Getpid() {
			defer runtime.UnlockOSThread()
			made <- newThread()
			return
		}
		t := &thread{unix.Gettid(), make(chan func())}
		made <- t
		for work := range t.work {
			work()
		}
	}()
	return <-made
}

func (t *thread) do(work func() error) error {
	done := make(chan error, 1)
	t.work <- func() { done <- work() }
	return <-done
}

// close returns when the thread is gone: until then a child that sees it, being in the same sandbox, could read our memory through it.
func (t *thread) close() {
	close(t.work)
	for unix.Tgkill(unix.Getpid(), t.id, 0) == nil {
		_ = unix.Nanosleep(&unix.Timespec{Nsec: 20_000}, nil) // time.Sleep would take a millisecond
	}
}

const noRuleset = -1

// restrictThread confines the calling thread, and all that it starts, for good.
func restrictThread(ruleset int, filter []bpf.RawInstruction) error {
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return fmt.Errorf("forbid new privileges: %w", err)
	}
	if ruleset != noRuleset {
		if err := ll.LandlockRestrictSelf(ruleset, 0); err != nil {
			return fmt.Errorf("enforce the file rules: %w", err)
		}
	}
	program := unix.SockFprog{Len: uint16(len(filter)), Filter: (*unix.SockFilter)(unsafe.Pointer(&filter[0]))}
	if _, _, errno := unix.Syscall(unix.SYS_PRCTL, unix.PR_SET_SECCOMP, unix.SECCOMP_MODE_FILTER, uintptr(unsafe.Pointer(&program))); errno != 0 {
		return fmt.Errorf("install the socket filter: %w", errno)
	}
	return nil
}

// fileCapabilities are all that root keeps: enough to work in a checkout of another user.
const fileCapabilities = 1<<unix.CAP_CHOWN | 1<<unix.CAP_DAC_OVERRIDE | 1<<unix.CAP_FOWNER

func changeCapabilities(change func(held *[2]unix.CapUserData)) error {
	header := unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}
	var held [2]unix.CapUserData
	if err := unix.Capget(&header, &held[0]); err != nil {
		return err
	}
	change(&held)
	return unix.Capset(&header, &held[0])
}

// dropCapabilities leaves the calling thread the file capabilities.
func dropCapabilities() error {
	return changeCapabilities(func(held *[2]unix.CapUserData) {
		kept := held[0].Permitted & fileCapabilities
		*held = [2]unix.CapUserData{{Permitted: kept, Effective: kept}}
	})
}

// boundCapabilities does the same for the programs that root's thread starts. Until its exec a child shares our
// memory, and it is the capabilities that it still has which keep other commands from tracing it.
func boundCapabilities() error {
	for bit := range uintptr(64) {
		if uint64(fileCapabilities)>>bit&1 == 1 {
			continue
		}
		// A kernel does not know the higher ones.
		if err := unix.Prctl(unix.PR_CAPBSET_DROP, bit, 0, 0, 0); err != nil && !errors.Is(err, unix.EINVAL) {
			return fmt.Errorf("drop capabilities: %w", err)
		}
	}
	return changeCapabilities(func(held *[2]unix.CapUserData) { held[0].Inheritable, held[1].Inheritable = 0, 0 })
}
