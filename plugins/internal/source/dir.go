// Package source reads the files that extensions are made of, and keeps a workspace's from leading out of it.
package source

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"

	"github.com/zettcode/zettcode/config"
	"github.com/zettcode/zettcode/internal/gitrepo"
	"github.com/zettcode/zettcode/internal/plain"
	"github.com/zettcode/zettcode/internal/safefile"
	"github.com/zettcode/zettcode/internal/secrets"
)

// DirName is the name of zettcode's directory, in the home directory and in a workspace.
const DirName = ".zettcode"

// maxEntries bounds a directory of skills, agents, commands or plugins.
const maxEntries = 5000

// Dir is a directory to read from. It need not exist.
type Dir struct {
	Path string
	// repository is nil for the user's own directories.
	repository *repository
}

// repository is the tree that no symlink or import may leave.
type repository struct {
	root func() string
	// hidden reports whether a file is not for the model. It may be nil.
	hidden func(realPath string) bool
}

// Workspace returns a directory whose files must lie in its repository, and not lead to a hidden one.
func Workspace(path string, hidden func(realPath string) bool) Dir {
	return Dir{path, &repository{sync.OnceValue(func() string { return gitrepo.ProjectRoot(path) }), hidden}}
}

// Below returns the names that lead from top down to path, if path is top or lies in it.
func Below(top, path string) (names []string, ok bool) {
	rel, err := filepath.Rel(top, path)
	if err != nil || !filepath.IsLocal(rel) {
		return nil, false
	}
	if rel == "." {
		return nil, true
	}
	return strings.Split(rel, string(filepath.Separator)), true
}

// InWorkspace reports whether the directory came with the workspace, and so perhaps from a stranger.
func (d Dir) InWorkspace() bool { return d.repository != nil }

// In reports whether a scope has the directory.
func (d Dir) In(scope config.Scope) bool {
	return scope != config.ScopeGlobal && d.InWorkspace() || scope != config.ScopeWorkspace && !d.InWorkspace()
}

// At returns another directory with the bounds of d.
func (d Dir) At(path string) Dir { return Dir{path, d.repository} }

// Join returns a directory below d.
func (d Dir) Join(names ...string) Dir {
	return Dir{filepath.Join(d.Path, filepath.Join(names...)), d.repository}
}

// List returns the sorted names of the entries that are not hidden. A missing directory has none.
func (d Dir) List() ([]string, error) {
	dir, err := os.OpenFile(d.Path, readFlags, 0)
	if safefile.IsMissing(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer dir.Close()
	names, err := dir.Readdirnames(maxEntries + 1)
	switch {
	case err != nil && !errors.Is(err, io.EOF):
		return nil, err
	case len(names) > maxEntries:
		return nil, fmt.Errorf("%s has more than %d entries. Move some away", d.Path, maxEntries)
	}
	slices.Sort(names)
	return slices.DeleteFunc(names, func(name string) bool { return name[0] == '.' }), nil
}

// readFlags keep an open from waiting on a pipe.
const readFlags = os.O_RDONLY | syscall.O_NONBLOCK

// File is the start of a file, or all of it.
type File struct {
	Path string
	Data []byte
	// Truncated means that there is more.
	Truncated bool
}

// Text returns the content as UTF-8, with plain line feeds.
func (f File) Text() string {
	return strings.ReplaceAll(strings.ReplaceAll(plain.Decode(f.Data), "\r\n", "\n"), "\r", "\n")
}

// Head reads up to limit bytes of a regular file.
func (d Dir) Head(name string, limit int) (File, error) {
	path := filepath.Join(d.Path, name)
	info, err := os.Stat(path)
	if err != nil {
		return File{}, err
	}
	if !info.Mode().IsRegular() {
		return File{}, fmt.Errorf("%s is not a regular file", path)
	}
	if err := d.checkInside(path); err != nil {
		return File{}, err
	}
	file, err := os.OpenFile(path, readFlags, 0)
	if err != nil {
		return File{}, err
	}
	defer file.Close()
	data := make([]byte, min(info.Size(), int64(limit)))
	if _, err := io.ReadFull(file, data); err != nil {
		return File{}, fmt.Errorf("%s: %w", path, err)
	}
	return File{path, data, info.Size() > int64(limit)}, nil
}

// Read is Head for a file that is of use only when it is whole.
func (d Dir) Read(name string, limit int) (File, error) {
	file, err := d.Head(name, limit)
	if file.Truncated {
		return File{}, fmt.Errorf("%s is larger than %d KB. Shorten it", file.Path, limit>>10)
	}
	return file, err
}

func (d Dir) checkInside(path string) error {
	if d.repository == nil {
		return nil
	}
	resolved, err := d.repository.resolve(path)
	switch {
	case err != nil:
		return err
	case !d.Holds(resolved):
		return fmt.Errorf("%s is not read, since a link leads it out of the repository's files. Copy the file instead", path)
	case resolved != path && d.Hides(resolved):
		return fmt.Errorf("%s is not read, since a link leads it to a file that a rule denies or that may hold secrets", path)
	}
	return nil
}

// resolve is [filepath.EvalSymlinks] without a system call for each directory above the root, which has no symlink.
func (r *repository) resolve(path string) (string, error) {
	at := r.root()
	names, inside := Below(at, path)
	isLink := func(name string) bool {
		at = filepath.Join(at, name)
		info, err := os.Lstat(at)
		return err != nil || !info.IsDir() && !info.Mode().IsRegular()
	}
	if !inside || slices.ContainsFunc(names, isLink) {
		return filepath.EvalSymlinks(path)
	}
	return path, nil
}

// Holds reports whether the directory's files may lead to a path without symlinks. The user's own may lead anywhere.
func (d Dir) Holds(realPath string) bool {
	if d.repository == nil {
		return true
	}
	names, ok := Below(d.repository.root(), realPath)
	return ok && !slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(name, ".git") })
}

// Hides reports whether the directory is a repository's, and a path without symlinks is one that a rule denies or that may hold secrets.
func (d Dir) Hides(realPath string) bool {
	return d.repository != nil && (secrets.IsDotenv(realPath) || d.repository.hidden != nil && d.repository.hidden(realPath))
}
