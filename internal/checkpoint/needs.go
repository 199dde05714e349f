package checkpoint

import (
	"cmp"
	"context"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/zettcode/zettcode/internal/safefile"
	"github.com/zettcode/zettcode/internal/snapshot"
)

// needs is what pruning must leave for some workspaces.
type needs struct {
	// contents has the bytes that each content or part takes in the store.
	contents map[snapshot.ID]int64
	mirrors  map[snapshot.Mirror]bool
	// linked has the paths of files in mirrors: true for a running manager's, and false for those that a repository lost.
	linked map[string]bool
}

func newNeeds() needs {
	return needs{map[snapshot.ID]int64{}, map[snapshot.Mirror]bool{}, map[string]bool{}}
}

func (n needs) has(id snapshot.ID) bool {
	_, ok := n.contents[id]
	return ok
}

func (n needs) isEmpty() bool { return len(n.contents)+len(n.mirrors) == 0 }

func (n needs) add(more needs) {
	maps.Copy(n.contents, more.contents)
	maps.Copy(n.mirrors, more.mirrors)
	for path, inUse := range more.linked {
		n.linked[path] = n.linked[path] || inUse
	}
}

// sizeBeyond returns the bytes that n needs and others do not.
func (n needs) sizeBeyond(others needs) (size int64) {
	for id, bytes := range n.contents {
		if !others.has(id) {
			size += bytes
		}
	}
	for mirror := range n.mirrors {
		if !others.mirrors[mirror] {
			size += snapshot.DiskUse(string(mirror))
		}
	}
	return size
}

// keep adds a content, and returns how many bytes that adds.
func (n needs) keep(store snapshot.Store, state snapshot.State) (added int64) {
	if !state.HasContent() || n.has(state.ID) {
		return 0
	}
	parts := store.Parts(state)
	if parts == nil {
		parts = []snapshot.Part{{ID: state.ID, Size: state.Size}}
	}
	for _, part := range parts {
		if !n.has(part.ID) {
			n.contents[part.ID], added = part.Size, added+part.Size
		}
	}
	if !n.has(state.ID) {
		n.contents[state.ID] = 0
	}
	return added
}

// needs returns what the workspace's snapshots need, and its newest records up to budget bytes. It marks the older ones as pruned.
func (s storage) needs(ctx context.Context, budget int64, now time.Time, forgotten *forgotten) (needs, error) {
	n, store := newNeeds(), s.shared().store()
	for _, mirror := range s.mirrors() {
		n.mirrors[mirror] = true
	}
	for _, index := range s.indexes() {
		if err := n.keepIndex(s, index, forgotten); err != nil {
			return n, err
		}
	}
	for _, b := range s.openBatches() {
		for _, t := range b.Targets {
			n.keep(store, t.State)
		}
	}
	records, err := s.allRecords(ctx, now)
	if err != nil {
		return n, err
	}
	prunedUntil := max(s.prunedUntil(), now.Add(-maxAge).UnixNano())
	for _, r := range records {
		if r.To <= prunedUntil || budget < 0 {
			prunedUntil = max(prunedUntil, r.To)
			break
		}
		for state := range r.states() {
			budget -= n.keep(store, state)
		}
		if r.Git != nil {
			for _, lost := range r.Git.Lost {
				path := s.mirrorOf(string(r.Git.Dir)).Path(lost.file())
				if !n.linked[path] {
					n.linked[path] = false
				}
			}
		}
	}
	return n, setTime(s.path(prunedUntilFile), time.Unix(0, prunedUntil))
}

func (n needs) keepIndex(s storage, index string, forgotten *forgotten) error {
	saved, store := snapshot.Load(index), s.shared().store()
	defer saved.Close()
	isLeased := index != s.path("index")
	// A snapshot that commands are running against is needed whole.
	isIdle := len(readBatches(strings.TrimSuffix(index, indexSuffix)+batchesSuffix)) == 0
	for file := range saved.Files.All() {
		switch {
		case isIdle && forgotten.isStale(s, file):
		case file.Borrowed && !n.has(file.ID) && store.Parts(file.State) == nil:
			n.contents[file.ID] = 0
		default:
			n.keep(store, file.State)
		}
	}
	if !isLeased {
		return saved.Err() // the next manager reads the repository anew
	}
	for file := range saved.Git.All() {
		n.keep(store, file.State)
		for mirror := range n.mirrors {
			if file.Gap == snapshot.Linked {
				n.linked[mirror.Path(file)] = true
			}
		}
	}
	return saved.Err()
}

// allRecords returns the records of all sessions, newest first, and deletes the journals that have expired.
func (s storage) allRecords(ctx context.Context, now time.Time) (all []record, err error) {
	for _, journal := range s.list("sessions", journalSuffix) {
		if age := now.Sub(safefile.Modified(journal)); age > maxJournalAge {
			_ = os.Remove(journal)
		} else if age <= maxAge {
			records, err := readJournal(journal)
			if err = cmp.Or(err, ctx.Err()); err != nil {
				return nil, err
			}
			all = append(all, slices.DeleteFunc(records, func(r record) bool { return r.To == 0 })...)
		}
	}
	slices.SortFunc(all, func(a, b record) int { return cmp.Compare(b.To, a.To) })
	return all, nil
}
