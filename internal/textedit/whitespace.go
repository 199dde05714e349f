package textedit

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/zettcode/zettcode/internal/plain"
	"github.com/zettcode/zettcode/internal/secrets"
)

// looseMatch is a run of whole lines that differs from an old_text only in whitespace.
type looseMatch struct {
	span
	replacement string
}

var errNoMatch = errors.New("no lines match")

// matchLoosely finds the one such run in text, and re-indents the replacement to fit it.
func matchLoosely(known *secrets.Set, text, old, replacement string) (looseMatch, error) {
	wanted, lines := splitLines(old), splitLines(text)
	have, want := "\n"+collapseLines(lines), "\n"+collapseLines(wanted)
	at := strings.Index(have, want)
	if at < 0 || plain.IsBlank(old) {
		return looseMatch{}, errNoMatch
	}
	first := strings.Count(have[:at], "\n")
	if strings.Contains(have[at+1:], want) {
		return looseMatch{}, fmt.Errorf("old_text is not in the file as written, and with other whitespace it matches %d times. "+
			"Copy it exactly, with neighbouring lines that make it unique. The first match:\n%s",
			max(strings.Count(have, want[:len(want)-1]), 2), quoteLines(known, lines, first, first+len(wanted)))
	}
	found := lines[first : first+len(wanted)]
	fitted, ok := reindent(splitLines(replacement), wanted, found, nearbyLines(lines, first))
	if !ok {
		return looseMatch{}, fmt.Errorf("old_text is indented differently from the file. Copy these lines exactly:\n%s",
			quoteLines(known, lines, first, first+len(wanted)))
	}
	match := looseMatch{replacement: strings.Join(fitted, "\n")}
	for _, line := range lines[:first] {
		match.start += len(line) + 1
	}
	match.end = match.start + len(strings.Join(found, "\n"))
	// A newline that ends both texts stays as the file has it, or lacks it.
	switch oldEnds, newEnds := strings.HasSuffix(old, "\n"), strings.HasSuffix(replacement, "\n"); {
	case oldEnds && !newEnds:
		match.end = min(match.end+1, len(text))
	case newEnds && !oldEnds:
		match.replacement += "\n"
	}
	return match, nil
}

// nearbyLines are enough to show how a file is indented around a line.
func nearbyLines(lines []string, at int) []string {
	const distance = 100
	return lines[max(at-distance, 0):min(at+distance, len(lines))]
}

func splitLines(text string) []string { return strings.Split(strings.TrimSuffix(text, "\n"), "\n") }

// collapseSpaces leaves one space between the words of a line, and none around them.
func collapseSpaces(line string) string { return strings.Join(strings.Fields(line), " ") }

func collapseLines(lines []string) string {
	var collapsed strings.Builder
	for _, line := range lines {
		gap := ""
		for word := range strings.FieldsSeq(line) {
			collapsed.WriteString(gap)
			collapsed.WriteString(word)
			gap = " "
		}
		collapsed.WriteByte('\n')
	}
	return collapsed.String()
}

func indentOf(line string) string { return line[:len(line)-len(strings.TrimLeft(line, " \t"))] }

// tabWidth only serves to compare indents.
const tabWidth = 4

func widthOf(indent string) int { return len(indent) + (tabWidth-1)*strings.Count(indent, "\t") }

// reindent moves lines from the model's indentation, as in wanted, to the file's, as in found.
// It fails where it would have to guess the structure, which in some languages is the meaning.
func reindent(lines, wanted, found, nearby []string) (fitted []string, ok bool) {
	// A text that starts in mid-line has lost its first indent, which then says nothing about the others.
	skip := 0
	indents, ok := pairIndents(wanted, found)
	if !ok && indentOf(wanted[0]) == "" && indentOf(lines[0]) == "" {
		skip = 1
		indents, ok = pairIndents(wanted[1:], found[1:])
	}
	if !ok {
		return nil, false
	}
	unchanged := map[string]string{}
	for i := skip; i < len(wanted); i++ {
		unchanged[wanted[i]] = found[i]
	}
	shift := shifter{indents, slices.Sorted(maps.Keys(indents)), widthOf(indentStep(slices.Concat(wanted[skip:], lines[skip:]))), indentStep(nearby)}
	for i, line := range lines {
		switch kept, isKept := unchanged[line]; {
		case i < skip:
			line = indentOf(found[0]) + line
		case isKept:
			line = kept
		case plain.IsBlank(line):
			line = ""
		default:
			line, ok = shift.line(line)
			if !ok {
				return nil, false
			}
		}
		fitted = append(fitted, line)
	}
	return fitted, true
}

// pairIndents maps the width of each of the model's indents to the file's indent, if both nest the same way.
func pairIndents(wanted, found []string) (indents map[int]string, ok bool) {
	indents = map[int]string{}
	for i, line := range wanted {
		if plain.IsBlank(line) {
			continue
		}
		width, indent := widthOf(indentOf(line)), indentOf(found[i])
		if known, ok := indents[width]; ok && known != indent {
			return nil, false
		}
		indents[width] = indent
	}
	previous := -1
	for _, width := range slices.Sorted(maps.Keys(indents)) {
		if widthOf(indents[width]) <= previous {
			return nil, false
		}
		previous = widthOf(indents[width])
	}
	return indents, len(indents) > 0
}

// indentStep returns the most common difference in indentation between neighbouring lines.
func indentStep(lines []string) string {
	votes, best, previous := map[string]int{}, strings.Repeat(" ", tabWidth), ""
	for _, line := range lines {
		if plain.IsBlank(line) {
			continue
		}
		indent := indentOf(line)
		step := strings.Repeat(" ", max(len(indent)-len(previous), len(previous)-len(indent)))
		if strings.HasPrefix(indent, "\t") {
			step = "\t"
		}
		previous = indent
		if step == "" || step == " " { // one space aligns a comment
			continue
		}
		votes[step]++
		if votes[step] > votes[best] || votes[step] == votes[best] && len(step) < len(best) {
			best = step
		}
	}
	return best
}

// shifter gives a line the file's indent, by its distance from the nearest indent that is known.
type shifter struct {
	indents   map[int]string
	widths    []int
	modelStep int
	fileStep  string
}

func (s shifter) line(line string) (shifted string, ok bool) {
	own := indentOf(line)
	i, known := slices.BinarySearch(s.widths, widthOf(own))
	if !known {
		i = max(i-1, 0)
	}
	indent, extra := s.indents[s.widths[i]], widthOf(own)-s.widths[i]
	if extra >= 0 {
		return indent + strings.Repeat(s.fileStep, extra/s.modelStep) + strings.Repeat(" ", extra%s.modelStep) + line[len(own):], true
	}
	indent, ok = strings.CutSuffix(indent, strings.Repeat(s.fileStep, -extra/s.modelStep))
	return indent + line[len(own):], ok && extra%s.modelStep == 0
}
