package checkpoint

import (
	"context"
	"path/filepath"
	"slices"

	"github.com/zettcode/zettcode/internal/snapshot"
)

// span is a time in which a turn's tools ran.
type span struct {
	turnID
	from, to int64
}

// holds reports whether a file's time, which lags behind the clock, may come from the span.
func (s span) holds(at int64) bool { return s.from-int64(snapshot.Tick) <= at && at <= s.to }

// audit looks at every file for the writes that the kernel does not report: those through a mapping that is still
// open, or through a hard link that was made since. A file's change time shows whether a command made it.
func (m *Manager) audit(ctx context.Context, w *workspace) {
	if !m.scanner.Watches() || len(m.batches) > 0 {
		return
	}
	// What was reported is the user's, even if its time is close to that of a command.
	opts := snapshot.Options{Hold: true, Survey: len(m.spans) == 0}
	m.refresh(ctx, opts)
	before, spans := m.current, m.spans
	opts.Full = true
	if !m.refresh(ctx, opts) {
		return
	}
	m.spans = nil
	found := map[span][]change{}
	for _, c := range snapshot.Compare(w.root, before.Files, m.current.Files, 0) {
		name := filepath.Join(w.root, c.Path)
		at := snapshot.ChangedAt(name)
		if i := slices.IndexFunc(spans, func(s span) bool { return s.holds(at) }); i >= 0 {
			found[spans[i]] = append(found[spans[i]], w.observed(c))
		}
	}
	for _, s := range spans {
		if len(found[s]) > 0 {
			// A file's time lags behind the clock, so another session may have made the change just after the span.
			_ = w.append(record{turnID: s.turnID, From: s.from, To: s.to + int64(snapshot.Tick), Changes: found[s]})
		}
	}
}

// refresh takes in the changes that were made while no batch was open. After a failure the next command's scan does.
func (m *Manager) refresh(ctx context.Context, opts snapshot.Options) bool {
	if m.scanner == nil || m.lease == nil || len(m.batches) > 0 {
		return false
	}
	now, err := m.scanner.Scan(ctx, m.current, opts)
	if err != nil || m.lease.index.Save(now) != nil {
		return false
	}
	m.current = now
	return true
}
