package checkpoint

import (
	"math"
	"slices"
	"time"

	"github.com/zettcode/zettcode/internal/safefile"
)

// concurrentChanges is what all sessions changed in the workspace during some time. Snapshots do not
// show who made a change, so one that two sessions observed is attributed to neither.
type concurrentChanges struct {
	changes map[path][]observation
	// running is the commands whose changes are not known yet.
	running []observation
}

// observation is a time in which a session saw a change, or may yet see one.
type observation struct {
	session  string
	from, to int64
	targeted bool
}

// concurrentChanges collects the changes that may overlap the given records in time.
func (w *workspace) concurrentChanges(records []record) concurrentChanges {
	n := concurrentChanges{changes: map[path][]observation{}}
	first := slices.IndexFunc(records, func(r record) bool { return len(r.Changes) > 0 })
	if first < 0 {
		return n
	}
	// File times are coarse.
	start := time.Unix(0, records[first].From).Add(-2 * time.Second)
	for _, journal := range w.list("sessions", journalSuffix) {
		if safefile.Modified(journal).Before(start) {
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

// mayHaveMade reports whether another session could equally have made a change in r.
func (n concurrentChanges) mayHaveMade(r record, c change) bool {
	competes := func(s observation) bool {
		return s.session != r.Session && s.from < r.To && r.From < s.to && (s.targeted || !c.Targeted)
	}
	return slices.ContainsFunc(n.changes[c.Path], competes) || slices.ContainsFunc(n.running, competes)
}
