package view

import (
	"math"
	"time"

	"github.com/zettcode/zettcode/view/internal/panel"
	"github.com/zettcode/zettcode/view/internal/pet"
	"github.com/zettcode/zettcode/view/internal/term"
	"github.com/zettcode/zettcode/view/internal/text"
)

// mouse is the gesture in progress, and the selection outside the transcript.
type mouse struct {
	gesture   gesture
	pressed   term.Point
	pressedAt time.Time
	moved     bool
	// wheel is the part of a line that has not been scrolled yet.
	wheel float64

	anchor, head term.Point
	selecting    bool
}

// gesture is what a press has started. A release is a click if the mouse has not moved, and else a drop.
type gesture struct {
	drag        func(term.Point)
	click, drop func()
}

const doubleClick = 400 * time.Millisecond

func (a *app) handleMouse(event term.Mouse) {
	m := &a.mouse
	at := term.Point{X: event.X - a.areas.margin, Y: event.Y}
	switch event.Action {
	case term.WheelUp:
		a.scrollWheel(at, -1)
	case term.WheelDown:
		a.scrollWheel(at, 1)
	case term.Press:
		double := at == m.pressed && time.Since(m.pressedAt) < doubleClick && !m.moved
		m.pressed, m.pressedAt, m.moved = at, time.Now(), false
		m.gesture = a.begin(at, double, event.Shift)
	case term.Drag:
		m.moved = m.moved || at != m.pressed
		if m.moved {
			m.gesture.drag(at)
		}
	case term.Release:
		if m.moved {
			m.gesture.drop()
		} else {
			m.gesture.click()
		}
	}
}

func (a *app) scrollWheel(at term.Point, direction float64) {
	if p := a.shownPanel(); p != nil && a.areas.panel.contains(at) {
		if direction < 0 {
			p.Key("up")
		} else {
			p.Key("down")
		}
		return
	}
	lines, rest := math.Modf(a.mouse.wheel + direction*a.settings.Transcript.MouseScrollSpeed)
	a.mouse.wheel = rest
	a.shown().transcript.Scroll(int(lines))
}

// begin decides what a press means.
func (a *app) begin(at term.Point, double, extend bool) gesture {
	if a.areas.pet.contains(at) {
		return a.dragPet(at)
	}
	g := gesture{drop: func() { a.copy(a.selected()) }}
	var anchor func(term.Point)
	if t, area := a.shown().transcript, a.areas.transcript; area.contains(at) && !a.areas.badge.contains(at) {
		anchor = func(p term.Point) { t.Anchor(p.X, p.Y-area.y) }
		g.drag = func(p term.Point) { t.Extend(p.X, p.Y-area.y) }
		g.click = func() { a.openSubagent(t.Click(at.Y - area.y)) }
	} else {
		anchor = func(p term.Point) { a.mouse.anchor = p }
		g.drag = func(p term.Point) { a.mouse.head, a.mouse.selecting = p, true }
		g.click = func() { a.click(at) }
	}
	a.deselect()
	switch {
	case extend:
		g.drag(at)
		a.mouse.moved = true
	case double:
		if a.areas.transcript.contains(at) {
			g.click() // Take back what the first click folded or opened.
			a.frame(a.terminal.Size())
		}
		anchor(term.Point{Y: at.Y})
		g.drag(term.Point{X: a.areas.transcript.width, Y: at.Y})
		a.mouse.moved = true
	default:
		anchor(at)
	}
	return g
}

func (a *app) click(at term.Point) {
	switch p := a.shownPanel(); {
	case a.areas.badge.contains(at):
		a.shown().transcript.Follow()
	case a.areas.menu.contains(at):
		a.menu.list.Click(at.Y - a.areas.menu.y - 1)
	case p == nil || !a.areas.panel.contains(at):
	case p != a.focus():
		a.pending.focused = true
	default:
		if clicker, ok := p.(panel.Clicker); ok && clicker.Click(at.Y-a.areas.panel.y-1) {
			a.dismiss(p)
		}
	}
}

func (a *app) dragPet(from term.Point) gesture {
	start, room := a.areas.pet, a.areas.petRoom
	share := func(cell, cells int) float64 {
		return math.Round(min(max(float64(cell)/float64(max(cells, 1)), 0), 1)*1000) / 1000
	}
	return gesture{
		drag: func(to term.Point) {
			a.settings.UI.PetPosition = [2]float64{
				share(start.x+to.X-from.X, room.width-pet.Width),
				share(start.y+to.Y-from.Y-room.y, room.height-pet.Height),
			}
		},
		drop:  func() { a.report(save(a, "ui.pet_position", a.settings.UI.PetPosition)) },
		click: func() { a.flash("drag the pet to move it") },
	}
}

func (a *app) deselect() {
	a.mouse.selecting = false
	a.shown().transcript.Deselect()
}

func (a *app) selected() string {
	if !a.mouse.selecting {
		return a.shown().transcript.Selected()
	}
	return text.Copy(a.mouse.selectedRows(a.areas.lines))
}

// selectedRows returns the selected rows of a frame, and the columns at which the selection starts and ends.
func (m *mouse) selectedRows(frame []text.Line) (rows []text.Line, from, to int) {
	first, last := m.anchor, m.head
	if first.Y > last.Y || first.Y == last.Y && first.X > last.X {
		first, last = last, first
	}
	return frame[min(first.Y, len(frame)):min(last.Y+1, len(frame))], max(first.X, 0), last.X + 1
}

// show marks the selection in a frame.
func (m *mouse) show(frame []text.Line) {
	if !m.selecting {
		return
	}
	rows, from, to := m.selectedRows(frame)
	for i, row := range rows {
		if i < len(rows)-1 {
			rows[i], from = row.Select(from, text.End), 0
		} else {
			rows[i] = row.Select(from, to)
		}
	}
}
