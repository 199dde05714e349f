package transcript

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"github.com/zettcode/zettcode/internal/diff"
	"github.com/zettcode/zettcode/internal/excerpt"
	"github.com/zettcode/zettcode/internal/plain"
	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/view/internal/links"
	"github.com/zettcode/zettcode/view/internal/text"
	"github.com/zettcode/zettcode/view/internal/theme"
)

const (
	previewLines = 5
	previewTodos = 12
	headingLines = 2
)

// toolRow is a call as a line of a log, with what came of it underneath.
type toolRow struct {
	fold
	action messages.Action
	// output is the live tail while the call runs, and then its result.
	output string
	// resultText is the result as the model got it.
	resultText string
	result     *messages.ToolResult
	body       body
	// waits is set while the user is asked, and denied if the answer was no.
	waits, denied bool
	links         *links.Finder
}

// phase is how far a call is. A folded group of subagents shows the earlier phases first.
type phase int

const (
	running phase = iota
	failed
	queued
	done
)

var phases = [...]struct {
	word, sign string
	tone       theme.Token
}{
	running: {"running", "○ ", theme.ToolRunning},
	failed:  {"failed", "✗ ", theme.ToolFailed},
	queued:  {"queued", "◌ ", theme.Muted},
	done:    {"done", "● ", theme.ToolDone},
}

func (p phase) mark() text.Span { return text.Fg(phases[p].tone).With(text.Decor).Span(phases[p].sign) }

func (r *toolRow) phase() phase {
	switch {
	case r.result == nil:
		return running
	case r.result.IsError:
		return failed
	}
	return done
}

// body is what stands under a finished call.
type body interface {
	// entry is the whole of it.
	entry
	searchable
	preview(width int) []text.Line
}

func (r *toolRow) finish(event messages.ToolFinished) {
	r.resultText = event.Text
	r.result, r.output = event.ToolResult, strings.Trim(strings.TrimSuffix(event.Text, event.Display.Problems), "\n")
	if event.Display.Quiet {
		r.output = ""
	}
}

func (r *toolRow) busy() bool { return r.result == nil }

func (r *toolRow) headingOnly() bool {
	return r.output == "" && (r.result == nil || r.result.Display.Diff == "" && r.result.Display.Todos == nil && r.result.Display.Problems == "")
}

// content waits until the row is seen, which most rows of a resumed session never are.
func (r *toolRow) content() body {
	if r.body != nil {
		return r.body
	}
	display := r.result.Display
	switch {
	case display.Diff != "":
		r.body = newDiffView(r.action.Subject, diff.Parse(display.Diff)...)
	case display.Todos != nil:
		r.body = todos(*display.Todos)
	case r.result.IsError && r.action.Kind == messages.ToolExecute:
		failure := r.finishedOutput(r.output, true)
		failure.showsFailure = true
		r.body = failure
	default:
		r.body = r.finishedOutput(r.output, r.result.IsError)
	}
	switch {
	case display.Problems == "":
	case display.Diff == "" && display.Todos == nil && r.output == "":
		r.body = r.finishedOutput(display.Problems, true)
	default:
		r.body = stacked{r.body, r.finishedOutput(display.Problems, true)}
	}
	return r.body
}

// finishedOutput has links, which the tail of a running call changes too often for.
func (r *toolRow) finishedOutput(s string, failed bool) *output {
	o := newOutput(s, failed)
	o.links = r.links
	return o
}

// stacked is one body above another.
type stacked struct{ above, below body }

func (s stacked) parts() int { return s.above.parts() + s.below.parts() }

func (s stacked) layout(part, width int) []text.Line {
	if part < s.above.parts() {
		return s.above.layout(part, width)
	}
	return s.below.layout(part-s.above.parts(), width)
}

func (s stacked) preview(width int) []text.Line {
	return slices.Concat(s.above.preview(width), s.below.preview(width))
}

func (r *toolRow) parts() int {
	if r.open && r.result != nil {
		return 1 + r.content().parts()
	}
	return 2
}

func (r *toolRow) layout(part, width int) []text.Line {
	if part == 0 {
		return r.heading(width)
	}
	width -= gutter
	switch {
	case r.result == nil:
		return text.Indent(r.tail(width), gutter)
	case r.open:
		return text.Indent(r.content().layout(part-1, width), gutter)
	}
	return text.Indent(r.content().preview(width), gutter)
}

// words returns the row's verb, and what it ends with. Only a call that is under way is "Running", and only one that ran "Ran".
func (r *toolRow) words() (verb, state string) {
	switch {
	case r.result == nil && r.waits:
		return r.action.Verb(), "waiting for approval"
	case r.result == nil:
		return r.action.Doing, ""
	case r.result.Ran():
		return r.action.Done, r.result.Display.Summary
	case r.denied:
		return r.action.Verb(), "denied"
	}
	return r.action.Verb(), ""
}

func (r *toolRow) heading(width int) []text.Line {
	verb, state := r.words()
	subject := r.action.Subject
	if !r.open {
		subject = plain.Line(subject, max(headingLines*width-40, 30))
	}
	var lines []text.Line
	line := text.Strong.Line(verb + " ")
	for i, piece := range strings.Split(subject, "\n") {
		if i > 0 {
			lines, line = append(lines, line.Wrap(width-gutter)...), nil
		}
		line = append(line, r.linkedSubject(piece)...)
	}
	if r.action.Detail != "" {
		line = append(line, r.links.Link(text.Line{text.Plain.Span(" " + r.action.Detail)})...)
	}
	if state != "" {
		line = append(line, text.Muted.Span(" · "+state))
	}
	return text.Hang(append(lines, line.Wrap(width-gutter)...), r.phase().mark(), text.Gap(gutter))
}

