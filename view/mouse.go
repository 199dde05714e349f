package view

import (
	"math"
	"time"

	"github.com/zettcode/zettcode/view/internal/term"
	"github.com/zettcode/zettcode/view/internal/text"
	"github.com/zettcode/zettcode/view/internal/transcript"
)

// mouse turns presses and moves into gestures, and owns the selection outside the transcript.
type mouse struct {
	gesture   gesture
	pressed   term.Point
	pressedAt time.Time
	moved     bool

	scrollSpeed float64
	// wheel is the part of a line that has not been scrolled yet.
	wheel float64

	anchor, head term.Point
	selecting    bool
	// lines is the last frame, which that selection is copied from.
	lines []text.Line
	width int
}

// gesture is what a press has started. A release is a click if the mouse has not moved, and else a drop.
type gesture struct {
	drag        func(term.Point)
	click, drop func()
	// anchor starts a selection. It is nil where a drag selects nothing.
	anchor func(term.Point)
	// undoClick, if set, takes back the first half of a double click.
	undoClick func()
}

const doubleClick = 400 * time.Millisecond

func (m *mouse) selectOnScreen() gesture {
	return gesture{
		anchor: func(p term.Point) { m.anchor = p },
		drag:   func(p term.Point) { m.head, m.selecting = p, true },
		click:  func() {},
	}
}

// selectInTranscript selects text that stays selected when it scrolls. The transcript starts at the row top.
func selectInTranscript(t *transcript.Transcript, top int) gesture {
	return gesture{
		anchor: func(p term.Point) { t.Anchor(p.X, p.Y-top) },
		drag:   func(p term.Point) { t.Extend(p.X, p.Y-top) },
	}
}

func (m *mouse) press(event term.Mouse, g gesture, shown *transcript.Transcript) {
	at := event.Point
	double := at == m.pressed && time.Since(m.pressedAt) < doubleClick && !m.moved
	m.gesture, m.pressed, m.pressedAt, m.moved = g, at, time.Now(), false
	if g.anchor == nil {
		return
	}
	m.deselect(shown)
	m.moved = event.Shift || double
	switch {
	case event.Shift:
		g.drag(at)
	case double:
		if g.undoClick != nil {
			g.undoClick()
		}
		g.anchor(term.Point{Y: at.Y})
		g.drag(term.Point{X: m.width, Y: at.Y})
	default:
		g.anchor(at)
	}
}

func (m *mouse) drag(to term.Point) {
	m.moved = m.moved || to != m.pressed
	if m.moved {
		m.gesture.drag(to)
	}
}

func (m *mouse) release() {
	if m.moved {
		m.gesture.drop()
	} else {
		m.gesture.click()
	}
}

func (m *mouse) forgetClick() { m.pressedAt = time.Time{} }

// wheelLines returns how many whole lines a notch scrolls down.
func (m *mouse) wheelLines(notch term.MouseAction) int {
	step := m.scrollSpeed
	if notch == term.WheelUp {
		step = -step
	}
	lines, rest := math.Modf(m.wheel + step)
	m.wheel = rest
	return int(lines)
}

func (m *mouse) deselect(shown *transcript.Transcript) {
	m.selecting = false
	shown.Deselect()
}

func (m *mouse) selected(shown *transcript.Transcript) string {
	if !m.selecting {
		return shown.Selected()
	}
	return text.Copy(m.selectedRows())
}

// selectedRows returns the selected rows of the frame, and the columns at which the selection starts and ends.
func (m *mouse) selectedRows() (rows []text.Line, from, to int) {
	first, last := m.anchor, m.head
	if first.Y > last.Y || first.Y == last.Y && first.X > last.X {
		first, last = last, first
	}
	return m.lines[min(first.Y, len(m.lines)):min(last.Y+1, len(m.lines))], max(first.X, 0), last.X + 1
}

// draw marks the selection in a frame.
func (m *mouse) draw(lines []text.Line, width int) {
	m.lines, m.width = lines, width
	if !m.selecting {
		return
	}
	rows, from, to := m.selectedRows()
	for i, row := range rows {
		if i < len(rows)-1 {
			rows[i], from = row.Select(from, text.End), 0
		} else {
			rows[i] = row.Select(from, to)
		}
	}
}
