package snapshot

import (
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/zettcode/zettcode/internal/gitrepo"
	"github.com/zettcode/zettcode/internal/walk"
)

// Coverage says what a snapshot takes besides, or less than, what git would not ignore.
type Coverage struct {
	// SmallIgnored is the size below which an ignored file is taken, unless its directory is ignored too.
	SmallIgnored int64
	// Home is the user's home directory, or "". Programs keep cookies and histories in its hidden
	// entries, so of those only what git tracks is taken.
	Home string
	// EnterNested takes the files of nested repositories too.
	EnterNested bool
	// Excludes is a file of more ignore rules, or "".
	Excludes string
	// Tracked is more files that count as tracked, by their paths from Root in order.
	Tracked walk.Tracked
}

// IsProgramData reports whether programs keep their own data under this name in a home directory.
func IsProgramData(name string) bool {
	return strings.HasPrefix(name, ".") || slices.Contains([]string{"Library", "AppData", "snap"}, name)
}

func (p *pass) isProgramData(at *place, name string) bool {
	return p.Home != "" && IsProgramData(name) && at.path("") == p.Home
}

// exclusion returns why an entry is left out, or 0.
func (p *pass) exclusion(at *place, e *entry, seen stamp) Gap {
	isDir := seen.Mode.IsDir()
	if at.git {
		e.flags |= classified
		if !holdsHistory(at.rel, e.name, seen) || p.ObjectsOnly && (at.rel == "" && e.name != "objects" || e.name == "info") {
			return Ignored
		}
		return 0
	}
	rel := func() string {
		if isDir {
			return at.rel + e.name + "/"
		}
		return at.rel + e.name
	}
	if isDotGit(e.name) && p.isNested(at) {
		e.flags |= classified | held
		return Nested
	}
	if !e.has(classified) || isDir != e.mode.IsDir() {
		e.flags = e.flags&contentFlags | classified
		if e.name == attributesName {
			e.flags |= attributes
		}
		if !at.skipsNothing && p.skips(at.path(e.name)) {
			e.flags |= private
		} else if at.ignored || p.isProgramData(at, e.name) || at.rules.Ignores(rel()) {
			e.flags |= ignored
		}
	}
	e.flags &^= held | askedGit
	switch {
	case e.has(private):
		return Private
	case !e.has(ignored), !isDir && !at.ignored && seen.Size < p.SmallIgnored && !p.isProgramData(at, e.name):
		return 0
	}
	e.flags |= askedGit
	switch wasCovered := e.state().Exists() && e.gap != Ignored && e.gap != Private; {
	case p.Tracked.Holds(rel()) || p.tracked.holds(rel()):
		return 0
	case p.Hold && wasCovered:
		e.flags |= held
		return 0
	}
	return Ignored
}

// trackedFiles reads which files git tracks when that is first asked, and again after its index changes.
type trackedFiles struct {
	index stamp
	paths func() walk.Tracked
}

// refresh reports whether the index has changed.
func (t *trackedFiles) refresh(root string) bool {
	var seen stamp
	if top := gitrepo.Top(root); top != "" {
		seen, _ = stampAt(directory{}, filepath.Join(gitrepo.At(top).GitDir, "index"))
		seen.Changed, seen.HardLinked = 0, false // our own link changes those
	}
	if t.paths != nil && seen == t.index {
		return false
	}
	*t = trackedFiles{seen, sync.OnceValue(func() walk.Tracked { return walk.TrackedBelow(root) })}
	return true
}

func (t *trackedFiles) holds(rel string) bool { return t.paths().Holds(rel) }
