package view

import (
	"slices"

	"github.com/zettcode/zettcode/view/internal/keys"
	"github.com/zettcode/zettcode/view/internal/term"
)

// typeahead holds input back during slow work, such as opening a session, so that it reaches the session that it was meant for, in order.
type typeahead struct {
	keymap keys.Keymap
	// activity says what is being waited for. It is empty while input flows.
	activity string
	cancel   func()
	held     []term.Event
}

// hold begins to hold input back. Meanwhile the key that interrupts calls cancel, unless that is nil.
func (t *typeahead) hold(activity string, cancel func()) { t.activity, t.cancel = activity, cancel }

func (t *typeahead) release() { t.activity, t.cancel = "", nil }

// abort is release after a failure. What was typed for another session is not sent: each key that sends only ends a line.
func (t *typeahead) abort() {
	t.release()
	for i, event := range t.held {
		if t.action(event) == actionSend {
			t.held[i] = t.keymap.First(actionNewline)
		}
	}
}

func (t *typeahead) action(event term.Event) keys.Action {
	key, _ := event.(keys.Key)
	return t.keymap.Action(key)
}

// handle routes an event in its turn. One that only writes in the draft need not wait, unless others do.
func (t *typeahead) handle(event term.Event, onlyWrites bool, route func(term.Event)) {
	switch {
	case event == nil:
	case t.cancel != nil && t.action(event) == actionInterrupt:
		t.cancel()
	case onlyWrites && len(t.held) == 0:
		route(event)
	default:
		t.held = append(t.held, event)
	}
	for t.activity == "" && len(t.held) > 0 {
		next := t.held[0]
		t.held = slices.Delete(t.held, 0, 1)
		route(next)
	}
}
