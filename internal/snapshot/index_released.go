package snapshot

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"io"
	"io/fs"
)

// releasedFormat begins an index of the first release: one tree, and then a checksum of all before it.
const releasedFormat = "zettcode index 1\n"

// loadReleased reads what follows the first line of such an index into memory. It returns nil if that is damaged.
func loadReleased(rest io.Reader) *Tree {
	data, _ := io.ReadAll(rest)
	end := len(data) - crc32.Size
	if end < 0 || crc32.ChecksumIEEE(append([]byte(releasedFormat), data[:end]...)) != binary.BigEndian.Uint32(data[end:]) {
		return nil
	}
	return releasedTree(bytes.NewBuffer(data), &treeLog{})
}

// releasedTree reads entries, each followed by its own entries and an empty name.
func releasedTree(in *bytes.Buffer, log *treeLog) *Tree {
	number := func() int64 {
		n, _ := binary.ReadVarint(in)
		return n
	}
	var l listing
	for {
		name, _ := in.ReadString(0)
		if len(name) <= 1 {
			return log.write(l)
		}
		e := entry{name: name[:len(name)-1], owner: unknownOwner}
		copy(e.id[:], in.Next(len(e.id)))
		e.set(State{fs.FileMode(number()), e.id, number(), Gap(number())}, 0)
		seen := stamp{Mode: fs.FileMode(number()), Size: number(), Modified: number(), Changed: number(), Inode: uint64(number())}
		e.fingerprint, e.inode = seen.fingerprint(), uint32(seen.Inode)
		if inside := releasedTree(in, log); e.mode.IsDir() {
			e.tree = inside
		}
		l.entries = append(l.entries, e)
	}
}
