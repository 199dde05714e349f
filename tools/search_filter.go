package tools

import (
	"fmt"
	"slices"
	"strings"

	"github.com/zettcode/zettcode/internal/walk"
)

// fileFilter selects paths by globs. Its zero value admits all.
type fileFilter struct {
	// A path must match one of include, if there are any, and none of exclude.
	include, exclude []walk.Pattern
}

// splitGlobs returns the globs of a list such as *.py,*.md or *.(py|md). A name can hold a comma or a space, so the whole is one of them.
func splitGlobs(field, list string) ([]string, error) {
	const longestGlob, mostGroups = 1000, 8
	if len(list) > longestGlob || strings.Count(list, "{") > mostGroups {
		return nil, fmt.Errorf("%s is too long or has too many {a,b} groups: split the search", field)
	}
	before, rest, _ := strings.Cut(list, "(")
	if choices, after, ok := strings.Cut(rest, ")"); ok && strings.Contains(choices, "|") {
		list = strings.TrimRight(before, "@+") + "{" + strings.ReplaceAll(choices, "|", ",") + "}" + after
	}
	separators := ",|;"
	if !slices.ContainsFunc(strings.Fields(list), func(word string) bool { return !strings.Contains(word, "*") }) {
		separators += " "
	}
	var globs []string
	start, depth := 0, 0
	for i, r := range list + "," {
		switch {
		case r == '{' || r == '[':
			depth++
		case r == '}' || r == ']':
			depth--
		case depth == 0 && strings.ContainsRune(separators, r):
			if glob := strings.TrimSpace(list[start:i]); glob != "" && glob != list {
				globs = append(globs, glob)
			}
			start = i + 1
		}
	}
	if len(globs) == 0 || !strings.Contains(list, "!") {
		globs = append(globs, list)
	}
	return globs, nil
}

// add takes brackets both as a set of characters and as part of a name, as in app/[id].
func (f *fileFilter) add(field, glob string, excludes bool) error {
	if strings.HasSuffix(glob, "/") {
		glob += "**"
	}
	glob = strings.ReplaceAll(glob, "/**.", "/**/*.") // as src/**.py is meant
	patterns := &f.include
	if excludes {
		patterns = &f.exclude
	}
	for _, reading := range slices.Compact([]string{glob, escapeBrackets(glob)}) {
		pattern, err := walk.Compile(reading)
		if err != nil {
			return fmt.Errorf("%s is not a valid glob: close each [ and {, or put a backslash before it", field)
		}
		*patterns = append(*patterns, pattern)
	}
	return nil
}

// escapeBrackets leaves alone what is escaped already.
func escapeBrackets(glob string) string {
	return strings.NewReplacer(`\\`, `\\`, `\[`, `\[`, `\]`, `\]`, `[`, `\[`, `]`, `\]`).Replace(glob)
}

// matches takes a [walk.Entry.Rel]. A directory matches if something in it may.
func (f *fileFilter) matches(rel string) bool {
	name, isDir := strings.CutSuffix(rel, "/")
	switch {
	case matchesAny(f.exclude, name):
		return false
	case len(f.include) == 0:
		return true
	case isDir:
		return slices.ContainsFunc(f.include, func(p walk.Pattern) bool { return p.MayMatchBelow(rel) })
	}
	return matchesAny(f.include, name)
}

func (f *fileFilter) namesDirectory(rel string) bool {
	return matchesAny(f.include, strings.TrimSuffix(rel, "/"))
}

func matchesAny(patterns []walk.Pattern, path string) bool {
	for i := range patterns {
		if patterns[i].Match(path) {
			return true
		}
	}
	return false
}
