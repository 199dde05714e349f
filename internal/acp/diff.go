package acp

import (
	protocol "github.com/coder/acp-go-sdk"

	"github.com/zettcode/zettcode/internal/diff"
)

// diffContent gives each hunk of a unified diff as its old and new text, and says where the new text starts.
// The diff is of the file at path, unless it names its files.
func (t *transcript) diffContent(path, unified string) (content []protocol.ToolCallContent, locations []protocol.ToolCallLocation) {
	for _, file := range diff.Parse(unified) {
		if file.Path != "" {
			path = t.absolute(file.Path)
		}
		if file.Fate() != "" && (!file.Created || len(file.Hunks) == 0) { // Hunks cannot show it.
			content = append(content, textContent(escape(title(file.Path+": "+file.Fate())))...)
		}
		for _, hunk := range file.Hunks {
			before, after := hunk.Texts()
			change := &protocol.ToolCallContentDiff{Path: path, NewText: after}
			// No old text means a new file.
			if before != "" {
				change.OldText = &before
			}
			content = append(content, protocol.ToolCallContent{Diff: change})
			locations = append(locations, protocol.ToolCallLocation{Path: path, Line: new(int64(max(hunk.NewStart, 1)))})
		}
		if file.Truncated || file.Omitted != (diff.Counts{}) {
			content = append(content, textContent("The change is too long to show whole. The file has all of it.")...)
		}
	}
	return content, locations
}
