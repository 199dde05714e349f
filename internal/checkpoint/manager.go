package checkpoint

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/zettcode/zettcode/internal/gitrepo"
	"github.com/zettcode/zettcode/internal/safefile"
	"github.com/zettcode/zettcode/internal/snapshot"
)

// Options configure a [Manager].
type Options struct {
	Workspace string
	// Dir is private, shared by all workspaces, and made on first use.
	Dir string
	// Skip is true for what must never be opened or copied. It is called from several goroutines, and may be nil.
	Skip func(realPath string) bool
	// SkipsBelow is false for a directory in which Skip is true for nothing. It only saves time, and may be nil.
	SkipsBelow func(realPath string) bool
}

type limits struct {
	// file bounds one file, and ignored one that git ignores.
	file, ignored int64
	// entries bounds the workspace, or watched if it is watched, which it is from watchFrom entries on.
	entries, watched, watchFrom int64
	// bytes bounds the files that one snapshot copies, and mirrorCopy git's objects where they cannot be linked.
	bytes, mirrorCopy int64
	// history bounds the size of a workspace's old file contents, and disk that of everything in Dir.
	history, disk         int64
	warmDelay, pruneDelay time.Duration
}

// Manager records and rewinds the changes to one workspace. It is safe for concurrent use, also beside
// other managers and processes.
type Manager struct {
	limits    limits
	workspace func() (*workspace, error)
	// lifetime is cancelled by Close, which stops warming and pruning.
	lifetime   context.Context
	stop       context.CancelFunc
	background sync.WaitGroup

	mu           sync.Mutex
	closed       bool
	baseline     *baseline
	saidTooLarge atomic.Bool
	changes      turnChanges

	// busy is the lock for the fields below. It is a channel so that a wait for it can be cancelled.
	busy chan struct{}
	// unshare ends the holder's share of the contents.
	unshare func()
	lease   *lease
	// current is the latest snapshot. scanner is nil while commands are not covered.
	current snapshot.Snapshot
	scanner *snapshot.Scanner
	// toolTimes are when any tools ran, and spans when commands did since the last audit.
	toolTimes, spans []span
	// edited is for [ownership].
	edited  map[string]bool
	batches []*batch
	// latest is the turn of the last batch, and turns has the current turn of each session.
	latest     turnID
	turns      map[string]*turnState
	pruned     time.Time
	unreported error
}

// New returns a manager without touching the disk.
func New(opts Options) *Manager {
	m := &Manager{busy: make(chan struct{}, 1), turns: map[string]*turnState{}, edited: map[string]bool{}, limits: limits{
		file: 16 << 20, ignored: 1 << 20, entries: 250_000, watched: 1_000_000, watchFrom: 500,
		bytes: 2 << 30, mirrorCopy: 512 << 20, history: 1 << 30, disk: 5 << 30,
		warmDelay: 15 * time.Millisecond, pruneDelay: 2 * time.Second,
	}}
	m.changes.sessions = map[string]netChanges{}
	m.lifetime, m.stop = context.WithCancel(context.Background())
	m.workspace = sync.OnceValues(func() (*workspace, error) {
		root, err1 := safefile.Resolve(opts.Workspace)
		dir, err2 := safefile.Resolve(opts.Dir)
		skip := func(path string) bool { return safefile.Within(path, dir) || opts.Skip != nil && opts.Skip(path) }
		skipsBelow := func(path string) bool {
			return safefile.Within(dir, path) || safefile.Within(path, dir) || opts.Skip != nil && (opts.SkipsBelow == nil || opts.SkipsBelow(path))
		}
		home, _ := os.UserHomeDir()
		return &workspace{
			storage: storage(filepath.Join(dir, snapshot.Key(root))),
			root:    root,
			home:    safefile.RealPath(home),
			source:  snapshot.Source{Skip: skip, SkipsBelow: skipsBelow, MaxFile: m.limits.file},
		}, errors.Join(err1, err2)
	})
	return m
}

var errClosed = errors.New("the checkpoints are closed")

// Close records the batches that are still open, and cancels warming and pruning.
func (m *Manager) Close() error {
	m.mu.Lock()
	m.closed = true
	m.mu.Unlock()
	m.stop()
	m.background.Wait()

	w, _ := m.workspace()
	_ = m.acquire(context.Background(), w) // only a cancel makes it fail
	defer m.unlock()
	for _, b := range m.batches {
		b.end()
	}
	m.recordEnded(context.Background())
	if m.scanner != nil {
		m.scanner.Close()
	}
	if m.lease != nil {
		m.lease.release()
		m.lease = nil
	}
	return m.takeError()
}

// Settle waits until the batches that have ended are recorded. Any change after that is surely someone else's.
func (m *Manager) Settle(ctx context.Context) error {
	if _, err := m.lock(ctx); err != nil {
		return err
	}
	defer m.unlock()
	return m.takeError()
}

// spawn runs work in the background, unless the manager is closed.
func (m *Manager) spawn(work func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if !m.closed {
		m.background.Go(work)
	}
}

// spawnAfter runs work after a delay, unless the manager is closed by then.
func (m *Manager) spawnAfter(delay time.Duration, work func()) {
	m.spawn(func() {
		select {
		case <-time.After(delay):
			work()
		case <-m.lifetime.Done():
		}
	})
}

// lock takes m.busy and records the batches that have ended, so that the caller sees a complete journal.
func (m *Manager) lock(ctx context.Context) (*workspace, error) {
	w, err := m.workspace()
	if err != nil {
		return nil, err
	}
	if err := m.acquire(ctx, w); err != nil {
		return nil, err
	}
	if m.lifetime.Err() != nil {
		m.unlock()
		return nil, errClosed
	}
	m.recordEnded(ctx)
	if ctx.Err() != nil {
		m.unlock()
		return nil, ctx.Err()
	}
	return w, nil
}

// acquire takes m.busy, and a share of the contents.
func (m *Manager) acquire(ctx context.Context, w *workspace) (err error) {
	select {
	case m.busy <- struct{}{}:
	case <-ctx.Done():
		return ctx.Err()
	}
	m.unshare, err = w.shared().share(ctx)
	if err != nil {
		<-m.busy
	}
	return err
}

func (m *Manager) unlock() {
	m.unshare()
	<-m.busy
}

// takeError returns the error of a record that was made in the background, and clears it.
func (m *Manager) takeError() error {
	err := m.unreported
	m.unreported = nil
	if err != nil {
		return fmt.Errorf("the last changes to files were not recorded and cannot be undone: %w", err)
	}
	return nil
}

func (m *Manager) newScanner(w *workspace, repo gitrepo.Repo) *snapshot.Scanner {
	return &snapshot.Scanner{
		Source: w.source, Coverage: snapshot.Coverage{SmallIgnored: m.limits.ignored, Home: w.home},
		Root: w.root, Store: w.shared().store(), Repo: repo, Mirror: w.mirrorOf(repo.CommonDir),
		MaxEntries: m.limits.entries, MaxBytes: m.limits.bytes, MaxMirrorCopy: m.limits.mirrorCopy,
	}
}

// ensureLease acquires this manager's lease if it has none, and schedules pruning when that is due.
func (m *Manager) ensureLease(ctx context.Context, w *workspace) (err error) {
	if m.lease == nil {
		m.lease, err = acquireLease(ctx, w.storage)
		if err != nil {
			return err
		}
	}
	m.schedulePruning(w)
	return nil
}
