//go:build unix

package view

import (
	"context"
	"image/color"
	"iter"
	"runtime"
	"sync/atomic"
	"testing"

	"github.com/zettcode/zettcode/internal/testkit/termtest"
	"github.com/zettcode/zettcode/messages"
)

func TestPastAndLiveEventsWaitForASlowLoop(t *testing.T) {
	terminal, err := termtest.Open(40, 10, color.Black)
	check(t, err)
	defer terminal.Close()
	l := newLoop(t.Context())
	check(t, l.open(terminal.Device()))
	defer func() { l.close(); check(t, l.wait()) }()

	const total = 5 * maxPosted
	var read atomic.Int64
	events := func(context.Context) iter.Seq2[messages.Event, error] {
		return func(yield func(messages.Event, error) bool) {
			for read.Load() < total {
				var event messages.Event = messages.Notice{}
				if read.Add(1) == total/2 {
					event = messages.Replayed{}
				}
				yield(event, nil)
			}
		}
	}
	queued := func() int {
		l.mu.Lock()
		defer l.mu.Unlock()
		return len(l.queue)
	}
	var shown int64
	l.subscribe(events, func(messages.Event) { shown++ }, func(error) {})
	for shown < total {
		for queued() <= maxPosted {
			runtime.Gosched()
		}
		if waiting := read.Load() - shown; waiting > maxPosted {
			t.Fatalf("%d events wait for the loop", waiting)
		}
		for _, work := range l.take(0) {
			work()
		}
	}
}
