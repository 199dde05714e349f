package safefile

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// Transaction changes several files, and can put them all back. Each change takes effect at once, so a crash
// leaves every file whole but may leave only some changed. The zero value is ready. End it with Commit or Rollback.
type Transaction struct {
	undo []func() error
	// backups are the removed files, under their temporary names.
	backups []string
}

// Create writes a file that does not exist, with its directories.
func (t *Transaction) Create(path string, data []byte) error {
	if err := t.makeRoom(path); err != nil {
		return err
	}
	return t.record(Write(path, data, 0o666), func() error { return os.Remove(path) })
}

// Replace is [Write] for a file that exists.
func (t *Transaction) Replace(path string, data []byte) error {
	old, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return t.record(Write(path, data, 0o666), func() error { return Write(path, old, 0o666) })
}

// Rename moves a file to a path that does not exist, and makes the directories.
func (t *Transaction) Rename(from, to string) error {
	if err := t.makeRoom(to); err != nil {
		return err
	}
	return t.record(errors.Unwrap(os.Rename(from, to)), func() error { return os.Rename(to, from) })
}

// Remove takes a file or a symlink away. Until Commit it lies in its directory under another name.
func (t *Transaction) Remove(path string) error {
	backup := temporaryName(filepath.Dir(path), ".backup")
	err := t.Rename(path, backup)
	if err == nil {
		t.backups = append(t.backups, backup)
	}
	return err
}

// makeRoom checks that nothing is at a path, and makes its directories.
func (t *Transaction) makeRoom(path string) error {
	if Exists(path) {
		return fs.ErrExist
	}
	dir := filepath.Dir(path)
	if dir == path || Exists(dir) {
		return nil
	}
	if err := t.makeRoom(dir); err != nil {
		return err
	}
	return t.record(os.MkdirAll(dir, 0o777), func() error {
		_ = os.Remove(dir) // Someone else may have put a file in it.
		return nil
	})
}

func (t *Transaction) record(err error, undo func() error) error {
	if err == nil {
		t.undo = append(t.undo, undo)
	}
	return err
}

// Commit keeps the changes.
func (t *Transaction) Commit() {
	for _, backup := range t.backups {
		_ = os.Remove(backup) // Renaming it took the same rights.
	}
}

// Rollback takes the changes back. Its error names the files for which that failed.
func (t *Transaction) Rollback() (err error) {
	for _, undo := range slices.Backward(t.undo) {
		err = errors.Join(err, undo())
	}
	return err
}
