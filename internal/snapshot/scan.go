package snapshot

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"math/rand/v2"
	"path/filepath"
	"runtime"
	"time"

	"github.com/zettcode/zettcode/internal/gitrepo"
	"github.com/zettcode/zettcode/internal/walk"
)

// ErrTooLarge means that a directory holds more than a [Scanner] may take.
var ErrTooLarge = errors.New("too many files or bytes")

// Scanner takes snapshots of one directory, one at a time.
type Scanner struct {
	Source
	Coverage
	// Root is absolute and free of symlinks.
	Root  string
	Store Store
	// Index keeps the trees. If it is nil, they stay in memory.
	Index *Index
	// Whole stores no content in parts, so that git can read them all.
	Whole bool
	// Repo is the repository around Root, and Mirror is where its objects are kept. Both may be empty.
	Repo   gitrepo.Repo
	Mirror Mirror
	// ObjectsOnly takes nothing else from the repository, such as its config.
	ObjectsOnly bool
	// Lenders are the object directories to borrow from when there is no mirror.
	Lenders []string
	// MaxMirrorCopy bounds the objects that are copied to the mirror where they cannot be linked.
	MaxMirrorCopy int64
	// MaxEntries bounds the tree, and MaxBytes what one scan copies. They are checked before anything is copied.
	MaxEntries, MaxBytes int64
	// A tree of more than WatchFrom entries is watched, if that is possible and MaxWatched is not 0. Then
	// MaxWatched takes the place of MaxEntries. Such a scanner must be closed.
	WatchFrom, MaxWatched int64
	// Added counts the bytes that scans have written to the store.
	Added int64

	watcher     *watcher
	cannotWatch bool
	// last is the snapshot since which the watcher has every change.
	last    Snapshot
	tracked trackedFiles
	// salt goes into the hashes in listings, so that another scanner's directories are listed and judged anew.
	salt uint64
}

// Options say how to take one snapshot.
type Options struct {
	// Survey copies nothing. What it would have copied is left for the next scan, and is in no comparison.
	Survey bool
	// Full looks at every file, whatever the watcher says.
	Full bool
	// Hold goes on covering what was covered, even if git has come to ignore it or it has become a repository.
	Hold bool
	// Partial leaves new files out when there is too much to copy, and does not fail.
	Partial bool
}

var errStartWatching = errors.New("the tree is large enough to be watched")

// Scan stores what differs from old. It returns old itself if nothing does. The snapshot that
// comes with an error is not complete, but a later scan can go on from it.
func (s *Scanner) Scan(ctx context.Context, old Snapshot, opts Options) (Snapshot, error) {
	if s.salt == 0 {
		s.salt, s.Index = rand.Uint64()|1, cmp.Or(s.Index, &Index{})
	}
	for {
		p := s.newPass(old, opts)
		s.last = Snapshot{}
		next, err := p.run(ctx, old)
		s.Added += p.added.Load()
		switch {
		case errors.Is(err, errStartWatching):
			s.watcher = newWatcher()
			s.cannotWatch = s.watcher == nil
		case s.watcher.failed():
			// Watches are scarce, and a part of them is of no use.
			s.Close()
			s.cannotWatch = true
		case err == nil && p.metHardLink.Load() && !p.full:
			// A write through the new name gave no event for the other names.
			old, opts.Full = next, true
		case err == nil:
			s.last = next
			return next, nil
		case next == old:
			s.Index.dropUnused(old)
			return old, err
		default:
			return next, err
		}
	}
}

// Watches reports whether the kernel tells the scanner of changes.
func (s *Scanner) Watches() bool { return s != nil && s.watcher != nil }

// Close stops watching.
func (s *Scanner) Close() {
	s.watcher.close()
	s.watcher = nil
}

func (s *Scanner) newPass(old Snapshot, opts Options) *pass {
	p := &pass{Scanner: s, Options: opts, started: time.Now(), revisit: unread | polled, limit: s.MaxEntries, overLimit: ErrTooLarge}
	p.log = s.Index.logAfter(old)
	if s.watcher != nil {
		p.changed, p.limit = s.watcher.changes(), s.MaxWatched
	} else if s.MaxWatched > 0 && !s.cannotWatch {
		p.limit, p.overLimit = s.WatchFrom, errStartWatching
	}
	p.full = opts.Full || p.changed == nil || old != s.last || old.Files == nil
	if !opts.Hold {
		p.revisit |= held
	}
	if s.tracked.refresh(s.Root) {
		p.revisit |= askedGit
	}
	return p
}

func (p *pass) run(ctx context.Context, old Snapshot) (Snapshot, error) {
	p.ctx, p.stop = context.WithCancelCause(ctx)
	defer p.stop(nil)
	files, git := entry{tree: old.Files}, entry{}
	roots := []*place{{root: p.Root, rules: walk.RulesAbove(p.Root, p.Excludes), full: p.full, self: &files}}
	if p.Mirror != "" {
		git.tree = old.Git
		roots = append(roots, &place{root: p.Repo.CommonDir, git: true, full: p.full, self: &git})
	}
	p.queue.run(roots, p.enter)
	if err := context.Cause(p.ctx); err != nil {
		return old, err
	} else if files.gap != 0 {
		return old, &fs.PathError{Op: "list", Path: p.Root, Err: fs.ErrPermission}
	}
	if files.tree == nil {
		files.tree = p.log.write(listing{})
	}
	next, err := p.takeContents(Snapshot{p.log.adopt(files.tree), p.log.adopt(git.tree)})
	if failure := cmp.Or(old.Err(), next.Err()); failure != nil || p.spoiled.Load() {
		return old, cmp.Or(failure, err)
	}
	return next, err
}

// join returns the path of something below root. It is [filepath.Join] for parts that are clean already.
func join(root, dir, name string) string {
	path := root + "/" + dir + name
	if runtime.GOOS == "windows" || len(root) == 1 {
		return filepath.Clean(path)
	} else if name == "" {
		return path[:len(path)-1]
	}
	return path
}
