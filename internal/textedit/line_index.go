package textedit

import (
	"slices"
	"strings"

	"github.com/zettcode/zettcode/internal/plain"
)

// tolerances is the number of ways in which [lineKey] compares lines.
const tolerances = 4

// lineKey is equal for lines that match: exactly, but for spaces at their ends, but for all spacing, or but for look-alikes too.
func lineKey(line string, tolerance int) string {
	switch tolerance {
	case 0:
		return line
	case 1:
		return strings.TrimRight(line, " \t\r")
	case 2:
		return collapseSpaces(line)
	}
	return collapseSpaces(FoldLookAlikes(strings.ToValidUTF8(line, "\uFFFD")))
}

// lineIndex finds runs of lines in a file.
type lineIndex struct {
	// lines have no endings.
	lines []string
	// keys are made when they are first needed.
	keys [tolerances][]string
}

func newLineIndex(text string) *lineIndex {
	if text == "" {
		return &lineIndex{}
	}
	return &lineIndex{lines: splitLines(plain.WithLF(text))}
}

// find returns the first two starts from a line on, at the least tolerance that gives any.
func (x *lineIndex) find(wanted []string, from int) (starts []int) {
	for tolerance := 0; tolerance < tolerances && len(starts) == 0; tolerance++ {
		keysOf := func(lines []string) (keys []string) {
			for _, line := range lines {
				keys = append(keys, lineKey(line, tolerance))
			}
			return keys
		}
		if x.keys[tolerance] == nil {
			x.keys[tolerance] = keysOf(x.lines)
		}
		starts = firstTwoRuns(x.keys[tolerance], keysOf(wanted), max(from, 0))
	}
	return starts
}

// firstTwoRuns is the search of Knuth, Morris and Pratt, which stays quick in a file of equal lines.
func firstTwoRuns(have, want []string, from int) (starts []int) {
	if len(want) == 0 {
		return nil
	}
	// border[n] is the length of the longest run that both starts and ends want[:n], and is shorter.
	border := make([]int, len(want)+1)
	extend := func(matched int, line string) int {
		for matched == len(want) || want[matched] != line {
			if matched == 0 {
				return 0
			}
			matched = border[matched]
		}
		return matched + 1
	}
	for n := 1; n < len(want); n++ {
		border[n+1] = extend(border[n], want[n])
	}
	for at, matched := from, 0; at < len(have) && len(starts) < 2; at++ {
		matched = extend(matched, have[at])
		if matched == len(want) {
			starts = append(starts, at+1-matched)
		}
	}
	return starts
}

// findAnchor returns the line after an anchor, or 0. An anchor may be the start of a line.
// It may have served the hunk before, and so lie before from, but not before floor.
func (x *lineIndex) findAnchor(anchor string, from, floor int) int {
	for _, from := range []int{max(from, floor), floor} {
		if starts := x.find([]string{anchor}, from); len(starts) > 0 {
			return starts[0] + 1
		}
		if at := slices.IndexFunc(x.lines[from:], func(line string) bool { return startsWithWords(line, anchor) }); at >= 0 {
			return from + at + 1
		}
	}
	return 0
}

// startsWithWords takes "def run" for the start of "def run(self):", and not for that of "def run_all():".
func startsWithWords(line, start string) bool {
	rest, ok := strings.CutPrefix(strings.TrimSpace(line), strings.TrimSpace(start))
	return ok && strings.IndexAny(rest+" ", " ({[<:,") == 0
}
