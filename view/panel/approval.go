package panel

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/view/keys"
	"github.com/zettcode/zettcode/view/text"
	"github.com/zettcode/zettcode/view/theme"
)

// Approval asks whether a call may run.
type Approval struct {
	Request messages.Approval
	Decide  func(messages.Decision)

	subject []text.Line
	width   int
	window
}

type choice struct {
	key         keys.Key
	short, long string
	decision    messages.Decision
}

func (a *Approval) choices() []choice {
	all := []choice{
		{"y", "yes", "Yes, this once", messages.Allow},
		{"a", "all", "Yes, and every other command of this run", messages.AllowRun},
		{"p", "remember", "Yes, and this exact command for the rest of the session", messages.AllowCommand},
		{"esc", "no", "No", messages.Deny},
	}
	if !a.Request.Repeatable {
		return slices.Delete(all, 1, 3)
	}
	return all
}

// Key implements [Panel].
func (a *Approval) Key(key keys.Key) bool {
	a.scroll(key, &a.top)
	for _, choice := range a.choices() {
		if choice.key == key {
			a.Decide(choice.decision)
			return true
		}
	}
	return false
}

// Wants reports whether the key means something here.
func (a *Approval) Wants(key keys.Key) bool {
	return a.scroll(key, new(int)) || slices.ContainsFunc(a.choices(), func(c choice) bool { return c.key == key })
}

// View implements [Panel].
func (a *Approval) View(width, height int) View {
	view := View{Title: "Run this command?", Tone: theme.Warning}
	if a.Request.Command == "" {
		view.Title = "Allow " + a.Request.Tool + "?"
	}
	if width != a.width {
		a.width, a.subject = width, a.layOutSubject(width)
	}
	reason := text.Muted.Wrap(a.Request.Reason, width)
	key := text.Fg(theme.Warning).With(text.Bold)
	var brief text.Line
	footer := slices.Concat(reason, []text.Line{nil})
	for _, choice := range a.choices() {
		footer = append(footer, append(key.Line(string(choice.key)).Pad(5), text.Plain.Span(choice.long)))
		brief = append(brief, key.Span(string(choice.key)), text.Plain.Span(" "+choice.short+"  "))
	}
	body := a.subject
	if height < len(footer)+min(len(body), 6) { // In a small window the reason scrolls with the command.
		body, footer = slices.Concat(body, reason), brief.Wrap(width)
	}
	view.Lines = append(a.cut(body, height-len(footer)), footer...)
	if hidden := a.total - a.top - a.height; hidden > 0 {
		view.Title += fmt.Sprintf(" ↓ %d more", hidden)
	}
	view.Hint = strings.TrimSuffix(a.position(), " · ")
	return view
}

// layOutSubject shows all of the command, with a mark where each of its own lines starts.
func (a *Approval) layOutSubject(width int) []text.Line {
	var lines []text.Line
	mark := "$ "
	if a.Request.Command == "" {
		mark = "  "
	}
	for line := range strings.SplitSeq(cmp.Or(a.Request.Command, a.Request.Path), "\n") {
		for _, row := range text.Hang(text.Strong.Line(unhide(line)).Chop(width-2), text.Muted.With(text.Decor).Span(mark), text.Gap(2)) {
			lines = append(lines, row.Pad(width).On(theme.Surface))
		}
		mark = "> "
	}
	return lines
}

// unhide spells out the characters that look like nothing, or like a space that they are not.
func unhide(s string) string {
	var b strings.Builder
	for _, r := range s {
		if r > unicode.MaxASCII && unicode.In(r, unicode.Cf, unicode.Zs, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point) {
			fmt.Fprintf(&b, "<U+%04X>", r)
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}
