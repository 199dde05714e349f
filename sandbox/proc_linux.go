package sandbox

import (
	"os"
	"slices"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"
)

// socketOwners maps each socket, as /proc names it, to the command whose group or descendant holds it.
func socketOwners(commands []*Process) map[string]*Process {
	all, _ := procfs.AllProcs()
	stats := map[int]procfs.ProcStat{}
	for _, process := range all {
		if stat, err := process.Stat(); err == nil {
			stats[process.PID] = stat
		}
	}
	commandOf := func(pid int) *Process {
		// The depth is bounded, as the list is not of one moment.
		for depth := 0; pid != 0 && depth < 64; pid, depth = stats[pid].PPID, depth+1 {
			if i := slices.IndexFunc(commands, func(p *Process) bool { return int(p.group) == stats[pid].Session }); i >= 0 {
				return commands[i]
			}
		}
		return nil
	}
	owners := map[string]*Process{}
	for _, process := range all {
		if command := commandOf(process.PID); command != nil {
			targets, _ := process.FileDescriptorTargets()
			for _, target := range targets {
				owners[target] = command
			}
		}
	}
	return owners
}

// liveMember returns a process of the group that is no zombie, or 0. It tries the hint first.
// A zombie stays for good where the first process reaps none, as in many containers.
func (g group) liveMember(hint int) int {
	lives := func(process procfs.Proc) bool {
		stat, err := process.Stat()
		return err == nil && stat.PGRP == int(g) && (stat.State != "Z" || stat.NumThreads > 1)
	}
	if process, err := procfs.NewProc(hint); err == nil && lives(process) {
		return hint
	}
	all, err := procfs.AllProcs()
	if err != nil {
		return int(g)
	}
	for _, process := range all {
		if id, _ := unix.Getpgid(process.PID); id == int(g) && lives(process) {
			return process.PID
		}
	}
	return 0
}

// asleep reports whether no thread of the group's session is running or waiting for the disk.
func (g group) asleep() bool {
	all, _ := procfs.AllProcs()
	for _, process := range all {
		if session, _ := unix.Getsid(process.PID); session != int(g) {
			continue
		}
		threads, err := procfs.AllThreads(process.PID)
		if err != nil || slices.ContainsFunc(threads, func(thread procfs.Proc) bool {
			stat, err := thread.Stat()
			return err != nil || stat.State == "R" || stat.State == "D"
		}) {
			return false
		}
	}
	return true
}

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

func (g group) memory() (bytes int64) {
	all, _ := procfs.AllProcs()
	for _, process := range all {
		if id, _ := unix.Getpgid(process.PID); id == int(g) {
			stat, _ := process.Stat()
			bytes += int64(stat.ResidentMemory())
		}
	}
	return bytes
}
