// Package plain keeps text plain: decoded, cut between characters and harmless on a terminal.
package plain

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	textunicode "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Decode returns the text of a settings file or a piped input: UTF-8, or what its byte order mark says.
func Decode(data []byte) string {
	if utf8.Valid(data) {
		return strings.TrimPrefix(string(data), "\uFEFF")
	}
	// The decoders replace what they cannot read, so they do not fail.
	text, _, _ := transform.Bytes(transform.Chain(textunicode.BOMOverride(transform.Nop), textunicode.UTF8.NewDecoder()), data)
	return string(text)
}

// Head returns at most the first n bytes of s, cut between characters.
func Head(s string, n int) string {
	if len(s) <= n {
		return s
	}
	for n > 0 && !utf8.RuneStart(s[n]) {
		n--
	}
	return s[:max(n, 0)]
}

// Tail returns at most the last n bytes of s, cut between characters.
func Tail(s string, n int) string {
	start := max(len(s)-max(n, 0), 0)
	for start > 0 && start < len(s) && !utf8.RuneStart(s[start]) {
		start++
	}
	return s[start:]
}

// Line returns the start of s as one line of about n bytes, with an ellipsis if there is more.
func Line(s string, n int) string {
	s = strings.TrimSpace(s)
	head := Head(s, n)
	line := strings.Join(strings.Fields(head), " ")
	if len(head) < len(s) {
		line += "…"
	}
	return line
}

// Visible replaces what could control a terminal or reorder text by a sign that shows it. Newlines and tabs stay.
func Visible(s string) string {
	if utf8.ValidString(s) && !strings.ContainsFunc(s, controls) {
		return s
	}
	const controlPictures = 0x2400
	var b strings.Builder
	for _, r := range s {
		switch {
		case !controls(r):
			b.WriteRune(r)
		case r < ' ':
			b.WriteRune(controlPictures + r)
		default:
			fmt.Fprintf(&b, "<U+%04X>", r)
		}
	}
	return b.String()
}

func controls(r rune) bool {
	if r < 0xA0 {
		return r >= 0x7F || r < ' ' && r != '\n' && r != '\t'
	}
	return r == '\u2028' || r == '\u2029' || r < 0x2070 && unicode.Is(unicode.Bidi_Control, r)
}

// CountLines counts a last line that has no newline too.
func CountLines(text string) int {
	if text == "" {
		return 0
	}
	return strings.Count(text[:len(text)-1], "\n") + 1
}

// WithLF replaces each CRLF by LF.
func WithLF(text string) string { return strings.ReplaceAll(text, "\r\n", "\n") }
