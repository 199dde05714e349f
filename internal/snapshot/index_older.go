package snapshot

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"io"
	"io/fs"
)

// loadOlder reads what follows the first line of an index in an earlier format, into memory.
func loadOlder(format string, rest io.Reader) (s Snapshot) {
	data, _ := io.ReadAll(rest)
	in := olderDecoder{bytes.NewBuffer(data), &treeLog{}}
	switch format {
	case "zettcode index 1\n":
		end := len(data) - crc32.Size
		if end >= 0 && crc32.ChecksumIEEE(append([]byte(format), data[:end]...)) == binary.BigEndian.Uint32(data[end:]) {
			s.Files = in.tree1()
		}
	case "zettcode index 2\n":
		// It is a series of snapshots, each with a checksum.
		for ; len(data) > 0; data = in.Bytes() {
			next := Snapshot{in.tree2(s.Files), in.tree2(s.Git)}
			sum := crc32.ChecksumIEEE(data[:len(data)-in.Len()])
			if in.Len() < crc32.Size || sum != binary.BigEndian.Uint32(in.Next(crc32.Size)) {
				break
			}
			s = next
		}
	}
	return s
}

type olderDecoder struct {
	*bytes.Buffer
	log *treeLog
}

// entry reads a name and an ID, unless the name is empty.
func (in olderDecoder) entry() (e entry) {
	e.name = string(in.Next(max(bytes.IndexByte(in.Bytes(), 0), 0)))
	in.Next(1)
	if e.name != "" {
		copy(e.id[:], in.Next(len(e.id)))
	}
	return e
}

// tree1 reads entries, each followed by its own entries and an empty name.
func (in olderDecoder) tree1() *Tree {
	number := func() int64 {
		n, _ := binary.ReadVarint(in.Buffer)
		return n
	}
	var l listing
	for e := in.entry(); e.name != ""; e = in.entry() {
		e.set(State{fs.FileMode(number()), e.id, number(), Gap(number())}, 0)
		seen := stamp{Mode: fs.FileMode(number()), Size: number(), Modified: number(), Changed: number(), Inode: uint64(number())}
		e.fingerprint, e.inode, e.owner = seen.fingerprint(), uint32(seen.Inode), unknownOwner
		if inside := in.tree1(); e.mode.IsDir() {
			e.tree = inside
		}
		l.entries = append(l.entries, e)
	}
	return in.log.write(l)
}

// tree2 reads a tree that may be the same as in the last snapshot.
func (in olderDecoder) tree2(last *Tree) *Tree {
	const noTree, sameTree, newTree = 0, 1, 2
	number := func() uint64 {
		n, _ := binary.ReadUvarint(in.Buffer)
		return n
	}
	kind := number()
	if kind == sameTree {
		return last
	} else if kind == noTree || kind-newTree > uint64(in.Len()/len(ID{})) {
		return nil
	}
	old, l := last.read(), listing{entries: make([]entry, kind-newTree)}
	for i := range l.entries {
		e := in.entry()
		e.fingerprint, e.mode, e.size, e.inode = number(), fs.FileMode(number()), uint32(number()), uint32(number())
		e.owner, e.gap, e.flags = Owner{uint32(number()), uint32(number())}, Gap(number()), flags(number())
		e.tree = in.tree2(old.find(e.name).tree)
		l.entries[i] = e
	}
	return in.log.write(l)
}
