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
	// grace is the time that a scan has to make known what it stored.
	grace = 10 * time.Minute
)

// prune trims the folder in use, and empties others that are old or take too much room. What fails is tried the next time.
func prune(ctx context.Context, own folder, limits limits, now time.Time) {
	dir := folder(filepath.Dir(string(own)))
	lock, err := filelock.Try(dir.path("prune.lock"))
	if err != nil {
		return
	}
	defer lock.Release()
	if now.Sub(modified(own.path("pruned"))) < pruneEvery {
		return
	}
	_ = own.trim(ctx, limits.history, now)

	// Seats come and go with each use.
	used := func(f string) time.Time { return modified(folder(f).path("seats")) }
	folders := slices.DeleteFunc(dir.list("", ""), func(f string) bool { return used(f).Unix() == 0 })
	slices.SortFunc(folders, func(a, b string) int { return used(b).Compare(used(a)) })
	room := limits.disk - snapshot.DiskUse(string(own))
	for _, f := range folders {
		if ctx.Err() != nil {
			return
		}
		if f == string(own) {
			continue
		}
		size, age := snapshot.DiskUse(string(folder(f).store())), now.Sub(used(f))
		if age > maxJournalAge || size > 0 && (age > maxAge || size > room) {
			folder(f).evict(now, age > maxJournalAge)
		} else {
			room -= size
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

// evict deletes a folder's contents, or all of it, unless a keeper is using it.
func (f folder) evict(now time.Time, whole bool) {
	door, err := filelock.Try(f.path("door"))
	if err != nil {
		return
	}
	defer door.Release()
	for _, s := range f.abandonedSeats() {
		s.release()
	}
	if len(f.list("seats", batchesSuffix)) > 0 || setTime(f.path("horizon"), now) != nil || os.RemoveAll(f.path("index")) != nil {
		return
	}
	if _ = os.RemoveAll(string(f.store())); whole {
		_ = os.RemoveAll(string(f))
	}
}

// trim keeps the contents that snapshots need, and those of the newest records as far as room allows.
func (f folder) trim(ctx context.Context, room int64, now time.Time) error {
	needed := map[snapshot.ID]int64{}
	need := func(s snapshot.State) (added int64) {
		if _, ok := needed[s.ID]; ok || !s.HasContent() {
			return 0
		}
		needed[s.ID] = s.Size
		return s.Size
	}
	// A content moves from a snapshot or a batch to a journal, so those are read first.
	for _, index := range f.indexes() {
		for file := range snapshot.Load(index).All() {
			need(file.State)
		}
	}
	for _, b := range f.openBatches() {
		for _, t := range b.Named {
			need(t.State)
		}
	}
	records, err := f.allRecords(ctx, now)
	if err != nil {
		return err
	}
	horizon := max(f.horizon(), now.Add(-maxAge).UnixNano())
	for _, r := range records {
		if r.To <= horizon || room < 0 {
			horizon = max(horizon, r.To)
			break
		}
		for _, c := range r.Changes {
			room -= need(c.Before) + need(c.After)
		}
	}
	if err := setTime(f.path("horizon"), time.Unix(0, horizon)); err != nil {
		return err
	}
	return f.store().Collect(ctx, needed, now.Add(-grace))
}

// allRecords returns those of all sessions, the newest first, and deletes the oldest journals.
func (f folder) allRecords(ctx context.Context, now time.Time) (all []record, err error) {
	for _, journal := range f.list("sessions", journalSuffix) {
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
