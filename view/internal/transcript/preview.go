package transcript

import (
	"github.com/zettcode/zettcode/internal/diff"
	"github.com/zettcode/zettcode/view/internal/text"
)

// Preview is a change to a file that waits for approval. It is laid out whole, so that
// its lines can be counted, and coloured only where it is read, since that is slow.
type Preview struct {
	*diffView

	width int
	// starts has the first line of each part, and then the number of lines.
	starts   []int
	coloured []bool
}

// NewPreview reads the unified diff of a file, or one that names its files.
func NewPreview(path, unified string) *Preview {
	return &Preview{diffView: newDiffView(path, diff.Parse(unified)...)}
}

// Lines lays the diff out without the colours of its language.
func (p *Preview) Lines(width int) []text.Line {
	var lines []text.Line
	plain := *p.diffView
	plain.uncoloured = true
	p.width, p.starts, p.coloured = width, []int{0}, make([]bool, p.parts())
	for part := range p.coloured {
		lines = append(lines, plain.layout(part, width)...)
		p.starts = append(p.starts, len(lines))
	}
	return lines
}

// Colour adds those colours to a stretch of what Lines has returned.
func (p *Preview) Colour(lines []text.Line, from, to int) {
	for part, done := range p.coloured {
		if start, end := p.starts[part], p.starts[part+1]; !done && start < to && end > from {
			p.coloured[part] = true
			copy(lines[start:end], p.layout(part, p.width))
		}
	}
}
