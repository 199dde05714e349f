package checkpoint

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/zettcode/zettcode/internal/filelock"
	"github.com/zettcode/zettcode/internal/snapshot"
)

const (
	pruneEvery = 30 * time.Minute
	maxAge     = 30 * 24 * time.Hour
	// A journal outlives its contents, so that a rewind can say what was pruned.
	maxJournalAge = 365 * 24 * time.Hour
	// grace protects new contents, which a running scan may not have listed in its index yet.
	grace = 10 * time.Minute
)

// prune trims the storage in use, and evicts others that are too old or too large. What fails is retried the next time.
func prune(ctx context.Context, own storage, limits limits, now time.Time) {
	dir := storage(filepath.Dir(string(own)))
	lock, err := filelock.Try(dir.path("prune.lock"))
	if err != nil {
		return
	}
	defer lock.Release()
	if now.Sub(modified(own.path("pruned"))) < pruneEvery {
		return
	}
	_ = own.trim(ctx, limits.history, now)

	// Each use adds and removes a lease, which updates the directory's time.
	used := func(s string) time.Time { return modified(storage(s).path(leasesDir)) }
	storages := slices.DeleteFunc(dir.list("", ""), func(s string) bool { return used(s).Unix() == 0 })
	slices.SortFunc(storages, func(a, b string) int { return used(b).Compare(used(a)) })
	budget := limits.disk - snapshot.DiskUse(string(own))
	for _, s := range storages {
		if ctx.Err() != nil {
			return
		}
		if s == string(own) {
			continue
		}
		size, age := snapshot.DiskUse(string(storage(s).store())), now.Sub(used(s))
		if age > maxJournalAge || size > 0 && (age > maxAge || size > budget) {
			storage(s).evict(now, age > maxJournalAge)
		} else {
			budget -= size
		}
	}
	_ = setTime(own.path("pruned"), now)
}

func setTime(path string, to time.Time) error {
	if err := os.WriteFile(path, nil, 0o600); err != nil {
		return err
	}
	return os.Chtimes(path, to, to)
}

// evict deletes the stored contents, and with whole the journals too, unless a manager has a lease.
func (s storage) evict(now time.Time, whole bool) {
	evictLock, err := filelock.Try(s.path(evictLockFile))
	if err != nil {
		return
	}
	defer evictLock.Release()
	for _, l := range s.abandonedLeases() {
		l.release()
	}
	if len(s.list(leasesDir, batchesSuffix)) > 0 || setTime(s.path(prunedUntilFile), now) != nil || os.RemoveAll(s.path("index")) != nil {
		return
	}
	_ = os.RemoveAll(string(s.store()))
	if whole {
		_ = os.RemoveAll(string(s))
	}
}

// trim keeps the contents that snapshots need, and those of the newest records up to budget bytes.
func (s storage) trim(ctx context.Context, budget int64, now time.Time) error {
	needed := map[snapshot.ID]int64{}
	need := func(state snapshot.State) (added int64) {
		if _, ok := needed[state.ID]; ok || !state.HasContent() {
			return 0
		}
		needed[state.ID] = state.Size
		return state.Size
	}
	// A content moves from a snapshot or a batch to a journal, so those are read first.
	for _, index := range s.indexes() {
		for file := range snapshot.Load(index).All() {
			need(file.State)
		}
	}
	for _, b := range s.openBatches() {
		for _, t := range b.Targets {
			need(t.State)
		}
	}
	records, err := s.allRecords(ctx, now)
	if err != nil {
		return err
	}
	prunedUntil := max(s.prunedUntil(), now.Add(-maxAge).UnixNano())
	for _, r := range records {
		if r.To <= prunedUntil || budget < 0 {
			prunedUntil = max(prunedUntil, r.To)
			break
		}
		for _, c := range r.Changes {
			budget -= need(c.Before) + need(c.After)
		}
	}
	if err := setTime(s.path(prunedUntilFile), time.Unix(0, prunedUntil)); err != nil {
		return err
	}
	return s.store().Collect(ctx, needed, now.Add(-grace))
}

// allRecords returns the records of all sessions, newest first, and deletes the journals that have expired.
func (s storage) allRecords(ctx context.Context, now time.Time) (all []record, err error) {
	for _, journal := range s.list("sessions", journalSuffix) {
		if age := now.Sub(modified(journal)); age > maxJournalAge {
			_ = os.Remove(journal)
		} else if age <= maxAge {
			records, err := readJournal(journal)
			if err = cmp.Or(err, ctx.Err()); err != nil {
				return nil, err
			}
			all = append(all, records...)
		}
	}
	slices.SortFunc(all, func(a, b record) int { return cmp.Compare(b.To, a.To) })
	return all, nil
}
