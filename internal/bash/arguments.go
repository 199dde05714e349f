package bash

import (
	"slices"
	"strings"

	"github.com/zettcode/zettcode/internal/plain"
)

// Arguments are a command's words as getopt reads them.
type Arguments struct {
	options  []option
	Operands []Word
}

type option struct {
	name  string
	value Word
}

// Arguments parts options from operands, in whatever order they stand. Valued lists the options that take a value, as in "-e --exclude".
func (c Command) Arguments(valued string) (a Arguments) {
	for i := 1; i < len(c.Words); i++ {
		word := c.Words[i]
		if word.Text == "--" && !word.Dynamic {
			a.Operands = append(a.Operands, c.Words[i+1:]...)
			break
		}
		if word.Text == "-" || !strings.HasPrefix(word.Text, "-") {
			a.Operands = append(a.Operands, word)
			continue
		}
		name, value, joined := strings.Cut(word.Text, "=")
		if isShortOption(word.Text) {
			name, value = word.Text[:2], word.Text[2:]
			for ; value != "" && !plain.Listed(valued, name); name, value = "-"+value[:1], value[1:] {
				a.options = append(a.options, option{name: name})
			}
			joined = value != ""
		}
		word.Text = value
		if !joined && !word.Dynamic && plain.Listed(valued, name) && i+1 < len(c.Words) {
			i++
			word = c.Words[i]
		}
		a.options = append(a.options, option{name, word})
	}
	return a
}

// Has reports whether one of the listed options is given.
func (a Arguments) Has(options string) bool {
	return slices.ContainsFunc(a.options, func(o option) bool { return plain.Listed(options, o.name) })
}

// Values returns those of the listed options, in order.
func (a Arguments) Values(options string) (values []Word) {
	for _, o := range a.options {
		if plain.Listed(options, o.name) {
			values = append(values, o.value)
		}
	}
	return values
}
