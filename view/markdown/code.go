package markdown

import (
	"strings"

	"github.com/zettcode/zettcode/view/highlight"
	"github.com/zettcode/zettcode/view/text"
	"github.com/zettcode/zettcode/view/theme"
)

// code keeps the colours of a stretch of code, which cost far more than its layout.
type code struct {
	language string
	// first means that the block starts here.
	first    bool
	source   []string
	coloured []text.Line
	final    bool
}

// freshLines is how many lines of an open block are coloured for one frame. A
// model that writes more than that is not being read, and its block is coloured once it is closed.
const freshLines = 3

func (c *code) colour(source []string, closed bool) []text.Line {
	same := 0
	for same < min(len(source), len(c.source)) && source[same] == c.source[same] {
		same++
	}
	switch fresh := source[same:]; {
	case closed && (!c.final || len(fresh) > 0):
		c.coloured = highlight.Lines(c.language, source)
	case len(fresh) > freshLines:
		c.coloured = append(c.coloured[:same], highlight.Lines("", fresh)...)
	case len(fresh) > 0:
		c.coloured = append(c.coloured[:same], highlight.Lines(c.language, fresh)...)
	}
	c.source, c.final = source, closed
	return c.coloured[:len(source)]
}

func (c *code) layout(source string, closed bool, width int) []text.Line {
	var lines []text.Line
	for _, line := range c.colour(strings.Split(strings.TrimSuffix(source, "\n"), "\n"), closed) {
		for _, row := range line.Chop(width - 2) {
			lines = append(lines, row.After(text.Gap(1)).Pad(width).On(theme.SurfaceCode))
		}
	}
	label := text.Line{text.Muted.With(text.Decor).Span(c.language + " ")}.On(theme.SurfaceCode)
	if at := width - label.Width(); c.first && text.Width(strings.TrimRight(lines[0].String(), " "))+2 < at && len(c.coloured[0].Chop(width-2)) == 1 {
		lines[0] = lines[0].Overlay(at, label)
	}
	return lines
}
