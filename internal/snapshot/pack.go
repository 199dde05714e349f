package snapshot

import (
	"bytes"
	"crypto/sha1"
	"encoding/binary"
	"hash/adler32"
	"maps"
	"math"
	"slices"
)

// deflate writes a zlib stream of stored blocks. Compressing would take ten times as long as the rest
// of a snapshot, and the library's writer takes a megabyte even when it does not compress.
func deflate(out *bytes.Buffer, parts ...[]byte) {
	sum := adler32.New()
	out.WriteString("\x78\x01")
	for _, part := range parts {
		_, _ = sum.Write(part)
		for block := range slices.Chunk(part, math.MaxUint16) {
			size := uint16(len(block))
			out.Write([]byte{0, byte(size), byte(size >> 8), byte(^size), byte(^size >> 8)})
			out.Write(block)
		}
	}
	out.WriteString("\x01\x00\x00\xff\xff")
	out.Write(sum.Sum(nil))
}

// packWriter stores many contents in few files, as git's packs.
type packWriter struct {
	store   Store
	pack    bytes.Buffer
	offsets map[ID]uint32
}

const packSize, packObjects = 8 << 20, 4096

func (w *packWriter) put(id ID, data []byte) error {
	if w.offsets == nil {
		w.offsets = map[ID]uint32{}
		w.pack.WriteString("PACK\x00\x00\x00\x02....")
	} else if w.offsets[id] != 0 {
		return nil
	}
	w.offsets[id] = uint32(w.pack.Len())
	const blob, more = 3 << 4, 0x80
	if first := byte(blob | len(data)&15); len(data) < 16 {
		w.pack.WriteByte(first)
	} else {
		w.pack.Write(binary.AppendUvarint([]byte{first | more}, uint64(len(data)>>4)))
	}
	deflate(&w.pack, data)
	if w.pack.Len() < packSize-packSize/8 && len(w.offsets) < packObjects {
		return nil
	}
	return w.flush()
}

func (w *packWriter) flush() error {
	if w.offsets == nil {
		return nil
	}
	binary.BigEndian.PutUint32(w.pack.Bytes()[8:], uint32(len(w.offsets)))
	sum := ID(sha1.Sum(w.pack.Bytes()))
	w.pack.Write(sum[:])

	// The index, in version 1, is a table of counts, an offset and a name per object, and two checksums.
	ids := slices.SortedFunc(maps.Keys(w.offsets), func(a, b ID) int { return bytes.Compare(a[:], b[:]) })
	var index []byte
	for first, n := 0, 0; first < 256; first++ {
		for n < len(ids) && int(ids[n][0]) == first {
			n++
		}
		index = binary.BigEndian.AppendUint32(index, uint32(n))
	}
	for _, id := range ids {
		index = append(binary.BigEndian.AppendUint32(index, w.offsets[id]), id[:]...)
	}
	index = append(index, sum[:]...)
	indexSum := sha1.Sum(index)

	name := w.store.path("objects/pack/pack-" + sum.String())
	err := writeObjectFile(name+".pack", w.pack.Bytes())
	w.pack.Reset()
	w.offsets = nil
	if err != nil {
		return err
	}
	return WriteFile(name+".idx", append(index, indexSum[:]...))
}
