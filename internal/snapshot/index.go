package snapshot

import (
	"bufio"
	"encoding/binary"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"sync"
)

const indexFormat = "zettcode index 3\n"

// Index is the file in which a [Scanner] keeps its trees. From the last snapshot that was saved there, another
// process can tell what has changed, and need not read the rest. Without a path it is kept in memory.
//
// A new file is begun now and then, and takes the place of the old one when a snapshot is saved in it.
type Index struct {
	Path string

	mu  sync.Mutex
	log *treeLog
	// saved is the last snapshot that was saved in log. Until there is one, its file has a temporary name.
	saved *Snapshot
}

func (x *Index) temporary() string { return x.Path + ".new" }

// logAfter returns the log for the trees that follow s.
func (x *Index) logAfter(s Snapshot) *treeLog {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.log == nil || x.log.isSpent(s) {
		x.beginLog()
	}
	return x.log
}

func (x *Index) beginLog() {
	x.log, x.saved = &treeLog{tail: []byte(indexFormat)}, nil
	if x.Path != "" {
		_ = os.Remove(x.temporary()) // trees may still be read from it
		x.log.file, x.log.writeErr = openMovable(x.temporary(), os.O_RDWR|os.O_CREATE|os.O_EXCL)
	}
}

// Save makes s the snapshot that [Load] finds. It does not wait for the disk.
func (x *Index) Save(s Snapshot) error {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.saved != nil && *x.saved == s {
		return s.Err()
	}
	if x.log == nil {
		x.beginLog()
	}
	err := x.log.commit(s)
	if err == nil && x.saved == nil {
		err = renameOpen(x.temporary(), x.Path)
	}
	if err != nil {
		x.dropLog()
		return err
	}
	x.saved = &s
	return nil
}

// IsLost reports whether someone has deleted the file, or cut it short, since a snapshot was saved in it.
func (x *Index) IsLost() bool {
	x.mu.Lock()
	defer x.mu.Unlock()
	seen, _ := stampAt(directory{}, x.Path)
	return x.saved != nil && seen.Size < x.log.fileSize()
}

// dropUnused frees the room that a failed scan from s has taken, if that began the log.
func (x *Index) dropUnused(s Snapshot) {
	x.mu.Lock()
	isUsed := x.saved != nil || s.Files != nil && s.Files.log == x.log
	x.mu.Unlock()
	if !isUsed {
		x.Close()
	}
}

func (x *Index) dropLog() {
	x.log, x.saved = nil, nil
	if x.Path != "" {
		_ = os.Remove(x.temporary())
	}
}

// Close ends the use of the trees in the index. A later scan begins it anew.
func (x *Index) Close() {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.log != nil {
		_ = x.log.file.Close()
	}
	x.dropLog()
}

// openMovable opens a file through an [os.Root], with which Windows too lets it be renamed or replaced while it is open.
func openMovable(path string, flag int) (*os.File, error) {
	dir, err := os.OpenRoot(filepath.Dir(path))
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	return dir.OpenFile(filepath.Base(path), flag, 0o600)
}

// renameOpen renames within a directory, where both files may be open by [openMovable].
func renameOpen(from, to string) error {
	dir, err := os.OpenRoot(filepath.Dir(to))
	if err != nil {
		return err
	}
	defer dir.Close()
	return dir.Rename(filepath.Base(from), filepath.Base(to))
}

// Load returns the last whole snapshot in an index file, or an empty one. Close it after use.
func Load(path string) (s Snapshot) {
	file, err := openMovable(path, os.O_RDONLY)
	if err != nil {
		return s
	}
	defer func() {
		if s.Files == nil || s.Files.log.file != file {
			_ = file.Close()
		}
	}()
	in := bufio.NewReaderSize(file, 32<<10)
	format, _ := in.ReadString('\n')
	if format == releasedFormat {
		return Snapshot{Files: loadReleased(in)}
	}
	info, err := file.Stat()
	if err != nil || format != indexFormat {
		return s
	}
	log := &treeLog{file: file, written: math.MaxInt64}
	var record []byte
	for {
		header, err := in.Peek(recordHeader)
		if err != nil || int64(binary.LittleEndian.Uint32(header)) > info.Size() {
			return s
		}
		size := recordHeader + int(binary.LittleEndian.Uint32(header))
		record = slices.Grow(record[:0], size)[:size]
		_, err = io.ReadFull(in, record)
		switch body := recordBody(record); {
		case err != nil || body == nil:
			return s
		case body[0] == snapshotRecord:
			roots := decoder{log, string(body[1:])}
			s = Snapshot{roots.tree(), roots.tree()}
		}
	}
}

// Close closes the file of a snapshot that [Load] returned. What a scan made of it does not need that file.
func (s Snapshot) Close() {
	if s.Files != nil {
		_ = s.Files.log.file.Close()
	}
}
