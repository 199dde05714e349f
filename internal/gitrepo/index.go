package gitrepo

import (
	"bufio"
	"bytes"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/binary"
	"hash"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/zettcode/zettcode/internal/safefile"
)

// IndexEntry is what git's index says of a file. Its slices are valid until the next entry is read.
type IndexEntry struct {
	Path, ID []byte
	// Changed and Modified, in Unix nanoseconds, and Inode and Size are as the file had them when git last read it.
	Changed, Modified int64
	Inode, Size       uint32
	// Ordinary is false in a conflict, and for assume-unchanged, skip-worktree and intent-to-add.
	Ordinary, Conflicted bool
}

// IndexReader reads the entries of an index file in versions 2 to 4, one at a time.
type IndexReader struct {
	file      *os.File
	in        *bufio.Reader
	idSize    int
	shortened bool
	// left counts the entries to come, and size is that of the last, which is still in the buffer.
	left   uint32
	size   int
	entry  IndexEntry
	failed bool
}

// OpenIndex opens an index whose object names have idSize bytes. One that cannot be read has no entries.
func OpenIndex(path string, idSize int) *IndexReader {
	file, _, err := openRegular(path)
	r, header := &IndexReader{file: file, idSize: idSize}, make([]byte, 12)
	if err == nil {
		r.in = bufio.NewReaderSize(file, 64<<10)
		_, err = io.ReadFull(r.in, header)
	}
	r.failed = err != nil || string(header[:4]) != "DIRC"
	r.shortened, r.left = header[7] == 4, binary.BigEndian.Uint32(header[8:])
	return r
}

// Next returns nil at the end, and at an entry that is malformed.
func (r *IndexReader) Next() *IndexEntry {
	if r.failed || r.left == 0 {
		return nil
	}
	_, _ = r.in.Discard(r.size)
	data, _ := r.in.Peek(8 << 10)
	r.size, r.left = r.entry.parse(data, r.idSize, r.shortened), r.left-1
	if r.size == 0 {
		r.failed = true
		return nil
	}
	return &r.entry
}

// Failed reports whether the entries ended early.
func (r *IndexReader) Failed() bool { return r.failed }

// isSplit reports, after the last entry, whether an extension says that more are in a shared index.
func (r *IndexReader) isSplit() bool {
	for size := r.size; ; {
		_, err := r.in.Discard(size)
		header, _ := r.in.Peek(8)
		if err != nil || len(header) < 8 {
			return false
		} else if string(header[:4]) == "link" {
			return true
		}
		size = 8 + int(binary.BigEndian.Uint32(header[4:]))
	}
}

// Close closes the file.
func (r *IndexReader) Close() { _ = r.file.Close() }

// IndexIsDamaged reports whether an index file fails its checksum. One without a checksum passes.
func IndexIsDamaged(path string, idSize int) bool {
	file, size, err := openRegular(path)
	if err != nil {
		return false
	}
	defer file.Close()
	hash, stated := newHash(idSize), make([]byte, idSize)
	_, _ = io.CopyN(hash, file, size-int64(idSize)) // a short read fails the next one too
	if _, err := io.ReadFull(file, stated); err != nil {
		return true
	}
	return !bytes.Equal(stated, hash.Sum(nil)) && !bytes.Equal(stated, make([]byte, idSize))
}

func newHash(idSize int) hash.Hash {
	if idSize == sha256.Size {
		return sha256.New()
	}
	return sha1.New()
}

// parse reads the entry after e, and returns its size, or 0.
func (e *IndexEntry) parse(data []byte, idSize int, shortened bool) (at int) {
	const statSize, extended, stage, lengthMask = 40, 0x4000, 0x3000, 0xfff
	at = statSize + idSize + 2
	if len(data) < at+4 {
		return 0
	}
	flags := binary.BigEndian.Uint16(data[at-2:])
	if flags&extended != 0 {
		at += 2
	}
	// Version 4 says how much of the last path's end to drop.
	drop := len(e.Path)
	if shortened {
		drop, at = int(data[at]), at+1
		if drop >= 0x80 {
			drop, at = (drop-0x7f)<<7|int(data[at]), at+1
		}
	}
	length := bytes.IndexByte(data[at:], 0)
	if length < 0 || drop > len(e.Path) {
		return 0
	}
	e.Path = append(e.Path[:len(e.Path)-drop], data[at:at+length]...)
	at += length + 1
	if !shortened {
		at = (at + 7) &^ 7
	}
	if len(e.Path) != int(flags&lengthMask) || at > len(data) {
		return 0
	}
	field := func(n int) uint32 { return binary.BigEndian.Uint32(data[4*n:]) }
	e.Changed, e.Modified = int64(field(0))*1e9+int64(field(1)), int64(field(2))*1e9+int64(field(3))
	e.Inode, e.Size, e.ID, e.Ordinary = field(5), field(9), data[statSize:statSize+idSize], flags&^lengthMask == 0
	e.Conflicted = flags&stage != 0
	return at
}

// IDSize returns the length of the repository's object names: 20 bytes, or 32 for SHA-256.
func (r Repo) IDSize() int {
	for line := range strings.Lines(readLower(filepath.Join(r.CommonDir, "config"))) {
		if strings.Contains(line, "objectformat") && strings.Contains(line, "sha256") {
			return 32
		}
	}
	return 20
}

// MayFilter reports whether git may store a file as other bytes of the same length. Line endings and
// $Id$ change the length, and so does LFS, unless the file is as long as a pointer. attributes are the
// .gitattributes files of the working tree.
func (r Repo) MayFilter(attributes []string) bool {
	home, _ := os.UserHomeDir()
	files := append([]string{
		filepath.Join(r.CommonDir, "config"), filepath.Join(r.CommonDir, "info", "attributes"), filepath.Join(r.GitDir, "config.worktree"),
		filepath.Join(home, ".gitconfig"), os.Getenv("GIT_CONFIG_GLOBAL"), "/etc/gitconfig", "/etc/gitattributes",
	}, attributes...)
	for _, dir := range []string{os.Getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config")} {
		files = append(files, filepath.Join(dir, "git", "config"), filepath.Join(dir, "git", "attributes"))
	}
	withoutLFS := strings.NewReplacer(`[filter "lfs"]`, "", "filter=lfs ", "", "filter=lfs\n", "")
	for _, file := range files {
		text := withoutLFS.Replace(readLower(file))
		for _, word := range []string{"[filter", "filter=", "working-tree-encoding=", "attributesfile"} {
			if strings.Contains(text, word) {
				return true
			}
		}
	}
	return false
}

// MayBePointer reports whether an LFS pointer can have this size.
func MayBePointer(size int64) bool { return size >= 125 && size <= 140 }

func readLower(path string) string { return strings.ToLower(string(ReadFile(safefile.RealPath(path)))) }

// ReadFile returns one of git's files, or nothing if it is missing, huge or not a regular file.
func ReadFile(path string) []byte {
	file, _, err := openRegular(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	data, _ := io.ReadAll(io.LimitReader(file, 64<<20))
	return data
}

// openRegular opens no pipe or device that a command may have put among git's files.
func openRegular(path string) (*os.File, int64, error) {
	info, err := os.Lstat(path)
	if err != nil {
		return nil, 0, err
	} else if !info.Mode().IsRegular() {
		return nil, 0, os.ErrInvalid
	}
	file, err := os.Open(path)
	return file, info.Size(), err
}
