package turn

import (
	"fmt"

	"github.com/zettcode/zettcode/messages"
)

// MostCheckRetries is how many times a failed check goes back to the model.
const MostCheckRetries = 3

// Activity is what a call did that bears on whether the run's work has been tried.
type Activity int

// The activities. The zero value is any other.
const (
	ChangedCode Activity = iota + 1
	RanCommand
)

// verification follows whether a run has tried what it changed.
type verification struct {
	unverified, reminded bool
	checks               int
}

// Did takes the activity of a call, before its result.
func (m *Machine) Did(activity Activity) {
	if activity != 0 {
		m.run.verification.unverified = activity == ChangedCode
	}
}

// Unverified reports whether the run has changed code and run nothing since.
func (m *Machine) Unverified() bool { return m.run != nil && m.run.verification.unverified }

// finish ends a run whose model has answered, unless its work has yet to be checked.
func (m *Machine) finish() []Effect {
	r := m.run
	switch v := &r.verification; {
	case r.Check != nil:
		v.checks++
		call := new(*r.Check)
		call.ID = fmt.Sprintf("%s_%d", call.ID, v.checks)
		return m.runCommand(call)
	case v.unverified && r.iterations < r.Limits.MaxIterations:
		return []Effect{AwaitProblems{}}
	}
	return m.end(messages.StopDone, nil)
}

// ProblemsFound takes the list, which may be empty, of the problems that came too late for any result.
func (m *Machine) ProblemsFound(problems string) []Effect {
	r := m.run
	const report = "Either way, end with your whole report, which replaces your last reply.]"
	switch v := &r.verification; {
	case problems != "":
		v.reminded = true
		late := note("[Note from zettcode: a language server has checked your changes since. Mend what it found, or say why not. " + report + "\n" + problems)
		return append([]Effect{Publish{messages.Notice{Text: problems}}, m.record(messages.Usage{}, late)}, m.next()...)
	case r.cancelled, r.Steerable && len(m.steering) > 0:
		return m.next()
	case r.Reminds && !v.reminded:
		v.reminded = true
		reminder := note("[Note from zettcode: you have changed code and run nothing since. If a build or a test can check the change, run it now. " + report)
		return append([]Effect{m.record(messages.Usage{}, reminder)}, m.next()...)
	}
	return m.end(messages.StopDone, nil)
}

// checked goes on after the check has run.
func (m *Machine) checked(failed bool) []Effect {
	r := m.run
	spent := r.verification.checks > MostCheckRetries || r.iterations >= r.Limits.MaxIterations
	switch {
	case r.cancelled, failed && !spent, !failed && len(m.steering) > 0:
		return m.next()
	case failed:
		return m.end(messages.StopCheckFailed, fmt.Errorf("the check still fails: %s", r.Check.Action.Subject))
	}
	return m.end(messages.StopDone, nil)
}

// checkLabel tells the model what the output of a check is.
func checkLabel(call *messages.ToolCall, failed bool) string {
	if failed {
		return fmt.Sprintf("[The work is done only when my check `%s` passes, and it failed. Fix the cause, not the check. It runs again when you answer. Its output:]\n", call.Action.Subject)
	}
	return fmt.Sprintf("[My check `%s` passed:]\n", call.Action.Subject)
}