// linkedSubject returns a line of the subject. That of a call on a file is one path, whatever it holds.
func (r *toolRow) linkedSubject(piece string) text.Line {
	span := text.Fg(theme.ToolSubject).Span(piece)
	if kind := r.action.Kind; (kind == messages.ToolRead || kind == messages.ToolEdit) && span.Text == r.action.Subject {
		span.Link = r.links.File(piece)
		return text.Line{span}
	}
	return r.links.Link(text.Line{span})
}

// latest is the end of what a running call has printed.
func (r *toolRow) latest() string {
	return strings.TrimRight(plain.Tail(r.output, text.PageBytes), "\n")
}

func (r *toolRow) tail(width int) []text.Line {
	latest := r.latest()
	if r.open || latest == "" {
		return newOutput(latest, false).all(latest, width)
	}
	lines := strings.Split(latest, "\n")
	return newOutput(strings.Join(lines[max(len(lines)-previewLines, 0):], "\n"), false).preview(width)
}

// output is the text of a result.
type output struct {
	style text.Style
	whole string
	pages []string
	// showsFailure has the preview show what went wrong, which is seldom at the start.
	showsFailure bool
	links        *links.Finder
}

func newOutput(s string, failed bool) *output {
	o := &output{style: text.Fg(theme.ToolOutput), whole: outlineJSON(s)}
	if failed {
		o.style.Toward, o.style.Mix = theme.ToolFailed, 150
	}
	o.pages = text.Pages(o.whole)
	return o
}

func (o *output) parts() int                         { return len(o.pages) }
func (o *output) layout(part, width int) []text.Line { return o.all(o.pages[part], width) }

func (o *output) all(s string, width int) []text.Line {
	return withBar(o.style.WrapLinked(s, width-2, o.links.Link))
}

func (o *output) preview(width int) []text.Line {
	count := strings.Count(o.whole, "\n") + 1
	if count == 1 && len(o.whole) < previewLines*(width-2) {
		return o.all(o.whole, width) // One sentence, such as an error, is better wrapped than cut.
	}
	shown := strings.SplitN(o.whole, "\n", previewLines+1)[:min(count, previewLines)]
	if o.showsFailure && count > previewLines {
		shown = excerpt.Failure(o.whole, previewLines)
	}
	var lines []text.Line
	for _, line := range shown {
		lines = append(lines, o.links.Link(o.style.Line(plain.Head(strings.TrimRight(line, "\r\n"), text.PageBytes)).Fit(width-2)))
	}
	if count > len(shown) {
		lines = append(lines, expandHint(count-len(shown), "line").Fit(width-2))
	}
	return withBar(lines)
}

func withBar(lines []text.Line) []text.Line {
	bar := text.Border.Span("│ ")
	return text.Hang(lines, bar, bar)
}

// outlineJSON turns a result that is one line of JSON into an outline of "name: value".
func outlineJSON(s string) string {
	var indented bytes.Buffer
	if !strings.HasPrefix(s, `{"`) && !strings.HasPrefix(s, `[{"`) || strings.Contains(s, "\n") || json.Indent(&indented, []byte(s), "", "  ") != nil {
		return s
	}
	var outline strings.Builder
	for line := range strings.Lines(indented.String()) {
		body := strings.TrimLeft(line, " ")
		if strings.Trim(body, "{}[],\n") == "" {
			continue
		}
		outline.WriteString(line[2 : len(line)-len(body)])
		for body = strings.TrimRight(body, "{[,\n"); body != ""; {
			var word string
			decoder := json.NewDecoder(strings.NewReader(body))
			if body[0] == '"' && decoder.Decode(&word) == nil {
				body = body[decoder.InputOffset():]
			} else if rest, isName := strings.CutPrefix(body, ": "); isName {
				word, body = ": ", rest
			} else {
				word, body = body, ""
			}
			outline.WriteString(word)
		}
		outline.WriteByte('\n')
	}
	return strings.TrimRight(outline.String(), "\n")
}

// todos is the model's plan.
type todos []messages.Todo

func (todos) parts() int                        { return 1 }
func (t todos) layout(_, width int) []text.Line { return Todos(t, width) }

// preview shows of a long list the stretch in which the work stands.
func (t todos) preview(width int) []text.Line {
	if len(t) <= previewTodos+1 {
		return Todos(t, width)
	}
	next := slices.IndexFunc(t, func(todo messages.Todo) bool { return todo.Status != messages.TodoCompleted })
	first := min(max(next-2, 0), len(t)-previewTodos)
	return append(Todos(t[first:first+previewTodos], width), expandHint(len(t)-previewTodos, "todo").Fit(width))
}

// Todos lays out a todo list.
func Todos(list []messages.Todo, width int) []text.Line {
	var lines []text.Line
	for _, todo := range list {
		mark, style := text.Muted.Span("○ "), text.Plain
		switch todo.Status {
		case messages.TodoCompleted:
			mark, style = text.Fg(theme.Success).Span("✓ "), text.Muted.With(text.Strike)
		case messages.TodoInProgress:
			mark, style = text.Accent.Span("▸ "), text.Strong
		}
		lines = append(lines, style.Item(mark, todo.Content, width)...)
	}
	return lines
}
