// Package safefile changes files so that a failure or a crash does not lose what they held.
package safefile

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// Write replaces the content of a file, atomically and durably. Its directory must exist.
//
// A new file gets perm, less the umask. An old one keeps its mode, owner and extended attributes, and
// symlinks to it stay symlinks.
// A read-only file is refused. Where a new file cannot stand in for the old one (it has
// hard links, another owner, or is a mount point), it is written in place after a backup.
func Write(path string, data []byte, perm fs.FileMode) error {
	target, err := Resolve(path)
	if err != nil {
		return err
	}
	err = write(target, data, perm)
	if err == nil {
		return nil
	}
	// The name of a temporary file would only confuse.
	if failure, ok := err.(*fs.PathError); ok { //nolint:errorlint // a wrapped error says more, and stays whole
		err = failure.Err
	}
	return &fs.PathError{Op: "write", Path: path, Err: err}
}

func write(path string, data []byte, perm fs.FileMode) error {
	old, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return replace(path, data, perm, nil)
	case err != nil:
		return err
	case !old.Mode().IsRegular():
		return errors.New("it is not a regular file")
	case old.Mode()&0o222 == 0 || !writable(path):
		return fmt.Errorf("the file is read-only: %w", fs.ErrPermission)
	case hardLinked(old):
		return overwrite(path, data)
	}
	err = replace(path, data, 0o600, func(file *os.File) error {
		if err := CopyAttributes(file, path); err != nil {
			return err
		}
		return inherit(file, old)
	})
	if errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EBUSY) || errors.Is(err, syscall.EROFS) {
		return overwrite(path, data)
	}
	return err
}

// replace renames a complete new file over path.
func replace(path string, data []byte, perm fs.FileMode, finish func(*os.File) error) error {
	dir := filepath.Dir(path)
	temporary, err := create(dir, ".tmp", data, perm, finish)
	if err != nil {
		return err
	}
	if err := os.Rename(temporary, path); err != nil {
		_ = os.Remove(temporary)
		return errors.Unwrap(err)
	}
	syncDir(dir)
	return nil
}

func temporaryName(dir, suffix string) string {
	return filepath.Join(dir, ".zettcode-"+rand.Text()[:12]+suffix)
}

// create writes a file with a new name to the disk, or leaves nothing. finish may be nil.
func create(dir, suffix string, data []byte, perm fs.FileMode, finish func(*os.File) error) (string, error) {
	path := temporaryName(dir, suffix)
	file, name := openUnnamed(dir, perm)
	if file == nil {
		var err error
		if file, err = os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, perm); err != nil {
			return "", err
		}
	}
	_, err := file.Write(data)
	if err == nil && finish != nil {
		err = finish(file)
	}
	if err == nil {
		err = file.Sync()
	}
	if err == nil && name != nil {
		err = name(path)
	}
	if closing := file.Close(); err == nil {
		err = closing
	}
	if err != nil {
		_ = os.Remove(path)
	}
	return path, err
}

// overwrite changes the file itself. The backup outlives only a crash or a failure to restore.
func overwrite(path string, data []byte) error {
	old, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	backup, err := create(filepath.Dir(path), ".backup", old, 0o600, nil)
	if err != nil {
		if backup, err = create(os.TempDir(), ".backup", old, 0o600, nil); err != nil {
			return err
		}
	}
	syncDir(filepath.Dir(backup))
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err == nil {
		defer file.Close()
		err = fill(file, data)
		if err != nil && fill(file, old) != nil {
			return fmt.Errorf("%w; the old content is in %s", err, backup)
		}
	}
	_ = os.Remove(backup)
	return err
}

// fill truncates last, so that a full disk still has the blocks to restore the old content.
func fill(file *os.File, data []byte) error {
	if _, err := file.WriteAt(data, 0); err != nil {
		return err
	}
	if err := file.Truncate(int64(len(data))); err != nil {
		return err
	}
	return file.Sync()
}

// syncDir makes a new name durable where the file system can.
func syncDir(path string) {
	if dir, err := os.Open(path); err == nil {
		_ = dir.Sync()
		_ = dir.Close()
	}
}
