package grep

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/zettcode/zettcode/internal/plain"
)

// Reading is one thing that a pattern may mean, in RE2's syntax.
type Reading struct {
	Source  string
	Pattern *Pattern
}

// Readings returns the valid ones, the likeliest first. Each costs a search if those before it find nothing.
func Readings(given string, ignoreCase, multiline bool) (readings []Reading, err error) {
	const longestPattern = 10_000
	if given == "" || len(given) > longestPattern {
		return nil, fmt.Errorf("pattern must have 1 to %d bytes. To find files by name, use glob", longestPattern)
	}
	written, err := Compile(given, ignoreCase, multiline)
	if err != nil && plain.ContainsOneOf(given, "(?=", "(?!", "(?<", "(?>", `\1`) {
		return nil, err
	}
	// In RE2, a || b matches every line.
	valid := err == nil && !strings.Contains(strings.ReplaceAll(given, `\|`, "x"), "||")
	if valid {
		readings = append(readings, Reading{given, written})
	}
	for _, source := range otherSources(given, valid) {
		if source == given || slices.ContainsFunc(readings, func(r Reading) bool { return r.Source == source }) {
			continue
		}
		// A reading that matches every line is a wrong one.
		if pattern, err := Compile(source, ignoreCase, multiline); err == nil && !pattern.ascii.MatchString("") {
			readings = append(readings, Reading{source, pattern})
		}
	}
	switch {
	case len(readings) > 0:
		return readings, nil
	case err != nil:
		return nil, err
	}
	return []Reading{{given, written}}, nil
}

// otherSources translates a pattern from the dialects of which it shows signs.
func otherSources(source string, valid bool) (others []string) {
	// What is not escaped tells a regular expression from code that is meant literally.
	bare := rewrite(source, `\(`, "", `\)`, "", `\|`, "", `\.`, "")
	hasCall := strings.ContainsAny(bare, "()") && !plain.ContainsOneOf(bare, "(?", ")?", ")*", ")+")
	if hasCall && !strings.Contains(bare, "|") || plain.ContainsOneOf(source, `\|`, `\<`, `\>`, `]\+`, `\w\+`, `\s\+`, `\{1`, `\{2`, `\{3`, `\{4`) {
		// The basic syntax of grep and sed, in which operators take a backslash.
		others = append(others, rewrite(source, `\|`, `|`, `|`, `\|`, `\(`, `(`, `(`, `\(`, `\)`, `)`, `)`, `\)`,
			`\{`, `{`, `{`, `\{`, `\}`, `}`, `}`, `\}`, `\+`, `+`, `+`, `\+`, `\?`, `?`, `?`, `\?`, `\<`, `\b`, `\>`, `\b`))
	}
	// Mixtures of the two.
	others = append(others, rewrite(source, `\|`, `|`, `\<`, `\b`, `\>`, `\b`))
	if !valid {
		others = append(others, rewrite(source, `(`, `\(`, `)`, `\)`))
	}
	looksLikeCode := strings.ContainsAny(strings.TrimSuffix(source, "$"), "([$?+*") && !plain.ContainsOneOf(bare, `\`, "|", ".*", ".+", "a-z", "A-Z", "0-9", "(?")
	if !valid || looksLikeCode {
		others = append(others, regexp.QuoteMeta(source))
	}
	// What is looked for as a Go function may be a method.
	if name, ok := strings.CutPrefix(strings.TrimPrefix(source, "^"), "func "); ok && !strings.ContainsAny(name, " |") {
		others = append(others, `func \(.*\) `+rewrite(name, `(`, `\(`))
	}
	if !valid {
		return others
	}
	// Accents that are stored apart from their letters, or as Latin-1.
	others = append(others, norm.NFC.String(source), norm.NFD.String(source))
	if strings.ContainsFunc(source, func(r rune) bool { return 'a' <= r && r <= 'z' }) {
		others = append(others, strings.Map(func(r rune) rune {
			if unicode.MaxASCII < r && r <= unicode.MaxLatin1 {
				return unicode.ReplacementChar
			}
			return r
		}, source))
	}
	return others
}

// rewrite takes pairs of an old and a new token. A token is a byte, or a backslash with the byte that it escapes.
func rewrite(pattern string, pairs ...string) string {
	var rewritten strings.Builder
	for pattern != "" {
		token := pattern[:1]
		if token == `\` {
			token = pattern[:min(2, len(pattern))]
		}
		pattern = pattern[len(token):]
		for pair := range slices.Chunk(pairs, 2) {
			if pair[0] == token {
				token = pair[1]
				break
			}
		}
		rewritten.WriteString(token)
	}
	return rewritten.String()
}
