package secrets

import (
	"fmt"
	"iter"
	"strings"

	"github.com/zettcode/zettcode/internal/plain"
)

// Marker stands where a key was. The marker of any other secret has its name in place of "key".
const Marker = "[key" + markerEnd

const (
	markerEnd   = " hidden by zettcode]"
	longestName = 100
)

func markerFor(name string, number int) string {
	name = plain.Head(strings.Map(func(r rune) rune {
		if isAlphanumeric(r) || strings.ContainsRune(" .-", r) {
			return r
		}
		return '_'
	}, name), longestName-10)
	if number > 1 {
		name = fmt.Sprintf("%s#%d", name, number)
	}
	return "[" + name + markerEnd
}

// Markers yields the start and the end of each marker in the text, whichever process made it.
func Markers(text string) iter.Seq2[int, int] {
	return func(yield func(start, end int) bool) {
		for from := 0; ; {
			at := strings.Index(text[from:], markerEnd)
			if at < 0 {
				return
			}
			at += from
			nearest := max(from, at-longestName)
			start := nearest + strings.LastIndexAny(text[nearest:at], "[]\n")
			from = at + len(markerEnd)
			if start >= nearest && text[start] == '[' && !yield(start, from) {
				return
			}
		}
	}
}

// FirstMarker returns the first marker in the text, or "".
func FirstMarker(text string) string {
	for start, end := range Markers(text) {
		return text[start:end]
	}
	return ""
}
