package acp

import (
	"fmt"
	"strings"

	protocol "github.com/coder/acp-go-sdk"

	"github.com/zettcode/zettcode/internal/diff"
)

// diffContent gives each hunk of one file's unified diff as its old and new text, and says where the new text starts.
func diffContent(path, unified string) (content []protocol.ToolCallContent, places []protocol.ToolCallLocation) {
	unified, cut := strings.CutSuffix(unified, diff.Cut)
	hunks := strings.Split(unified, "\n@@ -")[1:]
	for _, hunk := range hunks {
		header, body, _ := strings.Cut(strings.TrimSuffix(hunk, "\n")+"\n", "\n")
		change := &protocol.ToolCallContentDiff{Path: path, NewText: side(body, '+')}
		// No old text means a new file.
		if old := side(body, '-'); old != "" {
			change.OldText = &old
		}
		var line int64
		_, added, _ := strings.Cut(header, " +")
		_, _ = fmt.Sscan(strings.ReplaceAll(added, ",", " "), &line)
		content = append(content, protocol.ToolCallContent{Diff: change})
		places = append(places, protocol.ToolCallLocation{Path: path, Line: new(max(line, 1))})
	}
	if cut {
		content = append(content, textContent("The change is too long to show whole. The file has all of it.")...)
	}
	return content, places
}

// side returns the lines of a hunk that are unchanged or have the sign.
func side(body string, sign byte) string {
	var text []byte
	kept := false
	for line := range strings.Lines(body) {
		if line[0] == '\\' && kept {
			// "\ No newline at end of file" is about the line before.
			text = text[:len(text)-1]
		}
		if kept = line[0] == sign || line[0] == ' '; kept {
			text = append(text, line[1:]...)
		}
	}
	return string(text)
}
