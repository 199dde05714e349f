package panel

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/zettcode/zettcode/internal/plain"
	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/view/internal/text"
	"github.com/zettcode/zettcode/view/internal/theme"
	"github.com/zettcode/zettcode/view/internal/transcript"
)

// NewApproval asks whether a call may run. For a host, the request's command is the one that wants it.
func NewApproval(request messages.Approval, respond func(messages.Response)) *Confirm {
	c := &Confirm{Title: "Allow " + request.Tool + "?", Tone: theme.Warning, Reason: request.Reason, Choices: approvalChoices(request, respond)}
	preview := transcript.NewPreview(request.Path, escapeInvisible(request.Diff))
	switch {
	case request.Host != "":
		c.Title = "Connect to this host?"
	case request.Job != 0:
		c.Title = fmt.Sprintf("Type this into job %d?", request.Job)
	case request.Command != "":
		c.Title = "Run this command?"
	case preview.Files > 1:
		c.Title = fmt.Sprintf("Change these %d files? +%d -%d", preview.Files, preview.Added, preview.Removed)
	case request.Diff != "":
		c.Title = fmt.Sprintf("Change this file? +%d -%d", preview.Added, preview.Removed)
	}
	above := 0
	c.Body = func(width int) []text.Line {
		lines := approvalSubject(request, preview.Files > 1, width)
		above = len(lines)
		return append(lines, preview.Lines(width)...)
	}
	c.Colour = func(body []text.Line, from, to int) { preview.Colour(body[above:], from-above, to-above) }
	return c
}

// approvalSubject leaves out the path if the diff names several.
func approvalSubject(request messages.Approval, severalFiles bool, width int) (lines []text.Line) {
	if request.Agent != "" {
		lines = append(lines, text.Line{text.Muted.Span("From subagent "), text.Fg(theme.Link).With(text.Bold).Span(request.Agent)}.Fit(width))
	}
	if request.Host != "" {
		lines = append(lines, Verbatim(request.Host, "→ ", width)...)
	}
	switch {
	case request.URL != "":
		lines = append(lines, Verbatim(request.URL, "  ", width)...)
	case request.Job != 0:
		lines = append(lines, Verbatim(cmp.Or(strings.TrimSuffix(request.Command, "\n"), "(Enter)"), "> ", width)...)
	case request.Command != "":
		lines = append(lines, Verbatim(request.Command, "$ ", width)...)
	case severalFiles:
	case request.Path != "" || request.Host == "":
		lines = append(lines, Verbatim(cmp.Or(request.Path, request.Tool), "  ", width)...)
	}
	return lines
}

func approvalChoices(request messages.Approval, respond func(messages.Response)) []Choice {
	as := func(decision messages.Decision) func() {
		return func() { respond(messages.Response{ID: request.ID, Decision: decision}) }
	}
	choices := []Choice{{Key: "y", Short: "yes", Long: "Yes, this once", Do: as(messages.Allow)}}
	if request.Host != "" {
		choices[0].Short, choices[0].Long, choices[0].Lasting = "for this session", "Yes, for the rest of the session", true
	}
	if request.Repeatable {
		choices = append(choices, Choice{Key: "a", Short: "all", Long: "Yes, and every other command of this run", Lasting: true, Do: as(messages.AllowRun)})
	}
	if request.Repeatable && request.Job == 0 {
		choices = append(choices, Choice{Key: "p", Short: "remember", Long: "Yes, and this exact command for the rest of the session", Lasting: true, Do: as(messages.AllowCommand)})
	}
	if len(request.Rules) > 0 {
		always := Choice{Key: "r", Short: "save rule", Long: "Yes, and always allow in this workspace:", Lasting: true, Do: as(messages.AllowAlways)}
		for _, rule := range request.Rules {
			always.Details = append(always.Details, plain.Rule(rule))
		}
		choices = append(choices, always)
	}
	return append(choices,
		Choice{Key: "n", Short: "say why", Long: "No, and tell it why", Tell: func(why string) {
			respond(messages.Response{ID: request.ID, Decision: messages.Deny, Reason: why})
		}},
		Choice{Key: "esc", Short: "no", Long: "No", Do: as(messages.Deny)})
}
