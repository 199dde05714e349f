package turn

import (
	"bytes"
	"fmt"

	"github.com/zettcode/zettcode/messages"
)

// NotRun is the result of a call that a cancel kept from starting.
const NotRun = "Cancelled before it started. It had no effect."

// batch is the calls of one reply.
type batch struct {
	calls []*messages.ToolCall
	// failed has an entry for each call with a result.
	failed map[string]bool
	// allowance is how many tokens the remaining results may take. It lets
	// the model see every batch whole, however near the window's end it comes.
	allowance int
}

// Resulted takes the result of one call.
func (m *Machine) Resulted(result *messages.Message) []Effect {
	return []Effect{m.record(messages.Usage{}, m.accept(result))}
}

func (m *Machine) accept(result *messages.Message) *messages.Message {
	const leastPerResult = 100
	b := &m.run.batch
	if b.failed == nil {
		b.failed = map[string]bool{}
	}
	b.failed[result.Result.CallID] = result.Result.IsError
	// A side question keeps no track of its reads, and a compaction that is near would drop the earlier one.
	if r := m.run; r.Compacts && m.history.tokens(r.Limits.Overhead)+result.Tokens() < min(r.Limits.CompactAt, m.window()*9/10) {
		m.history.shortenReread(result)
	}
	most := max(b.allowance-leastPerResult*(len(b.calls)-len(b.failed)), leastPerResult)
	if text := result.Text(); messages.EstimateTokens(text) > most {
		result.Parts[0] = messages.Text(shorten(text, most, "cut to fit the context window; ask for less at a time"))
		result.Result.Seen = nil
	}
	b.allowance -= result.Tokens()
	if command := m.run.Command; command != nil {
		result.Role, result.Kind, result.Result.Command = messages.RoleUser, messages.KindShell, command
		told := fmt.Sprintf("[I ran a command myself, with the arguments %s. Its output:]\n", command.Arguments)
		result.Parts = append([]messages.Part{messages.Text(told)}, result.Parts...)
	}
	return result
}

// BatchEnded gives each call that has no result an error with this text, and goes on.
func (m *Machine) BatchEnded(missing string) []Effect {
	r := m.run
	var added []*messages.Message
	warn := false
	for _, call := range r.batch.calls {
		if _, answered := r.batch.failed[call.ID]; !answered {
			added = append(added, m.accept(call.Failure(missing)))
		}
		warn = r.repeats.observe(call, r.batch.failed[call.ID]) || warn
	}
	if warn && !r.cancelled {
		added = append(added, note(
			"[Note from zettcode: the same call has now failed three times in a row. Do not repeat it. Read the error and change your approach, or tell the user what blocks you.]"))
	}
	if len(added) == 0 {
		return m.next()
	}
	return append([]Effect{m.record(messages.Usage{}, added...)}, m.next()...)
}

// repeats counts identical failing calls in a row.
type repeats struct {
	last  *messages.ToolCall
	count int
}

// observe reports whether the call is the third, sixth, ... of its kind.
func (r *repeats) observe(call *messages.ToolCall, failed bool) bool {
	if !failed {
		*r = repeats{}
		return false
	}
	if r.last == nil || r.last.Name != call.Name || !bytes.Equal(r.last.Arguments, call.Arguments) {
		*r = repeats{last: call}
	}
	r.count++
	return r.count%3 == 0
}
