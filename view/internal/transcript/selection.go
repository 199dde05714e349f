package transcript

import (
	"cmp"

	"github.com/zettcode/zettcode/view/internal/text"
)

// mark is a cell of the transcript, which stays with its text when the view moves.
type mark struct {
	position
	column int
}

type selection struct {
	anchor, head     mark
	anchored, active bool
}

func (s selection) ordered() (first, last mark) {
	if cmp.Or(s.anchor.compare(s.head.position), s.anchor.column-s.head.column) > 0 {
		return s.head, s.anchor
	}
	return s.anchor, s.head
}

func (s selection) show(at position, line text.Line) text.Line {
	first, last := s.ordered()
	if !s.active || at.compare(first.position) < 0 || at.compare(last.position) > 0 {
		return line
	}
	from, to := 0, text.End
	if at == first.position {
		from = first.column
	}
	if at == last.position {
		to = last.column + 1
	}
	return line.Select(from, to)
}

// markAt returns the cell at a place in the view, or the nearest one.
func (t *Transcript) markAt(column, row int) mark {
	switch {
	case len(t.rows) == 0:
		return mark{}
	case row >= len(t.rows):
		return mark{t.rows[len(t.rows)-1], t.width}
	}
	return mark{t.rows[max(row, 0)], max(column, 0)}
}

// Anchor drops the selection, and sets where the next one starts.
func (t *Transcript) Anchor(column, row int) {
	t.selection = selection{anchor: t.markAt(column, row), anchored: true}
}

// Extend selects from the anchor to a cell of the view. Past an edge it scrolls.
func (t *Transcript) Extend(column, row int) {
	if !t.selection.anchored {
		t.Anchor(column, row)
	}
	if row < 0 || row >= t.height {
		t.Scroll(cmp.Compare(row, 0))
		t.View(t.width, t.height)
	}
	t.selection.head, t.selection.active = t.markAt(column, row), true
}

// Deselect drops the selection.
func (t *Transcript) Deselect() { t.selection.active = false }

// Selected returns the selected text.
func (t *Transcript) Selected() string {
	if !t.selection.active {
		return ""
	}
	first, last := t.selection.ordered()
	var lines []text.Line
	for at, line := range t.forward(first.position) {
		if at.compare(last.position) > 0 {
			break
		}
		lines = append(lines, line)
	}
	return text.Copy(lines, first.column, last.column+1)
}
