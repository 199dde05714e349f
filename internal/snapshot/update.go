package snapshot

import (
	"cmp"
	"slices"
	"strings"
)

// pending is an unread entry, and where it is.
type pending struct {
	*entry
	root, dir string
}

func (f pending) path() string { return join(f.root, f.dir, f.name) }

// update passes the unread entries of the tree at root to complete, in git's order and size at a time, so that
// only those are in memory. It returns the tree with the entries that are no longer unread, also after an error.
func (p *pass) update(t *Tree, root string, size int, complete func([]pending) error) (*Tree, error) {
	if !t.has(unread) {
		return t, nil
	}
	u := updater{log: p.log, root: root, complete: complete, batch: make([]pending, 0, min(size, int(t.unread)))}
	u.collect(&t, "")
	u.flush()
	return t, u.err
}

type updater struct {
	log      *treeLog
	root     string
	complete func([]pending) error
	err      error

	batch []pending
	// waiting are the directories whose last unread entries are in the batch, each before its parent.
	waiting []waitingDir
}

type waitingDir struct {
	tree **Tree
	listing
}

func (u *updater) collect(tree **Tree, dir string) {
	list := (*tree).read()
	order := make([]*entry, 0, 32)
	for i := range list.entries {
		if e := &list.entries[i]; e.has(unread) || e.tree.has(unread) {
			order = append(order, e)
		}
	}
	slices.SortFunc(order, compareAsGit)
	for _, e := range order {
		if u.err != nil {
			break
		}
		if e.tree != nil {
			u.collect(&e.tree, dir+e.name+"/")
			continue
		}
		if len(u.batch) == cap(u.batch) {
			u.flush()
		}
		u.batch = append(u.batch, pending{e, u.root, dir})
	}
	u.waiting = append(u.waiting, waitingDir{tree, list})
}

// compareAsGit orders a directory as if its name ended with a slash.
func compareAsGit(a, b *entry) int {
	shared := min(len(a.name), len(b.name))
	next := func(e *entry) byte {
		if len(e.name) > shared {
			return e.name[shared]
		} else if e.tree != nil {
			return '/'
		}
		return 0
	}
	return cmp.Or(strings.Compare(a.name[:shared], b.name[:shared]), cmp.Compare(next(a), next(b)))
}

func (u *updater) flush() {
	if u.err == nil && len(u.batch) > 0 {
		u.err = u.complete(u.batch)
	}
	for _, dir := range u.waiting {
		if dir.sum().unread != (*dir.tree).unread {
			*dir.tree = u.log.write(dir.listing)
		}
	}
	clear(u.batch)
	clear(u.waiting)
	u.batch, u.waiting = u.batch[:0], u.waiting[:0]
}
