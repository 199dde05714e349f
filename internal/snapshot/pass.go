package snapshot

import (
	"context"
	"io/fs"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/zettcode/zettcode/internal/safefile"
	"github.com/zettcode/zettcode/internal/walk"
)

// pass is one scan. It first compares stamps, and then takes the contents of the files whose stamps differ.
type pass struct {
	*Scanner
	Options
	ctx     context.Context
	stop    context.CancelCauseFunc
	started time.Time
	log     *treeLog
	queue   queue

	// Unless the pass is full, it looks only at what changed and at the entries with a flag in revisit.
	full    bool
	changed changes
	revisit flags

	// The pass ends with overLimit after more than limit entries.
	entries     atomic.Int64
	limit       int64
	overLimit   error
	metHardLink atomic.Bool
	// added counts the bytes that the pass stores.
	added atomic.Int64
	// spoiled means that some entries count as stored although their pack could not be written.
	spoiled atomic.Bool
}

// changes has true for the absolute paths that events named, and false for the directories above those.
type changes map[string]bool

// place is a directory that a pass enters.
type place struct {
	// rel leads from root to the directory, and is empty or ends with a slash.
	root, rel string
	// rules are those from above, and once the directory is listed, its own too.
	rules walk.Rules
	// git is true in the repository's own directory, and full where every entry must be looked at.
	git, full, ignored bool
	// skipsNothing spares asking about each path below.
	skipsNothing bool
	// mirror is where its files are linked to, from the first on.
	mirror *directory

	// self is the directory's entry in that of parent. Its tree is the old one until all subdirectories are finished.
	parent *place
	self   *entry
	// seen is the stamp that the parent took. A root has none.
	seen stamp
	listing
	differs    atomic.Bool
	unfinished atomic.Int32
}

func (at *place) path(name string) string { return join(at.root, at.rel, name) }

// enter scans a directory's own entries, and queues its subdirectories.
func (p *pass) enter(at *place) {
	at.listing = at.self.tree.read()
	subdirs, gap, found := p.files(at)
	if at.mirror != nil {
		at.mirror.close()
	}
	if gap != 0 {
		at.self.set(State{Mode: fs.ModeDir, Gap: gap}, 0)
	}
	switch {
	case gap != 0 || !found:
		at.self.tree = nil
		p.leave(at.parent, true)
	default:
		at.unfinished.Store(int32(len(subdirs)) + 1)
		p.queue.add(subdirs, p.enter)
		p.leave(at, false)
	}
}

// leave counts one part of a directory as finished. After the last it stores the listing, and so finishes a part of the parent.
func (p *pass) leave(at *place, differs bool) {
	for ; at != nil; at = at.parent {
		if differs {
			at.differs.Store(true)
		}
		if at.unfinished.Add(-1) > 0 {
			return
		}
		differs = at.differs.Load() || at.self.tree == nil
		if differs && p.ctx.Err() == nil {
			at.self.tree = p.log.write(at.listing)
		}
	}
}

// files brings a directory's own entries up to date, and returns those to enter.
func (p *pass) files(at *place) (subdirs []*place, gap Gap, found bool) {
	if p.ctx.Err() != nil {
		return nil, 0, false
	}
	// The watch comes first, so that a change is either seen below or reported later.
	path := at.path("")
	isNew := p.watcher.add(path)
	dir, err := openDirectory(path)
	if safefile.IsMissing(err) {
		return nil, 0, false
	} else if err != nil {
		return nil, Unreadable, true
	}
	defer dir.close()
	at.full = at.full || isNew || p.changed[path]
	if err := p.list(dir, at, isNew); err != nil {
		return nil, Unreadable, true
	}
	if wasCovered := at.self.tree.Len() > 0; at.hasGit && p.isNested(at) && (!p.Hold || !wasCovered) {
		return nil, Nested, true
	}
	newRules := p.updateRules(dir, at)
	count := len(at.entries)
	for i, old := range at.entries {
		e := &at.entries[i]
		if newRules {
			e.flags &^= classified
		}
		var named, below bool
		if len(p.changed) > 0 {
			named, below = p.changed[at.path(e.name)]
		}
		if !at.full && !below && e.has(classified) && !e.has(p.revisit) && !e.tree.has(p.revisit) {
			count += e.tree.Len()
			continue
		}
		seen := p.look(dir, at, e, named)
		if *e != old {
			at.differs.Store(true)
		}
		if e.mode.IsDir() && e.gap == 0 {
			subdirs = append(subdirs, &place{
				root: at.root, rel: at.rel + e.name + "/", rules: at.rules, parent: at, self: e, seen: seen,
				git: at.git, full: at.full || named || e.tree == nil, ignored: e.has(ignored), skipsNothing: at.skipsNothing,
			})
		}
	}
	if !at.git && p.entries.Add(int64(count)) > p.limit {
		p.stop(p.overLimit)
	} else if p.watcher.failed() {
		p.stop(context.Canceled)
	}
	return subdirs, 0, true
}

