package checkpoint

import (
	"math"
	"slices"
	"time"
)

// neighbours is what all sessions did in the workspace during some time. Looking before and after a
// command does not show who made a change, so one that two sessions saw belongs to neither.
type neighbours struct {
	changes map[path][]sighting
	// running is the commands whose changes are not known yet.
	running []sighting
}

type sighting struct {
	session  string
	from, to int64
	named    bool
}

// neighbours covers the time of the given records.
func (h *home) neighbours(records []record) neighbours {
	n := neighbours{changes: map[path][]sighting{}}
	first := slices.IndexFunc(records, func(r record) bool { return len(r.Changes) > 0 })
	if first < 0 {
		return n
	}
	// File times are coarse.
	start := time.Unix(0, records[first].From).Add(-2 * time.Second)
	for _, journal := range h.list("sessions", journalSuffix) {
		if modified(journal).Before(start) {
			continue
		}
		others, _ := readJournal(journal)
		for _, r := range others {
			for _, c := range r.Changes {
				n.changes[c.Path] = append(n.changes[c.Path], sighting{r.Session, r.From, r.To, c.Named})
			}
		}
	}
	for _, b := range h.openBatches() {
		if b.Commands {
			n.running = append(n.running, sighting{b.Session, b.From, math.MaxInt64, false})
		}
		for _, t := range b.Named {
			n.changes[t.Path] = append(n.changes[t.Path], sighting{b.Session, b.From, math.MaxInt64, true})
		}
	}
	return n
}

// mayHaveMade reports whether another session has as good a claim to a change in r.
func (n neighbours) mayHaveMade(r record, c change) bool {
	rival := func(s sighting) bool {
		return s.session != r.Session && s.from < r.To && r.From < s.to && (s.named || !c.Named)
	}
	return slices.ContainsFunc(n.changes[c.Path], rival) || slices.ContainsFunc(n.running, rival)
}
