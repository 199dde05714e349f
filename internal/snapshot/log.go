package snapshot

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"slices"
	"sync"
)

// treeLog holds listings, each after those of its subdirectories. It only grows, so a [Tree] stays valid.
// Without a file, or once a write has failed, it grows in memory. It is safe for concurrent use.
//
// A record is a length, a checksum, and a body whose first byte is its kind.
type treeLog struct {
	mu sync.Mutex
	// file is closed by the garbage collector if its [Index] has gone on to another.
	file *os.File
	// tail is what follows the written bytes.
	written int64
	tail    []byte
	scratch []byte

	readErr, writeErr error
}

const recordHeader = 8

// The kinds of records.
const (
	listingRecord = iota + 1
	snapshotRecord
)

var errDamaged = errors.New("it is damaged")

// recordBody returns nil unless the record is whole.
func recordBody(record []byte) []byte {
	if body := record[recordHeader:]; len(body) > 0 && crc32.ChecksumIEEE(body) == binary.LittleEndian.Uint32(record[4:]) {
		return body
	}
	return nil
}

// append adds a record whose body encode appends, and returns where it lies.
func (l *treeLog) append(kind byte, encode func([]byte) []byte) (offset, size int64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	start := len(l.tail)
	l.tail = encode(append(l.tail, 0, 0, 0, 0, 0, 0, 0, 0, kind))
	record := l.tail[start:]
	binary.LittleEndian.PutUint32(record, uint32(len(record)-recordHeader))
	binary.LittleEndian.PutUint32(record[4:], crc32.ChecksumIEEE(record[recordHeader:]))
	offset, size = l.written+int64(start), int64(len(record))
	if len(l.tail) >= 32<<10 {
		l.writeTail()
	}
	return offset, size
}

// writeTail needs the lock.
func (l *treeLog) writeTail() {
	if l.file == nil || l.writeErr != nil {
		return
	}
	if _, l.writeErr = l.file.WriteAt(l.tail, l.written); l.writeErr == nil {
		l.written, l.tail = l.written+int64(len(l.tail)), l.tail[:0]
	}
}

// write stores a listing, and with it the subtrees that lie in other logs.
func (l *treeLog) write(list listing) *Tree {
	for i := range list.entries {
		list.entries[i].tree = l.adopt(list.entries[i].tree)
	}
	t := &Tree{log: l, totals: list.sum()}
	t.offset, t.size = l.append(listingRecord, list.encode)
	t.stored += t.size
	return t
}

// adopt returns the same tree in this log.
func (l *treeLog) adopt(t *Tree) *Tree {
	if t == nil || t.log == l {
		return t
	}
	return l.write(t.read())
}

// commit makes s the snapshot that [Load] finds. It does not wait for the disk.
func (l *treeLog) commit(s Snapshot) error {
	files, git := l.adopt(s.Files), l.adopt(s.Git)
	if err := s.Err(); err != nil {
		return err
	}
	l.append(snapshotRecord, func(out []byte) []byte { return git.encode(files.encode(out)) })
	l.mu.Lock()
	defer l.mu.Unlock()
	l.writeTail()
	return l.writeErr
}

func (l *treeLog) read(t *Tree) listing {
	in := decoder{l, l.body(t.offset, t.size)}
	return in.listing()
}

// body returns a record without its header and kind, or "".
func (l *treeLog) body(offset, size int64) string {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.scratch = slices.Grow(l.scratch[:0], int(size))[:size]
	var err error
	if offset < l.written {
		_, err = l.file.ReadAt(l.scratch, offset)
	} else {
		copy(l.scratch, l.tail[offset-l.written:])
	}
	if body := recordBody(l.scratch); err == nil && body != nil {
		return string(body[1:])
	}
	l.readErr = fmt.Errorf("read the index of the last snapshot: %w", cmp.Or(err, errDamaged))
	return ""
}

func (l *treeLog) fileSize() int64 {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.written
}

func (l *treeLog) readError() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.readErr
}

// isSpent reports whether the log has failed, or is mostly records that s does not need.
func (l *treeLog) isSpent(s Snapshot) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.readErr != nil || l.writeErr != nil || l.written+int64(len(l.tail)) > 2*(s.Files.sum().stored+s.Git.sum().stored)+1<<20
}
