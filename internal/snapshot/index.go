package snapshot

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

const (
	indexFormat1 = "zettcode index 1\n"
	indexFormat  = "zettcode index 2\n"
)

// Index is a file that keeps the latest snapshot, so that another process need not read what has not changed,
// and can tell what did. It is a series of frames, each with a checksum. A frame is a snapshot that refers
// to the one before for the directories that stayed the same.
type Index struct {
	Path string

	last Snapshot
	// whole is the size of the first frame, and size that of the file.
	whole, size int64
}

// Save appends what changed, or now and then writes the file anew. It does not wait for the disk.
func (x *Index) Save(s Snapshot) error {
	if s == x.last && x.size > 0 {
		return nil
	}
	if x.size > 0 && x.size < 2*x.whole+1<<20 {
		if file, err := os.OpenFile(x.Path, os.O_WRONLY|os.O_APPEND, 0); err == nil && x.writeFrame(file, "", s) == nil {
			return nil
		}
	}
	*x = Index{Path: x.Path}
	file, err := os.CreateTemp(filepath.Dir(x.Path), temporaryPrefix)
	if err != nil {
		return err
	}
	if err = x.writeFrame(file, indexFormat, s); err == nil {
		err = os.Rename(file.Name(), x.Path)
	}
	x.whole = x.size
	if err != nil {
		_ = os.Remove(file.Name())
		x.size = 0
	}
	return err
}

// writeFrame closes the file.
func (x *Index) writeFrame(file *os.File, head string, s Snapshot) error {
	sum, buffered := crc32.NewIEEE(), bufio.NewWriterSize(file, 16<<10)
	_, _ = buffered.WriteString(head)
	out := encoder{to: io.MultiWriter(buffered, sum)}
	out.tree(s.Files, x.last.Files)
	out.tree(s.Git, x.last.Git)
	out.flush()
	_, _ = buffered.Write(sum.Sum(nil))
	x.last, x.size = s, x.size+out.size
	return errors.Join(buffered.Flush(), file.Close())
}

// A tree begins with one of these, and for a new one the number of its entries is added.
const (
	noTree = iota
	sameTree
	newTree
)

type encoder struct {
	to   io.Writer
	data []byte
	size int64
}

func (out *encoder) flush() {
	_, _ = out.to.Write(out.data) // the last Flush reports a failure
	out.size, out.data = out.size+int64(len(out.data)), out.data[:0]
}

func (out *encoder) numbers(numbers ...uint64) {
	for _, n := range numbers {
		out.data = binary.AppendUvarint(out.data, n)
	}
}

func (out *encoder) tree(t, last *Tree) {
	switch t {
	case nil:
		out.numbers(noTree)
		return
	case last:
		out.numbers(sameTree)
		return
	}
	out.numbers(newTree + uint64(len(t.entries)))
	for i := range t.entries {
		e := &t.entries[i]
		out.data = append(append(append(out.data, e.name...), 0), e.id[:]...)
		out.numbers(e.fingerprint, uint64(e.mode), uint64(e.size), uint64(e.inode), uint64(e.owner.User), uint64(e.owner.Group), uint64(e.gap), uint64(e.flags&storedFlags))
		if len(out.data) > 2048 {
			out.flush()
		}
		out.tree(e.tree, last.find(e.name).subtree())
	}
}

// Load returns the last whole snapshot in an index file, or an empty one.
func Load(path string) (s Snapshot) {
	data, _ := os.ReadFile(path)
	if bytes.HasPrefix(data, []byte(indexFormat1)) {
		return loadFormat1(data)
	}
	data, ok := bytes.CutPrefix(data, []byte(indexFormat))
	for ok && len(data) > 0 {
		in := decoder{bytes.NewBuffer(data)}
		next := Snapshot{in.tree(s.Files), in.tree(s.Git)}
		sum := crc32.ChecksumIEEE(data[:len(data)-in.Len()])
		ok = in.Len() >= crc32.Size && sum == binary.BigEndian.Uint32(in.Next(crc32.Size))
		if ok {
			s, data = next, in.Bytes()
		}
	}
	return s
}

type decoder struct{ *bytes.Buffer }

func (in decoder) number() uint64 {
	n, _ := binary.ReadUvarint(in.Buffer)
	return n
}

// entry reads a name and an ID, unless the name is empty.
func (in decoder) entry() (e entry) {
	e.name = string(in.Next(max(bytes.IndexByte(in.Bytes(), 0), 0)))
	in.Next(1)
	if e.name != "" {
		copy(e.id[:], in.Next(len(e.id)))
	}
	return e
}

func (in decoder) tree(last *Tree) *Tree {
	kind := in.number()
	if kind == sameTree {
		return last
	} else if kind == noTree || kind-newTree > uint64(in.Len()/len(ID{})) {
		return nil
	}
	t := &Tree{entries: make([]entry, kind-newTree)}
	for i := range t.entries {
		e := in.entry()
		e.fingerprint, e.mode, e.size, e.inode = in.number(), fs.FileMode(in.number()), uint32(in.number()), uint32(in.number())
		e.owner, e.gap, e.flags = Owner{uint32(in.number()), uint32(in.number())}, Gap(in.number()), flags(in.number())
		e.tree = in.tree(last.find(e.name).subtree())
		t.entries[i] = e
	}
	t.sumUp()
	return t
}

// loadFormat1 reads the first release's index: each entry followed by its own entries and an empty name, and a checksum.
func loadFormat1(data []byte) Snapshot {
	end := len(data) - crc32.Size
	if end < len(indexFormat1) || crc32.ChecksumIEEE(data[:end]) != binary.BigEndian.Uint32(data[end:]) {
		return Snapshot{}
	}
	return Snapshot{Files: decoder{bytes.NewBuffer(data[len(indexFormat1):end])}.tree1()}
}

func (in decoder) tree1() *Tree {
	number := func() int64 {
		n, _ := binary.ReadVarint(in.Buffer)
		return n
	}
	t := &Tree{}
	for e := in.entry(); e.name != ""; e = in.entry() {
		e.set(State{fs.FileMode(number()), e.id, number(), Gap(number())}, 0)
		seen := stamp{Mode: fs.FileMode(number()), Size: number(), Modified: number(), Changed: number(), Inode: uint64(number())}
		e.fingerprint, e.inode, e.owner = seen.fingerprint(), uint32(seen.Inode), unknownOwner
		if inside := in.tree1(); e.mode.IsDir() {
			e.tree = inside
		}
		t.entries = append(t.entries, e)
	}
	t.sumUp()
	return t
}
