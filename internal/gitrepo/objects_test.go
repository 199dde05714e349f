//go:build unix

package gitrepo

import (
	"bytes"
	"compress/zlib"
	"crypto/sha1"
	"encoding/hex"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/zettcode/zettcode/internal/testkit/filetest"
)

// packedRepository has count small blobs, and versions of a large one, which git stores as deltas.
func packedRepository(t testing.TB, count int, repack string) (objects string, blobs map[string]string) {
	dir, blobs := filetest.Dir(t), map[string]string{}
	stream := []string{"commit refs/heads/main\ncommitter t <t@localhost> 1 +0000\ndata 0\n"}
	for n := range count + 5 {
		text := fmt.Sprintln("blob", n)
		if n >= count {
			text = strings.Repeat("a line that is the same in each version\n", 2000+n) + text
		}
		id := sha1.Sum(fmt.Appendf(nil, "blob %d\x00%s", len(text), text))
		blobs[string(id[:])] = text
		stream = append(stream, fmt.Sprintf("M 644 inline f%d\ndata %d\n%s\n", n, len(text), text))
	}
	filetest.Write(t, dir, "stream", strings.Join(stream, ""))
	filetest.Shell(t, dir, "git init -q; git fast-import --quiet < stream; "+repack)
	return filepath.Join(dir, ".git", "objects"), blobs
}

func TestObjectsAreReadAsGitWroteThem(t *testing.T) {
	for name, c := range map[string]struct {
		count  int
		repack string
	}{
		"loose":             {3, "true"},
		"several windows":   {2*windowSize + 1, "true"},
		"deltas by offset":  {3, "git repack -adfq"},
		"deltas by name":    {3, "git -c repack.useDeltaBaseOffset=false repack -adfq"},
		"version 1":         {3, "git -c pack.indexVersion=1 repack -adfq"},
		"offsets of 64 bit": {3, "git repack -adfq; cd .git/objects/pack; rm -f *.idx; git index-pack --index-version=2,16 *.pack"},
	} {
		t.Run(name, func(t *testing.T) {
			dir, blobs := packedRepository(t, c.count, c.repack)
			o := Objects{Dirs: []string{dir}}
			defer o.Close()
			var ids []string
			for id, want := range blobs {
				ids = append(ids, id)
				if got, err := o.Read([]byte(id), 1<<20); string(got) != want || o.Has([]byte(id[:19]+string([]byte{^id[19]}))) {
					t.Fatalf("%s: got %.20q, %v", hex.EncodeToString([]byte(id)), got, err)
				}
			}
			slices.Sort(ids)
			right := 0
			o.Sizes(len(ids), func(i int) []byte { return []byte(ids[i]) }, func(i int, size int64) {
				if size == int64(len(blobs[ids[i]])) {
					right++
				}
			})
			if right != len(ids) {
				t.Errorf("%d of %d sizes are right", right, len(ids))
			}
		})
	}
}

func TestDamagedPackGivesErrorsAndNoMoreThanTheLimit(t *testing.T) {
	dir, blobs := packedRepository(t, 3, "git repack -adfq; chmod u+w .git/objects/pack/*")
	for _, extension := range []string{".pack", ".idx"} {
		path := Packs(dir)[0] + extension
		whole, err := os.ReadFile(path)
		filetest.Must(t, err)
		for at := 0; at < len(whole); at += 3 {
			damaged := slices.Clone(whole)
			damaged[at] ^= 0xff
			filetest.Must(t, os.WriteFile(path, damaged, 0o600))
			o := Objects{Dirs: []string{dir}}
			for id := range blobs {
				_, _ = o.Size([]byte(id))
				if data, _ := o.Read([]byte(id), 100_000); len(data) > 100_000 {
					t.Fatal(len(data), "bytes")
				}
			}
			o.Close()
		}
		filetest.Must(t, os.WriteFile(path, whole, 0o600))
	}
}

