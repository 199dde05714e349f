package actors

import (
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/zettcode/zettcode/tools"
)

// slot is one call of a batch, and its place in the order.
type slot struct {
	Call
	state slotState
	// file is the call's path with links resolved and case folded, so that two names of a file compare equal.
	file string
	// question is the call's number among the batch's questions.
	question, questions int
	// cleared is closed once the call is allowed or refused.
	cleared chan struct{}
	// placed is closed once the call no longer waits for a subagent's place, and behind is that of the task before it.
	placed, behind chan struct{}
	leaveQueue     func()
}

type slotState int

const (
	waiting slotState = iota
	running
	finished
)

func prepareSlots(b *batch) []*slot {
	slots, questions := make([]*slot, len(b.calls)), 0
	last := make(chan struct{})
	close(last)
	for i, call := range b.calls {
		s := &slot{Call: b.toolbox.Prepare(b.guard.site.Place().Dir, call), cleared: make(chan struct{})}
		if s.Path != "" && len(b.calls) > 1 {
			s.file = strings.ToLower(strings.TrimSuffix(realPath(s.Path), string(filepath.Separator))) + string(filepath.Separator)
		}
		s.placed = make(chan struct{})
		s.leaveQueue = sync.OnceFunc(func() { close(s.placed) })
		if s.Effect == tools.Delegates {
			s.behind, last = last, s.placed
		}
		if s.Effect == tools.Asks {
			questions++
			s.question = questions
		}
		slots[i] = s
	}
	for _, s := range slots {
		if s.Effect == tools.Asks {
			s.questions = questions
		}
	}
	return slots
}

func (s *slot) ready(earlier []*slot, sequential bool) bool {
	return s.state == waiting && !slices.ContainsFunc(earlier, func(other *slot) bool {
		return other.state != finished && (sequential || s.waitsFor(other))
	})
}

// waitsFor is the ordering rule of a batch: nothing overtakes a file change,
// and a file change overtakes nothing that might touch its file.
func (s *slot) waitsFor(earlier *slot) bool {
	switch {
	case s.Effect == tools.Asks || earlier.Effect == tools.Asks:
		return s.Effect == earlier.Effect
	case s.Effect == tools.Writes:
		// A path that is empty, as a command's is, holds every file.
		return strings.HasPrefix(s.file, earlier.file) || strings.HasPrefix(earlier.file, s.file)
	default:
		return earlier.Effect == tools.Writes
	}
}
