package snapshot

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/zettcode/zettcode/internal/safefile"
)

// Source reads the user's files, within bounds.
type Source struct {
	// Skip is true for the paths that must never be opened. It may be nil.
	Skip func(realPath string) bool
	// SkipsBelow is false for a directory in which Skip is true for nothing. It only saves time, and may be nil.
	SkipsBelow func(realPath string) bool
	// MaxFile is the size of the largest file that is read.
	MaxFile int64
}

func (s Source) skips(path string) bool { return s.Skip != nil && s.Skip(path) }

// Look returns what lies at an absolute path, and its content. It follows no symlink: there is nothing behind one.
func (s Source) Look(path string) (State, []byte) {
	seen, err := stampAt(directory{}, path)
	switch {
	case safefile.IsMissing(err) || !linkFree(filepath.Dir(path)):
		return State{}, nil
	case err != nil:
		return State{Gap: Unreadable}, nil
	case s.skips(path):
		return seen.gap(Private), nil
	}
	return s.read(path, seen, new(bytes.Buffer))
}

func linkFree(dir string) bool {
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if seen, err := stampAt(directory{}, dir); err == nil && seen.Mode == fs.ModeSymlink {
			return false
		}
	}
	return true
}

// read returns a content that is valid until the buffer's next use.
func (s Source) read(path string, seen stamp, buffer *bytes.Buffer) (State, []byte) {
	buffer.Reset()
	var err error
	switch {
	case seen.Mode.IsDir():
		return State{Mode: seen.Mode}, nil
	case seen.Mode == fs.ModeIrregular:
		return State{Mode: seen.Mode, Gap: Special}, nil
	case seen.Size > s.MaxFile:
		return seen.gap(Large), nil
	case seen.Mode == fs.ModeSymlink:
		var target string
		target, err = os.Readlink(path)
		buffer.WriteString(target)
	default:
		var file *os.File
		if file, err = os.OpenFile(path, fileFlags, 0); err == nil {
			buffer.Grow(int(seen.Size) + bytes.MinRead)
			_, err = buffer.ReadFrom(io.LimitReader(file, s.MaxFile+1))
			_ = file.Close()
		}
	}
	switch data := buffer.Bytes(); {
	case safefile.IsMissing(err):
		return State{}, nil
	case err != nil:
		return seen.gap(Unreadable), nil
	case int64(len(data)) > s.MaxFile:
		return seen.gap(Large), nil
	default:
		return Content(seen.Mode, data), data
	}
}

// Content describes a file or symlink.
func Content(mode fs.FileMode, data []byte) State {
	return State{Mode: mode, ID: Hash(data), Size: int64(len(data))}
}

// ErrChanged means that a path does not hold what was expected.
var ErrChanged = errors.New("it changed in the meantime")

// Replace puts want, with the content data, in the place of have. A directory must be empty to be replaced.
//
// A file is never written in place, since it may have become a hard link to another.
func (s Source) Replace(path string, have, want State, data []byte) error {
	return s.ReplaceAs(nil, path, have, want, data)
}

// ReplaceAs is [Source.Replace] for a given owner. With none, a file gets that of the file it replaces, or of its directory.
func (s Source) ReplaceAs(owner *Owner, path string, have, want State, data []byte) error {
	defer safefile.Lock(path)()
	if now, _ := s.Look(path); now != have || !linkFree(filepath.Dir(path)) {
		return ErrChanged
	}
	if have.Exists() && (!want.Exists() || have.Mode.IsDir() != want.Mode.IsDir()) {
		if err := os.Remove(path); err != nil {
			return err
		}
		have = State{}
	}
	owner = cmp.Or(owner, OwnerOf(path), OwnerOf(filepath.Dir(path)))
	switch {
	case !want.Exists():
		return nil
	case !want.Mode.IsDir():
		return put(path, have.Exists(), owner, want.Mode, data)
	case !have.Exists():
		if err := os.Mkdir(path, 0o700); err != nil {
			return err
		}
		owner.take(path)
	}
	return os.Chmod(path, want.Mode)
}

// take makes o the owner of path, where that is allowed.
func (o *Owner) take(path string) {
	if o != nil {
		_ = os.Lchown(path, int(o.User), int(o.Group))
	}
}

func put(path string, replaces bool, owner *Owner, mode fs.FileMode, data []byte) (err error) {
	temporary := filepath.Join(filepath.Dir(path), ".zettcode-"+rand.Text()[:12]+".tmp")
	defer os.Remove(temporary)
	if mode == fs.ModeSymlink {
		err = os.Symlink(string(data), temporary)
		owner.take(temporary)
	} else {
		var file *os.File
		if file, err = os.OpenFile(temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600); err != nil {
			return err
		}
		_, err = file.Write(data)
		if replaces {
			_ = safefile.CopyAttributes(file, path) // the content matters more
		}
		owner.take(temporary)
		_ = file.Chmod(mode) // some file systems have no modes
		if err == nil && replaces {
			err = file.Sync()
		}
		err = errors.Join(err, file.Close())
	}
	if err != nil {
		return err
	}
	return os.Rename(temporary, path)
}

// WriteFile replaces one of our own files in one step, without waiting for the disk.
func WriteFile(path string, data []byte) error {
	temporary := filepath.Join(filepath.Dir(path), temporaryPrefix+rand.Text()[:12])
	err := os.WriteFile(temporary, data, 0o600)
	if err == nil {
		err = os.Rename(temporary, path)
	}
	if err != nil {
		_ = os.Remove(temporary)
	}
	return err
}

const temporaryPrefix = "tmp_"

// DiskUse adds up the sizes of the files below dir that have no other name.
func DiskUse(dir string) (size int64) {
	eachFile(dir, func(path string) {
		if seen, err := stampAt(directory{}, path); err == nil && !seen.HardLinked {
			size += seen.Size
		}
	})
	return size
}

func eachFile(dir string, visit func(path string)) {
	_ = filepath.WalkDir(dir, func(path string, found fs.DirEntry, err error) error {
		if err == nil && !found.IsDir() {
			visit(path)
		}
		return nil
	})
}
