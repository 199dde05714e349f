package actors

import (
	"context"
	"slices"
	"sync"

	"github.com/zettcode/zettcode/internal/chans"
	"github.com/zettcode/zettcode/messages"
)

// subscription carries a session's events to one reader. Sending never blocks: for a slow reader
// deltas are merged and live output is replaced, and nothing else is dropped.
type subscription struct {
	session string
	// backPressure means that runs wait for the reader once [maxBacklog] bytes do. Without it, the reader then gets [ErrReaderBehind].
	backPressure bool
	wake         chan struct{}
	// left is closed when the reader has gone.
	left chan struct{}

	mu      sync.Mutex
	pending []delivery
	// backlog is the size of pending.
	backlog int
	closed  bool

	// seq belongs to the reader's goroutine.
	seq int
}

// delivery is one of an event, the stored past, a receipt and an error.
type delivery struct {
	event messages.Event
	run   string
	// more is the text of the deltas that were merged into event.
	more []byte
	// past is read by the reader, since that may take the store.
	past    func(context.Context) pages
	receipt chan struct{}
	err     error
	// size is its share of the backlog.
	size int
}

func newSubscription(session string) *subscription {
	return &subscription{session: session, wake: make(chan struct{}, 1), left: make(chan struct{})}
}

func (s *subscription) change(change func()) {
	s.mu.Lock()
	if !s.closed {
		change()
	}
	s.mu.Unlock()
	select {
	case s.wake <- struct{}{}:
	default:
	}
}

func (s *subscription) add(d delivery) {
	d.size = backlogSize(d.event)
	s.change(func() {
		switch {
		case s.backlog > maxBacklog && !s.backPressure:
			s.pending, s.closed = append(s.pending, delivery{err: ErrReaderBehind}), true
		case !s.merge(d.event):
			s.pending, s.backlog = append(s.pending, d), s.backlog+d.size
		}
	})
}

// holdsUpRuns reports whether a run must wait for the reader.
func (s *subscription) holdsUpRuns() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.backPressure && s.backlog > maxBacklog
}

func (s *subscription) send(run string, events ...messages.Event) {
	for _, event := range events {
		s.add(delivery{event: event, run: run})
	}
}

// receipt returns a channel that is closed once the reader is done with all that was sent so far.
func (s *subscription) receipt() <-chan struct{} {
	done := make(chan struct{})
	s.add(delivery{receipt: done})
	return done
}

// await reports whether the reader has come to a receipt, before it left or ctx ended.
func (s *subscription) await(ctx context.Context, receipt <-chan struct{}) bool {
	select {
	case <-receipt:
	case <-s.left:
	case <-ctx.Done():
	}
	return chans.IsClosed(receipt)
}

// close ends the subscription after what is pending.
func (s *subscription) close() { s.change(func() { s.closed = true }) }

func (s *subscription) isClosed() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.closed
}

// leave is the reader's last call.
func (s *subscription) leave() {
	s.close()
	close(s.left)
}

func (s *subscription) merge(event messages.Event) bool {
	if len(s.pending) == 0 {
		return false
	}
	if text, _, isDelta := deltaText(event); isDelta {
		return s.extendLast(event, text)
	}
	if event, ok := event.(messages.ToolProgress); ok {
		for i, earlier := range slices.Backward(s.pending) {
			progress, ok := earlier.event.(messages.ToolProgress)
			if !ok {
				break
			}
			if progress.CallID == event.CallID {
				s.pending[i].event = event
				return true
			}
		}
	}
	return false
}

func (s *subscription) extendLast(delta messages.Event, text string) bool {
	d := &s.pending[len(s.pending)-1]
	if d.event == nil || d.event.Type() != delta.Type() {
		return false
	}
	d.more = append(d.more, text...)
	d.size, s.backlog = d.size+len(text), s.backlog+len(text)
	return true
}

func (d *delivery) merged() messages.Event {
	if len(d.more) == 0 {
		return d.event
	}
	text, reasoning, _ := deltaText(d.event)
	return newDelta(text+string(d.more), reasoning)
}

// read yields events until the subscription is closed and empty, or yield refuses. An error is the last that it yields.
func (s *subscription) read(ctx context.Context, yield func(messages.Event, error) bool) {
	for {
		d, more := s.next()
		if !more || !s.deliver(ctx, d, yield) {
			return
		}
	}
}

// next waits for a delivery. It takes only one, so that all that waits is in the backlog.
func (s *subscription) next() (d delivery, more bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for len(s.pending) == 0 {
		if s.closed {
			return d, false
		}
		s.mu.Unlock()
		<-s.wake
		s.mu.Lock()
	}
	d, s.pending[0] = s.pending[0], delivery{}
	s.pending, s.backlog = s.pending[1:], s.backlog-d.size
	return d, true
}

func (s *subscription) deliver(ctx context.Context, d delivery, yield func(messages.Event, error) bool) (more bool) {
	switch {
	case d.receipt != nil:
		close(d.receipt)
		return true
	case d.err != nil:
		yield(nil, d.err)
		return false
	case d.past == nil:
		return yield(s.stamp(d.merged(), d.run), nil)
	}
	for page, err := range d.past(ctx) {
		if err != nil {
			if ctx.Err() == nil { // The end of ctx is how a reader stops.
				yield(nil, err)
			}
			return false
		}
		if !s.replay(page, yield) {
			return false
		}
	}
	return true
}

func (s *subscription) replay(page []*messages.Message, yield func(messages.Event, error) bool) (more bool) {
	for _, message := range page {
		for _, event := range replay(message) {
			if !yield(s.stamp(event, message.Run), nil) {
				return false
			}
		}
	}
	return true
}

func (s *subscription) stamp(event messages.Event, run string) messages.Event {
	s.seq++
	return messages.WithMeta(event, messages.Meta{Session: s.session, Run: run, Seq: s.seq})
}
