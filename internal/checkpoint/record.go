package checkpoint

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"time"

	"github.com/zettcode/zettcode/internal/gitrepo"
	"github.com/zettcode/zettcode/internal/snapshot"
)

func (m *Manager) lockAndRecord() {
	w, _ := m.workspace()
	_ = m.acquire(context.Background(), w) // only a cancel makes it fail
	defer m.unlock()
	m.recordEnded(context.Background())
}

// comparison is two snapshots of a workspace and its repository.
type comparison struct {
	repo          gitrepo.Repo
	before, after snapshot.Snapshot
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
	started, seen := time.Now(), comparison{before: m.current, after: m.current}
	if scan && m.scanner != nil {
		var after snapshot.Snapshot
		after, err = m.scanner.Scan(ctx, m.current, snapshot.Options{Hold: true, Partial: true})
		if ctx.Err() != nil {
			return ctx.Err()
		} else if err == nil {
			seen.repo, seen.after = m.scanner.Repo, after
		}
	}
	for _, group := range bySession(m.batches) {
		r, failure := w.changesOf(context.WithoutCancel(ctx), group, seen)
		end := r.markLate(group, ended)
		// Until now, another session's change could have been taken for this one's. File times are too coarse to tell.
		r.To = time.Now().UnixNano()
		if len(r.Changes) > 0 || r.Git != nil {
			m.changes.add(r)
			failure = errors.Join(failure, w.append(r))
		}
		m.toolTimes = append(m.toolTimes, span{r.turnID, r.From, end})
		if hasCommands(group) && m.scanner.Watches() {
			m.spans = append(m.spans, span{r.turnID, r.From, end})
		}
		err = errors.Join(err, failure)
	}
	m.current = seen.after
	// Damage can have hidden changes from the comparison.
	err = cmp.Or(err, seen.before.Err())
	if err == nil && m.scanner != nil && m.lease != nil {
		err = m.lease.index.Save(m.current)
	}
	m.schedulePruning(w)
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

func hasCommands(group []*batch) bool {
	return slices.ContainsFunc(group, func(b *batch) bool { return b.Commands })
}

// observed turns a difference between snapshots into a change.
func (w *workspace) observed(c snapshot.Change) change {
	found := change{Path: path(filepath.Join(w.root, c.Path)), Before: c.Before, After: c.After}
	if c.Before.Exists() && c.Before.Gap == 0 {
		found.Owner = &c.Owner
	}
	if c.MovedIn {
		found.Risk = riskMovedIn
	}
	return found
}

// changesOf returns what changed in the scope of one session's batches, and updates the states of their targets.
func (w *workspace) changesOf(ctx context.Context, group []*batch, seen comparison) (r record, err error) {
	r = record{turnID: group[len(group)-1].turnID, From: group[0].From}
	changes := map[path]change{}
	if hasCommands(group) {
		for _, c := range snapshot.Compare(w.root, seen.before.Files, seen.after.Files, group[0].Since) {
			found := w.observed(c)
			changes[found.Path] = found
		}
		r.Git = w.gitChangeOf(ctx, seen.repo, seen.before.Git, seen.after.Git)
	}
	// A target is compared only for the oldest batch that has it, or a write between two batches would count twice.
	targets := map[path]snapshot.State{}
	for _, b := range group {
		for i, t := range b.Targets {
			now, compared := targets[t.Path]
			if !compared {
				var failure error
				now, failure = w.saveFile(string(t.Path), t.State)
				if failure != nil {
					now, err = t.State, errors.Join(err, failure)
				}
				changes[t.Path] = change{Path: t.Path, Before: t.State, After: now, Owner: t.Owner, Targeted: true, Risk: changes[t.Path].Risk}
			}
			targets[t.Path], b.Targets[i].State = now, now
		}
	}
	maps.DeleteFunc(changes, func(_ path, c change) bool { return c.Before == c.After })
	r.Changes = slices.Collect(maps.Values(changes))
	return r, err
}

// markLate returns when the group's last batch ended, or the present if one has not. Recording happens after
// that, so a file that changed later is marked as possibly the user's.
func (r *record) markLate(group []*batch, ended map[*batch]int64) (end int64) {
	for _, b := range group {
		if ended[b] == 0 {
			return time.Now().UnixNano()
		}
		end = max(end, ended[b])
	}
	for i, c := range r.Changes {
		// A time in the future comes from a file server's clock.
		if at := snapshot.ChangedAt(string(c.Path)); c.After.HasContent() && at > end && at <= time.Now().UnixNano() {
			r.Changes[i].Risk = riskLate
		}
	}
	return end
}
