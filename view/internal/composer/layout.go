package composer

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/zettcode/zettcode/view/internal/text"
	"github.com/zettcode/zettcode/view/internal/theme"
)

// caretCell is a place for the caret.
type caretCell struct{ offset, x, y int }

// Layout returns at most height lines, the caret's among them, and the caret's cell in those.
func (e *Editor) Layout(width, height int) (lines []text.Line, x, y int) {
	e.caretCells = e.caretCells[:0]
	offset, images := 0, 0
	for source := range strings.SplitSeq(e.draft, "\n") {
		// One span for each step of the caret, so that the steps can be found again after wrapping.
		var line text.Line
		var offsets []int
		for source != "" {
			step := firstGrapheme(source)
			line, offsets = append(line, e.show(step, &images)), append(offsets, offset)
			source, offset = source[len(step):], offset+len(step)
		}
		rows := line.Wrap(width - 1) // The last column is for the caret.
		e.place(append(line, text.Span{}), append(offsets, offset), rows, len(lines), width)
		lines, offset = append(lines, rows...), offset+1
	}
	caret := e.currentCell()
	top := max(caret.y-height+1, 0)
	return lines[top:min(len(lines), top+height)], caret.x, caret.y - top
}

func (e *Editor) show(step string, images *int) text.Span {
	r, _ := utf8.DecodeRuneInString(step)
	switch {
	case e.Secret:
		return text.Plain.Span("•")
	case !isChip(r):
		return text.Plain.Span(step)
	}
	c := e.chips[r-firstChip]
	if c.image != nil {
		*images++
		c.label = fmt.Sprintf("[image #%d]", *images)
	}
	return text.Style{Fg: theme.Accent, Bg: theme.Highlight}.Span(c.label)
}

// place records where each step of a line has landed in its rows.
func (e *Editor) place(steps text.Line, offsets []int, rows []text.Line, firstRow, width int) {
	whole := steps.String()
	starts := make([]int, len(rows))
	for i := 1; i < len(rows); i++ {
		// Wrapping drops the spaces at the end of a row.
		end := starts[i-1] + len(rows[i-1].String())
		starts[i] = max(end, len(whole)-len(strings.TrimLeft(whole[end:], " "))-leadingSpaces(rows[i].String()))
	}
	row, at, x := 0, 0, 0
	for i, step := range steps {
		for row+1 < len(rows) && at >= starts[row+1] {
			row++
			x = text.Width(whole[starts[row]:at])
		}
		e.caretCells = append(e.caretCells, caretCell{offsets[i], max(min(x, width-1), 0), firstRow + row})
		at, x = at+len(step.Text), x+text.Width(step.Text)
	}
}

func leadingSpaces(s string) int { return len(s) - len(strings.TrimLeft(s, " ")) }

func (e *Editor) currentCell() caretCell {
	for _, s := range e.caretCells {
		if s.offset >= e.caret {
			return s
		}
	}
	return caretCell{}
}

// MoveRows moves the caret down by rows of a width, or up if they are negative, and reports whether there is such a row.
func (e *Editor) MoveRows(rows, width int) bool {
	e.Layout(width, 1)
	from, moved := e.currentCell(), false
	for _, s := range e.caretCells {
		if s.y == from.y+rows && (!moved || s.x <= from.x) {
			e.moveTo(s.offset)
			moved = true
		}
	}
	return moved
}
