package plain

import "strings"

// Lines is [Visible] for text of many lines, which may end in CRLF.
func Lines(s string) string { return Visible(WithLF(s)) }

// Fenced returns a Markdown code block that nothing in the text can close.
func Fenced(language, text string) string {
	longest := 2
	for run := range strings.FieldsFuncSeq(text, func(r rune) bool { return r != '`' }) {
		longest = max(longest, len(run))
	}
	fence := strings.Repeat("`", longest+1)
	return fence + language + "\n" + strings.TrimRight(Lines(text), "\n") + "\n" + fence
}
