package view

import (
	"strings"

	"github.com/zettcode/zettcode/view/internal/text"
	"github.com/zettcode/zettcode/view/internal/theme"
)

const wordmark = `
           ▄    ▄                █     
▀▀▀█ ▄▀▀▄ ▀█▀▀ ▀█▀▀ ▄▀▀▀ ▄▀▀▄ ▄▀▀█ ▄▀▀▄
 ▄▀  █▀▀▀  █    █   █    █  █ █  █ █▀▀▀
▀▀▀▀  ▀▀▀   ▀▀   ▀▀  ▀▀▀  ▀▀   ▀▀▀  ▀▀▀`

func firstSteps() text.Line {
	var line text.Line
	for _, step := range [][2]string{{"/", "commands"}, {"@", "files"}, {"!", "shell"}, {"/help", "keys"}} {
		line = append(line, text.Gap(2), text.Accent.With(text.Bold).Span(step[0]), text.Muted.Span(" "+step[1]))
	}
	return line[1:]
}

// welcome centres the wordmark over a line, as far as there is room.
func welcome(width, height int, below text.Line) []text.Line {
	var block []text.Line
	for row := range strings.SplitSeq(wordmark[1:], "\n") {
		cells := []rune(row)
		line := make(text.Line, len(cells))
		for x, cell := range cells {
			line[x] = text.Style{Fg: theme.Accent, Toward: theme.Secondary, Mix: uint8(x * 255 / len(cells)), Attr: text.Decor}.Span(string(cell))
		}
		block = append(block, line)
	}
	block = append(block, nil)
	if width < block[0].Width() || height < len(block)+3 {
		block = nil
	}
	block = append(block, below)
	lines := make([]text.Line, height)
	top := max(height-len(block), 0) / 2
	for i, line := range block[:min(len(block), height)] {
		lines[top+i] = line.After(text.Gap((width - line.Width()) / 2)).Fit(width)
	}
	return lines
}
