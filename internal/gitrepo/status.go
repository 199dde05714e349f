package gitrepo

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"
)

// Change says how a file differs from the commit that is checked out.
type Change string

// The changes.
const (
	Conflicted Change = "in conflict"
	Modified   Change = "modified"
	Added      Change = "added"
	Deleted    Change = "deleted"
)

// IndexSize returns the bytes in the index, which are about 90 for each tracked file.
func (r Repo) IndexSize() int64 {
	info, err := os.Lstat(filepath.Join(r.GitDir, "index"))
	if err != nil {
		return 0
	}
	return info.Size()
}

var errIndex = errors.New("the index is damaged, sparse or split")

// Changes returns the tracked files that are changed, staged or not, by their path from the root.
// It overlooks a change of mode alone, and what happened in a submodule.
func (r Repo) Changes(ctx context.Context) (map[string]Change, error) {
	committed, err := r.committed(ctx)
	if err != nil {
		return nil, err
	}
	changes, path := map[string]Change{}, filepath.Join(r.GitDir, "index")
	if written, err := os.Lstat(path); err == nil {
		index := OpenIndex(path, r.IDSize())
		defer index.Close()
		for entry := index.Next(); entry != nil && ctx.Err() == nil; entry = index.Next() {
			name := string(entry.Path)
			if name == "" || name[len(name)-1] == '/' || !filepath.IsLocal(name) {
				return nil, errIndex
			}
			if change := r.change(entry, committed[name], written.ModTime().UnixNano()); change != "" {
				changes[name] = change
			}
			delete(committed, name)
		}
		if err := ctx.Err(); err != nil {
			return nil, err
		} else if index.Failed() || index.isSplit() {
			return nil, errIndex
		}
	}
	for name := range committed {
		changes[name] = Deleted
	}
	return changes, nil
}

// change takes the file's object name in the commit, and the time at which the index was written.
func (r Repo) change(entry *IndexEntry, committed string, written int64) Change {
	path := filepath.Join(r.Root, string(entry.Path))
	info, err := os.Lstat(path)
	switch {
	case entry.Conflicted:
		return Conflicted
	case err != nil && entry.Ordinary:
		return Deleted
	case committed == "":
		return Added
	case committed != string(entry.ID):
		return Modified
	case !entry.Ordinary || info.IsDir():
		return ""
	case uint32(info.Size()) == entry.Size && info.ModTime().UnixNano() == entry.Modified && entry.Modified < written:
		return ""
	case holdsBlob(path, info, entry):
		return ""
	}
	return Modified
}

// holdsBlob compares a file whose time has changed with its blob, with and without converted line endings.
func holdsBlob(path string, info os.FileInfo, entry *IndexEntry) bool {
	const largestRead = 4 << 20
	// Git writes the size 0 for a file that it must read again.
	if sameSize := uint32(info.Size()) == entry.Size; info.Size() > largestRead || !sameSize && entry.Size != 0 {
		return sameSize
	}
	data := ReadFile(path)
	if target, err := os.Readlink(path); err == nil {
		data = []byte(filepath.ToSlash(target))
	}
	isBlob := func(data []byte) bool {
		hash := newHash(len(entry.ID))
		hash.Write(BlobHeader(data))
		hash.Write(data)
		return bytes.Equal(hash.Sum(nil), entry.ID)
	}
	return isBlob(data) || isBlob(bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n")))
}
