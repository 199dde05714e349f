package plain

import (
	"slices"
	"strings"
)

// ContainsOneOf reports whether any of the parts is in the text.
func ContainsOneOf(text string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}

// Listed reports whether a list, whose words are separated by spaces, tabs or newlines, has the word.
func Listed(list, word string) bool {
	for at := 0; word != "" && at < len(list); at++ {
		skipped := strings.Index(list[at:], word)
		if skipped < 0 {
			break
		}
		at += skipped
		if end := at + len(word); (at == 0 || list[at-1] <= ' ') && (end == len(list) || list[end] <= ' ') {
			return !strings.ContainsAny(word, " \t\n")
		}
	}
	return false
}

// IsBlank reports whether a text has only white space.
func IsBlank(text string) bool { return strings.TrimSpace(text) == "" }
