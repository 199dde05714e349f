package snapshot

import (
	"bytes"
	"path/filepath"
	"slices"
	"strings"

	"github.com/zettcode/zettcode/internal/gitrepo"
)

// borrow returns the tree after it has completed the unread files whose bytes are a blob that we hold,
// without opening them. That is so when
//
//   - the file has the inode, size and times, to the nanosecond, that it had when git last read it;
//   - it was changed before git's index was written, so any later write has changed its stamp;
//   - the blob is as long as the file, which it is not after line endings or $Id$ were converted; and
//   - nothing is set up that could change the bytes and keep their length.
func (p *pass) borrow(files *Tree) *Tree {
	if len(p.lenders()) == 0 || p.Repo.GitDir == "" || !files.has(unread) {
		return files
	}
	path := filepath.Join(p.Repo.GitDir, "index")
	index, err := stampAt(directory{}, path)
	// Reading a file takes about as long as reading this much of the index.
	const bytesPerFile = 4096
	if err != nil || files.unread*bytesPerFile < index.Size || p.Repo.IDSize() != len(ID{}) {
		return files
	}
	rel, err := filepath.Rel(p.Repo.Root, p.Root)
	if err != nil {
		return files
	}
	b := borrower{
		index: gitrepo.OpenIndex(path, len(ID{})), written: index.Modified, objects: gitrepo.Objects{Dirs: p.lenders()},
		top: p.Repo.Root, prefix: strings.TrimPrefix(filepath.ToSlash(rel)+"/", "./"),
	}
	defer b.index.Close()
	defer b.objects.Close()
	b.advance()
	// Each batch reads through the packs' indexes, so there must not be many.
	const smallestBatch, mostBatches = 2048, 32
	lent, _ := p.update(files, p.Root, max(smallestBatch, int(files.unread/mostBatches)), func(batch []pending) error {
		b.borrow(batch)
		return p.ctx.Err()
	})
	for b.known != nil {
		b.advance()
	}
	// Git obeys those that it does not track too.
	files.visit("", attributes, func(dir string, e *entry) bool {
		b.attributes = append(b.attributes, join(p.Root, dir, e.name))
		return true
	})
	if b.index.Failed() || p.Repo.MayFilter(b.attributes) {
		return files
	}
	return lent
}

const attributesName = ".gitattributes"

// borrower reads git's index alongside the unread files, which come in the same order.
type borrower struct {
	index *gitrepo.IndexReader
	// known is the index's current entry, or nil after the last.
	known   *gitrepo.IndexEntry
	written int64
	objects gitrepo.Objects
	// prefix leads from the top of the repository to the root of the tree.
	top, prefix string
	// attributes are the paths of the attributes files so far.
	attributes []string
	loans      []loan
}

// loan is a file, and the blob that git made of it.
type loan struct {
	*entry
	blob ID
}

func (b *borrower) advance() {
	b.known = b.index.Next()
	if b.known != nil && bytes.HasSuffix(b.known.Path, []byte(attributesName)) {
		b.attributes = append(b.attributes, filepath.Join(b.top, string(b.known.Path)))
	}
}

func (b *borrower) borrow(files []pending) {
	b.loans = slices.Grow(b.loans[:0], len(files))
	var path []byte
	for _, file := range files {
		path = append(append(append(path[:0], b.prefix...), file.dir...), file.name...)
		for b.known != nil && bytes.Compare(b.known.Path, path) < 0 {
			b.advance()
		}
		if b.known != nil && bytes.Equal(b.known.Path, path) && b.describes(file.entry) {
			b.loans = append(b.loans, loan{file.entry, ID(b.known.ID)})
		}
	}
	b.objects.Sizes(len(b.loans), func(i int) []byte { return b.loans[i].blob[:] }, func(i int, size int64) {
		if l := b.loans[i]; size == int64(l.size) {
			l.set(State{Mode: l.mode, ID: l.blob, Size: size}, l.flags&polled|borrowed)
		}
	})
	clear(b.loans)
}

// describes reports whether the index's current entry is of the file as it is.
func (b *borrower) describes(e *entry) bool {
	known := b.known
	seen := stamp{Size: int64(known.Size), Modified: known.Modified, Changed: known.Changed, Inode: uint64(known.Inode)}
	return known.Ordinary && known.Changed < b.written && e.fingerprint == seen.fingerprint() && !gitrepo.MayBePointer(seen.Size)
}
