package snapshot

import (
	"bufio"
	"bytes"
	"compress/zlib"
	"context"
	"crypto/sha1"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
)

// Store is the absolute path of a private git directory.
type Store string

func (s Store) loose(id ID) string {
	name := id.String()
	return filepath.Join(string(s), "objects", name[:2], name[2:])
}

// Put stores one content.
func (s Store) Put(id ID, data []byte) error {
	var object bytes.Buffer
	deflate(&object, header(data), data)
	return writeObjectFile(s.loose(id), object.Bytes())
}

func writeObjectFile(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return WriteFile(path, data)
}

var deflaters sync.Pool

// deflate does not compress, which would take ten times as long as the rest of a snapshot.
func deflate(out *bytes.Buffer, parts ...[]byte) {
	z, ok := deflaters.Get().(*zlib.Writer)
	if !ok {
		z, _ = zlib.NewWriterLevel(nil, zlib.NoCompression)
	}
	z.Reset(out)
	for _, part := range parts {
		_, _ = z.Write(part)
	}
	_ = z.Close()
	deflaters.Put(z)
}

// writer stores contents one to a file, or many to a pack.
type writer struct {
	store   Store
	packs   bool
	pack    bytes.Buffer
	offsets map[ID]uint32
}

const (
	packSize = 8 << 20
	// A pack's index, in version 1, is a table of counts, an offset and a name per object, and two checksums.
	fanoutSize, slotSize = 256 * 4, 4 + sha1.Size
)

func (w *writer) put(id ID, data []byte) error {
	if !w.packs {
		return w.store.Put(id, data)
	}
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
	if w.pack.Len() < packSize-packSize/8 {
		return nil
	}
	return w.flush()
}

func (w *writer) flush() error {
	if w.offsets == nil {
		return nil
	}
	binary.BigEndian.PutUint32(w.pack.Bytes()[8:], uint32(len(w.offsets)))
	sum := ID(sha1.Sum(w.pack.Bytes()))
	w.pack.Write(sum[:])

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

// ErrLost means that a content is not in the store, or is damaged.
var ErrLost = errors.New("its copy is missing or damaged")

// Reader reads contents from a store. It starts git only for those in packs.
type Reader struct {
	Store  Store
	git    *exec.Cmd
	stdin  io.WriteCloser
	stdout *bufio.Reader
}

// Get returns a content that is checked against its name.
func (r *Reader) Get(ctx context.Context, id ID) ([]byte, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	data, err := readLoose(r.Store.loose(id))
	if errors.Is(err, fs.ErrNotExist) {
		if err := r.start(ctx); err != nil {
			return nil, fmt.Errorf("git is needed to read a snapshot: %w", err)
		}
		data, err = r.readPacked(id)
	}
	if err != nil || Hash(data) != id {
		r.Close()
		return nil, errors.Join(ErrLost, ctx.Err())
	}
	return data, nil
}

func readLoose(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	z, err := zlib.NewReader(file)
	if err != nil {
		return nil, err
	}
	object, err := io.ReadAll(z)
	_, data, _ := bytes.Cut(object, []byte{0})
	return data, err
}

// start runs a git that ends with its input, and so with us.
func (r *Reader) start(ctx context.Context) (err error) {
	if r.git != nil {
		return nil
	}
	if err := r.Store.Init(); err != nil {
		return err
	}
	git := Git{Store: r.Store}.command(ctx, "cat-file", "--batch=%(objectsize)")
	r.stdin, err = git.StdinPipe()
	if err != nil {
		return err
	}
	stdout, err := git.StdoutPipe()
	if err != nil {
		return err
	}
	if err = git.Start(); err == nil {
		r.git, r.stdout = git, bufio.NewReader(stdout)
	}
	return err
}

func (r *Reader) readPacked(id ID) ([]byte, error) {
	var size uint32
	_, _ = fmt.Fprintln(r.stdin, id)
	if _, err := fmt.Fscanln(r.stdout, &size); err != nil {
		return nil, err
	}
	data, err := io.ReadAll(io.LimitReader(r.stdout, int64(size)))
	_, _ = r.stdout.Discard(1)
	return data, err
}

// Close ends git, if it was started.
func (r *Reader) Close() {
	if r.git != nil {
		_ = r.git.Process.Kill()
		_ = r.git.Wait()
		r.git = nil
	}
}
