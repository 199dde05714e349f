package actors

import (
	"strings"
	"sync"
	"time"

	"github.com/zettcode/zettcode/messages"
)

const (
	// A reply's first deltas go out as they come. After those, at most one goes out in each interval.
	unbatchedDeltas = 64
	deltaInterval   = 25 * time.Millisecond
)

// deltaBatcher joins the deltas of a fast model, since each event wakes the session and all its readers.
// Any other event, and flush, send what is held first.
type deltaBatcher struct {
	next func(messages.Event)

	mu        sync.Mutex
	count     int
	held      strings.Builder
	reasoning bool
	sent      time.Time
	// timer sends what is held if the model stalls.
	timer *time.Timer
}

func (b *deltaBatcher) emit(event messages.Event) {
	b.mu.Lock()
	defer b.mu.Unlock()
	text, reasoning, isDelta := deltaText(event)
	if !isDelta || reasoning != b.reasoning {
		b.send()
	}
	if !isDelta {
		b.next(event)
		return
	}
	first := b.held.Len() == 0
	b.held.WriteString(text)
	b.reasoning = reasoning
	b.count++
	switch {
	case b.count <= unbatchedDeltas || time.Since(b.sent) >= deltaInterval:
		b.send()
	case first:
		b.timer = time.AfterFunc(2*deltaInterval, b.flush)
	}
}

func (b *deltaBatcher) flush() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.send()
}

func (b *deltaBatcher) send() {
	if b.timer != nil {
		b.timer.Stop()
	}
	if b.held.Len() > 0 {
		b.next(newDelta(b.held.String(), b.reasoning))
		b.held.Reset()
		b.sent = time.Now()
	}
}

// deltaText returns the text of a delta, and whether it is reasoning.
func deltaText(event messages.Event) (text string, reasoning, isDelta bool) {
	switch e := event.(type) {
	case messages.TextDelta:
		return e.Text, false, true
	case messages.ReasoningDelta:
		return e.Text, true, true
	}
	return "", false, false
}

func newDelta(text string, reasoning bool) messages.Event {
	if reasoning {
		return messages.ReasoningDelta{Text: text}
	}
	return messages.TextDelta{Text: text}
}
