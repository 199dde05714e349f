package permission

import (
	"os"
	"path/filepath"

	"github.com/zettcode/zettcode/internal/safefile"
	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/sandbox"
)

// Facts are what the machine says about a call's access.
type Facts struct {
	// MissingWorkspace is the workspace's path, if it no longer exists.
	MissingWorkspace string
	// Store means that a path of the call is the open session store.
	Store bool
	// Sensitive are the paths that hold credentials or, for writing, are protected or outside the workspace.
	Sensitive []SensitivePath
	// ReadOnlyCommand means that the command's syntax shows that it changes nothing and reads no credential.
	ReadOnlyCommand bool
	// Sandbox means that a back end can confine the call's commands.
	Sandbox bool
}

// SensitivePath is a path that the file tools may not touch unasked.
type SensitivePath struct{ Path, Reason string }

// Inspector gathers the facts about calls in one directory.
type Inspector struct {
	Dir    string
	Policy *sandbox.Policy
	// Jail looks for a back end on its first call, which takes milliseconds.
	Jail func() *sandbox.Jail
	// IsStore is given a path without symlinks.
	IsStore func(realPath string) bool
}

// Inspect returns the input with its facts.
func (i Inspector) Inspect(in Input) Input {
	access, facts := in.Access, &in.Facts
	if _, err := os.Stat(i.Dir); err != nil {
		facts.MissingWorkspace = i.Dir
	}
	inspect := func(paths []string, check func(path string) (reason string)) {
		for _, path := range paths {
			facts.Store = facts.Store || i.IsStore(safefile.RealPath(path))
			if reason := check(path); reason != "" {
				facts.Sensitive = append(facts.Sensitive, SensitivePath{path, reason})
			}
		}
	}
	inspect(access.Writes, i.checkWrite)
	inspect(access.Reads, i.Policy.CheckRead)
	facts.ReadOnlyCommand = access.Command != "" && sandbox.ReadOnly(access.Command, i.Policy)
	if safe := messages.PermissionSafe; (access.Command != "" || access.Undeclared) && (in.Rights.Level == safe || in.Ceiling == safe) {
		facts.Sandbox = i.Jail().Confines()
	}
	return in
}

func (i Inspector) checkWrite(path string) (reason string) {
	if reason := i.Policy.CheckWrite(path); reason != "" {
		return reason
	}
	// A symlink can be replaced or deleted as well as followed.
	if info, err := os.Lstat(path); err == nil && info.Mode()&os.ModeSymlink != 0 {
		return i.Policy.CheckWrite(filepath.Dir(path))
	}
	return ""
}
