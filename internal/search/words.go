package search

import (
	"iter"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/zettcode/zettcode/internal/plain"
)

// Words yields the words of a text in lower case, without those that only hold a sentence together.
// "getURL" gives "get", "url" and "geturl". Scripts without spaces give each pair of characters, and each Chinese one alone.
func Words(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for run := range split(text, changesScript) {
			for _, word := range wordsOf(run) {
				if !isStopWord(word) && !yield(word) {
					return
				}
			}
		}
	}
}

func wordsOf(run string) (words []string) {
	if first, _ := utf8.DecodeRuneInString(run); hasNoSpaces(first) {
		characters := []rune(run)
		for i, r := range characters {
			if unicode.Is(unicode.Han, r) || len(characters) == 1 {
				words = append(words, string(r))
			}
			if i > 0 {
				words = append(words, string(characters[i-1:i+1]))
			}
		}
		return words
	}
	words = slices.Collect(split(run, startsPart))
	if len(words) > 1 {
		words = append(words, run)
	}
	for i, word := range words {
		words[i] = strings.ToLower(word)
	}
	return words
}

// split yields the runs of letters and digits, and also cuts them before each character that starts a new one.
func split(text string, starts func(previous rune, rest string) bool) iter.Seq[string] {
	return func(yield func(string) bool) {
		for run := range strings.FieldsFuncSeq(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !unicode.IsMark(r) }) {
			from, previous := 0, rune(0)
			for i, r := range run {
				if i > 0 && starts(previous, run[i:]) {
					if !yield(run[from:i]) {
						return
					}
					from = i
				}
				previous = r
			}
			if !yield(run[from:]) {
				return
			}
		}
	}
}

func changesScript(previous rune, rest string) bool {
	r, _ := utf8.DecodeRuneInString(rest)
	return hasNoSpaces(previous) != hasNoSpaces(r)
}

// startsPart finds the parts of "getHTTPStatus2". The plural "URLs" is one.
func startsPart(previous rune, rest string) bool {
	r, size := utf8.DecodeRuneInString(rest)
	next, _ := utf8.DecodeRuneInString(rest[size:])
	return unicode.IsDigit(previous) != unicode.IsDigit(r) ||
		unicode.IsUpper(r) && (unicode.IsLower(previous) || unicode.IsLower(next) && rest[size:] != "s")
}

// hasNoSpaces counts the long vowel mark of Japanese, which belongs to no script.
func hasNoSpaces(r rune) bool { return r == 'ー' || plain.Unspaced(r) }

func isStopWord(word string) bool {
	switch word {
	case "a", "an", "the", "this", "that", "these", "those", "and", "or", "but", "if", "then", "than", "so", "as",
		"about", "at", "by", "for", "from", "in", "into", "of", "on", "to", "with",
		"i", "me", "my", "we", "our", "you", "your", "it", "its", "they", "them", "their",
		"am", "are", "is", "was", "were", "be", "been", "do", "does", "has", "have", "can", "could", "may", "will", "would", "should",
		"how", "what", "when", "where", "which":
		return true
	}
	return false
}

// stem cuts English endings, so that "queries", "queried" and "query" meet. The result need not be a word.
func stem(word string) string {
	cut := func(keep int, endings ...string) {
		for _, ending := range endings {
			if rest, ok := strings.CutSuffix(word, ending); ok && len(rest) >= keep {
				word = rest
				return
			}
		}
	}
	if !strings.HasSuffix(word, "ss") && !strings.HasSuffix(word, "us") && !strings.HasSuffix(word, "is") {
		cut(3, "s")
	}
	cut(3, "ing", "ed")
	cut(4, "ization", "ation", "ment", "ion", "ize", "iz", "ate", "at", "ly", "al", "er", "or")
	cut(3, "ie", "e", "y", "i")
	if n := len(word); n > 3 && word[n-1] == word[n-2] && 'a' <= word[n-1] && word[n-1] <= 'z' {
		word = word[:n-1]
	}
	return word
}
