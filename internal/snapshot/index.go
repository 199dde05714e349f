package snapshot

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"io/fs"
	"os"
)

const indexFormat = "zettcode index 1\n"

// Save writes the tree to a file, so that a later scan need not read what has not changed.
func (t *Tree) Save(path string) error {
	data := t.encode([]byte(indexFormat))
	return WriteFile(path, binary.BigEndian.AppendUint32(data, crc32.ChecksumIEEE(data)))
}

// encode writes each entry followed by its own entries, and then an empty name.
func (t *Tree) encode(data []byte) []byte {
	for _, e := range t.list() {
		if e.stale {
			e.stamp.Changed = 0
		}
		data = append(append(append(data, e.name...), 0), e.ID[:]...)
		for _, n := range [...]int64{int64(e.Mode), e.Size, int64(e.Gap), int64(e.stamp.Mode), e.stamp.Size, e.stamp.Modified, e.stamp.Changed, int64(e.stamp.Inode)} {
			data = binary.AppendVarint(data, n)
		}
		data = e.tree.encode(data)
	}
	return append(data, 0)
}

// Load reads a saved tree. It returns nil if the file is missing or damaged.
func Load(path string) *Tree {
	data, _ := os.ReadFile(path)
	end := len(data) - crc32.Size
	if !bytes.HasPrefix(data[:max(end, 0)], []byte(indexFormat)) || crc32.ChecksumIEEE(data[:end]) != binary.BigEndian.Uint32(data[end:]) {
		return nil
	}
	return &Tree{entries: decode(bytes.NewBuffer(data[len(indexFormat):end]))}
}

func decode(in *bytes.Buffer) (entries []entry) {
	number := func() int64 {
		n, _ := binary.ReadVarint(in)
		return n
	}
	for {
		name, _ := in.ReadString(0)
		if len(name) <= 1 {
			return entries
		}
		e := entry{name: name[:len(name)-1]}
		_, _ = in.Read(e.ID[:])
		e.Mode, e.Size, e.Gap = fs.FileMode(number()), number(), Gap(number())
		e.stamp = stamp{fs.FileMode(number()), number(), number(), number(), uint64(number())}
		if inside := decode(in); inside != nil {
			e.tree = &Tree{entries: inside}
		}
		entries = append(entries, e)
	}
}
