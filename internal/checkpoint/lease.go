package checkpoint

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/zettcode/zettcode/internal/filelock"
	"github.com/zettcode/zettcode/internal/snapshot"
)

// lease is a running manager's files on disk: a lock, its latest snapshot and its open batches. It keeps
// the storage from being evicted, and lets another manager recover the batches after a crash.
type lease struct {
	// name is the path of its files, without their extensions.
	name    string
	lock    *filelock.Lock
	batches *os.File
	index   *snapshot.Index
}

const batchesSuffix = ".batches"

func newLease(name string, lock *filelock.Lock) *lease {
	return &lease{name: name, lock: lock, index: &snapshot.Index{Path: name + indexSuffix}}
}

func acquireLease(ctx context.Context, s storage) (*lease, error) {
	// Pruning takes this lock, and evicts only storage that no process has leased.
	evictLock, err := filelock.Wait(ctx, s.path(evictLockFile))
	if err != nil {
		return nil, err
	}
	defer evictLock.Release()
	l := newLease(s.path(leasesDir, rand.Text()[:12]), nil)
	l.lock, err = filelock.Try(l.name + ".lock")
	if err != nil {
		return nil, err
	}
	l.batches, err = os.OpenFile(l.name+batchesSuffix, os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		l.lock.Release()
		return nil, err
	}
	return l, nil
}

// abandonedLeases takes over the leases of processes that have died.
func (s storage) abandonedLeases() (leases []*lease) {
	for _, file := range s.list(leasesDir, batchesSuffix) {
		name := strings.TrimSuffix(file, batchesSuffix)
		if lock, err := filelock.Try(name + ".lock"); err == nil {
			leases = append(leases, newLease(name, lock))
		}
	}
	return leases
}

// isDeleted reports whether someone has deleted the lease's files.
func (l *lease) isDeleted() bool {
	_, err := os.Stat(l.name + batchesSuffix)
	return err != nil
}

// saveBatches overwrites without truncating, to save a system call. Readers stop after the first JSON value.
func (l *lease) saveBatches(batches []*batch) error {
	data, err := json.Marshal(batches)
	if err == nil {
		_, err = l.batches.WriteAt(data, 0)
	}
	return err
}

func readBatches(path string) (batches []*batch) {
	if file, err := os.Open(path); err == nil {
		_ = json.NewDecoder(file).Decode(&batches)
		_ = file.Close()
	}
	return slices.DeleteFunc(batches, func(b *batch) bool { return b == nil })
}

// openBatches returns the open batches of all managers.
func (s storage) openBatches() (batches []*batch) {
	for _, file := range s.list(leasesDir, batchesSuffix) {
		batches = append(batches, readBatches(file)...)
	}
	return batches
}

// release ends the lease, and keeps its snapshot for the next manager to start from.
func (l *lease) release() {
	_ = l.batches.Close()
	_ = os.Remove(l.name + batchesSuffix)
	l.index.Close()
	_ = os.Rename(l.index.Path, filepath.Join(l.name, "..", "..", "index"))
	l.lock.Release()
}

// recoverInterrupted records the batches that dead managers left open. Nobody knows when those ended, so
// their changes cannot be told from the user's.
func (m *Manager) recoverInterrupted(ctx context.Context, w *workspace) (err error) {
	for _, l := range w.abandonedLeases() {
		err = errors.Join(err, m.recoverLease(ctx, w, l))
		if ctx.Err() != nil {
			l.lock.Release()
		} else {
			l.release()
		}
	}
	return err
}

func (m *Manager) recoverLease(ctx context.Context, w *workspace, l *lease) (err error) {
	batches := readBatches(l.name + batchesSuffix)
	var seen comparison
	if i := slices.IndexFunc(batches, func(b *batch) bool { return b.Commands }); i >= 0 {
		// The repository may be gone, so the batch says where it was.
		seen = comparison{repo: batches[i].Repo, before: snapshot.Load(l.index.Path)}
		seen.after = seen.before
		defer seen.before.Close()
	}
	if seen.before.Files != nil {
		scanner := m.newScanner(w, seen.repo)
		scanner.Index, scanner.MaxEntries = l.index, max(m.limits.entries, m.limits.watched)
		var after snapshot.Snapshot
		after, err = scanner.Scan(ctx, seen.before, snapshot.Options{Hold: true, Partial: true})
		if ctx.Err() != nil {
			return ctx.Err()
		} else if err == nil {
			seen.after = after
		}
	}
	const stopped = "The program stopped in the middle of a tool call. "
	isCompared := seen.before.Files != nil && err == nil
	for _, group := range bySession(batches) {
		r, failure := w.changesOf(ctx, group, seen)
		r.To, r.Note = r.From, stopped+"Files that went missing since then are put back; other changes since then are left alone, unless you force them."
		if hasCommands(group) && !isCompared {
			r.Note = stopped + noteFailed
		}
		for i, c := range r.Changes {
			if c.After.Exists() {
				r.Changes[i].Risk = riskInterrupted
			}
		}
		err = errors.Join(err, failure, w.append(r))
	}
	return err
}
