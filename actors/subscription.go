package actors

import (
	"slices"
	"sync"

	"github.com/zettcode/zettcode/messages"
)

// subscription carries events to one reader. Writing never blocks: for a slow reader
// deltas are merged and live output is replaced, and nothing else is dropped.
type subscription struct {
	mu      sync.Mutex
	pending []delivery
	closed  bool
	wake    chan struct{}
}

// delivery is an event, or something to do once the reader has had the events before it.
type delivery struct {
	event messages.Event
	// more is the text of the deltas that were merged into event.
	more []byte
	then func()
}

func newSubscription() *subscription { return &subscription{wake: make(chan struct{}, 1)} }

func (f *subscription) change(change func()) {
	f.mu.Lock()
	if !f.closed {
		change()
	}
	f.mu.Unlock()
	select {
	case f.wake <- struct{}{}:
	default:
	}
}

func (f *subscription) send(event messages.Event) {
	f.change(func() {
		if !f.merge(event) {
			f.pending = append(f.pending, delivery{event: event})
		}
	})
}

func (f *subscription) then(action func()) {
	f.change(func() { f.pending = append(f.pending, delivery{then: action}) })
}

// close ends the subscription after what is pending.
func (f *subscription) close() { f.change(func() { f.closed = true }) }

func (f *subscription) isClosed() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.closed
}

func (f *subscription) merge(event messages.Event) bool {
	if len(f.pending) == 0 {
		return false
	}
	last := &f.pending[len(f.pending)-1]
	switch event := event.(type) {
	case messages.TextDelta:
		return last.extend(event, event.Text)
	case messages.ReasoningDelta:
		return last.extend(event, event.Text)
	case messages.ToolProgress:
		for i, earlier := range slices.Backward(f.pending) {
			progress, ok := earlier.event.(messages.ToolProgress)
			if !ok {
				break
			}
			if progress.CallID == event.CallID {
				f.pending[i].event = event
				return true
			}
		}
	}
	return false
}

func (d *delivery) extend(delta messages.Event, text string) bool {
	if d.event == nil || d.event.Type() != delta.Type() {
		return false
	}
	d.more = append(d.more, text...)
	return true
}

func (d *delivery) merged() messages.Event {
	if len(d.more) == 0 {
		return d.event
	}
	if delta, ok := d.event.(messages.TextDelta); ok {
		return messages.TextDelta{Text: delta.Text + string(d.more)}
	}
	return messages.ReasoningDelta{Text: d.event.(messages.ReasoningDelta).Text + string(d.more)}
}

// read yields events until the subscription is closed and empty, or yield refuses.
func (f *subscription) read(yield func(messages.Event) bool) {
	for {
		f.mu.Lock()
		pending, closed := f.pending, f.closed
		f.pending = nil
		f.mu.Unlock()
		for _, d := range pending {
			if d.then != nil {
				d.then()
			} else if !yield(d.merged()) {
				return
			}
		}
		if closed {
			return
		}
		<-f.wake
	}
}
