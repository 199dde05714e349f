package checkpoint

import (
	"context"
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"time"

	"github.com/zettcode/zettcode/internal/snapshot"
)

func (m *Manager) lockAndRecord() {
	m.busy <- struct{}{}
	defer m.unlock()
	m.recordEnded(context.Background())
}

// recordEnded records the batches that have ended. The caller holds the lock.
func (m *Manager) recordEnded(ctx context.Context) {
	if !slices.ContainsFunc(m.batches, (*batch).hasEnded) {
		return
	}
	w, _ := m.workspace()
	if err := m.recordChanges(ctx, w, false); ctx.Err() == nil {
		m.unreported = errors.Join(m.unreported, err)
	}
}

// recordChanges journals what changed since its last call for every session with a batch, and drops the
// batches that have ended. Changes made while no batch was open are the user's, and are not recorded.
func (m *Manager) recordChanges(ctx context.Context, w *workspace, scan bool) (err error) {
	ended := map[*batch]int64{}
	for _, b := range m.batches {
		ended[b], scan = b.ended.Load(), scan || b.Commands
	}
	if !scan && len(m.batches) == 0 {
		return nil
	}
	started, before, after := time.Now(), m.tree, m.tree
	m.scanned = time.Time{}
	if scan && before != nil {
		after, err = m.scanner.Scan(ctx, before)
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case err != nil:
			after = before
		default:
			m.scanned = time.Now()
		}
	}
	for _, group := range bySession(m.batches) {
		r, failure := w.changesOf(group, m.scanner, before, after)
		r.endAt(group, ended)
		if len(r.Changes) > 0 {
			failure = errors.Join(failure, w.append(r))
		}
		err = errors.Join(err, failure)
	}
	m.tree = after
	if after != before && m.lease != nil {
		err = errors.Join(err, after.Save(m.lease.index()))
	}
	if err != nil {
		var note string
		note, err = m.describeScanError(err)
		for _, b := range m.batches {
			m.note(w, b.turnID, note)
		}
		m.resetBaseline()
	}
	m.batches = slices.DeleteFunc(m.batches, func(b *batch) bool {
		b.From = started.UnixNano()
		return ended[b] != 0
	})
	if m.lease == nil || len(ended) == 0 {
		return err
	}
	return errors.Join(err, m.lease.saveBatches(m.batches))
}

// bySession groups batches, since the subagents of a session run theirs at the same time.
func bySession(batches []*batch) map[string][]*batch {
	groups := map[string][]*batch{}
	for _, b := range batches {
		groups[b.Session] = append(groups[b.Session], b)
	}
	return groups
}

// changesOf returns what changed in the scope of one session's batches, and updates the states of their targets.
func (w *workspace) changesOf(group []*batch, scanner *snapshot.Scanner, before, after *snapshot.Tree) (r record, err error) {
	r = record{turnID: group[len(group)-1].turnID, From: group[0].From}
	changes := map[path]change{}
	if before != after && slices.ContainsFunc(group, func(b *batch) bool { return b.Commands }) {
		for _, c := range scanner.Compare(before, after, time.Unix(0, group[0].Since)) {
			found := change{Path: path(filepath.Join(w.root, c.Path)), Before: c.Before, After: c.After}
			if c.MovedIn {
				found.Risk = riskMovedIn
			}
			changes[found.Path] = found
		}
	}
	// A target is compared only for the oldest batch that has it, or a write between two batches would count twice.
	targets := map[path]snapshot.State{}
	for _, b := range group {
		for i, t := range b.Targets {
			now, seen := targets[t.Path]
			if !seen {
				var failure error
				now, failure = w.saveFile(string(t.Path), t.State)
				if failure != nil {
					now, err = t.State, errors.Join(err, failure)
				}
				changes[t.Path] = change{Path: t.Path, Before: t.State, After: now, Targeted: true, Risk: changes[t.Path].Risk}
			}
			targets[t.Path], b.Targets[i].State = now, now
		}
	}
	maps.DeleteFunc(changes, func(_ path, c change) bool { return c.Before == c.After })
	r.Changes = slices.Collect(maps.Values(changes))
	return r, err
}

// endAt sets the record's end to when its last batch ended, if all have. Recording happens after
// that, so a file that changed later is marked as possibly the user's.
func (r *record) endAt(group []*batch, ended map[*batch]int64) {
	for _, b := range group {
		if ended[b] == 0 {
			r.To = time.Now().UnixNano()
			return
		}
		r.To = max(r.To, ended[b])
	}
	for i, c := range r.Changes {
		// A time in the future comes from a file server's clock.
		if at := snapshot.ChangedAt(string(c.Path)); c.After.HasContent() && at > r.To && at <= time.Now().UnixNano() {
			r.Changes[i].Risk = riskLate
		}
	}
}
