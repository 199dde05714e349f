// Package pet draws the small companion that can stand over the conversation.
package pet

import (
	"strings"

	"github.com/zettcode/zettcode/view/internal/text"
	"github.com/zettcode/zettcode/view/internal/theme"
)

// Mood is how the pet takes what the agent is doing.
type Mood int

// The moods.
const (
	Calm Mood = iota
	Busy
	Curious
	Happy
	Sad
)

// The size of every pet, in cells.
const (
	Width  = 9
	Height = 3
)

// Pet is a drawing in which E is an eye, and S the sign of its mood.
type Pet struct {
	Name   string
	colour theme.Token
	rows   [Height]string
}

// All are the pets to choose from.
var All = []Pet{
	{"cat", theme.Warning, [Height]string{` /\_/\ S`, `( E.E )`, ` (")(")~`}},
	{"owl", theme.Secondary, [Height]string{` ,___, S`, ` (EvE)`, ` /)_(\`}},
	{"robot", theme.Accent, [Height]string{`╭──┴──╮S`, `┤ E E ├`, `╰─┬─┬─╯`}},
}

// faces has, for each mood, the eyes and signs that it steps through.
var faces = [...]struct{ eyes, signs string }{
	Calm:    {"o", " "},
	Busy:    {"ooooo-", "·•●•"},
	Curious: {"O", "?"},
	Happy:   {"^", "♪"},
	Sad:     {";", " "},
}

// Find returns the pet of a name, in any letter case.
func Find(name string) (Pet, bool) {
	for _, pet := range All {
		if strings.EqualFold(pet.Name, name) {
			return pet, true
		}
	}
	return Pet{}, false
}

// Draw returns the pet at one step of its mood.
func (p Pet) Draw(mood Mood, step int) []text.Line {
	pick := func(frames string) string { return string([]rune(frames)[step%len([]rune(frames))]) }
	lines := make([]text.Line, Height)
	for i, row := range p.rows {
		row = strings.ReplaceAll(strings.ReplaceAll(row, "E", pick(faces[mood].eyes)), "S", pick(faces[mood].signs))
		lines[i] = text.Fg(p.colour).With(text.Decor).Line(row).Pad(Width)
	}
	return lines
}
