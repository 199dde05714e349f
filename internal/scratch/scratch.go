// Package scratch has directories that last as long as their process. One that a killed process leaves is removed by a later one.
package scratch

import (
	"crypto/rand"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/zettcode/zettcode/internal/filelock"
)

// Dir is a private directory. The lock beside it tells others that it is in use.
type Dir struct {
	Path string
	lock *filelock.Lock
}

const lockSuffix = ".lock"

// New makes one below a directory that holds nothing else.
func New(parent string) (*Dir, error) {
	d, err := acquire(filepath.Join(parent, strings.ToLower(rand.Text()[:12])))
	if err != nil {
		return nil, err
	}
	if err := os.Mkdir(d.Path, 0o700); err != nil {
		d.lock.Release()
		return nil, err
	}
	return d, nil
}

func acquire(path string) (*Dir, error) {
	lock, err := filelock.Try(path + lockSuffix)
	return &Dir{path, lock}, err
}

// Remove removes the directory with all that is in it.
func (d *Dir) Remove() error {
	defer d.lock.Release()
	return removeAll(d.Path)
}

// removeAll also removes read-only directories, such as Go's module cache has.
func removeAll(dir string) error {
	if os.RemoveAll(dir) == nil {
		return nil
	}
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
	return os.RemoveAll(dir)
}

// Sweep removes the directories whose process is gone, and reports whether any is in use. What it cannot remove is left to the next.
func Sweep(parent string) (inUse bool) {
	entries, _ := os.ReadDir(parent)
	for _, entry := range entries {
		if !entry.IsDir() { // A lock alone may be one that New is about to take.
			continue
		}
		if d, err := acquire(filepath.Join(parent, entry.Name())); err == nil {
			_ = d.Remove()
		} else {
			inUse = true
		}
	}
	return inUse
}
