package tools

import (
	"fmt"
	"strings"

	"github.com/zettcode/zettcode/internal/diff"
	"github.com/zettcode/zettcode/internal/plain"
	"github.com/zettcode/zettcode/messages"
)

// describeChange returns a unified diff for people, and the numbers of lines added and removed.
func describeChange(name, before, after string) messages.Display {
	text, added, removed := diff.Unified(name, name, before, after)
	return diffDisplay(plain.WithLF(text), added, removed)
}

// fileChange is what a patch does to one file.
type fileChange struct {
	name, movedFrom  string
	created, deleted bool
	before, after    string
}

// describeChanges puts a header before each file, unless there is only one and its diff says all.
// If the whole is too long, each file gets an equal share, so that none is hidden from the user who approves it.
func describeChanges(env *Env, changes []fileChange) messages.Display {
	headers, hunks := make([]string, len(changes)), make([]string, len(changes))
	var allAdded, allRemoved int
	for i, c := range changes {
		before, after := env.Secrets.Clean(c.before), env.Secrets.Clean(c.after)
		if len(changes) == 1 && c.movedFrom == "" && before != after {
			return describeChange(c.name, before, after)
		}
		text, added, removed := diff.Unified(c.name, c.name, before, after)
		headers[i] = diff.File{Path: c.name, Created: c.created, Deleted: c.deleted, MovedFrom: c.movedFrom}.Header()
		allAdded, allRemoved = allAdded+added, allRemoved+removed
		if start := strings.Index(text, "\n@@ "); start >= 0 { // The header has the name.
			hunks[i] = plain.WithLF(text[start+1:])
		}
	}
	allHeaders := strings.Join(headers, "")
	cuts := tooLong(allHeaders + strings.Join(hunks, ""))
	size, lines := max((pageBytes-len(allHeaders))/len(changes)-len(diff.Cut)-1, 0), (pageLines-plain.CountLines(allHeaders))/len(changes)-1
	var whole strings.Builder
	for i, text := range hunks {
		if cuts && (len(text) > size || plain.CountLines(text) > lines) {
			text = cutDiff(text, size, lines)
		}
		whole.WriteString(headers[i] + text)
	}
	return diffDisplay(whole.String(), allAdded, allRemoved)
}

// cutDiff keeps the start of a diff, and counts the rest, so that an approval does not understate the change.
func cutDiff(unified string, size, lines int) string {
	start := strings.TrimSuffix(head(unified, size, lines), "\n") + "\n"
	cut := diff.CountCut(start+diff.Cut, diff.Total(unified))
	if hidesFiles := len(diff.Parse(unified)) > max(len(diff.Parse(start)), 1); hidesFiles {
		cut = strings.TrimSuffix(cut, diff.Cut) + diff.Cut
	}
	return strings.TrimPrefix(cut, "\n")
}

func diffDisplay(text string, added, removed int) messages.Display {
	return messages.Display{Summary: fmt.Sprintf("+%d -%d", added, removed), Diff: text, Quiet: true}
}
