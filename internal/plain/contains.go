package plain

import (
	"slices"
	"strings"
)

// ContainsOneOf reports whether any of the parts is in the text.
func ContainsOneOf(text string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}
