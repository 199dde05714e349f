package markdown

import (
	"strings"

	"github.com/zettcode/zettcode/view/internal/highlight"
	"github.com/zettcode/zettcode/view/internal/text"
	"github.com/zettcode/zettcode/view/internal/theme"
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

// stage is how far a stretch of code has come, which decides how it is coloured.
type stage int

const (
	// uncoloured code stays plain.
	uncoloured stage = iota
	// streaming code has only its new lines coloured.
	streaming
	// complete code is coloured once more as a whole, for what spans lines.
	complete
)

func (c *code) colour(source []string, now stage) []text.Line {
	if now == uncoloured && !c.final {
		return highlight.Lines("", source)
	}
	same := 0
	for same < min(len(source), len(c.source)) && source[same] == c.source[same] {
		same++
	}
	switch fresh := source[same:]; {
	case now == complete && (!c.final || len(fresh) > 0):
		c.coloured = highlight.Lines(c.language, source)
	case len(fresh) > 0:
		c.coloured = append(c.coloured[:same], highlight.Lines(c.language, fresh)...)
	}
	c.source, c.final = source, now != streaming
	return c.coloured[:len(source)]
}

func (c *code) layout(source string, now stage, width int) []text.Line {
	var lines []text.Line
	coloured := c.colour(strings.Split(strings.TrimSuffix(source, "\n"), "\n"), now)
	for _, line := range coloured {
		lines = append(lines, line.Chop(width-2)...)
	}
	lines = text.Fill(text.Indent(lines, 1), width, theme.SurfaceCode)
	label := text.Line{text.Muted.With(text.Decor).Span(c.language + " ")}.On(theme.SurfaceCode)
	if at := width - label.Width(); c.first && coloured[0].Width()+2 < at {
		lines[0] = lines[0].Overlay(at, label)
	}
	return lines
}
