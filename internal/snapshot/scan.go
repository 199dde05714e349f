package snapshot

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/zettcode/zettcode/internal/walk"
)

// ErrTooLarge means that a directory holds more than a [Scanner] may take.
var ErrTooLarge = errors.New("too many files or bytes")

// Scanner takes snapshots of what git would not ignore in one directory, one at a time.
type Scanner struct {
	Source
	// Root is absolute and free of symlinks.
	Root  string
	Store Store
	// MaxEntries and MaxBytes bound the whole tree. They are checked before anything is copied.
	MaxEntries, MaxBytes int64
	// EnterNested takes the files of nested repositories too.
	EnterNested bool
	// Excludes is a file of more ignore rules, or "".
	Excludes string
	// Stored is files, by their paths from Root in order, that count as tracked and whose content is in the Store.
	Stored []File

	index gitIndex
}

// Scan stores what differs from old, which may be nil. It returns old itself if nothing does.
func (s *Scanner) Scan(ctx context.Context, old *Tree) (*Tree, error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	p := &pass{Scanner: s, ctx: ctx, stop: stop, started: time.Now(), workerSlots: make(chan struct{}, workers()-1)}
	p.tracked = sync.OnceValue(func() walk.Tracked { return s.index.paths(s.Root) })
	tree, gap := p.dir("", old, walk.RulesAbove(s.Root, s.Excludes), false)
	if err := context.Cause(ctx); err != nil {
		return nil, err
	}
	if gap != 0 {
		return nil, &fs.PathError{Op: "list", Path: s.Root, Err: fs.ErrPermission}
	}
	return tree, p.readChanged()
}

func workers() int { return min(runtime.GOMAXPROCS(0), 8) }

// pass is one scan. It first compares stamps, and then reads the files whose stamps differ.
type pass struct {
	*Scanner
	ctx           context.Context
	stop          context.CancelCauseFunc
	started       time.Time
	workerSlots   chan struct{}
	tracked       func() walk.Tracked
	entries, size atomic.Int64

	mu     sync.Mutex
	unread []unread
}

type unread struct {
	*entry
	rel string
}

func (s *Scanner) path(rel string) string { return filepath.Join(s.Root, rel) }

