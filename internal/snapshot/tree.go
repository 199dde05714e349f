package snapshot

import (
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/zettcode/zettcode/internal/walk"
)

// Tree is a directory at one time. It never changes, and shares what stayed the same with the next one.
type Tree struct {
	// entries are in the order of their names.
	entries []entry
	// The names are valid while stamp is unchanged, and their ignored flags while rules and ignored are.
	stamp                      stamp
	rules                      walk.Rules
	ignored, hasGit, hasIgnore bool
}

type entry struct {
	name                    string
	isDir, ignored, private bool
	version
}

type version struct {
	State
	stamp stamp
	// stale means that the content must be read again, even if the stamp is unchanged.
	stale bool
	tree  *Tree
}

// rel is the entry's path as ignore rules take it.
func (e *entry) rel(dir string) string {
	if e.isDir {
		return dir + e.name + "/"
	}
	return dir + e.name
}

func (t *Tree) list() []entry {
	if t == nil {
		return nil
	}
	return t.entries
}

func (t *Tree) find(name string) entry {
	i, ok := slices.BinarySearchFunc(t.list(), name, func(e entry, name string) int { return strings.Compare(e.name, name) })
	if !ok {
		return entry{}
	}
	return t.entries[i]
}

// File is something in a tree. Its path has forward slashes.
type File struct {
	Path string
	State
}

// All yields everything in the tree, a directory before its content.
func (t *Tree) All() iter.Seq[File] {
	return func(yield func(File) bool) { t.visit("", yield) }
}

func (t *Tree) visit(dir string, yield func(File) bool) bool {
	for _, e := range t.list() {
		if e.Exists() && !yield(File{dir + e.name, e.State}) || e.tree != nil && !e.tree.visit(dir+e.name+"/", yield) {
			return false
		}
	}
	return true
}

// Change is a difference between two trees. Its path has forward slashes.
type Change struct {
	Path          string
	Before, After State
	// MovedIn marks an old file that came from outside the tree, and so may exist nowhere else.
	MovedIn bool
}

// Compare returns how the tree of Root changed. What only came into view or left it, as when
// .gitignore changes, has not changed. Files made before since count as old.
func (s *Scanner) Compare(before, after *Tree, since time.Time) []Change {
	c := comparison{inodes: map[uint64]bool{}, arrived: map[int]uint64{}}
	c.trees("", before, after)
	for i, inode := range c.arrived {
		if path := s.path(c.changes[i].Path); !c.inodes[inode] {
			c.changes[i].MovedIn = bornBefore(path, since.Add(-tick).UnixNano())
		}
	}
	return c.changes
}

type comparison struct {
	changes []Change
	// inodes are the changed files as they were. arrived is the inode after each change that brought a file.
	inodes  map[uint64]bool
	arrived map[int]uint64
}

func (c *comparison) trees(dir string, before, after *Tree) {
	if before == after {
		return
	}
	for _, e := range before.list() {
		c.entries(dir, e.name, e.version, after.find(e.name).version)
	}
	for _, e := range after.list() {
		if before.find(e.name).name == "" {
			c.entries(dir, e.name, version{}, e.version)
		}
	}
}

func (c *comparison) entries(dir, name string, before, after version) {
	unwatched := func(s State) bool { return s.Gap == Ignored || s.Gap == Private || s.Gap == Special }
	switch {
	case before == after, !before.Exists() && unwatched(after.State):
		return
	case before.Mode.IsDir() && after.Mode.IsDir() && (before.Gap != 0 || after.Gap != 0):
		return
	case before.Exists() && after.Exists() && before.Mode.IsDir() == after.Mode.IsDir() && (before.Gap == Ignored || after.Gap == Ignored):
		return
	}
	if before.State != after.State {
		c.inodes[before.stamp.Inode] = true
		if after.HasContent() {
			c.arrived[len(c.changes)] = after.stamp.Inode
		}
		c.changes = append(c.changes, Change{Path: dir + name, Before: before.State, After: after.State})
	}
	c.trees(dir+name+"/", before.tree, after.tree)
}
