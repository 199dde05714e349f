package textedit

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/zettcode/zettcode/internal/diff"
	"github.com/zettcode/zettcode/internal/plain"
	"github.com/zettcode/zettcode/internal/secrets"
	"github.com/zettcode/zettcode/internal/textfile"
)

// apply returns the edited text, and tells the model what was done. Matching ignores the
// difference between CRLF and LF, which the model does not see.
func (e Edit) apply(known *secrets.Set, text string, masked bool) (edited, outcome string, err error) {
	view, old, replacement := plain.WithLF(text), plain.WithLF(e.OldText), plain.WithLF(e.NewText)
	verbatim := old == replacement && e.OldText != e.NewText // an edit of the line endings themselves
	if verbatim {
		view, old, replacement = text, e.OldText, e.NewText
	}
	var markers []span
	if masked {
		for start, end := range secrets.Markers(view) {
			markers = append(markers, span{start, end})
		}
	}
	starts := occurrences(view, old, 0, markers)
	if len(starts) == 0 {
		near, err := matchNearly(known, view, old, replacement, markers)
		if err != nil {
			return "", "", err
		}
		starts, old, replacement, outcome = near.starts, near.old, near.replacement, near.note
	} else if len(starts) == 1 && !e.ReplaceAll && len(occurrences(view, old, starts[0]+1, markers)) > 0 { // a second match that overlaps the first
		return "", "", ambiguousError{2, lineList(view, starts)}
	}
	if len(starts) > 1 && !e.ReplaceAll {
		return "", "", ambiguousError{len(starts), lineList(view, starts)}
	}
	if len(text)+len(starts)*(len(replacement)-len(old)) > textfile.MaxBytes {
		return "", "", fmt.Errorf("%w past %d MB: use a shell command", errTooLarge, textfile.MaxBytes>>20)
	}
	outcome = fmt.Sprintf("Replaced %s, at %s.%s", plain.Count(len(starts), "occurrence"), lineList(view, starts), outcome)
	if verbatim {
		return strings.ReplaceAll(text, old, replacement), outcome, nil
	}
	return splice(text, starts, old, replacement), outcome, nil
}

var errTooLarge = errors.New("the file would grow")

// ambiguousError is an old_text with several matches.
type ambiguousError struct {
	count int
	lines string
}

func (e ambiguousError) Error() string {
	return fmt.Sprintf("old_text matches %d times, from %s. Add neighbouring lines to make it unique, or set replace_all", e.count, e.lines)
}

// nearMatch is an edit in the file's own spelling.
type nearMatch struct {
	starts           []int
	old, replacement string
	// note tells the model how its text differed.
	note string
}

// matchNearly finds an old_text that differs from the file in look-alike characters, in whitespace, or in both.
func matchNearly(known *secrets.Set, text, old, replacement string, markers []span) (nearMatch, error) {
	folded, foldedOld := FoldLookAlikes(text), FoldLookAlikes(old)
	if found := lookAlikes(text, folded, foldedOld); len(found) > 0 {
		spelled := text[found[0].start:found[0].end]
		if slices.ContainsFunc(found, func(s span) bool { return text[s.start:s.end] != spelled }) {
			lines := splitLines(text)
			first := strings.Count(text[:found[0].start], "\n")
			return nearMatch{}, fmt.Errorf("old_text is not in the file as written, and %d places look like it, with different quotes, dashes or spaces. "+
				"Copy it exactly, with neighbouring lines that make it unique. The first:\n%s", len(found), quoteLines(known, lines, first, first+plain.CountLines(old)))
		}
		if starts := occurrences(text, spelled, found[0].start, markers); len(starts) > 0 {
			replacement, note := respell(spelled, old, replacement)
			return nearMatch{starts, spelled, replacement, note}, nil
		}
	}
	const reindented = " old_text matched only with different whitespace, so new_text was re-indented to fit the file."
	loose, err := matchLoosely(known, text, old, replacement)
	if err == nil {
		return nearMatch{[]int{loose.start}, text[loose.start:loose.end], loose.replacement, reindented}, nil
	}
	if folded != text || foldedOld != old {
		if loose, err := matchLoosely(known, folded, foldedOld, replacement); err == nil {
			if found := unfold(text, []span{loose.span}); len(found) == 1 {
				spelled := text[found[0].start:found[0].end]
				replacement, note := respell(spelled, folded[loose.start:loose.end], loose.replacement)
				return nearMatch{[]int{found[0].start}, spelled, replacement, reindented + note}, nil
			}
		}
	}
	if errors.Is(err, errNoMatch) {
		err = notFound(known, text, old, replacement)
	}
	return nearMatch{}, err
}

