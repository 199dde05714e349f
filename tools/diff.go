package tools

import (
	"fmt"

	"github.com/zettcode/zettcode/internal/diff"
	"github.com/zettcode/zettcode/messages"
)

// describeChange returns a unified diff for people, and the numbers of lines added and removed.
func describeChange(name, before, after string) messages.Display {
	text, added, removed := diff.Unified(name, name, before, after)
	return messages.Display{Summary: fmt.Sprintf("+%d -%d", added, removed), Diff: withLF(text), Quiet: true}
}
