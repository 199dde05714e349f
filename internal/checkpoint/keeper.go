// Package checkpoint records what tool batches do to files, and takes it back.
//
// The workspace is compared before and after each batch, and the differences go to the session's
// journal. A rewind puts back only the files that still are as the journal left them.
package checkpoint

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"sync"
	"time"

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
}

type limits struct {
	file, entries, bytes int64
	// history bounds a workspace's old contents, and disk all that is in Dir.
	history, disk int64
	// firstWait is how long the first snapshot may hold a command.
	firstWait, warmDelay, pruneDelay time.Duration
}

// Manager keeps the checkpoints of one workspace. It is safe for concurrent use, also beside other
// keepers and processes.
type Manager struct {
	limits limits
	home   func() (*home, error)
	// life ends the work that nobody waits for: warming up and pruning.
	life       context.Context
	stop       context.CancelFunc
	background sync.WaitGroup

	mu     sync.Mutex
	closed bool
	first  *firstSnapshot

	// gate guards the rest. It is a channel so that waiting can be given up.
	gate chan struct{}
	seat *seat
	// tree is the workspace as last seen, or nil while commands are not covered.
	tree    *snapshot.Tree
	scanner *snapshot.Scanner
	scanned time.Time
	batches []*batch
	// latest is the turn of the last batch, and turns that of each session.
	latest     turnID
	turns      map[string]*turnState
	pruned     time.Time
	unreported error
}

// New returns a keeper without touching the disk.
func New(opts Options) *Manager {
	k := &Manager{gate: make(chan struct{}, 1), turns: map[string]*turnState{}, limits: limits{
		file: 16 << 20, entries: 250_000, bytes: 2 << 30, history: 1 << 30, disk: 5 << 30,
		firstWait: 5 * time.Second, warmDelay: 100 * time.Millisecond, pruneDelay: 2 * time.Second,
	}}
	k.life, k.stop = context.WithCancel(context.Background())
	k.home = sync.OnceValues(func() (*home, error) {
		workspace, err1 := safefile.Resolve(opts.Workspace)
		dir, err2 := safefile.Resolve(opts.Dir)
		skip := func(path string) bool { return safefile.Within(path, dir) || opts.Skip != nil && opts.Skip(path) }
		return &home{
			folder:    folder(filepath.Join(dir, snapshot.Key(workspace))),
			workspace: workspace,
			source:    snapshot.Source{Skip: skip, MaxFile: k.limits.file},
		}, errors.Join(err1, err2)
	})
	return k
}

var errClosed = errors.New("the checkpoints are closed")

// Close records the batches that are not recorded yet, and gives up warming and pruning.
func (k *Manager) Close() error {
	k.mu.Lock()
	k.closed = true
	k.mu.Unlock()
	k.stop()
	k.background.Wait()

	k.gate <- struct{}{}
	defer k.leave()
	for _, b := range k.batches {
		b.end()
	}
	k.settle(context.Background())
	if k.seat != nil {
		k.seat.release()
		k.seat = nil
	}
	return k.report()
}

// Settle waits until the batches that have ended are recorded. Any change after that is surely someone else's.
func (k *Manager) Settle(ctx context.Context) error {
	if _, err := k.enter(ctx); err != nil {
		return err
	}
	defer k.leave()
	return k.report()
}

// spawn runs work in the background, unless the keeper is closed.
func (k *Manager) spawn(work func()) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if !k.closed {
		k.background.Go(work)
	}
}

// later runs work after a delay, unless the keeper is closed by then.
func (k *Manager) later(delay time.Duration, work func()) {
	k.spawn(func() {
		select {
		case <-time.After(delay):
			work()
		case <-k.life.Done():
		}
	})
}

// enter takes the gate, with every batch that has ended recorded.
func (k *Manager) enter(ctx context.Context) (*home, error) {
	h, err := k.home()
	if err != nil {
		return nil, err
	}
	select {
	case k.gate <- struct{}{}:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if k.life.Err() != nil {
		k.leave()
		return nil, errClosed
	}
	if k.settle(ctx); ctx.Err() != nil {
		k.leave()
		return nil, ctx.Err()
	}
	return h, nil
}

func (k *Manager) leave() { <-k.gate }

// report returns a failure in the background, once.
func (k *Manager) report() error {
	err := k.unreported
	if k.unreported = nil; err != nil {
		return fmt.Errorf("the last changes to files were not recorded and cannot be undone: %w", err)
	}
	return nil
}

func (k *Manager) newScanner(h *home) *snapshot.Scanner {
	return &snapshot.Scanner{Source: h.source, Root: h.workspace, Store: h.store(), MaxEntries: k.limits.entries, MaxBytes: k.limits.bytes}
}

// sit makes this keeper known to the others, and has old checkpoints pruned now and then.
func (k *Manager) sit(ctx context.Context, h *home) (err error) {
	if k.seat == nil {
		if k.seat, err = takeSeat(ctx, h.folder); err != nil {
			return err
		}
	}
	if time.Since(k.pruned) > pruneEvery {
		k.pruned = time.Now()
		k.later(k.limits.pruneDelay, func() { prune(k.life, h.folder, k.limits, time.Now()) })
	}
	return nil
}