// list reads the names in dir, unless its stamp shows that they are the same.
func (p *pass) list(dir directory, at *place, newWatch bool) error {
	// The parent's stamp will do, unless it says that nothing changed and a change since then went unreported.
	// One that is too old only makes the next scan list the names again.
	seen := at.seen
	if at.parent == nil || newWatch && seen.fingerprint()^p.salt == at.fingerprint {
		var err error
		if seen, err = stampAt(dir, "."); err != nil {
			return err
		}
	}
	p.watcher.check(dir, seen.Device)
	fingerprint := seen.fingerprint() ^ p.salt
	if fingerprint == at.fingerprint {
		return nil
	}
	var few [32]string
	names, err := dir.names(few[:0], int(max(p.MaxEntries, p.MaxWatched)))
	if err != nil {
		return err
	}
	slices.Sort(names)
	old := at.listing
	at.listing = listing{entries: make([]entry, 0, len(names)), rulesHash: old.rulesHash}
	at.differs.Store(true)
	if !seen.racy(p.started) {
		at.fingerprint = fingerprint
	}
	for _, name := range names {
		isGit := !at.git && isDotGit(name)
		at.hasGit, at.hasIgnore = at.hasGit || isGit, at.hasIgnore || name == ".gitignore"
		if !isGit || p.isNested(at) || p.isGitLink(dir, name) {
			at.entries = append(at.entries, old.find(name))
		}
	}
	return nil
}

func isDotGit(name string) bool { return strings.EqualFold(name, ".git") }

// isNested reports whether a repository at this place would be left out.
func (p *pass) isNested(at *place) bool { return at.rel != "" && !at.git && !p.EnterNested }

// isGitLink reports whether name is the file that ties a linked worktree to its repository. That is covered like any file.
func (p *pass) isGitLink(dir directory, name string) bool {
	if p.EnterNested {
		return false
	}
	seen, err := stampAt(dir, name)
	return err == nil && !seen.Mode.IsDir()
}

// updateRules reads the directory's ignore rules, and reports whether they have changed.
func (p *pass) updateRules(dir directory, at *place) bool {
	if at.git {
		return false
	}
	at.rules = at.rules.Enter(dir.path, at.rel, at.hasGit && !p.isNested(at), at.hasIgnore)
	at.skipsNothing = at.skipsNothing || p.SkipsBelow != nil && !p.SkipsBelow(dir.path)
	hash := at.rules.Hash() ^ p.salt ^ bitIf(at.ignored, 1)
	if hash == at.rulesHash {
		return false
	}
	at.rulesHash = hash
	at.differs.Store(true)
	return true
}

// look updates an entry from its stamp, which it returns, and marks it as unread if its content may have changed.
// An event that named it is reason enough, since a write through a mapping can leave the stamp as it is.
func (p *pass) look(dir directory, at *place, e *entry, named bool) stamp {
	seen, err := stampAt(dir, e.name)
	if err != nil {
		*e = entry{name: e.name}
		if !safefile.IsMissing(err) {
			e.set(State{Gap: Unreadable}, 0)
		}
		return seen
	}
	if gap := p.exclusion(at, e, seen); gap != 0 {
		*e = entry{name: e.name, flags: e.flags}
		e.set(State{Mode: seen.Mode & fs.ModeDir, Gap: gap}, 0)
		// Its stamp lets a rewind name an ignored file that has changed.
		if gap == Ignored && !at.git && !seen.Mode.IsDir() && !p.isProgramData(at, e.name) {
			e.set(seen.gap(Ignored), 0)
			e.fingerprint = seen.fingerprint()
		}
		return seen
	}
	replaced := e.inode != uint32(seen.Inode)
	e.inode, e.owner = uint32(seen.Inode), seen.Owner
	switch {
	case seen.Mode.IsDir():
		e.set(State{Mode: seen.Mode}, 0)
		e.fingerprint = seen.fingerprint()
	case at.git && isLinked(at.rel, e.name):
		p.link(dir, at, e, seen, replaced)
	case named || e.has(unread|racy) || e.gap == Unreadable || e.gap == Ignored || e.fingerprint != seen.fingerprint() || e.mode != seen.Mode:
		f := unread
		if seen.racy(p.started) {
			f |= racy
		}
		if seen.HardLinked && !e.has(polled) {
			p.metHardLink.Store(true)
		}
		if seen.HardLinked {
			f |= polled
		}
		e.tree, e.fingerprint = nil, seen.fingerprint()
		switch {
		case seen.Size > p.MaxFile:
			e.set(seen.gap(Large), f&polled)
		case e.gap == Excess && p.Partial:
			e.set(seen.gap(Excess), f&polled)
		default:
			// The ID stays, to tell a changed file from a new one.
			e.set(State{Mode: seen.Mode, ID: e.id, Size: seen.Size}, f)
		}
	}
	return seen
}
