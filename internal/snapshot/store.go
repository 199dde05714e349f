package snapshot

import (
	"bytes"
	"context"
	"crypto/sha1"
	"encoding/binary"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/zettcode/zettcode/internal/gitrepo"
)

// Store is the absolute path of a private git directory. It holds each content once, by its name.
type Store string

// Objects returns the store's object directory.
func (s Store) Objects() string { return s.path("objects") }

func (s Store) partsFile(id ID) string { return s.path(filepath.Join("parts", id.String())) }

// Put stores one content, and returns how many bytes that added. A large one is stored
// in parts, which it shares with its other versions.
func (s Store) Put(id ID, data []byte) (added int64, err error) {
	if len(data) < splitFrom {
		return s.PutWhole(id, data)
	}
	var list []byte
	for len(data) > 0 {
		part := data[:partLength(data)]
		partID := Hash(part)
		n, err := s.PutWhole(partID, part)
		if err != nil {
			return added, err
		}
		list = binary.BigEndian.AppendUint32(append(list, partID[:]...), uint32(len(part)))
		added, data = added+n, data[len(part):]
	}
	return added, writeObjectFile(s.partsFile(id), list)
}

// PutWhole stores one content in one piece.
func (s Store) PutWhole(id ID, data []byte) (added int64, err error) {
	path := gitrepo.LoosePath(s.Objects(), id[:])
	// A power cut can leave a copy short.
	if seen, err := stampAt(directory{}, path); err == nil && seen.Size > int64(len(data)) {
		return 0, nil
	}
	var object bytes.Buffer
	object.Grow(len(data) + len(data)>>12 + 64)
	deflate(&object, gitrepo.BlobHeader(data), data)
	return int64(len(data)), writeObjectFile(path, object.Bytes())
}

func writeObjectFile(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return WriteFile(path, data)
}

const splitFrom = 1 << 20

// partLength ends a part where a hash of the last 64 bytes says so. An insertion then changes only the part that it is in.
func partLength(data []byte) int {
	const shortest, longest = 64 << 10, 512 << 10
	var sum uint64
	for i := shortest; i < min(len(data), longest); i++ {
		n := (uint64(data[i]) + 1) * 0x9e3779b97f4a7c15
		sum = sum<<1 + (n^n>>29)*0xbf58476d1ce4e5b9
		if sum>>48 == 0 {
			return i
		}
	}
	return min(len(data), longest)
}

// Part is a piece of a large content.
type Part struct {
	ID   ID
	Size int64
}

// Parts returns the pieces in which a content is stored, or nil if it is stored whole.
func (s Store) Parts(content State) (parts []Part) {
	if content.Size < splitFrom {
		return nil
	}
	return s.parts(content.ID)
}

func (s Store) parts(id ID) (parts []Part) {
	const size = sha1.Size + 4
	list, _ := os.ReadFile(s.partsFile(id))
	for item := range slices.Chunk(list[:len(list)/size*size], size) {
		parts = append(parts, Part{ID(item[:sha1.Size]), int64(binary.BigEndian.Uint32(item[sha1.Size:]))})
	}
	return parts
}

// ErrLost means that a content is not in the store, or is damaged.
var ErrLost = errors.New("its copy is missing or damaged")

// Reader reads contents. It is not safe for concurrent use.
type Reader struct {
	store   Store
	objects gitrepo.Objects
}

// Reader returns a reader of the store and of more object directories, such as those of mirrors.
func (s Store) Reader(more ...string) *Reader {
	return &Reader{store: s, objects: gitrepo.Objects{Dirs: append([]string{s.Objects()}, more...)}}
}

// Get returns a content that is checked against its name.
func (r *Reader) Get(ctx context.Context, id ID) ([]byte, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	// A small file can be a delta of a large one.
	const largest = 256 << 20
	if parts := r.store.parts(id); parts != nil {
		var data []byte
		for _, part := range parts {
			piece, _ := r.objects.Read(part.ID[:], largest)
			data = append(data, piece...)
		}
		if Hash(data) == id {
			return data, nil
		}
	}
	data, err := r.objects.Read(id[:], largest)
	if err != nil || Hash(data) != id {
		return nil, ErrLost
	}
	return data, nil
}

// Close closes the reader's files. It can be used again.
func (r *Reader) Close() { r.objects.Close() }
