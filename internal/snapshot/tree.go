package snapshot

import (
	"io/fs"
	"iter"
	"slices"
	"strings"

	"github.com/zettcode/zettcode/internal/walk"
)

// Snapshot is a directory and its repository at one time. The zero value is empty.
type Snapshot struct {
	Files *Tree
	// Git is the repository's common directory, as far as it holds history. It is nil without one.
	Git *Tree
}

// Tree is a directory at one time. It never changes, and shares what stayed the same with the next one.
type Tree struct {
	// entries are in the order of their names.
	entries []entry
	// The names are valid while the directory has this fingerprint, and what is ignored while rules and inIgnored stay.
	fingerprint uint64
	rules       walk.Rules
	// count is the number of entries at any depth, and flags is all their flags together.
	count                        int32
	flags                        flags
	inIgnored, hasGit, hasIgnore bool
}

// entry is a name in a directory. There is one for each file, so its fields are packed tightly.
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

// The values up to gapped are stored.
const (
	unread   flags = 1 << iota // its content is not taken yet
	racy                       // it may have changed again and kept its stamp
	borrowed                   // its content is in the mirror, and not in the store
	polled                     // it can change without an event
	gapped                     // the user should know that it is not covered

	classified // private and ignored are valid
	private
	ignored
	askedGit // whether it is covered depends on git's index
	held     // it is covered only because it was before

	storedFlags = classified - 1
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
	e.mode, e.id, e.size, e.gap, e.flags = s.Mode, s.ID, uint32(s.Size), s.Gap, e.flags&^storedFlags|f
}

func (t *Tree) list() []entry {
	if t == nil {
		return nil
	}
	return t.entries
}

// Len returns the number of entries at any depth.
func (t *Tree) Len() int {
	if t == nil {
		return 0
	}
	return int(t.count)
}

func (t *Tree) has(f flags) bool { return t != nil && t.flags&f != 0 }

// find returns nil if there is no such name.
func (t *Tree) find(name string) *entry {
	entries := t.list()
	low, high := 0, len(entries)
	for low < high {
		if middle := (low + high) / 2; entries[middle].name < name {
			low = middle + 1
		} else {
			high = middle
		}
	}
	if low == len(entries) || entries[low].name != name {
		return nil
	}
	return &entries[low]
}

// below returns the tree of a directory, whose path is empty or ends with a slash.
func (t *Tree) below(dir string) *Tree {
	for dir != "" && t != nil {
		var name string
		name, dir, _ = strings.Cut(dir, "/")
		t = t.find(name).subtree()
	}
	return t
}

func (e *entry) subtree() *Tree {
	if e == nil {
		return nil
	}
	return e.tree
}

// At returns what lies at a path with forward slashes.
func (t *Tree) At(path string) State {
	cut := strings.LastIndexByte(path, '/') + 1
	if e := t.below(path[:cut]).find(path[cut:]); e != nil {
		return e.state()
	}
	return State{}
}

// sumUp computes what a tree knows of all its entries.
func (t *Tree) sumUp() {
	t.count, t.flags = int32(len(t.entries)), 0
	for i := range t.entries {
		e := &t.entries[i]
		t.flags |= e.flags
		if e.tree != nil {
			t.count, t.flags = t.count+e.tree.count, t.flags|e.tree.flags
		}
	}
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

func (t *Tree) files(only flags) iter.Seq[File] {
	return func(yield func(File) bool) {
		t.visit("", only, func(dir string, e *entry) bool {
			return e.has(unread) || !e.state().Exists() || yield(File{dir + e.name, e.state(), e.has(borrowed)})
		})
	}
}

// visit yields the entries that have one of the flags, or all for none.
func (t *Tree) visit(dir string, only flags, yield func(dir string, e *entry) bool) bool {
	for i := range t.list() {
		e := &t.entries[i]
		if (only == 0 || e.has(only)) && !yield(dir, e) {
			return false
		}
		if e.tree != nil && (only == 0 || e.tree.has(only)) && !e.tree.visit(dir+e.name+"/", only, yield) {
			return false
		}
	}
	return true
}

// draft is a directory that shares its entries with the last snapshot until one differs.
type draft struct {
	Tree
	own bool
}

func (d *draft) edit() {
	if !d.own {
		d.entries, d.own = slices.Clone(d.entries), true
	}
}

func (d *draft) set(i int, e entry) {
	// An unread entry is completed later, which must not show in the last snapshot.
	if e != d.entries[i] || e.has(unread) {
		d.edit()
		d.entries[i] = e
	}
}
