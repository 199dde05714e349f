package acp

import (
	"strings"

	"github.com/zettcode/zettcode/internal/plain"
)

// Editors draw text as Markdown, so what is not meant as that is fenced or escaped.

func fenced(text string) string { return plain.Fenced("", text) }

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
