package bash

import (
	"path/filepath"
	"slices"
	"strings"
)

// Glob returns the paths that bash finds for a pattern.
func Glob(pattern string) []string {
	matches, _ := filepath.Glob(strings.ReplaceAll(pattern, "[!", "[^"))
	if len(matches) == 0 && strings.Contains(pattern, "[") {
		// The brackets may be part of a directory's name, as in app/[id].
		matches, _ = filepath.Glob(strings.ReplaceAll(pattern, "[", "[[]"))
	}
	isHidden := func(path string) bool { return strings.HasPrefix(filepath.Base(path), ".") }
	return slices.DeleteFunc(matches, func(path string) bool { return isHidden(path) && !isHidden(pattern) })
}
