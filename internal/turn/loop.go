package turn

import (
	"bytes"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/zettcode/zettcode/messages"
)

const (
	// loopWindow is the most batches that one round of a loop can have.
	loopWindow = 10
	// loopGrace is how many more batches without anything new follow the note, before the run stops.
	loopGrace = 6
	// longestTimedLine keeps the slow search for timings off lines that are data.
	longestTimedLine = 1000

	loopNote = "[Note from zettcode: you have now made the same calls three times, with the same results. Repeating them will end the run. " +
		"Use what you have and change your approach, or tell the user what blocks you. To wait for something, sleep, or wait for its job.]"
)

var errLoop = errors.New("stopped because the model kept making the same calls with the same results. Tell it what to do differently, or try another model")

// loop notices a model that learns nothing from its calls any more.
type loop struct {
	recent [][]exchange
	// stale counts the batches since the last that had something new, and notedAt is its value when the model was told.
	stale, notedAt int
	timing         *regexp.Regexp
}

// exchange is a call with its result.
type exchange struct {
	call   *messages.ToolCall
	parts  []messages.Part
	waited bool
	// repeats is how often it has come again since the last batch that had something new.
	repeats int
}

// observe takes a finished batch, and reports whether to tell the model that it loops.
func (l *loop) observe(batch []exchange) (tell bool) {
	fresh, third := false, true
	for i, e := range batch {
		earlier := l.find(e)
		if earlier == nil || e.waited {
			fresh = true
			break
		}
		batch[i].repeats = earlier.repeats + 1
		third = third && batch[i].repeats >= 2
	}
	l.recent = append(l.recent[max(len(l.recent)-loopWindow+1, 0):], batch)
	if fresh {
		l.stale, l.notedAt = 0, 0
		for _, batch := range l.recent {
			for i := range batch {
				batch[i].repeats = 0
			}
		}
		return false
	}
	l.stale++
	if !third || l.notedAt > 0 {
		return false
	}
	l.notedAt = l.stale
	return true
}

func (l *loop) stuck() bool { return l.notedAt > 0 && l.stale >= l.notedAt+loopGrace }

// find returns the latest exchange like e.
func (l *loop) find(e exchange) *exchange {
	for _, batch := range slices.Backward(l.recent) {
		for i, other := range batch {
			if other.call.Name == e.call.Name && bytes.Equal(other.call.Arguments, e.call.Arguments) && slices.EqualFunc(other.parts, e.parts, l.samePart) {
				return &batch[i]
			}
		}
	}
	return nil
}

func (l *loop) samePart(a, b messages.Part) bool {
	if a.Image != nil && b.Image != nil {
		return bytes.Equal(a.Image.Data, b.Image.Data)
	}
	return a.Text == b.Text || slices.EqualFunc(strings.Split(a.Text, "\n"), strings.Split(b.Text, "\n"), func(a, b string) bool {
		return a == b || max(len(a), len(b)) <= longestTimedLine && l.withoutTiming(a) == l.withoutTiming(b)
	})
}

// withoutTiming drops what differs between two runs of a command that did the same: durations, the time of day, addresses and temporary names.
func (l *loop) withoutTiming(line string) string {
	if l.timing == nil {
		l.timing = regexp.MustCompile(`(?i)\b(\d+([.,]\d+)? ?([nµum]?s|sec(ond)?s?|m|min)\b|\d+m\d+([.,]\d+)?s\b)|\(cached\)|duration_ms:? [\d.]+|` +
			`\d\d?:\d\d:\d\d([.,]\d+)?|\b0x[\da-f]{6,}|output-\d+|/tmp/[a-z_.-]*\d{6,}`)
	}
	return l.timing.ReplaceAllString(line, "")
}
