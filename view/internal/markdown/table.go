package markdown

import (
	"slices"

	extast "github.com/yuin/goldmark/extension/ast"

	"github.com/zettcode/zettcode/view/internal/text"
)

const columnGap = 2

// cell is the lines of a table's cell, before wrapping.
type cell = []text.Line

// table has no frame: a rule under each column sets the head apart.
func (r renderer) table(table *extast.Table, width int) []text.Line {
	widths := make([]int, len(table.Alignments))
	var rows [][]cell
	for row := table.FirstChild(); row != nil; row = row.NextSibling() {
		inner := r
		if len(rows) == 0 {
			inner.style = r.style.With(text.Bold)
		}
		cells := make([]cell, len(widths))
		for i, node := 0, row.FirstChild(); node != nil && i < len(cells); i, node = i+1, node.NextSibling() {
			cells[i] = inner.inlines(node)
			for _, line := range cells[i] {
				widths[i] = max(widths[i], line.Width(), 1)
			}
		}
		rows = append(rows, cells)
	}
	natural := slices.Clone(widths)
	if !narrowColumns(widths, width-columnGap*(len(widths)-1)) {
		return records(rows, width)
	}
	var rule text.Line
	for _, w := range widths {
		rule = append(rule, text.Gap(columnGap), text.Rule(w))
	}
	var lines []text.Line
	for i, cells := range rows {
		// Rows that wrap need rules between them too.
		if i == 1 || i > 1 && !slices.Equal(widths, natural) {
			lines = append(lines, rule[1:])
		}
		lines = append(lines, tableRow(cells, widths, table.Alignments)...)
	}
	return lines
}

// narrowColumns narrows the widest columns until all fit, and reports whether they are still readable.
func narrowColumns(widths []int, room int) bool {
	total := 0
	for i := range widths {
		widths[i] = min(widths[i], max(room, narrowest))
		total += widths[i]
	}
	for ; total > room; total-- {
		widest := slices.Index(widths, slices.Max(widths))
		if widths[widest] <= narrowest {
			return false
		}
		widths[widest]--
	}
	return true
}

func tableRow(cells []cell, widths []int, alignments []extast.Alignment) []text.Line {
	var lines []text.Line
	column := 0
	for i, content := range cells {
		for y, line := range wrap(content, widths[i]) {
			if y == len(lines) {
				lines = append(lines, nil)
			}
			start := column
			switch spare := widths[i] - line.Width(); alignments[i] {
			case extast.AlignRight:
				start += spare
			case extast.AlignCenter:
				start += spare / 2
			}
			// The spaces are text and the wrapping marks are cut off, so that a copy keeps the columns.
			spaces := text.Span{Text: text.Gap(start - lines[y].Width()).Text}
			lines[y] = append(append(lines[y], spaces), line.Cut(0, text.End)...)
		}
		column += widths[i] + columnGap
	}
	return lines
}

// records shows each row as a list of "head: value", for a table with more columns than fit.
func records(rows [][]cell, width int) []text.Line {
	if len(rows) == 1 {
		return wrap(slices.Concat(rows[0]...), width)
	}
	var lines []text.Line
	for n, cells := range rows[1:] {
		if n > 0 {
			lines = append(lines, text.Line{text.Rule(width)})
		}
		for i, content := range cells {
			label := append(slices.Concat(rows[0][i]...), text.Muted.Span(": "))
			lines = append(lines, slices.Concat(label, slices.Concat(content...)).Wrap(width)...)
		}
	}
	return lines
}
