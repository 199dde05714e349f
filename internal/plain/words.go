package plain

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"github.com/agnivade/levenshtein"
)

// List joins choices for a message: "deny, ask, full".
func List[S ~string](choices []S) string {
	words := make([]string, len(choices))
	for i, choice := range choices {
		words[i] = string(choice)
	}
	return strings.Join(words, ", ")
}

// Suggest returns the sentence that follows a complaint about an unknown word: the nearest choice, or else a list of them.
func Suggest[S ~string](word string, choices []S) string {
	nearest, least := "", len(word)/3+2
	for _, choice := range choices {
		if distance := levenshtein.ComputeDistance(strings.ToLower(Head(word, 100)), strings.ToLower(string(choice))); distance < least {
			nearest, least = string(choice), distance
		}
	}
	const most = 60
	if nearest == "" && len(choices) > most {
		return fmt.Sprintf("Try one of: %s, or %d others", List(choices[:most]), len(choices)-most)
	}
	if nearest == "" {
		return "Try one of: " + List(choices)
	}
	return "Did you mean " + nearest + "?"
}

// Count returns a number with its noun, which takes an "s" unless there is one: "2 edits".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}

// Tokens shortens a count for a narrow place: "900", "18.4k", "1.2M".
func Tokens(n int) string {
	switch {
	case n < 1000:
		return strconv.Itoa(n)
	case n < 999_950:
		return fmt.Sprintf("%.1fk", float64(n)/1e3)
	default:
		return fmt.Sprintf("%.1fM", float64(n)/1e6)
	}
}

// Bar draws a share between 0 and 1 in eighths of a cell, padded to width cells. A share above zero always shows.
func Bar(share float64, width int) string {
	if !(share > 0) || width < 1 {
		return strings.Repeat(" ", max(width, 0))
	}
	eighths := max(int(min(share, 1)*float64(width*8)+0.5), 1)
	bar := strings.Repeat("█", eighths/8)
	if rest := eighths % 8; rest > 0 {
		bar += string([]rune("▏▎▍▌▋▊▉")[rest-1])
	}
	return bar + strings.Repeat(" ", width-(eighths+7)/8)
}

// Money returns a cost, with one more digit if it is small: "$0.12", "$0.034".
func Money(cost float64) string {
	if cost < 0.1 {
		return fmt.Sprintf("$%.3f", cost)
	}
	return fmt.Sprintf("$%.2f", cost)
}

// Unspaced reports whether a character is of a script in which spaces do not mark off words.
// The store's search index is built with it, so a change needs a migration.
func Unspaced(r rune) bool {
	return r >= 0xE00 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai)
}
