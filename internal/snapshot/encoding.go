package snapshot

import (
	"encoding/binary"
	"io/fs"
)

// These bits say what a listing has, and which of an entry's fields follow.
const (
	withGit = 1 << iota
	withIgnore
)

const (
	withID = 1 << iota
	withOwner
	withGap
	withTree
)

func bitIf(set bool, bit uint64) uint64 {
	if set {
		return bit
	}
	return 0
}

func appendNumbers(out []byte, numbers ...uint64) []byte {
	for _, n := range numbers {
		out = binary.AppendUvarint(out, n)
	}
	return out
}

func (l listing) encode(out []byte) []byte {
	out = appendNumbers(out, uint64(len(l.entries)), l.fingerprint, l.rulesHash, bitIf(l.hasGit, withGit)|bitIf(l.hasIgnore, withIgnore))
	var owner Owner
	for i := range l.entries {
		e := &l.entries[i]
		with := bitIf(e.id != ID{}, withID) | bitIf(e.owner != owner, withOwner) | bitIf(e.gap != 0, withGap) | bitIf(e.tree != nil, withTree)
		out = appendNumbers(out, with, uint64(e.mode), uint64(e.size), uint64(e.inode), uint64(e.flags), uint64(len(e.name)))
		out = binary.LittleEndian.AppendUint64(append(out, e.name...), e.fingerprint)
		if with&withID != 0 {
			out = append(out, e.id[:]...)
		}
		if with&withOwner != 0 {
			out, owner = appendNumbers(out, uint64(e.owner.User), uint64(e.owner.Group)), e.owner
		}
		if with&withGap != 0 {
			out = appendNumbers(out, uint64(e.gap))
		}
		if with&withTree != 0 {
			out = e.tree.encode(out)
		}
	}
	return out
}

func (t *Tree) encode(out []byte) []byte {
	if t == nil {
		return append(out, 0)
	}
	return appendNumbers(out, uint64(t.size), uint64(t.offset), uint64(t.entries), uint64(t.unread), uint64(t.unreadBytes), uint64(t.stored), uint64(t.flags))
}

// decoder reads a record of a log, and zeros after its end. It reads from a string, so that names need no copies.
type decoder struct {
	log  *treeLog
	rest string
}

func (in *decoder) next(size int) (data string) {
	size = min(size, len(in.rest))
	data, in.rest = in.rest[:size], in.rest[size:]
	return data
}

func (in *decoder) number() (n uint64) {
	for i := range len(in.rest) {
		b := in.rest[i]
		n |= uint64(b&0x7f) << (7 * i)
		if b < 0x80 {
			in.rest = in.rest[i+1:]
			break
		}
	}
	return n
}

func (in *decoder) listing() listing {
	l := listing{entries: make([]entry, in.number()), fingerprint: in.number(), rulesHash: in.number()}
	with := in.number()
	l.hasGit, l.hasIgnore = with&withGit != 0, with&withIgnore != 0
	var owner Owner
	for i := range l.entries {
		e, with := &l.entries[i], in.number()
		e.mode, e.size, e.inode, e.flags = fs.FileMode(in.number()), uint32(in.number()), uint32(in.number()), flags(in.number())
		e.name = in.next(int(in.number()))
		e.fingerprint = binary.LittleEndian.Uint64([]byte(in.next(8)))
		if with&withID != 0 {
			copy(e.id[:], in.next(len(e.id)))
		}
		if with&withOwner != 0 {
			owner = Owner{uint32(in.number()), uint32(in.number())}
		}
		e.owner = owner
		if with&withGap != 0 {
			e.gap = Gap(in.number())
		}
		if with&withTree != 0 {
			e.tree = in.tree()
		}
	}
	return l
}

func (in *decoder) tree() *Tree {
	number := func() int64 { return int64(in.number()) }
	size := number()
	if size == 0 {
		return nil
	}
	return &Tree{in.log, number(), size, totals{number(), number(), number(), number(), flags(number())}}
}
