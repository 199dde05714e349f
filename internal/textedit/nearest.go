package textedit

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/zettcode/zettcode/internal/secrets"
)

const quotedLineBytes = 500

// notFound gives the model what it needs to repair an old_text without reading the file again.
func notFound(known *secrets.Set, text, old, replacement string) error {
	if text == "" {
		return errors.New("the file is empty: use write_file")
	}
	return quoteNearest(known, "old_text is not in the file."+likelyCause(text, old, replacement, "new_text"), text, old, 0)
}

// quoteNearest adds to a message the part of text that is most like old, from a line on if any there is.
func quoteNearest(known *secrets.Set, message, text, old string, from int) error {
	lines, wanted := splitLines(text), splitLines(old)
	start, ok := nearest(lines[from:], wanted)
	start += from
	if !ok && from > 0 {
		start, ok = nearest(lines, wanted)
	}
	if !ok {
		return errors.New(message + " Nothing in it is similar: check the path, and read the file again")
	}
	differs := max(start, 0)
	for differs < min(start+len(wanted), len(lines))-1 && collapseSpaces(lines[differs]) == collapseSpaces(wanted[differs-start]) {
		differs++
	}
	if line := known.Excerpt(lines[differs], 0, quotedLineBytes); strings.ContainsFunc(line, isEasyToMiss) {
		message += fmt.Sprintf(" Line %d has combining or invisible characters: %+q.", differs+1, line)
	}
	const before, around = 15, 2
	return fmt.Errorf("%s The nearest text first differs at line %d. Copy from it exactly:\n%s",
		message, differs+1, quoteLines(known, lines, max(start-around, differs-before), start+len(wanted)+around))
}

func isEasyToMiss(r rune) bool { return unicode.In(r, unicode.Cf, unicode.Inherited) }

func likelyCause(text, old, replacement, replacementName string) string {
	number, _, hasTab := strings.Cut(strings.TrimLeft(old, " "), "\t")
	switch {
	case !strings.Contains(text, secrets.FirstMarker(old)):
		return " " + secrets.FirstMarker(old) + " stands for a secret that is not in this file."
	case strings.Contains(old, "\uFFFD") && !utf8.ValidString(text):
		return " \uFFFD stands for bytes that are not UTF-8: match only the text before or after them."
	case hasTab && number != "" && strings.Trim(number, "0123456789") == "":
		return " Leave out the line numbers that read_file adds."
	case len(strings.TrimSpace(replacement)) > 10 && !strings.Contains(old, replacement) && strings.Contains(text, replacement):
		return " " + replacementName + " is, so the edit may have been made already."
	}
	return ""
}

// nearest returns the line at which wanted fits best. It is negative if wanted would start above the file.
func nearest(lines, wanted []string) (start int, ok bool) {
	// Each line that the file shares with wanted votes for a start, by its length.
	positions := map[string]int{}
	for i, line := range slices.Backward(wanted) {
		positions[collapseSpaces(line)] = i
	}
	votes, most := map[int]int{}, len("});") // punctuation is everywhere
	for n, line := range lines {
		line = collapseSpaces(line)
		if i, shared := positions[line]; shared {
			votes[n-i] += len(line)
			if votes[n-i] > most {
				start, most, ok = n-i, votes[n-i], true
			}
		}
	}
	if ok {
		return start, true
	}
	longest := slices.MaxFunc(wanted, func(a, b string) int { return len(collapseSpaces(a)) - len(collapseSpaces(b)) })
	n, ok := mostSimilar(lines, strings.TrimSpace(longest))
	return n - slices.Index(wanted, longest), ok
}

// mostSimilar finds the line that shares the most pairs of bytes with wanted, for its length.
func mostSimilar(lines []string, wanted string) (best int, ok bool) {
	// counted[pair] is the number of the last line that had it, from 1, or 0 if wanted lacks it.
	counted := make([]int, 1<<16)
	pairAt := func(s string, i int) int { return int(s[i])<<8 | int(s[i+1]) }
	for i := range len(wanted) - 1 {
		counted[pairAt(wanted, i)] = -1
	}
	highest := 0.35
	for n, line := range lines {
		line, shared := strings.TrimSpace(line), 0
		for i := range len(line) - 1 {
			if last := &counted[pairAt(line, i)]; *last != 0 && *last != n+1 {
				*last = n + 1
				shared++
			}
		}
		// Extra length counts for little, since wanted may be a part of a line.
		if score := float64(shared) / (0.8*float64(len(wanted)) + 0.2*float64(len(line)) + 1); score > highest {
			best, highest, ok = n, score, true
		}
	}
	return best, ok
}

// quoteLines shows the start of a range of lines as read_file would.
func quoteLines(known *secrets.Set, lines []string, from, to int) string {
	const most = 30
	var quoted []string
	for n := max(from, 0); n < min(to, len(lines)) && len(quoted) < most; n++ {
		quoted = append(quoted, fmt.Sprintf("%d\t%s", n+1, known.Excerpt(lines[n], 0, quotedLineBytes)))
	}
	return strings.Join(quoted, "\n")
}
