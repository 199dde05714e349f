//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"syscall"
	"time"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"
)

// isolatedVariable tells the second copy of this program that it is the one in the namespace.
const isolatedVariable = "ZETTCODE_BENCH_ISOLATED"

var errNoNamespace = errors.New("no network namespace; run as root, or allow unprivileged user namespaces")

// restartIsolated runs this program again in a network namespace of its own, where no agent can reach the internet.
func restartIsolated(ctx context.Context, arguments []string) error {
	command := exec.CommandContext(ctx, "/proc/self/exe", arguments...)
	command.Env, command.Stdout, command.Stderr = append(os.Environ(), isolatedVariable+"=1"), os.Stdout, os.Stderr
	command.Cancel = func() error { return command.Process.Signal(syscall.SIGTERM) }
	command.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWNET}
	if attributes := command.SysProcAttr; os.Geteuid() != 0 {
		attributes.Cloneflags |= syscall.CLONE_NEWUSER
		attributes.UidMappings = []syscall.SysProcIDMap{{HostID: os.Geteuid(), Size: 1}}
		attributes.GidMappings = []syscall.SysProcIDMap{{HostID: os.Getegid(), Size: 1}}
	}
	if err := command.Start(); err != nil {
		return fmt.Errorf("%w: %w", errNoNamespace, err)
	}
	return command.Wait()
}

// setUpNamespace brings up loopback, and adopts orphans so that an agent's daemons are measured and ended with it.
func setUpNamespace() error {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(socket)
	loopback, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	loopback.SetUint16(unix.IFF_UP)
	if err := unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, loopback); err != nil {
		return fmt.Errorf("%w: %w", errNoNamespace, err)
	}
	return unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
}

// descendants returns the processes below this one, parents first. One agent runs at a time, so they are all its own.
func descendants() []procfs.Proc {
	all, _ := procfs.AllProcs()
	children := map[int][]procfs.Proc{}
	for _, process := range all {
		if stat, err := process.Stat(); err == nil {
			children[stat.PPID] = append(children[stat.PPID], process)
		}
	}
	found := children[os.Getpid()]
	for i := 0; i < len(found); i++ {
		found = append(found, children[found[i].PID]...)
	}
	return found
}

func endDescendants() {
	for left := descendants(); len(left) > 0; left = descendants() {
		for _, process := range left {
			_ = unix.Kill(process.PID, unix.SIGKILL)
			_, _ = unix.Wait4(process.PID, nil, 0, nil)
		}
	}
}

// peakMegabytes is the highest resident size that one of the agent's processes has had,
// or what they hold together now if that is more. A page that they share counts once.
func peakMegabytes() float64 {
	var highest, together uint64
	for _, process := range descendants() {
		status, _ := process.NewStatus() // A process that has just ended counts as nothing.
		memory, _ := process.ProcSMapsRollup()
		highest, together = max(highest, status.VmHWM), together+memory.Pss
	}
	return float64(max(highest, together)) / (1 << 20)
}

// cpuTime is what the agent's processes have used, with their ended threads and children.
func cpuTime() (total time.Duration) {
	const tick = 10 * time.Millisecond
	for _, process := range descendants() {
		var own unix.Timespec
		_ = unix.ClockGettime(int32(^process.PID<<3|2), &own) // The id is what clock_getcpuclockid returns.
		stat, _ := process.Stat()
		total += time.Duration(own.Nano()) + time.Duration(stat.CUTime+stat.CSTime)*tick
	}
	return total
}

func machine() string {
	processor := runtime.GOARCH
	if proc, err := procfs.NewDefaultFS(); err == nil {
		if cores, _ := proc.CPUInfo(); len(cores) > 0 {
			processor = strings.TrimSpace(cores[0].ModelName + " " + processor)
		}
	}
	var system unix.Sysinfo_t
	var kernel unix.Utsname
	_, _ = unix.Sysinfo(&system), unix.Uname(&kernel) // Only a bad pointer fails these.
	release, _, _ := strings.Cut(unix.ByteSliceToString(kernel.Release[:]), "-")
	return fmt.Sprintf("%s, %d cores, %.0f GB, Linux %s", processor, runtime.NumCPU(), float64(system.Totalram)*float64(system.Unit)/(1<<30), release)
}
