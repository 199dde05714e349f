package panel

import (
	"cmp"
	"slices"

	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/view/internal/text"
	"github.com/zettcode/zettcode/view/internal/theme"
)

// NewApproval asks whether a call may run.
func NewApproval(request messages.Approval, decide func(messages.Decision)) *Confirm {
	as := func(decision messages.Decision) func() { return func() { decide(decision) } }
	c := &Confirm{Title: "Run this command?", Tone: theme.Warning, Reason: request.Reason, Choices: []Choice{
		{"y", "yes", "Yes, this once", as(messages.Allow)},
		{"a", "all", "Yes, and every other command of this run", as(messages.AllowRun)},
		{"p", "remember", "Yes, and this exact command for the rest of the session", as(messages.AllowCommand)},
		{"esc", "no", "No", as(messages.Deny)},
	}}
	if !request.Repeatable {
		c.Choices = slices.Delete(c.Choices, 1, 3)
	}
	mark := "$ "
	if request.Command == "" {
		c.Title, mark = "Allow "+request.Tool+"?", "  "
	}
	c.Body = func(width int) []text.Line {
		lines := Verbatim(cmp.Or(request.Command, request.Path), mark, width)
		if request.Agent == "" {
			return lines
		}
		asker := text.Line{text.Muted.Span("From subagent "), text.Fg(theme.Link).With(text.Bold).Span(request.Agent)}
		return append([]text.Line{asker.Fit(width)}, lines...)
	}
	return c
}
