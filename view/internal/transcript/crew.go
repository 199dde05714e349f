package transcript

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/zettcode/zettcode/internal/plain"
	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/view/internal/text"
	"github.com/zettcode/zettcode/view/internal/theme"
)

// crew is the subagents of one reply, a line each. Folded, it shows the few that matter most. Open, it shows all, with their answers.
type crew struct {
	fold
	members []*member
	// rows is what stands under the heading. It is nil after a change.
	rows []crewRow
}

const crewRows = 8

type member struct {
	toolRow
	status messages.SubagentUpdated
}

// crewRow is a member's line, or a page of its answer. The zero one counts those that are left out.
type crewRow struct {
	*member
	page string
}

// phase is how far a member is, in the order in which they deserve a row.
type phase int

const (
	running phase = iota
	failed
	queued
	done
)

var phases = [...]struct {
	word, mark string
	tone       theme.Token
}{
	running: {"running", "○ ", theme.ToolRunning},
	failed:  {"failed", "✗ ", theme.ToolFailed},
	queued:  {"queued", "◌ ", theme.Muted},
	done:    {"done", "● ", theme.ToolDone},
}

func (m *member) phase() phase {
	switch {
	case m.result == nil && (m.status.Queued || m.status.SessionID == ""):
		return queued
	case m.result == nil:
		return running
	case m.result.IsError:
		return failed
	}
	return done
}

// Child is a subagent that has a transcript to open.
type Child struct{ ID, Name string }

func (c *crew) childAt(part int) Child {
	if part == 0 || part >= c.parts() || c.rows[part-1].member == nil || c.rows[part-1].page != "" {
		return Child{}
	}
	m := c.rows[part-1].member
	if m.result != nil {
		return Child{m.result.Display.Subagent, m.action.Subject}
	}
	return Child{m.status.SessionID, m.action.Subject}
}

func (c *crew) busy() bool {
	return slices.ContainsFunc(c.members, func(m *member) bool { return m.result == nil })
}

func (c *crew) toggle() { c.open, c.rows = !c.open, nil }

func (c *crew) parts() int {
	if c.rows == nil {
		c.arrange()
	}
	return 1 + len(c.rows)
}

func (c *crew) arrange() {
	shown := c.members
	if !c.open && len(shown) > crewRows+1 {
		first := slices.SortedStableFunc(slices.Values(shown), func(a, b *member) int { return int(a.phase() - b.phase()) })[:crewRows]
		shown = slices.DeleteFunc(slices.Clone(shown), func(m *member) bool { return !slices.Contains(first, m) })
	}
	for _, m := range shown {
		if c.rows = append(c.rows, crewRow{member: m}); c.open {
			for _, page := range text.Pages(m.output) {
				c.rows = append(c.rows, crewRow{m, page})
			}
		}
	}
	if len(shown) < len(c.members) {
		c.rows = append(c.rows, crewRow{})
	}
}

func (c *crew) layout(part, width int) []text.Line {
	if part == 0 {
		return []text.Line{c.heading(width)}
	}
	switch row := c.rows[part-1]; {
	case row.member == nil:
		return text.Indent([]text.Line{more(len(c.members)-crewRows, "task").Fit(width - gutter)}, gutter)
	case row.page != "":
		return text.Indent(newOutput("", row.result.IsError).all(row.page, width-2*gutter), 2*gutter)
	default:
		return text.Indent([]text.Line{c.line(row.member, width-gutter)}, gutter)
	}
}

func (c *crew) heading(width int) text.Line {
	var counts [len(phases)]int
	for _, m := range c.members {
		counts[m.phase()]++
	}
	whole, verb := phases[done], c.members[0].action.Done
	if c.busy() {
		whole, verb = phases[running], c.members[0].action.Doing
	} else if counts[failed] == len(c.members) {
		whole = phases[failed]
	}
	line := text.Line{text.Fg(whole.tone).With(text.Decor).Span(whole.mark), text.Strong.Span(verb + " "), text.Fg(theme.ToolSubject).Span(plain.Count(len(c.members), "task"))}
	for p, count := range counts {
		if count > 0 && count < len(c.members) {
			line = append(line, text.Muted.Span(fmt.Sprintf(" · %d %s", count, phases[p].word)))
		}
	}
	if hint := text.Muted.With(text.Decor).Line("click one to open it"); line.Width()+hint.Width()+2 <= width {
		return text.Spread(line, hint, width)
	}
	return line.Fit(width)
}

func (c *crew) line(m *member, width int) text.Line {
	label := func(m *member) text.Line {
		return text.Line{text.Plain.Span(m.action.Subject), text.Muted.Span(strings.TrimRight(" "+m.action.Detail, " "))}.Fit(width * 2 / 5)
	}
	column := 0
	for _, other := range c.members[:min(len(c.members), 2*crewRows)] {
		column = max(column, label(other).Width())
	}
	p := phases[m.phase()]
	doing, figures := cmp.Or(m.status.Activity, p.word), spent(m.status)
	if m.result != nil {
		opening, _, _ := strings.Cut(m.output, "\n")
		doing, figures = gist(opening), m.result.Display.Summary
	}
	if m.result != nil && c.open {
		doing = ""
	}
	line := append(label(m).Pad(column).After(text.Fg(p.tone).With(text.Decor).Span(p.mark)), text.Fg(theme.ToolOutput).Span("  "+doing))
	if width < 60 || m.phase() == failed {
		return line.Fit(width)
	}
	return text.Spread(line, text.Muted.Line(" "+figures), width)
}

// spent says how many calls and tokens a subagent has used so far.
func spent(status messages.SubagentUpdated) string {
	var words []string
	if status.Calls > 0 {
		words = append(words, plain.Count(status.Calls, "call"))
	}
	if tokens := status.Usage.TotalTokens(); tokens > 0 {
		words = append(words, plain.Tokens(tokens)+" tokens")
	}
	return strings.Join(words, ", ")
}
