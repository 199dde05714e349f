package panel

import (
	"fmt"
	"slices"
	"strings"

	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/view/internal/keys"
	"github.com/zettcode/zettcode/view/internal/term"
	"github.com/zettcode/zettcode/view/internal/text"
	"github.com/zettcode/zettcode/view/internal/theme"
)

// Question is something that the model asks: its options, and a line for the user's own words.
type Question struct {
	question messages.Question
	answer   func(messages.Answer)

	// at is an option, or the send row behind them.
	at     int
	ticked []bool
	words  field
	// typing means that the options are folded away.
	typing bool
	warned bool
	// rows has the option that each line of the last layout belongs to, or -1.
	rows []int
	// reading means that the window was moved by hand.
	reading bool
	window
}

// NewQuestion returns the panel. It answers with nothing if the user declines.
func NewQuestion(question messages.Question, answer func(messages.Answer)) *Question {
	return &Question{question: question, answer: answer, ticked: make([]bool, len(question.Options)), typing: len(question.Options) == 0}
}

func (q *Question) count() int {
	if q.question.AllowMultiple && len(q.ticked) > 0 {
		return len(q.ticked) + 1
	}
	return len(q.ticked)
}

// Key implements [Panel].
func (q *Question) Key(key keys.Key) bool {
	warned, step := q.warned, 0
	q.warned, q.reading = false, key == "pgup" || key == "pgdn"
	switch {
	case cancels(key):
		q.answer(nil)
		return true
	case key == "enter":
		return q.enter(warned)
	case q.reading:
		q.scroll(key, &q.top)
	case q.scroll(key, &step):
		if !q.typing {
			q.at = (q.at + step + q.count()) % q.count()
		}
		q.typing = q.count() == 0
	case q.words.Key(key):
		q.typing = !q.words.Empty() || q.count() == 0
	}
	return false
}

func (q *Question) enter(warned bool) bool {
	answer := q.chosen()
	switch {
	case q.typing || q.at == len(q.ticked):
	case q.question.AllowMultiple:
		q.ticked[q.at] = !q.ticked[q.at]
		return false
	case len(answer) > 0 && !warned:
		q.warned = true
		return false
	default:
		answer = messages.Answer{q.question.Options[q.at]}
	}
	if len(answer) > 0 {
		q.answer(answer)
	}
	return len(answer) > 0
}

// chosen returns the ticked options and then the user's words, unless they repeat one.
func (q *Question) chosen() messages.Answer {
	var answer messages.Answer
	for i, option := range q.question.Options {
		if q.ticked[i] {
			answer = append(answer, option)
		}
	}
	if words := q.words.value(); words != "" && !slices.ContainsFunc(answer, func(option string) bool { return strings.EqualFold(option, words) }) {
		answer = append(answer, words)
	}
	return answer
}

// Paste implements [Paster].
func (q *Question) Paste(s string) {
	q.words.Editor.Paste(s, 1)
	q.typing = true
}

// Click implements [Clicker].
func (q *Question) Click(line int) bool {
	if line < 0 || line >= q.height || q.top+line >= len(q.rows) || q.rows[q.top+line] < 0 {
		return false
	}
	q.at = q.rows[q.top+line]
	return q.Key("enter")
}

// View implements [Panel].
func (q *Question) View(width, height int) View {
	view := View{Title: "Question", Tone: theme.Secondary}
	if q.question.Total > 1 {
		view.Title += fmt.Sprintf(" (%d of %d)", q.question.Number, q.question.Total)
	}
	lines := text.Strong.Wrap(q.question.Text, width)
	if last := len(lines) - 1; q.warned && last >= 0 {
		lines = append(lines[:last], append(lines[last], text.Fg(theme.Warning).Span("  one answer only")).Wrap(width)...)
	}
	q.rows = slices.Repeat([]int{-1}, len(lines))
	for i := 0; i < q.count() && !q.typing; i++ {
		option := q.option(i, width)
		lines, q.rows = append(lines, option...), append(q.rows, slices.Repeat([]int{i}, len(option))...)
		if i == q.at && !q.reading {
			q.reveal(len(lines)-1, height-1)
		}
	}
	view.Lines = q.cut(lines, height-1)

	line, x := q.words.view(text.Line{text.Accent.Span("› ")}, q.hint(), width)
	if q.typing {
		line, x = q.words.view(text.Line{pointer(true)}, q.hint(), width)
		line = line.Pad(width).On(theme.Highlight)
	}
	view.Cursor, view.Lines = &term.Point{X: x, Y: len(view.Lines)}, append(view.Lines, line)
	switch {
	case q.total > q.height:
		view.Hint = "pgup/pgdn show the rest"
	case q.typing && q.count() > 0:
		view.Hint = "enter sends · up/down bring back the options"
	}
	return view
}

func (q *Question) hint() string {
	switch {
	case q.count() == 0:
		return "type an answer, enter sends · esc cancels"
	case q.question.AllowMultiple:
		return "up/down choose, enter ticks · or type an answer · esc cancels"
	}
	return "up/down choose, enter sends · or type an answer · esc cancels"
}

func (q *Question) option(i, width int) []text.Line {
	here, ticked := i == q.at, false
	lines := []text.Line{{text.Accent.Span("➤ "), text.Strong.Span("send"), text.Muted.Span(fmt.Sprintf(" (%d chosen)", len(q.chosen())))}}
	if i < len(q.ticked) {
		ticked = q.ticked[i] || here && !q.question.AllowMultiple && q.words.Empty()
		number := fmt.Sprintf("%d. ", i+1)
		lines = text.Plain.Line(q.question.Options[i]).Wrap(width - 4 - len(number))
		lines = text.Hang(text.Hang(lines, text.Muted.Span(number), text.Gap(len(number))), tick(ticked), text.Gap(2))
	}
	lines = text.Hang(lines, pointer(here), text.Gap(2))
	if here {
		return text.Fill(lines, width, theme.Highlight)
	} else if ticked {
		return text.Fill(lines, width, theme.Chosen)
	}
	return lines
}
