package gitrepo

import (
	"encoding/binary"
	"io"
	"math"
	"slices"
)

// The kinds of packed objects, but for tags.
const (
	kindCommit      = 1
	kindTree        = 2
	kindBlob        = 3
	kindOffsetDelta = 6
	kindNameDelta   = 7
)

// packed is the header of an object in a pack.
type packed struct {
	kind byte
	// size is that of the inflated data, which begins at dataAt.
	size, dataAt int64
	// base is the offset of the object that a delta changes.
	base int64
}

func (h packed) isDelta() bool { return h.kind >= kindOffsetDelta }

const readAhead = 64 << 10

// isAhead reports whether the header at offset has been read ahead.
func (p *pack) isAhead(offset int64) bool {
	return offset >= p.aheadAt && offset-p.aheadAt <= int64(len(p.ahead)-len(p.scratch))
}

func (p *pack) prefetch(offset int64) {
	if !p.isAhead(offset) {
		p.ahead = slices.Grow(p.ahead[:0], readAhead)[:readAhead]
		n, _ := p.data.ReadAt(p.ahead, offset)
		p.ahead, p.aheadAt = p.ahead[:n], offset
	}
}

func (p *pack) header(offset int64) (h packed, err error) {
	if p.isAhead(offset) {
		copy(p.scratch[:], p.ahead[offset-p.aheadAt:])
	} else if _, err := p.data.ReadAt(p.scratch[:], offset); err != nil && err != io.EOF {
		return h, err
	}
	buffer := p.scratch
	const more = 0x80
	h.kind, h.size = buffer[0]>>4&7, int64(buffer[0]&15)
	at := 1
	if buffer[0]&more != 0 {
		high, n := binary.Uvarint(buffer[1:9])
		if n <= 0 {
			return h, ErrNoObject
		}
		h.size, at = h.size|int64(high)<<4, 1+n
	}
	switch h.kind {
	case kindCommit, kindTree, kindBlob:
	case kindNameDelta:
		h.base, at = p.find(buffer[at:][:p.idSize]), at+int(p.idSize)
	case kindOffsetDelta:
		back := int64(buffer[at] &^ more)
		for ; buffer[at]&more != 0 && at < 18; at++ {
			back = (back+1)<<7 | int64(buffer[at+1]&^more)
		}
		h.base, at = offset-back, at+1
	default:
		return h, ErrNoObject
	}
	h.dataAt = offset + int64(at)
	return h, nil
}

func (o *Objects) inflateAt(p *pack, offset int64) (io.Reader, error) {
	return o.inflate(io.NewSectionReader(p.data, offset, math.MaxInt64))
}

func (o *Objects) packedSize(p *pack, offset int64) (int64, error) {
	h, err := p.header(offset)
	if err != nil || !h.isDelta() {
		return h.size, err
	}
	z, err := o.inflateAt(p, h.dataAt)
	if err != nil {
		return 0, err
	}
	n, _ := io.ReadFull(z, p.scratch[:min(h.size, 2*binary.MaxVarintLen64)])
	size, _, err := deltaHeader(p.scratch[:n])
	return size, err
}

func (o *Objects) readPacked(p *pack, offset, limit int64) (data []byte, err error) {
	const deepest = 4095 // as in git
	var chain []packed
	for len(chain) == 0 || chain[len(chain)-1].isDelta() {
		h, err := p.header(offset)
		if err != nil || len(chain) > deepest {
			return nil, ErrNoObject
		}
		chain, offset = append(chain, h), h.base
	}
	for _, h := range slices.Backward(chain) {
		z, err := o.inflateAt(p, h.dataAt)
		if err != nil {
			return nil, err
		}
		next, err := readExactly(z, h.size, limit)
		if err == nil && h.isDelta() {
			next, err = applyDelta(data, next, limit)
		}
		if err != nil {
			return nil, err
		}
		data = next
	}
	return data, nil
}

// deltaHeader returns the size of a delta's result, and its instructions.
func deltaHeader(delta []byte) (size int64, rest []byte, err error) {
	_, baseLength := binary.Uvarint(delta)
	result, resultLength := binary.Uvarint(delta[max(baseLength, 0):])
	if baseLength <= 0 || resultLength <= 0 || result > math.MaxInt64 {
		return 0, nil, ErrNoObject
	}
	return int64(result), delta[baseLength+resultLength:], nil
}

// applyDelta follows instructions that either insert bytes or copy a range of base.
func applyDelta(base, delta []byte, limit int64) ([]byte, error) {
	size, delta, err := deltaHeader(delta)
	if err != nil || size > limit {
		return nil, ErrNoObject
	}
	out := make([]byte, 0, size)
	for len(delta) > 0 && int64(len(out)) < size {
		op := delta[0]
		delta = delta[1:]
		if op < 0x80 {
			n := min(int(op), len(delta))
			out, delta = append(out, delta[:n]...), delta[n:]
			continue
		}
		// The low bits say which of four bytes of offset and three of length follow.
		var fields uint64
		for bit := range 7 {
			if op>>bit&1 != 0 && len(delta) > 0 {
				fields, delta = fields|uint64(delta[0])<<(8*bit), delta[1:]
			}
		}
		from, length := fields&math.MaxUint32, fields>>32
		if length == 0 {
			length = 1 << 16
		}
		if from+length > uint64(len(base)) {
			return nil, ErrNoObject
		}
		out = append(out, base[from:from+length]...)
	}
	if int64(len(out)) != size {
		return nil, ErrNoObject
	}
	return out, nil
}
