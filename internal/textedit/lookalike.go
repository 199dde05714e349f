package textedit

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff"
	"golang.org/x/text/unicode/norm"

	"github.com/zettcode/zettcode/internal/diff"
)

// plainForm returns how a model is likely to type the first character of text, and that character's size.
func plainForm(text string) (form string, size int) {
	r, size := utf8.DecodeRuneInString(text)
	switch {
	case r < utf8.RuneSelf, r == utf8.RuneError:
		return text[:size], size
	case strings.ContainsRune("‘’‚‛′ʼ", r):
		return "'", size
	case strings.ContainsRune("“”„‟″", r):
		return `"`, size
	case strings.ContainsRune("‐‑‒–—―−", r):
		return "-", size
	case r == '…':
		return "...", size
	case '！' <= r && r <= '～':
		return string(r - '！' + '!'), size
	case unicode.Is(unicode.Zs, r):
		return " ", size
	case unicode.In(r, unicode.Cf, unicode.Variation_Selector):
		return "", size
	}
	return norm.NFD.String(text[:size]), size
}

// FoldLookAlikes makes texts equal that differ only in characters that look alike.
func FoldLookAlikes(text string) string {
	var folded strings.Builder
	for {
		at := strings.IndexFunc(text, func(r rune) bool { return r >= utf8.RuneSelf })
		if at < 0 && folded.Len() == 0 {
			return text
		} else if at < 0 {
			return folded.String() + text
		}
		form, size := plainForm(text[at:])
		folded.WriteString(text[:at])
		folded.WriteString(form)
		text = text[at+size:]
	}
}

// unfold turns ascending spans of the folded text into those of text. It leaves out any that would split a character.
func unfold(text string, folded []span) (spans []span) {
	at, position := 0, 0
	advance := func(to int, skipsInvisible bool) bool {
		for at < len(text) {
			form, size := plainForm(text[at:])
			if position >= to && (form != "" || !skipsInvisible) {
				break
			}
			at, position = at+size, position+len(form)
		}
		return position == to
	}
	for _, s := range folded {
		if advance(s.start, true) {
			if start := at; advance(s.end, false) {
				spans = append(spans, span{start, at})
			}
		}
	}
	return spans
}

// lookAlikes returns the parts of text that look like an old text. It takes both folded too.
func lookAlikes(text, folded, foldedOld string) []span {
	if foldedOld == "" {
		return nil
	}
	var found []span
	for _, start := range occurrences(folded, foldedOld, 0, nil) {
		found = append(found, span{start, start + len(foldedOld)})
	}
	return unfold(text, found)
}

// respell returns the replacement with the characters of found wherever it leaves those of old, which looks like found, alone.
// The note tells the model of the first.
func respell(found, old, replacement string) (respelled, note string) {
	edits, spellings := characterEdits(old, replacement), spellingEdits(old, found)
	if len(spellings) > 0 {
		first := spellings[0]
		note = fmt.Sprintf(" old_text matched only with look-alike characters: the file has %+q for %+q. Those that you did not change were kept.",
			first.New, old[first.Start:first.End])
	}
	spellings = slices.DeleteFunc(spellings, func(s udiff.Edit) bool {
		i, _ := slices.BinarySearchFunc(edits, s.Start+1, func(e udiff.Edit, offset int) int { return e.End - offset })
		return i < len(edits) && edits[i].Start < s.End
	})
	respelled, err := udiff.Apply(old, append(spellings, edits...))
	if err != nil {
		return replacement, note
	}
	return respelled, note
}

// spellingEdits returns the edits that turn old into found, each as short as it can be.
func spellingEdits(old, found string) (edits []udiff.Edit) {
	for i, j := 0, 0; i < len(old) || j < len(found); {
		start, from := i, j
		// lead is how far old is ahead of found, in folded bytes.
		for lead := 0; lead != 0 || i == start && j == from; {
			oldForm, oldSize := plainForm(old[i:])
			foundForm, foundSize := plainForm(found[j:])
			takesOld := oldSize > 0 && (lead < 0 || lead == 0 && (foundForm != "" || oldForm == "" || foundSize == 0))
			takesFound := foundSize > 0 && (lead > 0 || lead == 0 && (oldForm != "" || foundForm == "" || oldSize == 0))
			if takesOld {
				i, lead = i+oldSize, lead+len(oldForm)
			}
			if takesFound {
				j, lead = j+foundSize, lead-len(foundForm)
			}
			if !takesOld && !takesFound {
				return edits
			}
		}
		if old[start:i] != found[from:j] {
			edits = append(edits, udiff.Edit{Start: start, End: i, New: found[from:j]})
		}
	}
	return edits
}

// characterEdits compares lines first, since a comparison of characters gives up after 100 differences.
func characterEdits(old, replacement string) (edits []udiff.Edit) {
	before, after := strings.SplitAfter(old, "\n"), strings.SplitAfter(replacement, "\n")
	offsets := make([]int, len(before)+1)
	for i, line := range before {
		offsets[i+1] = offsets[i] + len(line)
	}
	compare := func(start, end int, changed []string) {
		for _, e := range udiff.Strings(old[offsets[start]:offsets[end]], strings.Join(changed, "")) {
			edits = append(edits, udiff.Edit{Start: offsets[start] + e.Start, End: offsets[start] + e.End, New: e.New})
		}
	}
	for _, d := range diff.Lines(before, after) {
		if d.End-d.Start != d.ReplEnd-d.ReplStart {
			compare(d.Start, d.End, after[d.ReplStart:d.ReplEnd])
			continue
		}
		for i := range d.End - d.Start {
			compare(d.Start+i, d.Start+i+1, after[d.ReplStart+i:][:1])
		}
	}
	return edits
}
