//go:build unix

package view

import (
	"testing"
	"testing/synctest"

	"github.com/zettcode/zettcode/view/internal/term"
	"github.com/zettcode/zettcode/view/internal/text"
	"github.com/zettcode/zettcode/view/internal/transcript"
)

func TestMouseTellsAClickFromADragAndADoubleClick(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var m mouse
		var did []string
		empty := transcript.New(1)
		m.draw([]text.Line{text.Plain.Line("one two"), text.Plain.Line("three")}, 20)
		g := m.selectOnScreen()
		g.click, g.drop = func() { did = append(did, "click") }, func() { did = append(did, m.selected(empty)) }
		gesture := func(from, to term.Point) {
			m.press(term.Mouse{Point: from}, g, empty)
			if to != from {
				m.drag(to)
			}
			m.release()
		}
		at := term.Point{X: 4}
		gesture(at, at)
		gesture(at, at)
		gesture(at, term.Point{X: 2, Y: 1})
		gesture(at, at)
		m.forgetClick()
		gesture(at, at)
		equal(t, "gestures", did, []string{"click", "one two", "two\nthr", "click", "click"})
	})
}

func TestWheelKeepsTheRestOfALine(t *testing.T) {
	m := mouse{scrollSpeed: 1.5}
	equal(t, "lines", []int{m.wheelLines(term.WheelDown), m.wheelLines(term.WheelDown), m.wheelLines(term.WheelUp)}, []int{1, 2, -1})
}
