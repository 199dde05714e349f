package htmltext

import (
	"strconv"
	"strings"
)

// maxSpan bounds the columns or rows that one cell covers.
const maxSpan = 100

// holdsData is false for a table that only lays out a page, or whose cells would not survive on one line.
func holdsData(table *node) bool {
	return table.attribute("role") != "presentation" && columns(table) > 1 && table.find(func(n *node) bool {
		return n.tag == "table" || headingLevel(n.tag) > 0 || n.tag == "pre" && strings.Contains(strings.TrimSpace(rawText(n)), "\n")
	}) == nil
}

func columns(table *node) (most int) {
	for _, row := range table.children {
		count := 0
		for _, cell := range row.children {
			if isCell(cell) {
				count += cellSpan(cell, "colspan")
			}
		}
		most = max(most, count)
	}
	return most
}

func isCell(n *node) bool { return n.tag == "td" || n.tag == "th" }

func cellSpan(cell *node, attribute string) int {
	count, _ := strconv.Atoi(cell.attribute(attribute))
	return min(max(count, 1), maxSpan)
}

// table takes the first row for the heading.
func (c *converter) table(table *node) {
	// covered has, for each column, the number of the first row that no cell above reaches into.
	covered := map[int]int{}
	rows := 0
	for _, row := range table.children {
		if row.tag != "tr" {
			c.node(row)
			continue
		}
		c.noteAnchor(row)
		c.row(row, rows, covered)
		if rows == 0 {
			c.write("|" + strings.Repeat("---|", columns(table)))
			c.lineBreak(1)
		}
		rows++
	}
}

func (c *converter) row(row *node, number int, covered map[int]int) {
	c.write("|")
	column := 0
	for _, cell := range row.children {
		if !isCell(cell) || c.full() {
			continue
		}
		for ; covered[column] > number; column++ {
			c.words(" |")
		}
		c.space = true
		c.cells++
		c.span("", "", func() { c.node(cell) })
		c.cells--
		rows := cellSpan(cell, "rowspan")
		for range cellSpan(cell, "colspan") {
			if rows > 1 && column < maxSpan {
				covered[column] = number + rows
			}
			c.words(" |")
			column++
		}
	}
	c.lineBreak(1)
}
