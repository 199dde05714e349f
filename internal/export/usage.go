package export

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/zettcode/zettcode/internal/plain"
	"github.com/zettcode/zettcode/internal/store"
	"github.com/zettcode/zettcode/messages"
)

// modelUsage is what the exported replies of one model took.
type modelUsage struct {
	model string
	messages.Usage
}

// usageLines returns a line for each model that replied, in the order of their first replies, and one for the session if it spent something else.
func usageLines(history []*messages.Message, spent messages.Usage) []string {
	var models []modelUsage
	exported := 0
	for _, message := range history {
		if message.Role != messages.RoleAssistant || message.Aside {
			continue
		}
		model := modelOf(message)
		at := slices.IndexFunc(models, func(m modelUsage) bool { return m.model == model })
		if at < 0 {
			at, models = len(models), append(models, modelUsage{model: model})
		}
		if message.Usage != nil {
			models[at].Usage = models[at].Add(*message.Usage)
			exported += message.Usage.TotalTokens()
		}
	}
	if tokens := spent.TotalTokens(); tokens > 0 && tokens != exported {
		models = append(models, modelUsage{"All calls of this session, subagents included", spent})
	}
	var lines []string
	for _, m := range models {
		if m.model != "" || m.TotalTokens() > 0 {
			lines = append(lines, m.line())
		}
	}
	return lines
}

// modelOf prefers the origin, since a fallback or a run's own model is not the session's choice.
func modelOf(reply *messages.Message) string {
	origin := store.ParseOrigin(reply.Origin)
	if origin.Model == "" && reply.Choice != nil {
		return cmp.Or(reply.Choice.Model, reply.Choice.Name)
	}
	return cmp.Or(origin.Model, origin.Name)
}

func (m modelUsage) line() string {
	line := cmp.Or(m.model, "unknown model")
	if m.TotalTokens() > 0 {
		line += fmt.Sprintf(" · %s tokens in, %s of them cached · %s out", plain.Tokens(m.InputTokens), plain.Tokens(m.CacheReadTokens), plain.Tokens(m.OutputTokens))
	}
	if m.Cost > 0 {
		line += " · " + plain.Money(m.Cost)
	}
	return line
}
