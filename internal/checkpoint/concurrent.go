package checkpoint

import (
	"math"
	"slices"
	"time"
)

// concurrentChanges is what all sessions did in the workspace during some time. Looking before and after a
// command does not show who made a change, so one that two sessions saw belongs to neither.
type concurrentChanges struct {
	changes map[path][]observation
	// running is the commands whose changes are not known yet.
	running []observation
}

type observation struct {
	session  string
	from, to int64
	targeted bool
}

// concurrentChanges covers the time of the given records.
func (w *workspace) concurrentChanges(records []record) concurrentChanges {
	n := concurrentChanges{changes: map[path][]observation{}}
	first := slices.IndexFunc(records, func(r record) bool { return len(r.Changes) > 0 })
	if first < 0 {
		return n
	}
	// File times are coarse.
	start := time.Unix(0, records[first].From).Add(-2 * time.Second)
	for _, journal := range w.list("sessions", journalSuffix) {
		if modified(journal).Before(start) {
			continue
		}
		others, _ := readJournal(journal)
		for _, r := range others {
			for _, c := range r.Changes {
				n.changes[c.Path] = append(n.changes[c.Path], observation{r.Session, r.From, r.To, c.Targeted})
			}
		}
	}
	for _, b := range w.openBatches() {
		if b.Commands {
			n.running = append(n.running, observation{b.Session, b.From, math.MaxInt64, false})
		}
		for _, t := range b.Targets {
			n.changes[t.Path] = append(n.changes[t.Path], observation{b.Session, b.From, math.MaxInt64, true})
		}
	}
	return n
}

// mayHaveMade reports whether another session has as good a claim to a change in r.
func (n concurrentChanges) mayHaveMade(r record, c change) bool {
	competes := func(s observation) bool {
		return s.session != r.Session && s.from < r.To && r.From < s.to && (s.targeted || !c.Targeted)
	}
	return slices.ContainsFunc(n.changes[c.Path], competes) || slices.ContainsFunc(n.running, competes)
}
