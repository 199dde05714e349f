package turn

import (
	"fmt"
	"slices"

	"github.com/zettcode/zettcode/messages"
)

// NotRun is the result of a call that a cancel kept from starting.
const NotRun = "Cancelled before it started. It had no effect."

// batch is the calls of one reply.
type batch struct {
	calls []*messages.ToolCall
	// own marks a batch whose one call is the user's command or check.
	own bool
	// failed has an entry for each call with a result.
	failed map[string]bool
	// exchanges has the results before they are cut to fit.
	exchanges []exchange
	// allowance is how many tokens the remaining results may take. It lets
	// the model see every batch whole, however near the window's end it comes.
	allowance int
}

// runCommand starts a command of the user's.
func (m *Machine) runCommand(call *messages.ToolCall) []Effect {
	m.run.batch = batch{calls: []*messages.ToolCall{call}, own: true, allowance: m.room() / 2}
	return []Effect{Publish{messages.ToolStarted{Call: call}}, RunTools{Calls: m.run.batch.calls, Own: true}}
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
	if due, _ := m.compactionDue(); m.run.Compacts && !due {
		m.history.shortenReread(result)
	}
	if i := slices.IndexFunc(b.calls, func(call *messages.ToolCall) bool { return call.ID == result.Result.CallID }); i >= 0 {
		b.exchanges = append(b.exchanges, exchange{call: b.calls[i], parts: slices.Clone(result.Parts), waited: result.Result.Waited})
	}
	most := max(b.allowance-leastPerResult*(len(b.calls)-len(b.failed)), leastPerResult)
	if text := result.Text(); messages.EstimateTokens(text) > most {
		result.Parts[0] = messages.Text(shorten(text, most, "cut to fit the context window; ask for less at a time"))
		result.Result.Seen = nil
	}
	b.allowance -= result.Tokens()
	if b.own {
		command := b.calls[0]
		result.Role, result.Kind, result.Result.Command = messages.RoleUser, messages.KindShell, command
		told := fmt.Sprintf("[I ran a command myself, with the arguments %s. Its output:]\n", command.Arguments)
		if m.run.verification.check != nil {
			told = m.takeCheck(result)
		}
		result.Parts = append([]messages.Part{messages.Text(told)}, result.Parts...)
	}
	return result
}

// BatchEnded gives each call that has no result an error with this text, and goes on.
func (m *Machine) BatchEnded(missing string) []Effect {
	r := m.run
	var added []*messages.Message
	for _, call := range r.batch.calls {
		if _, answered := r.batch.failed[call.ID]; !answered {
			added = append(added, m.accept(call.Failure(missing)))
		}
	}
	if !r.cancelled && !r.batch.own && r.loop.observe(r.batch.exchanges) {
		added = append(added, note(loopNote))
	}
	var effects []Effect
	if len(added) > 0 {
		effects = append(effects, m.record(messages.Usage{}, added...))
	}
	if r.batch.own && r.verification.check != nil {
		return append(effects, m.checked(r.batch.failed[r.batch.calls[0].ID])...)
	}
	return append(effects, m.next()...)
}
