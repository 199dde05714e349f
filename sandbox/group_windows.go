package sandbox

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"

	"github.com/zettcode/zettcode/internal/gitrepo"
)

// group is a job object. The system kills its members when our handle closes, also if we die.
type group windows.Handle

// watchdog has nothing to keep on Windows.
type watchdog struct{}

func (*watchdog) watch(leader *os.Process) (group, error) {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return 0, err
	}
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	_, err = windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation, uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
	if err == nil {
		gone := leader.WithHandle(func(process uintptr) { err = windows.AssignProcessToJobObject(job, windows.Handle(process)) })
		err = errors.Join(gone, err)
	}
	if err != nil {
		_ = windows.CloseHandle(job)
		return 0, err
	}
	return group(job), nil
}

func (*watchdog) forget(g group) { _ = windows.CloseHandle(windows.Handle(g)) }

func (*watchdog) stop() {}

func detach(cmd *exec.Cmd) {
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	cmd.SysProcAttr.CreationFlags |= windows.CREATE_NEW_PROCESS_GROUP | windows.CREATE_NO_WINDOW
}

func (g group) end(time.Duration) { _ = windows.TerminateJobObject(windows.Handle(g), 1) }

func (g group) alive() bool {
	// JOBOBJECT_BASIC_ACCOUNTING_INFORMATION
	var accounts struct {
		_      [4]int64
		_, _   uint32
		active uint32
		_      uint32
	}
	err := windows.QueryInformationJobObject(windows.Handle(g), windows.JobObjectBasicAccountingInformation, uintptr(unsafe.Pointer(&accounts)), uint32(unsafe.Sizeof(accounts)), nil)
	return err == nil && accounts.active > 0
}

func exitCode(state *os.ProcessState) int { return state.ExitCode() }

// interrupt gives the reader a moment to finish, since a pipe has no deadlines here.
func interrupt(pipe *os.File) { time.AfterFunc(200*time.Millisecond, func() { _ = pipe.Close() }) }

func drain(io.Writer, *os.File) (closed bool) { return true }

// findShell prefers the bash of Git for Windows: the one in PATH often belongs to WSL, which has other files.
func findShell() (shell, error) {
	names := []string{"bash"}
	if git, err := gitrepo.Program(); err == nil {
		names = []string{filepath.Join(git, `..\..\bin\bash.exe`), filepath.Join(git, `..\..\..\bin\bash.exe`), "bash"}
	}
	for _, name := range names {
		if path, err := exec.LookPath(name); err == nil {
			return shell{path: path, bash: true}, nil
		}
	}
	return shell{}, errors.New("there is no shell to run commands with: install Git for Windows, which has bash")
}

// delayStart does nothing here, as a program cannot be handed a fourth file. So it needs no bash.
func (*Runner) delayStart(*exec.Cmd) (open func(pass bool), err error) { return func(bool) {}, nil }
