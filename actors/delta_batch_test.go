package actors

import (
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/zettcode/zettcode/messages"
)

func TestAFastModelsDeltasAreJoinedInOrder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		events := make(chan messages.Event, 2000)
		b := deltaBatcher{next: func(event messages.Event) { events <- event }}
		taken := func() (all []messages.Event) {
			for len(events) > 0 {
				all = append(all, <-events)
			}
			return all
		}

		for range 1000 {
			time.Sleep(time.Millisecond)
			b.emit(messages.TextDelta{Text: "a"})
		}
		time.Sleep(2 * deltaInterval) // The model stalls.
		synctest.Wait()
		deltas, text := taken(), ""
		for _, delta := range deltas {
			text += delta.(messages.TextDelta).Text
		}
		if text != strings.Repeat("a", 1000) || len(deltas) > unbatchedDeltas+40 {
			t.Errorf("%d deltas brought %d bytes", len(deltas), len(text))
		}

		b.emit(messages.TextDelta{Text: "b"})
		b.flush()
		taken()
		want := []messages.Event{messages.TextDelta{Text: "c"}, messages.ReasoningDelta{Text: "d"}, messages.Notice{Text: "e"}}
		for _, event := range want {
			b.emit(event)
		}
		if got := taken(); !slices.Equal(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
	})
}