// dir scans the directory at rel, which is empty or ends with a slash.
func (p *pass) dir(rel string, old *Tree, outer walk.Rules, ignored bool) (*Tree, Gap) {
	if old == nil {
		old = &Tree{}
	}
	next := draft{Tree: *old}
	subdirs, gap := p.files(rel, &next, outer, ignored)
	if gap != 0 {
		return nil, gap
	}
	found := make([]entry, len(subdirs))
	var children sync.WaitGroup
	for n, i := range subdirs {
		found[n] = next.entries[i]
		e, rules := &found[n], next.rules
		enter := func() {
			var gap Gap
			e.tree, gap = p.dir(rel+e.name+"/", e.tree, rules, e.ignored)
			if gap != 0 {
				e.State = State{Mode: fs.ModeDir, Gap: gap}
			}
		}
		select {
		case p.workerSlots <- struct{}{}:
			children.Go(func() { enter(); <-p.workerSlots })
		default:
			enter()
		}
	}
	children.Wait()
	for n, i := range subdirs {
		next.set(i, found[n])
	}
	if !next.own {
		return old, 0
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	for i := range next.entries {
		if e := &next.entries[i]; e.stale {
			p.unread = append(p.unread, unread{e, rel + e.name})
		}
	}
	return &next.Tree, 0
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
	if e != d.entries[i] || e.stale {
		d.edit()
		d.entries[i] = e
	}
}

// files brings a directory's own entries up to date, and returns the places of those to enter.
func (p *pass) files(rel string, d *draft, outer walk.Rules, ignored bool) (subdirs []int, gap Gap) {
	path := p.path(rel)
	dir, err := os.OpenFile(path, dirFlags, 0)
	if missing(err) {
		*d = draft{own: len(d.entries) > 0}
		return nil, 0
	} else if err != nil {
		return nil, Unreadable
	}
	defer dir.Close()
	listed, err := p.list(dir, d)
	if err != nil {
		return nil, Unreadable
	}
	if d.hasGit && rel != "" && !p.EnterNested {
		return nil, Nested
	}
	if rules := outer.Enter(path, rel, d.hasGit, d.hasIgnore); listed || ignored != d.ignored || !rules.Equal(d.rules) {
		d.edit()
		d.rules, d.ignored = rules, ignored
		for i := range d.entries {
			e := &d.entries[i]
			e.ignored = ignored || rules.Ignores(e.rel(rel))
		}
	}
	var size int64
	for i, e := range d.entries {
		p.look(dir, rel, &e)
		d.set(i, e)
		if e.Mode.IsDir() && e.Gap == 0 {
			subdirs = append(subdirs, i)
		} else if e.stamp.Size <= p.MaxFile {
			size += e.stamp.Size
		}
	}
	if p.entries.Add(int64(len(d.entries))) > p.MaxEntries || p.size.Add(size) > p.MaxBytes {
		p.stop(ErrTooLarge)
	}
	return subdirs, 0
}

// list reads the names in dir, unless its stamp shows that they are the same.
func (p *pass) list(dir *os.File, d *draft) (listed bool, err error) {
	seen, err := stampAt(dir, ".")
	err = errors.Join(err, p.ctx.Err())
	if err != nil || seen == d.stamp {
		return false, err
	}
	old := d.Tree
	*d = draft{own: true, Tree: Tree{rules: old.rules}}
	if !seen.racy(p.started) {
		d.stamp = seen
	}
	for err == nil {
		var names []fs.DirEntry
		names, err = dir.ReadDir(4096)
		for _, found := range names {
			name := found.Name()
			if strings.EqualFold(name, ".git") {
				d.hasGit = true
				continue
			}
			e := old.find(name)
			e.name, e.isDir, e.private = name, found.IsDir(), p.skips(filepath.Join(dir.Name(), name))
			d.entries, d.hasIgnore = append(d.entries, e), d.hasIgnore || name == ".gitignore"
		}
		if int64(len(d.entries)) > p.MaxEntries {
			p.stop(ErrTooLarge)
		}
		if p.ctx.Err() != nil {
			return false, p.ctx.Err()
		}
	}
	if !errors.Is(err, io.EOF) {
		return false, err
	}
	slices.SortFunc(d.entries, func(a, b entry) int { return strings.Compare(a.name, b.name) })
	return true, nil
}

// look updates an entry from its stamp, and marks it as stale if it has to be read.
func (p *pass) look(dir *os.File, rel string, e *entry) {
	if e.private || e.ignored && !p.tracks(e.rel(rel)) {
		left := State{Gap: Ignored}
		if e.private {
			left.Gap = Private
		}
		if e.isDir {
			left.Mode = fs.ModeDir
		}
		e.version = version{State: left}
		return
	}
	switch seen, err := stampAt(dir, e.name); {
	case missing(err):
		e.version = version{}
	case err != nil:
		e.version = version{State: State{Gap: Unreadable}}
	case seen.Mode.IsDir():
		e.version = version{State: State{Mode: seen.Mode}, tree: e.tree}
	case seen != e.stamp:
		e.version = version{State: e.State, stamp: seen, stale: true}
	}
}

// tracks reports whether git tracks a file, or a file in a directory, which then counts although it is ignored.
func (p *pass) tracks(rel string) bool {
	i, _ := p.findStored(rel)
	return i < len(p.Stored) && walk.Tracked{p.Stored[i].Path}.Holds(rel) || p.tracked().Holds(rel)
}

func (p *pass) findStored(rel string) (int, bool) {
	return slices.BinarySearchFunc(p.Stored, rel, func(f File, rel string) int { return strings.Compare(f.Path, rel) })
}

func (p *pass) readChanged() error {
	const packFrom = 64
	var (
		group errgroup.Group
		next  atomic.Int64
	)
	for range min(workers(), (len(p.unread)+packFrom-1)/packFrom) {
		group.Go(func() error {
			var buffer bytes.Buffer
			out := writer{store: p.Store, packs: len(p.unread) >= packFrom}
			for i := next.Add(1) - 1; i < int64(len(p.unread)); i = next.Add(1) - 1 {
				if err := p.storeFile(p.unread[i], &out, &buffer); err != nil {
					return err
				}
			}
			return out.flush()
		})
	}
	return group.Wait()
}

func (p *pass) storeFile(file unread, out *writer, buffer *bytes.Buffer) error {
	if err := p.ctx.Err(); err != nil {
		return err
	}
	state, data := p.read(p.path(file.rel), file.stamp, buffer)
	i, listed := p.findStored(file.rel)
	known := state.ID == file.ID || listed && state.ID == p.Stored[i].ID
	file.State, file.stale = state, file.stamp.racy(p.started) || state.Gap == Unreadable
	if known || !state.HasContent() {
		return nil
	}
	return out.put(state.ID, data)
}
