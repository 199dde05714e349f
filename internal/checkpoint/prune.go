package checkpoint

import (
	"context"
	"errors"
	"os"
	"slices"
	"time"

	"github.com/zettcode/zettcode/internal/filelock"
	"github.com/zettcode/zettcode/internal/safefile"
	"github.com/zettcode/zettcode/internal/snapshot"
)

const (
	pruneEvery = 30 * time.Minute
	maxAge     = 30 * 24 * time.Hour
	// A journal outlives its contents, so that a rewind can say what was pruned.
	maxJournalAge = 365 * 24 * time.Hour
)

// slack is how much may be stored between two prunings. Pruning leaves that much room, so the limit holds.
func (l limits) slack() int64 { return l.history / 8 }

// schedulePruning prunes in the background when enough time has passed, or enough has been stored. The caller holds the lock.
func (m *Manager) schedulePruning(w *workspace) {
	if m.scanner != nil {
		w.added.Add(m.scanner.Added)
		m.scanner.Added = 0
	}
	if w.added.Load() > m.limits.slack() {
		w.added.Store(0)
		m.spawn(func() { w.shared().prune(m.lifetime, m.limits, time.Now()) })
	} else if time.Since(m.pruned) > pruneEvery {
		m.pruned = time.Now()
		m.spawnAfter(m.limits.pruneDelay, func() { w.shared().pruneIfDue(m.lifetime, m.limits, time.Now()) })
	}
}

func (d sharedDir) pruneIfDue(ctx context.Context, limits limits, now time.Time) {
	if last := safefile.Modified(d.path("pruned")); last.Unix() == 0 {
		_ = setTime(d.path("pruned"), now)
	} else if now.Sub(last) >= pruneEvery {
		d.prune(ctx, limits, now)
	}
}

// prune frees what is too old or too much. What fails is retried the next time.
func (d sharedDir) prune(ctx context.Context, limits limits, now time.Time) {
	lock, err := filelock.Try(d.path("prune.lock"))
	if err != nil {
		return
	}
	defer lock.Release()
	if d.collect(ctx, limits, now, nil) == nil {
		_ = setTime(d.path("pruned"), now)
	}
}

// collect frees the contents that no workspace needs, and evicts the workspaces that are too old or too large.
func (d sharedDir) collect(ctx context.Context, limits limits, now time.Time, forgotten *forgotten) error {
	release, err := d.exclude(ctx)
	if err != nil {
		return err
	}
	defer release()
	storages, all, budget := d.storages(), newNeeds(), limits.disk
	for _, s := range storages {
		own, err := s.needs(ctx, limits.history-limits.slack(), now, forgotten)
		if err != nil {
			return err
		}
		size, age := own.sizeBeyond(all), now.Sub(s.used())
		expired := age > maxJournalAge || !own.isEmpty() && (age > maxAge || size > max(budget, 0))
		if expired && s.evict(now, age > maxJournalAge) {
			continue
		}
		budget -= size
		all.add(own)
	}
	for _, dir := range storage(d).list(mirrorsDir, "") {
		err = errors.Join(err, d.pruneMirror(ctx, snapshot.Mirror(dir), all))
	}
	stores := []snapshot.Store{d.store()}
	for _, s := range storages {
		stores = append(stores, s.releasedStore())
	}
	for _, store := range stores {
		err = errors.Join(err, store.Collect(ctx, all.has, forgotten.has))
	}
	return err
}

// storages returns those of all workspaces, the last used first.
func (d sharedDir) storages() (all []storage) {
	for _, dir := range storage(d).list("", "") {
		if s := storage(dir); s.used().Unix() != 0 || len(s.list("sessions", journalSuffix)) > 0 {
			all = append(all, s)
		}
	}
	slices.SortFunc(all, func(a, b storage) int { return b.used().Compare(a.used()) })
	return all
}

// used is when a lease was last added or removed, or a journal made.
func (s storage) used() time.Time {
	return slices.MaxFunc([]time.Time{safefile.Modified(s.path(leasesDir)), safefile.Modified(s.path("sessions"))}, time.Time.Compare)
}

func setTime(path string, to time.Time) error {
	if err := os.WriteFile(path, nil, 0o600); err != nil {
		return err
	}
	return os.Chtimes(path, to, to)
}

// evict gives up the workspace's contents, and with whole its journals too, unless a manager has a lease.
func (s storage) evict(now time.Time, whole bool) bool {
	evictLock, err := filelock.Try(s.path(evictLockFile))
	if err != nil {
		return false
	}
	defer evictLock.Release()
	for _, l := range s.abandonedLeases() {
		l.release()
	}
	if len(s.list(leasesDir, batchesSuffix)) > 0 || setTime(s.path(prunedUntilFile), now) != nil || os.RemoveAll(s.path("index")) != nil {
		return false
	}
	_ = os.RemoveAll(s.path(mirrorsDir))
	_ = os.RemoveAll(string(s.releasedStore()))
	if whole {
		_ = os.RemoveAll(string(s))
	}
	return true
}
