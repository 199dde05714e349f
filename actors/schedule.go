package actors

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/zettcode/zettcode/internal/safefile"
	"github.com/zettcode/zettcode/internal/turn"
	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/tools"
)

// scheduledCall is one call of a batch, and its place in the order.
type scheduledCall struct {
	Call
	state callState
	// succeeded is set by the time that the call has finished.
	succeeded bool
	// skipped is why a call that is in order does not run.
	skipped error
	// activity is set once the call has run, or has been refused.
	activity turn.Activity
	// halt is why a hook of the call ends the run.
	halt error
	// reads and writes are its paths with symlinks resolved and case folded, so that two names of a file compare equal.
	reads, writes []string
	// question is the call's number among the batch's questions.
	question, questions int
	// authorized is closed once the call is allowed or refused.
	authorized chan struct{}
	// Subagents get their slots in call order: a task waits for previousTask, and calls leaveQueue when it no longer waits itself.
	previousTask <-chan struct{}
	leaveQueue   func()
}

type callState int

const (
	waiting callState = iota
	running
	finished
)

func schedule(calls []Call) []*scheduledCall {
	all, questions := make([]*scheduledCall, len(calls)), 0
	lastTask := make(chan struct{})
	close(lastTask)
	for i, call := range calls {
		left := make(chan struct{})
		c := &scheduledCall{Call: call, authorized: make(chan struct{}), previousTask: lastTask, leaveQueue: sync.OnceFunc(func() { close(left) })}
		if len(calls) > 1 {
			c.reads, c.writes = mapEach(call.Access.Reads, canonical), mapEach(call.Access.Writes, canonical)
		}
		switch call.Tool.Effect {
		case tools.Delegates:
			lastTask = left
		case tools.Asks:
			questions++
			c.question = questions
		}
		all[i] = c
	}
	for _, c := range all {
		if c.question > 0 {
			c.questions = questions
		}
	}
	return all
}

// canonical folds letter case, since any file system may ignore it.
func canonical(path string) string { return strings.ToLower(safefile.RealPath(path)) }

func (c *scheduledCall) ready(earlier []*scheduledCall, sequential bool) bool {
	return c.state == waiting && !slices.ContainsFunc(earlier, func(other *scheduledCall) bool {
		return other.state != finished && (sequential || c.waitsFor(other))
	})
}

// waitsFor is the ordering rule of a batch: questions go one at a time, a command that may change something runs alone,
// nothing overtakes a file change, and a file change overtakes nothing that might touch its files.
func (c *scheduledCall) waitsFor(earlier *scheduledCall) bool {
	switch {
	case c.question > 0 || earlier.question > 0:
		return c.question > 0 && earlier.question > 0
	case (c.runsAlone() || earlier.runsAlone()) && !c.prepared.Concurrent && !earlier.prepared.Concurrent:
		return true
	case c.deletes() && earlier.changesFiles() && !earlier.deletes():
		return true
	case !c.changesFiles():
		return earlier.changesFiles()
	case !c.namesAllItsFiles() || !earlier.namesAllItsFiles():
		return true
	}
	return overlap(c.writes, earlier.reads) || overlap(c.writes, earlier.writes) || overlap(c.reads, earlier.writes)
}

// failedPremise returns an error for a command or a deletion that may rely on an earlier file change that did not happen.
// Models move a file by writing the new one and deleting the old one.
func (c *scheduledCall) failedPremise(earlier []*scheduledCall) error {
	if !c.runsAlone() && !c.deletes() {
		return nil
	}
	for i, other := range earlier {
		switch {
		case !other.isChange || c.deletes() && other.deletes():
		case other.Err != nil || other.state == finished && !other.succeeded:
			return fmt.Errorf("call %d of this reply (%s) failed to change its files, and this call may rely on that change. "+
				"Send it again, after the corrected change if it needs that", i+1, other.Name)
		// Two names can lead to one file, by a link or as look-alikes.
		case c.deletes() && overlap(c.writes, other.writes) && c.prepared.NameAsWritten() != other.prepared.NameAsWritten():
			return fmt.Errorf("call %d of this reply (%s) has just written this same file under another name. To rename it, use mv; to delete it, send this call again", i+1, other.Name)
		}
	}
	return nil
}

func (c *scheduledCall) runsAlone() bool { return c.needs().Command != "" }

func (c *scheduledCall) deletes() bool { return c.Tool.Kind == messages.ToolDelete }

func (c *scheduledCall) changesFiles() bool { return len(c.writes) > 0 || c.Access.Undeclared }

// namesAllItsFiles is false for a call that names none, since a subagent or an MCP tool may read any.
func (c *scheduledCall) namesAllItsFiles() bool {
	return !c.Access.Unbounded() && len(c.reads)+len(c.writes) > 0
}

func overlap(some, others []string) bool {
	return slices.ContainsFunc(some, func(a string) bool {
		return slices.ContainsFunc(others, func(b string) bool { return safefile.Within(a, b) || safefile.Within(b, a) })
	})
}
