package transcript

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/zettcode/zettcode/internal/diff"
	"github.com/zettcode/zettcode/internal/plain"
	"github.com/zettcode/zettcode/view/internal/highlight"
	"github.com/zettcode/zettcode/view/internal/text"
	"github.com/zettcode/zettcode/view/internal/theme"
)

const (
	diffPreviewRows = 16
	diffRowsPerPart = 40
)

// diffView is a unified diff, with line numbers and the colours of its language.
type diffView struct {
	path   string
	rows   []diffRow
	digits int

	Added, Removed int
}

type diffRow struct {
	// sign is '+', '-' or ' ', or '@' between hunks and for a remark.
	sign   byte
	number int
	code   string
}

func newDiffView(path string, files ...diff.File) *diffView {
	d := &diffView{path: path}
	for _, file := range files {
		d.Added, d.Removed = d.Added+file.Count(diff.Add), d.Removed+file.Count(diff.Remove)
		for _, note := range file.Notes {
			d.add('@', 0, note)
		}
		for i, hunk := range file.Hunks {
			if i > 0 {
				d.add('@', 0, "")
			}
			d.addHunk(hunk)
		}
		if file.Truncated {
			d.add('@', 0, strings.TrimPrefix(diff.Cut, `\ `))
		}
	}
	return d
}

func (d *diffView) addHunk(hunk diff.Hunk) {
	before, after := hunk.OldStart, hunk.NewStart
	for _, line := range hunk.Lines {
		number := before
		if line.Op != diff.Remove {
			number, after = after, after+1
		}
		if line.Op != diff.Add {
			before++
		}
		d.add(byte(line.Op), number, line.Text)
	}
	d.digits = max(d.digits, len(strconv.Itoa(max(before, after))))
}

func (d *diffView) add(sign byte, number int, code string) {
	code = strings.TrimRight(code, "\r\n")
	if head := plain.Head(code, text.PageBytes); head != code {
		code = head + "… " + plain.Count(len(code)-len(head), "more byte")
	}
	d.rows = append(d.rows, diffRow{sign, number, code})
}

func (d *diffView) parts() int { return (len(d.rows) + diffRowsPerPart - 1) / diffRowsPerPart }

func (d *diffView) layout(part, width int) []text.Line {
	rows := d.rows[part*diffRowsPerPart:]
	return d.draw(rows[:min(len(rows), diffRowsPerPart)], width, text.Line.Chop)
}

func (d *diffView) preview(width int) []text.Line {
	cut := func(line text.Line, width int) []text.Line { return []text.Line{line.Fit(width)} }
	if len(d.rows) <= diffPreviewRows+1 {
		return d.draw(d.rows, width, cut)
	}
	return append(d.draw(d.rows[:diffPreviewRows], width, cut), expandHint(len(d.rows)-diffPreviewRows, "line").Fit(width))
}

func (d *diffView) draw(rows []diffRow, width int, fit func(text.Line, int) []text.Line) []text.Line {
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
		numbered := text.Hang(fit(coloured, width-indent), text.Fg(tone).With(text.Decor).Span(margin), text.Gap(indent))
		lines = append(lines, text.Fill(numbered, width, fill)...)
	}
	return lines
}
