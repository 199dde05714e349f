package checkpoint

import (
	"slices"

	"github.com/zettcode/zettcode/internal/snapshot"
)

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
	for i, r := range records {
		if r.Unfinished {
			r.finish(records[i+1:])
		}
		switch r.Kind {
		case kindRewind:
			t.rewind(r)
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

// finish takes in the record that ends r, if that is among the later ones.
func (r *record) finish(later []record) {
	if i := slices.IndexFunc(later, func(l record) bool { return l.Kind != kindTools }); i >= 0 && later[i].Kind == kindFinished {
		r.Unfinished, r.Left = false, later[i].Left
	}
}

// rewind leaves the records in effect if it was cut off, so that the next rewind does the rest.
func (t *timeline) rewind(r record) {
	// One redo takes back both attempts. Where they replaced different contents of a file, it takes two.
	if n := len(t.rewinds); n > 0 && t.rewinds[n-1].Unfinished && !t.rewinds[n-1].overtaken {
		first := &t.rewinds[n-1]
		r.Changes, first.Changes = mergeChanges(r.Changes, first.Changes)
		if len(first.Changes) == 0 {
			t.rewinds = t.rewinds[:n-1]
		}
	}
	next := rewound{record: r}
	if !r.Unfinished {
		next.undone = t.since(r.Turn)
		t.done = slices.DeleteFunc(t.done, func(d record) bool { return d.Turn >= r.Turn })
	}
	t.rewinds = append(t.rewinds, next)
}

// mergeChanges adds to changes those of more that are about other paths, and returns the ones that disagree apart.
func mergeChanges(changes, more []change) (merged, apart []change) {
	before := map[path]snapshot.State{}
	for _, c := range changes {
		before[c.Path] = c.Before
	}
	merged = slices.Clone(changes)
	for _, c := range more {
		if state, ok := before[c.Path]; !ok {
			merged = append(merged, c)
		} else if state != c.Before {
			apart = append(apart, c)
		}
	}
	return merged, apart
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
	if r.Unfinished {
		// The next redo does the rest.
		t.rewinds = append(t.rewinds, rewound{record: last.record, overtaken: last.overtaken})
	}
	if last.overtaken {
		// The old records no longer fit among the new ones, so the redo counts as part of the latest turn.
		r.Turn = max(r.Turn, last.Turn)
		for _, d := range t.done {
			r.Turn = max(r.Turn, d.Turn)
		}
		t.done = append(t.done, r)
		// No rewind can try again what that one failed to put back.
		if last.Kind == kindRewind && !r.Unfinished {
			t.offerAgain(last.record)
		}
	} else {
		// After a late redo their own prompts may be gone, and a rewind could not reach them.
		for _, d := range last.undone {
			d.Turn = max(d.Turn, r.Turn)
			t.done = append(t.done, d)
		}
	}
	t.offerAgain(r)
}

// offerAgain lets a redo, after all other rewinds, take back what r has left.
func (t *timeline) offerAgain(r record) {
	if len(r.Left) > 0 {
		r.Changes, r.Left, r.Unfinished = r.Left, nil, false
		t.rewinds = slices.Insert(t.rewinds, 0, rewound{record: r, overtaken: true})
	}
}

func (t *timeline) since(turn int) []record {
	return slices.DeleteFunc(slices.Clone(t.done), func(r record) bool { return r.Turn < turn })
}
