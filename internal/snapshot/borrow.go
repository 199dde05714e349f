package snapshot

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"path/filepath"
	"slices"
	"strings"

	"github.com/zettcode/zettcode/internal/gitrepo"
)

// borrow completes the unread files whose bytes are a blob that we hold, without opening them. That is so when
//
//   - the file has the inode, size and times, to the nanosecond, that it had when git last read it;
//   - it was changed before git's index was written, so any later write has changed its stamp;
//   - the blob is as long as the file, which it is not after line endings or $Id$ were converted; and
//   - nothing is set up that could change the bytes and keep their length.
func (p *pass) borrow(files *Tree) {
	if len(p.lenders()) == 0 || p.Repo.GitDir == "" {
		return
	}
	count := 0
	files.visit("", unread, func(string, *entry) bool { count++; return true })
	path := filepath.Join(p.Repo.GitDir, "index")
	index, err := stampAt(directory{}, path)
	// Reading a file takes about as long as reading this much of the index.
	const bytesPerFile = 4096
	if err != nil || int64(count)*bytesPerFile < index.Size || p.Repo.IDSize() != len(ID{}) {
		return
	}
	loans, attributes := p.matchIndex(files, path, index.Modified, count)
	if len(loans) == 0 || p.Repo.MayFilter(attributes) {
		return
	}
	// Packs are searched fastest in the order of names.
	slices.SortFunc(loans, func(a, b loan) int {
		return cmp.Compare(binary.BigEndian.Uint64(a.blob[:]), binary.BigEndian.Uint64(b.blob[:]))
	})
	objects := gitrepo.Objects{Dirs: p.lenders()}
	defer objects.Close()
	objects.Sizes(len(loans), func(i int) []byte { return loans[i].blob[:] }, func(i int, size int64) {
		if l := loans[i]; size == int64(l.size) {
			l.set(State{Mode: l.mode, ID: l.blob, Size: size}, l.flags&polled|borrowed)
		}
	})
}

// loan is a file, and the blob that git made of it.
type loan struct {
	*entry
	blob ID
}

// matchIndex returns the unread files that git's index describes as they are, and the paths of all attributes files.
func (p *pass) matchIndex(files *Tree, index string, written int64, count int) (loans []loan, attributes []string) {
	const attributesName = ".gitattributes"
	rel, err := filepath.Rel(p.Repo.Root, p.Root)
	if err != nil {
		return nil, nil
	}
	prefix := []byte(strings.TrimPrefix(filepath.ToSlash(rel)+"/", "./"))
	loans = make([]loan, 0, count)
	dir, tree := "", files
	whole := gitrepo.ReadIndex(index, len(ID{}), func(known *gitrepo.IndexEntry) {
		if bytes.HasSuffix(known.Path, []byte(attributesName)) {
			attributes = append(attributes, filepath.Join(p.Repo.Root, string(known.Path)))
		}
		path, inside := bytes.CutPrefix(known.Path, prefix)
		if !inside || !known.Ordinary || known.Changed >= written {
			return
		}
		cut := bytes.LastIndexByte(path, '/') + 1
		if string(path[:cut]) != dir {
			dir = string(path[:cut])
			tree = files.below(dir)
		}
		seen := stamp{Size: int64(known.Size), Modified: known.Modified, Changed: known.Changed, Inode: uint64(known.Inode)}
		e := tree.find(string(path[cut:]))
		if e != nil && e.has(unread) && e.fingerprint == seen.fingerprint() && !gitrepo.MayBePointer(seen.Size) {
			loans = append(loans, loan{e, ID(known.ID)})
		}
	})
	if !whole {
		return nil, nil
	}
	// Git obeys those that it does not track too.
	files.visit("", 0, func(dir string, e *entry) bool {
		if e.name == attributesName {
			attributes = append(attributes, join(p.Root, dir, e.name))
		}
		return true
	})
	return loans, attributes
}