// FuzzObjects reads a pack, its index and a loose object from any bytes.
func FuzzObjects(f *testing.F) {
	const limit = 100_000
	var ids [][]byte
	for _, options := range []string{"", "-c repack.useDeltaBaseOffset=false -c pack.indexVersion=1"} {
		dir, blobs := packedRepository(f, 1, "cp -R .git/objects loose; git "+options+" repack -adfq")
		for id := range blobs {
			ids = append(ids, []byte(id))
		}
		name := Packs(dir)[0]
		f.Add(ReadFile(name+".pack"), ReadFile(name+".idx"), ReadFile(LoosePath(filepath.Join(dir, "../../loose"), ids[0])))
	}
	dir := filetest.Dir(f)
	f.Fuzz(func(t *testing.T, pack, index, loose []byte) {
		looseID := make([]byte, 20)
		filetest.Write(t, dir, "pack/p.pack", string(pack))
		filetest.Write(t, dir, "pack/p.idx", string(index))
		filetest.Write(t, dir, LoosePath("", looseID), string(loose))
		o, listed := Objects{Dirs: []string{dir}}, 0
		defer o.Close()
		if _ = PackIDs(Packs(dir)[0], 20, func([]byte) { listed++ }); listed*20 > len(index) {
			t.Errorf("%d names in %d bytes", listed, len(index))
		}
		for _, id := range append(ids[:6:6], looseID) {
			data, err := o.Read(id, limit)
			if size, _ := o.Size(id); err == nil && (size > limit || size != int64(len(data)) || !o.Has(id)) {
				t.Errorf("read %d bytes of an object of %d", len(data), size)
			}
		}
	})
}

func FuzzDelta(f *testing.F) {
	f.Add([]byte("base"), []byte("\x04\x05\x91\x01\x03\x02ab"))
	f.Fuzz(func(t *testing.T, base, delta []byte) {
		size, _, _ := deltaHeader(delta)
		if data, err := applyDelta(base, delta, 1000); err == nil && (int64(len(data)) != size || size > 1000) {
			t.Errorf("%d bytes, and the header says %d", len(data), size)
		}
	})
}

// FuzzChanges reads a whole index, and a commit's tree, from any bytes.
func FuzzChanges(f *testing.F) {
	dir := filetest.Dir(f)
	id := strings.Repeat("1", 40)
	for _, version := range []string{"2", "4"} {
		filetest.Shell(f, dir, "git init -q; mkdir -p d; echo a > d/a; echo b > d/b; git add .; git update-index --index-version "+version)
		f.Add(ReadFile(filepath.Join(dir, ".git/index")), []byte("100644 gone\x00"+id[:20]+"40000 loop\x00"+id[:20]))
	}
	object := func(t testing.TB, name, kind, content string) {
		var packed bytes.Buffer
		z := zlib.NewWriter(&packed)
		fmt.Fprintf(z, "%s %d\x00%s", kind, len(content), content)
		filetest.Must(t, z.Close())
		filetest.Write(t, dir, ".git/objects/"+name[:2]+"/"+name[2:], packed.String())
	}
	treeID := hex.EncodeToString([]byte(id[:20]))
	filetest.Write(f, dir, ".git/HEAD", id)
	object(f, id, "commit", "tree "+treeID+"\n")
	f.Add(ReadFile(filepath.Join(dir, ".git/index")), []byte("100644 gone\x00"+id[:20]))
	f.Fuzz(func(t *testing.T, index, tree []byte) {
		filetest.Write(t, dir, ".git/index", string(index))
		object(t, treeID, "tree", string(tree))
		changes, _ := At(dir).Changes(t.Context())
		for name, change := range changes {
			if change != Deleted && !filepath.IsLocal(name) {
				t.Errorf("%q is outside the repository, and is %s", name, change)
			}
		}
	})
}

func FuzzIndexEntry(f *testing.F) {
	f.Add(append(make([]byte, 61), "\x01a\x00\x00\x00"...), false)
	f.Add(append(make([]byte, 61), "\x01\x00a\x00\x00"...), true)
	f.Fuzz(func(t *testing.T, data []byte, shortened bool) {
		var e IndexEntry
		if size := e.parse(data, 20, shortened); size > len(data) || size > 0 && len(e.Path) > size {
			t.Errorf("%d bytes and the path %q from %d", size, e.Path, len(data))
		}
	})
}
