package codec

import (
	"bytes"
	"strconv"
	"strings"
	"unicode/utf16"
)

// replacement is what the JSON parser makes of half a surrogate pair.
const replacement = "\uFFFD"

// joinSurrogates mends a character whose UTF-16 halves came in two deltas, as from servers that cut strings by code unit.
// The parser has lost the halves, so they are read from the event itself.
func (b *Block) joinSurrogates(text string) string {
	if b.highSurrogate != 0 {
		var low rune
		if rest, ok := strings.CutPrefix(text, replacement); ok {
			if low = findSurrogate(b.draft.event, `"`, 0xDC00, ""); low != 0 {
				text = rest
			}
		}
		text, b.highSurrogate = string(utf16.DecodeRune(b.highSurrogate, low))+text, 0
	}
	if rest, ok := strings.CutSuffix(text, replacement); ok {
		if b.highSurrogate = findSurrogate(b.draft.event, "", 0xD800, `"`); b.highSurrogate != 0 {
			return rest
		}
	}
	return text
}

// findSurrogate returns the first escaped surrogate of the range from first that stands between before and after, or zero.
func findSurrogate(event []byte, before string, first rune, after string) rune {
	const digits, size = 4, 0x400
	for {
		var found bool
		if _, event, found = bytes.Cut(event, []byte(before+`\u`)); !found || len(event) < digits {
			return 0
		}
		code, _ := strconv.ParseUint(string(event[:digits]), 16, 16) // A failure gives zero.
		if r := rune(code); first <= r && r < first+size && bytes.HasPrefix(event[digits:], []byte(after)) {
			return r
		}
	}
}
