package gitrepo

import (
	"bufio"
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// ErrNoObject means that an object is missing or malformed.
var ErrNoObject = errors.New("the object is missing or malformed")

// Objects reads loose and packed objects from git's object directories. It does not follow alternates,
// and sees the packs that were there when it first needed one. It is not safe for concurrent use.
type Objects struct {
	Dirs []string

	packs    []*pack
	listed   bool
	input    *bufio.Reader
	inflater io.ReadCloser
}

// Close closes the packs. They are listed anew on the next use.
func (o *Objects) Close() {
	for _, p := range o.packs {
		p.close()
	}
	o.packs, o.listed = nil, false
}

// Has reports whether there is an object with this name.
func (o *Objects) Has(id []byte) bool {
	p, _ := o.findPacked(id)
	return p != nil || o.findLoose(id) != ""
}

// Size returns the length of a blob, and reads little more than its header.
func (o *Objects) Size(id []byte) (size int64, err error) {
	if p, offset := o.findPacked(id); p != nil {
		return o.packedSize(p, offset)
	}
	err = o.readLoose(id, func(n int64, _ io.Reader) error {
		size = n
		return nil
	})
	return size, err
}

// Sizes is [Objects.Size] for count names. It reads each pack and its index from front to back,
// and calls found for the blobs that are there.
func (o *Objects) Sizes(count int, name func(i int) []byte, found func(i int, size int64)) {
	// A key and a number share a word, which sorts several times faster than a struct.
	const numberBits = 24
	count = min(count, 1<<numberBits)
	byName := make([]uint64, count)
	for i := range count {
		byName[i] = binary.BigEndian.Uint64(name(i))>>numberBits<<numberBits | uint64(i)
	}
	slices.Sort(byName)
	packed := map[*pack][]uint64{}
	for _, key := range byName {
		i := int(key & (1<<numberBits - 1))
		p, offset := o.findPacked(name(i))
		if p != nil && offset < 1<<(64-numberBits) {
			packed[p] = append(packed[p], uint64(offset)<<numberBits|uint64(i))
		} else if size, err := o.Size(name(i)); err == nil {
			found(i, size)
		}
	}
	for p, places := range packed {
		slices.Sort(places)
		for n, place := range places {
			offset := int64(place >> numberBits)
			// One long read is worth it if it spares a few short ones.
			if ahead := n + 8; ahead < len(places) && int64(places[ahead]>>numberBits) < offset+readAhead {
				p.prefetch(offset)
			}
			if size, err := o.packedSize(p, offset); err == nil {
				found(int(place&(1<<numberBits-1)), size)
			}
		}
	}
}

// Read returns an object of up to limit bytes. The caller checks it against its name.
func (o *Objects) Read(id []byte, limit int64) (data []byte, err error) {
	err = o.readLoose(id, func(size int64, content io.Reader) error {
		data, err = readExactly(content, size, limit)
		return err
	})
	if err == nil {
		return data, nil
	}
	if p, offset := o.findPacked(id); p != nil {
		return o.readPacked(p, offset, limit)
	}
	return nil, err
}

func readExactly(content io.Reader, size, limit int64) ([]byte, error) {
	if size < 0 || size > limit {
		return nil, ErrNoObject
	}
	data := make([]byte, size)
	_, err := io.ReadFull(content, data)
	return data, err
}

// BlobHeader returns what stands before a file's content in its object, and in the hash that names it.
func BlobHeader(data []byte) []byte { return fmt.Appendf(nil, "blob %d\x00", len(data)) }

// LoosePath returns where an object lies in dir if it is not packed.
func LoosePath(dir string, id []byte) string {
	return filepath.Join(dir, hex.EncodeToString(id[:1]), hex.EncodeToString(id[1:]))
}

func (o *Objects) findLoose(id []byte) string {
	for _, dir := range o.Dirs {
		path := LoosePath(dir, id)
		// A power cut leaves empty files.
		if info, err := os.Lstat(path); err == nil && info.Size() > 0 {
			return path
		}
	}
	return ""
}

func (o *Objects) readLoose(id []byte, use func(size int64, content io.Reader) error) error {
	file, _, err := openRegular(o.findLoose(id))
	if err != nil {
		return ErrNoObject
	}
	defer file.Close()
	z, err := o.inflate(file)
	if err != nil {
		return err
	}
	start := make([]byte, 32)
	n, _ := io.ReadFull(z, start)
	header, content, _ := bytes.Cut(start[:n], []byte{0})
	var size int64
	if _, err := fmt.Sscanf(string(header), "%s %d", new(string), &size); err != nil {
		return ErrNoObject
	}
	return use(size, io.MultiReader(bytes.NewReader(content), z))
}

// inflate reuses its buffers, which are ten times as large as most objects.
func (o *Objects) inflate(from io.Reader) (_ io.Reader, err error) {
	if o.input == nil {
		o.input = bufio.NewReader(nil)
	}
	o.input.Reset(from)
	if o.inflater == nil {
		o.inflater, err = zlib.NewReader(o.input)
		return o.inflater, err
	}
	return o.inflater, o.inflater.(zlib.Resetter).Reset(o.input, nil)
}

func (o *Objects) findPacked(id []byte) (*pack, int64) {
	if !o.listed {
		o.listed = true
		for _, dir := range o.Dirs {
			for _, name := range Packs(dir) {
				if p, err := openPack(name, len(id)); err == nil {
					o.packs = append(o.packs, p)
				}
			}
		}
	}
	for _, p := range o.packs {
		if offset := p.find(id); offset > 0 {
			return p, offset
		}
	}
	return nil, 0
}

// Packs returns the paths of the packs in an object directory, without their extension.
func Packs(dir string) (names []string) {
	files, _ := os.ReadDir(filepath.Join(dir, "pack"))
	for _, file := range files {
		if name, ok := strings.CutSuffix(file.Name(), ".idx"); ok {
			names = append(names, filepath.Join(dir, "pack", name))
		}
	}
	return names
}
