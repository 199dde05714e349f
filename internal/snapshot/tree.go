package snapshot

import (
	"cmp"
	"io/fs"
	"iter"
	"slices"
	"strings"
)

// Snapshot is a directory and its repository at one time. The zero value is empty.
type Snapshot struct {
	Files *Tree
	// Git is the repository's common directory, as far as it holds history. It is nil without one.
	Git *Tree
}

// Err says why some of the snapshot's directories could not be read back. Those have looked empty.
func (s Snapshot) Err() error { return cmp.Or(s.Files.err(), s.Git.err()) }

// Pending returns how many bytes a survey has left for the next scan to read.
func (s Snapshot) Pending() int64 { return s.Files.sum().unreadBytes + s.Git.sum().unreadBytes }

// IsNearlyComplete reports whether a survey has left so little that the next scan will hardly take longer for it.
func (s Snapshot) IsNearlyComplete() bool {
	const mostFiles, mostBytes = 500, 8 << 20
	allLinked := s.Git.visit("", unread, func(_ string, e *entry) bool { return e.gap != Linked })
	return allLinked && s.Files.sum().unread+s.Git.sum().unread <= mostFiles && s.Pending() <= mostBytes
}

// Tree is a directory at one time. It never changes, and shares what stayed the same with the next one.
// It only points to its listing, which is read when it is needed, so a large tree takes no memory.
type Tree struct {
	log          *treeLog
	offset, size int64
	totals
}

// totals describe a tree's entries at any depth, so that a search can pass over it.
type totals struct {
	entries, unread, unreadBytes int64
	// stored is the room that the listings take in the log.
	stored int64
	flags  flags
}

// listing is what a directory holds.
type listing struct {
	// entries are in the order of their names.
	entries []entry
	// The names are valid while the directory has this fingerprint, and what is ignored while the rules have this hash.
	fingerprint, rulesHash uint64
	hasGit, hasIgnore      bool
}

// entry is a name in a directory.
type entry struct {
	name        string
	tree        *Tree
	fingerprint uint64
	id          ID
	mode        fs.FileMode
	size, inode uint32
	owner       Owner
	gap         Gap
	flags       flags
}

type flags uint16

// The values are stored.
const (
	unread   flags = 1 << iota // its content is not taken yet
	racy                       // it may have changed again and kept its stamp
	borrowed                   // its content is in the mirror, and not in the store
	polled                     // it can change without an event
	gapped                     // the user should know that it is not covered

	classified // the next five are valid
	private
	ignored
	askedGit   // whether it is covered depends on git's index
	held       // it is covered only because it was before
	attributes // it is a .gitattributes

	contentFlags = classified - 1
)

func (e *entry) has(f flags) bool { return e.flags&f != 0 }

func (e *entry) state() State { return State{e.mode, e.id, int64(e.size), e.gap} }

// set replaces all that is known of the entry's content.
func (e *entry) set(s State, f flags) {
	if s.Gap == Nested || s.Gap == Large || s.Gap == Unreadable || s.Gap == Excess {
		f |= gapped
	}
	if s.Gap == Unreadable {
		f |= polled
	}
	e.mode, e.id, e.size, e.gap, e.flags = s.Mode, s.ID, uint32(s.Size), s.Gap, e.flags&^contentFlags|f
}

// find returns an empty entry if there is no such name.
func (l listing) find(name string) entry {
	if i, found := slices.BinarySearchFunc(l.entries, name, func(e entry, name string) int { return strings.Compare(e.name, name) }); found {
		return l.entries[i]
	}
	return entry{name: name}
}

func (l listing) sum() totals {
	sum := totals{entries: int64(len(l.entries))}
	for i := range l.entries {
		e := &l.entries[i]
		sum.flags |= e.flags
		if e.has(unread) {
			sum.unread, sum.unreadBytes = sum.unread+1, sum.unreadBytes+int64(e.size)
		}
		if t := e.tree; t != nil {
			sum = totals{sum.entries + t.entries, sum.unread + t.unread, sum.unreadBytes + t.unreadBytes, sum.stored + t.stored, sum.flags | t.flags}
		}
	}
	return sum
}

func (t *Tree) sum() totals {
	if t == nil {
		return totals{}
	}
	return t.totals
}

// Len returns the number of entries at any depth.
func (t *Tree) Len() int { return int(t.sum().entries) }

func (t *Tree) has(f flags) bool { return t != nil && t.flags&f != 0 }

// is reports whether both point to the same listing.
func (t *Tree) is(other *Tree) bool { return t == other || t != nil && other != nil && *t == *other }

// read returns a listing that is the caller's to change. After a failure it is empty, and err tells why.
func (t *Tree) read() listing {
	if t == nil {
		return listing{}
	}
	return t.log.read(t)
}

func (t *Tree) err() error {
	if t == nil {
		return nil
	}
	return t.log.readError()
}

// At returns what lies at a path with forward slashes.
func (t *Tree) At(path string) State {
	e := entry{tree: t}
	for name := range strings.SplitSeq(path, "/") {
		e = e.tree.read().find(name)
	}
	return e.state()
}

// File is something in a tree. Its path has forward slashes.
type File struct {
	Path string
	State
	// Borrowed means that its content is in the mirror, and not in the store.
	Borrowed bool
}

// All yields everything in the tree, a directory before its content.
func (t *Tree) All() iter.Seq[File] { return t.files(0) }

// Gaps yields what is not covered although the user would expect it to be.
func (t *Tree) Gaps() iter.Seq[File] { return t.files(gapped) }

// Omitted returns the parts of some paths whose content the tree lacks, other than private ones. "" is the whole tree.
func (t *Tree) Omitted(paths []string) (omitted []string) {
	isOmitted := func(e *entry) bool { return e.gap != 0 && e.gap != Private }
	// A pattern can name thousands of files in one directory.
	listings := map[string]listing{}
	for _, path := range paths {
		e, dir := entry{tree: t}, ""
		for name := range strings.FieldsFuncSeq(path, func(r rune) bool { return r == '/' }) {
			if isOmitted(&e) {
				break
			}
			if _, known := listings[dir]; !known {
				listings[dir] = e.tree.read()
			}
			e, dir = listings[dir].find(name), dir+name+"/"
		}
		if isOmitted(&e) {
			omitted = append(omitted, path)
		}
		e.tree.visit(dir, ignored|gapped, func(dir string, e *entry) bool {
			if isOmitted(e) {
				omitted = append(omitted, dir+e.name)
			}
			return true
		})
	}
	return omitted
}

func (t *Tree) files(only flags) iter.Seq[File] {
	return func(yield func(File) bool) {
		t.visit("", only, func(dir string, e *entry) bool {
			return e.has(unread) || !e.state().Exists() || yield(File{dir + e.name, e.state(), e.has(borrowed)})
		})
	}
}

// visit yields the entries that have one of the flags, or all for none.
func (t *Tree) visit(dir string, only flags, yield func(dir string, e *entry) bool) bool {
	entries := t.read().entries
	for i := range entries {
		e := &entries[i]
		if (only == 0 || e.has(only)) && !yield(dir, e) {
			return false
		}
		if e.tree != nil && (only == 0 || e.tree.has(only)) && !e.tree.visit(dir+e.name+"/", only, yield) {
			return false
		}
	}
	return true
}