// occurrences leaves out those that would split a marker: the name in one is no part of the file.
func occurrences(text, part string, from int, markers []span) []int {
	splits := func(offset int) bool {
		i, _ := slices.BinarySearchFunc(markers, offset, func(marker span, offset int) int { return marker.start - offset })
		return i > 0 && offset < markers[i-1].end
	}
	var starts []int
	for {
		at := strings.Index(text[from:], part)
		if at < 0 {
			return starts
		}
		at += from
		if splits(at) || splits(at+len(part)) {
			from = at + 1
		} else {
			starts, from = append(starts, at), at+len(part)
		}
	}
}

// lineList names the lines of the first few offsets: "lines 3, 17".
func lineList(text string, offsets []int) string {
	return nameLines(len(offsets), func(i int) int { return 1 + strings.Count(text[:offsets[i]], "\n") })
}

func nameLines(count int, number func(i int) int) string {
	const most = 8
	var numbers []string
	for i := range min(count, most) {
		numbers = append(numbers, strconv.Itoa(number(i)))
	}
	if count > most {
		numbers = append(numbers, "…")
	}
	if len(numbers) == 1 {
		return "line " + numbers[0]
	}
	return "lines " + plain.List(numbers)
}

// splice replaces old at each start, which counts a CRLF in text as one byte. Only the part that
// differs is written, and its new lines end like the line that it starts in.
func splice(text string, starts []int, old, replacement string) string {
	same, sameEnd := diff.CommonEnds([]byte(old), []byte(replacement))
	middle := replacement[same : len(replacement)-sameEnd]
	withCRLF := strings.ReplaceAll(middle, "\n", "\r\n")

	var edited strings.Builder
	edited.Grow(len(text) + len(starts)*len(withCRLF))
	at := cursor{text: text, newline: -1}
	for _, start := range starts {
		edited.WriteString(at.moveTo(start + same))
		if at.inCRLFLine() {
			edited.WriteString(withCRLF)
		} else {
			edited.WriteString(middle)
		}
		at.moveTo(start + len(old) - sameEnd)
	}
	edited.WriteString(text[at.offset:])
	return edited.String()
}

// cursor moves forward through a text by positions that count a CRLF as one byte.
type cursor struct {
	text             string
	offset, position int
	// newline is the offset of the LF that ends the current line, once it has been looked for.
	newline int
	crlf    bool
}

// moveTo returns the text that it passes.
func (c *cursor) moveTo(position int) string {
	from := c.offset
	for c.position < position {
		end := c.offset + position - c.position
		if c.text[end-1] == '\r' && strings.HasPrefix(c.text[end:], "\n") {
			end++
		}
		c.position += end - c.offset - strings.Count(c.text[c.offset:end], "\r\n")
		c.offset = end
	}
	return c.text[from:c.offset]
}

// inCRLFLine judges a last line that has no ending by the one before it.
func (c *cursor) inCRLFLine() bool {
	if c.newline < c.offset {
		ending := strings.IndexByte(c.text[c.offset:], '\n') + c.offset
		c.newline = ending
		if ending < c.offset {
			c.newline, ending = len(c.text), strings.LastIndexByte(c.text, '\n')
		}
		c.crlf = ending > 0 && c.text[ending-1] == '\r'
	}
	return c.crlf
}
