package gitrepo

import (
	"bytes"
	"encoding/binary"
	"io"
	"os"
	"sort"
)

// pack is a pack file with its index. An index can have hundreds of megabytes, so only a window of it is in memory.
type pack struct {
	data, index *os.File
	// fanout[b] counts the names whose first byte is less than b.
	fanout [257]int64
	// The names begin at namesAt in the index, stride bytes apart. In version 1 each follows its offset.
	namesAt, stride, idSize int64
	// window holds the names from number first on.
	window []byte
	first  int64
	// offsets holds those of the window's names, in version 2.
	offsets []byte
	// ahead is a piece of the pack, from the offset aheadAt on.
	ahead   []byte
	aheadAt int64
	scratch [64]byte
}

const windowSize = 4096

func openPack(name string, idSize int) (*pack, error) {
	index, size, err := openRegular(name + ".idx")
	if err != nil {
		return nil, err
	}
	p := &pack{index: index, idSize: int64(idSize)}
	p.data, _, err = openRegular(name + ".pack")
	if err == nil {
		err = p.readFanout(size)
	}
	if err != nil {
		p.close()
		return nil, err
	}
	return p, nil
}

func (p *pack) close() {
	_ = p.index.Close()
	_ = p.data.Close()
}

func (p *pack) readFanout(indexSize int64) error {
	table := make([]byte, 8+256*4)
	if _, err := io.ReadFull(p.index, table); err != nil {
		return err
	}
	p.namesAt, p.stride = 256*4+4, p.idSize+4
	if string(table[:8]) == "\xfftOc\x00\x00\x00\x02" {
		p.namesAt, p.stride, table = 8+256*4, p.idSize, table[8:]
	}
	for b := range 256 {
		p.fanout[b+1] = max(p.fanout[b], int64(binary.BigEndian.Uint32(table[4*b:])))
	}
	if p.fanout[256]*p.stride > indexSize {
		return ErrNoObject
	}
	return nil
}

func (p *pack) isVersion1() bool { return p.stride != p.idSize }

func (p *pack) loaded() int { return len(p.window) / int(p.stride) }

// name returns one of the window's names.
func (p *pack) name(n int) []byte {
	end := int64(n+1) * p.stride
	return p.window[end-p.idSize : end]
}

// load fills the window with count names from number first on, as far as there are any and they fit.
func (p *pack) load(first, count int64) bool {
	count = min(count, windowSize, p.fanout[256]-first)
	read := func(buffer []byte, size, at int64) []byte {
		buffer = append(buffer[:0], make([]byte, size)...)
		if _, err := p.index.ReadAt(buffer, at); err != nil {
			return buffer[:0]
		}
		return buffer
	}
	p.first, p.window = first, read(p.window, count*p.stride, p.namesAt+first*p.stride-(p.stride-p.idSize))
	if !p.isVersion1() {
		p.offsets = read(p.offsets, count*4, p.offsetsAt()+first*4)
		p.window = p.window[:min(int64(len(p.window)), int64(len(p.offsets)/4)*p.stride)]
	}
	return p.loaded() > 0
}

// offsetsAt is where the offsets begin in version 2: after the names and their checksums.
func (p *pack) offsetsAt() int64 { return p.namesAt + p.fanout[256]*(p.idSize+4) }

// find returns an object's offset in the pack, or 0. It is fastest for names that come in order.
func (p *pack) find(id []byte) int64 {
	low, high := p.fanout[id[0]], p.fanout[int(id[0])+1]
	if low == high {
		return 0
	}
	last := p.loaded() - 1
	covered := last >= 0 && (p.first <= low || bytes.Compare(p.name(0), id) <= 0) &&
		(p.first+int64(last) >= high-1 || bytes.Compare(id, p.name(last)) <= 0)
	if !covered {
		first := p.narrow(id, low, high)
		count := high - first
		// Reading ahead pays only for names that come in order.
		if end := p.first + int64(last); p.fanout[256] <= windowSize || last >= 0 && p.first <= first && first <= end+count {
			count = windowSize
		}
		if !p.load(first, count) {
			return 0
		}
	}
	n, found := sort.Find(p.loaded(), func(n int) int { return bytes.Compare(id, p.name(n)) })
	if !found {
		return 0
	}
	if p.isVersion1() {
		return int64(binary.BigEndian.Uint32(p.window[int64(n)*p.stride:]))
	}
	const isLarge = 1 << 31
	offset := int64(binary.BigEndian.Uint32(p.offsets[4*n:]))
	if offset < isLarge {
		return offset
	}
	if _, err := p.index.ReadAt(p.scratch[:8], p.offsetsAt()+p.fanout[256]*4+(offset-isLarge)*8); err != nil {
		return 0
	}
	return int64(binary.BigEndian.Uint64(p.scratch[:]))
}

// narrow returns where a window starts that has id, if that lies between low and high.
func (p *pack) narrow(id []byte, low, high int64) int64 {
	if p.fanout[256] <= windowSize {
		return 0
	}
	for name := p.scratch[:p.idSize]; high-low > windowSize; {
		middle := (low + high) / 2
		if _, err := p.index.ReadAt(name, p.namesAt+middle*p.stride); err != nil || bytes.Compare(id, name) < 0 {
			high = middle
		} else {
			low = middle
		}
	}
	return low
}

// PackIDs visits the names in a pack, whose path is given as by [Packs]. A name is valid during its visit.
func PackIDs(name string, idSize int, visit func(id []byte)) error {
	p, err := openPack(name, idSize)
	if err != nil {
		return err
	}
	defer p.close()
	for first := int64(0); first < p.fanout[256]; first += windowSize {
		if !p.load(first, windowSize) {
			return ErrNoObject
		}
		for n := range p.loaded() {
			visit(p.name(n))
		}
	}
	return nil
}
