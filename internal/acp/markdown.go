package acp

import (
	"strings"

	"github.com/zettcode/zettcode/internal/plain"
)

// Editors draw text as Markdown, so what is not meant as that is fenced or escaped.

// fenced returns a code block that nothing in the text can close.
func fenced(text string) string {
	text = strings.TrimRight(plain.Visible(strings.ReplaceAll(text, "\r\n", "\n")), "\n")
	longest, run := 2, 0
	for i := range len(text) {
		run++
		if text[i] != '`' {
			run = 0
		}
		longest = max(longest, run)
	}
	fence := strings.Repeat("`", longest+1)
	return fence + "\n" + text + "\n" + fence
}

// escape returns one line with no link, image, tag or emphasis.
func escape(text string) string {
	var escaped strings.Builder
	for _, r := range plain.Visible(strings.Join(strings.Fields(text), " ")) {
		if strings.ContainsRune("\\`*_~[]<>&#", r) {
			escaped.WriteByte('\\')
		}
		escaped.WriteRune(r)
	}
	return escaped.String()
}

// closeFence returns what ends the code block that the text has left open, if any.
func closeFence(text string) string {
	open := ""
	for line := range strings.Lines(text) {
		code := strings.TrimSpace(line)
		if !strings.HasPrefix(code, "```") && !strings.HasPrefix(code, "~~~") {
			continue
		}
		info := strings.TrimLeft(code, code[:1])
		switch fence := strings.TrimSuffix(code, info); {
		case open == "" && !strings.Contains(info, "`"):
			indent, _, _ := strings.Cut(line, fence)
			open = "\n" + indent + fence
		case info == "" && strings.HasPrefix(fence, strings.TrimSpace(open)):
			open = ""
		}
	}
	return open
}
