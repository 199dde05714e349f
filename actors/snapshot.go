package actors

import (
	"maps"
	"slices"

	"github.com/zettcode/zettcode/messages"
)

// snapshot is a session's state at one moment.
type snapshot struct {
	journal  journal
	busy     bool
	children map[string]Child
	// present is the events that take a reader from the stored past to now.
	present []messages.Event
}

func (s *session) snapshot(watcher *feed) snapshot {
	now := snapshot{journal: *s.journal, busy: s.run != nil, children: maps.Clone(s.children)}
	now.journal.recent = slices.Clip(now.journal.recent)
	if watcher == nil {
		return now
	}
	s.watchers = append(s.watchers, watcher)
	if s.run == nil {
		for _, result := range s.machine.Unanswered() {
			now.present = append(now.present, stored(result)...)
		}
	}
	if s.journal.info.Plan {
		now.present = append(now.present, messages.PlanChanged{On: true})
	}
	now.present = append(now.present, s.usage(), messages.Replayed{})
	now.present, s.notices = append(now.present, s.notices...), nil
	if s.run != nil {
		now.present = append(now.present, s.run.sofar()...)
	}
	for _, waiting := range s.machine.Waiting() {
		now.present = append(now.present, messages.SteeringQueued{Message: waiting})
	}
	return now
}
