package snapshot

import (
	"path/filepath"
)

// Change is a difference between two trees. Its path has forward slashes.
type Change struct {
	Path          string
	Before, After State
	// Owner is whose it was before.
	Owner Owner
	// MovedIn marks an old file that came from outside the tree, and so may exist nowhere else.
	MovedIn bool
}

// Compare returns how the tree of root changed. What only came into view or left it, as when
// .gitignore changes, has not changed. Files made before since, in Unix nanoseconds, count as old.
func Compare(root string, before, after *Tree, since int64) []Change {
	c := comparison{inodes: map[uint32]bool{}, arrived: map[int]uint32{}}
	c.trees("", before, after)
	for i, inode := range c.arrived {
		if !c.inodes[inode] && since != 0 {
			born := BornAt(filepath.Join(root, c.changes[i].Path))
			c.changes[i].MovedIn = born != 0 && born < since-int64(Tick)
		}
	}
	return c.changes
}

type comparison struct {
	changes []Change
	// inodes are the changed files as they were. arrived is the inode after each change that brought a file.
	inodes  map[uint32]bool
	arrived map[int]uint32
}

func (c *comparison) trees(dir string, before, after *Tree) {
	if before.is(after) {
		return
	}
	old, now := before.read().entries, after.read().entries
	// What could not be read back must not pass for created or deleted.
	if before.err() != nil || after.err() != nil {
		return
	}
	for len(old)+len(now) > 0 {
		switch {
		case len(now) == 0 || len(old) > 0 && old[0].name < now[0].name:
			c.entries(dir, &old[0], &entry{name: old[0].name})
			old = old[1:]
		case len(old) == 0 || now[0].name < old[0].name:
			c.entries(dir, &entry{name: now[0].name}, &now[0])
			now = now[1:]
		default:
			c.entries(dir, &old[0], &now[0])
			old, now = old[1:], now[1:]
		}
	}
}

func (c *comparison) entries(dir string, old, now *entry) {
	before, after := old.state(), now.state()
	switch {
	case before == after && old.tree.is(now.tree), old.has(unread), now.has(unread):
		return
	case !before.Exists() && (after.Gap == Ignored || after.Gap == Private || after.Gap == Special):
		return
	case before.Gap == Nested && after.Mode.IsDir() && after.Gap == 0 && !now.tree.At(".git").Exists():
		c.changes = append(c.changes, Change{Path: dir + now.name + "/.git", Before: before})
		return
	case mayBeDir(before) && mayBeDir(after) && (before.Gap != 0 || after.Gap != 0):
		return
	case before.Exists() && after.Exists() && before.Mode.IsDir() == after.Mode.IsDir() && (before.Gap == Ignored || after.Gap == Ignored) && !stampsDiffer(old, now):
		return
	}
	if before != after {
		c.inodes[old.inode] = true
		if after.HasContent() {
			c.arrived[len(c.changes)] = now.inode
		}
		c.changes = append(c.changes, Change{Path: dir + now.name, Before: before, After: after, Owner: old.owner})
	}
	c.trees(dir+now.name+"/", old.tree, now.tree)
}

// mayBeDir is also true where stat has failed.
func mayBeDir(s State) bool { return s.Mode.IsDir() || s == State{Gap: Unreadable} }

// stampsDiffer is false where a stamp was not taken.
func stampsDiffer(old, now *entry) bool {
	return old.fingerprint != now.fingerprint && old.fingerprint != 0 && now.fingerprint != 0
}
