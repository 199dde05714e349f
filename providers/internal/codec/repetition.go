package codec

import (
	"strings"
	"unicode"
)

// repetitionStep is how many bytes of text lie between two checks, so that a delta pays next to nothing.
const repetitionStep = 8 << 10

// endsInRepetition reports whether the text ends in the same prose, 1,000 times or for 64 KB. Code blocks, tables and data may repeat.
func endsInRepetition(text string) bool {
	const longestUnit, times, enough = 1 << 10, 1000, 64 << 10
	tail := text[max(len(text)-2*longestUnit, 0):]
	period := strings.Index(tail[1:], tail[:len(tail)/2]) + 1
	start := len(text) - min(period*times, enough)
	if period == 0 || start < 0 || text[start+period:] != text[start:len(text)-period] {
		return false
	}
	inCodeBlock := strings.Count(text, "```")%2 == 1 || strings.Count(text, "~~~")%2 == 1
	return !inCodeBlock && isProse(text[len(text)-period:])
}

// isProse reports whether a repeated unit, which may begin anywhere in its sentence, reads as language.
func isProse(unit string) bool {
	twice := unit + unit
	isData := strings.ContainsAny(unit, "|\t{}[]<>=") || strings.Contains(twice, "\n    ") || strings.Count(twice, ", ") < strings.Count(unit, ",")*2-1
	if isData || !strings.ContainsFunc(unit, unicode.IsLetter) {
		return false
	}
	if strings.ContainsAny(unit, "。！？") {
		return true
	}
	for _, end := range [...]string{". ", ".\n", "! ", "!\n", "? ", "?\n", ":\n"} {
		if strings.Contains(twice, end) {
			return true
		}
	}
	// Lines that end no sentence are records. Words that run on without a line break are not.
	return !strings.Contains(unit, "\n") && strings.Count(unit, " ") >= 2 && !strings.ContainsAny(unit, `,"`)
}
