package transcript

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/zettcode/zettcode/internal/plain"
	"github.com/zettcode/zettcode/view/internal/highlight"
	"github.com/zettcode/zettcode/view/internal/text"
	"github.com/zettcode/zettcode/view/internal/theme"
)

const (
	diffPreviewRows = 16
	diffRowsPerPart = 40
)

// diff is a unified diff, with line numbers and the colours of its language.
type diff struct {
	path   string
	rows   []diffRow
	digits int
}

type diffRow struct {
	// sign is '+', '-' or ' ', or '@' between hunks and for a remark.
	sign   byte
	number int
	code   string
}

func parseDiff(unified, path string) *diff {
	d := &diff{path: path}
	before, after, inHunk := 0, 0, false
	for line := range strings.Lines(unified) {
		line = plain.Head(strings.TrimRight(line, "\r\n"), text.PageBytes)
		switch {
		case strings.HasPrefix(line, "@@ -"):
			_, added, _ := strings.Cut(line, " +")
			before, after = leadingNumber(line[len("@@ -"):]), leadingNumber(added)
			if inHunk {
				d.rows = append(d.rows, diffRow{sign: '@'})
			}
			inHunk = true
		case line == "" || strings.HasPrefix(line, `\ No newline`) || !inHunk && (line[0] == '-' || line[0] == '+'):
		case line[0] == '-':
			d.rows, before = append(d.rows, diffRow{'-', before, line[1:]}), before+1
		case line[0] == '+':
			d.rows, after = append(d.rows, diffRow{'+', after, line[1:]}), after+1
		case line[0] == ' ':
			d.rows, before, after = append(d.rows, diffRow{' ', after, line[1:]}), before+1, after+1
		default:
			d.rows = append(d.rows, diffRow{sign: '@', code: strings.TrimPrefix(line, `\ `)})
		}
	}
	d.digits = len(strconv.Itoa(max(before, after)))
	return d
}

func leadingNumber(s string) int {
	n, _ := strconv.Atoi(s[:len(s)-len(strings.TrimLeft(s, "0123456789"))])
	return n
}

func (d *diff) parts() int { return (len(d.rows) + diffRowsPerPart - 1) / diffRowsPerPart }

func (d *diff) layout(part, width int) []text.Line {
	rows := d.rows[part*diffRowsPerPart:]
	return d.draw(rows[:min(len(rows), diffRowsPerPart)], width, text.Line.Chop)
}

func (d *diff) preview(width int) []text.Line {
	cut := func(line text.Line, width int) []text.Line { return []text.Line{line.Fit(width)} }
	if len(d.rows) <= diffPreviewRows+1 {
		return d.draw(d.rows, width, cut)
	}
	return append(d.draw(d.rows[:diffPreviewRows], width, cut), more(len(d.rows)-diffPreviewRows, "line").Fit(width))
}

func (d *diff) draw(rows []diffRow, width int, fit func(text.Line, int) []text.Line) []text.Line {
	code := make([]string, len(rows))
	for i, row := range rows {
		code[i] = row.code
	}
	var lines []text.Line
	for i, coloured := range highlight.Lines(d.path, code) {
		row, tone, fill := rows[i], theme.Muted, theme.SurfaceCode
		margin := fmt.Sprintf(" %*d %c ", d.digits, row.number, row.sign)
		switch row.sign {
		case '+':
			tone, fill = theme.Added, theme.SurfaceAdded
		case '-':
			tone, fill = theme.Removed, theme.SurfaceRemoved
		case '@':
			margin, coloured = fmt.Sprintf(" %*s   ", d.digits, "⋮"), text.Muted.Line(row.code)
		}
		indent := text.Width(margin)
		for _, line := range text.Hang(fit(coloured, width-indent), text.Fg(tone).With(text.Decor).Span(margin), text.Gap(indent)) {
			lines = append(lines, line.Pad(width).On(fill))
		}
	}
	return lines
}
