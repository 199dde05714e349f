package checkpoint

import "slices"

// timeline is a session's state after its journal is replayed.
type timeline struct {
	// done is the tools' records that are in effect.
	done []record
	// rewinds can be redone, the last one first.
	rewinds []rewound
}

type rewound struct {
	record
	undone []record
	// overtaken means that tools have changed files since.
	overtaken bool
}

func replay(records []record) (t timeline) {
	for _, r := range records {
		switch r.Kind {
		case kindRewind:
			undone := t.since(r.Turn)
			t.done = slices.DeleteFunc(t.done, func(d record) bool { return d.Turn >= r.Turn })
			t.rewinds = append(t.rewinds, rewound{record: r, undone: undone})
		case kindRedo:
			t.redo(r)
		case kindTools:
			t.done = append(t.done, r)
			for i := range t.rewinds {
				t.rewinds[i].overtaken = t.rewinds[i].overtaken || len(r.Changes) > 0
			}
		}
	}
	return t
}

// nextRedo returns the place of the rewind that a redo takes back, or -1. A late one skips those that changed no file.
func (t *timeline) nextRedo(late bool) int {
	i := len(t.rewinds) - 1
	for late && i >= 0 && len(t.rewinds[i].Changes) == 0 {
		i--
	}
	return i
}

func (t *timeline) redo(r record) {
	i := t.nextRedo(r.Late)
	if i < 0 {
		return
	}
	last := t.rewinds[i]
	t.rewinds = t.rewinds[:i]
	if last.overtaken {
		// The old records no longer fit among the new ones, so the redo counts as part of the latest turn.
		r.Turn = last.Turn
		for _, d := range t.done {
			r.Turn = max(r.Turn, d.Turn)
		}
		t.done = append(t.done, r)
	} else {
		t.done = append(t.done, last.undone...)
	}
	// What the redo did not bring back, or replaced by force, comes after all other rewinds.
	if len(r.Left) > 0 {
		r.Changes = r.Left
		t.rewinds = slices.Insert(t.rewinds, 0, rewound{record: r, overtaken: true})
	}
}

func (t *timeline) since(turn int) []record {
	return slices.DeleteFunc(slices.Clone(t.done), func(r record) bool { return r.Turn < turn })
}
