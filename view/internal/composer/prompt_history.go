package composer

import (
	"io/fs"
	"os"
	"slices"

	"github.com/zettcode/zettcode/internal/plain"
	"github.com/zettcode/zettcode/internal/prompthistory"
)

// maxEntryBytes keeps a huge paste out of the file. The session has it.
const maxEntryBytes = 64 << 10

// PromptHistory is what the user has sent. It is a convenience, so a file that cannot be used is not an error.
type PromptHistory struct {
	Path string
	// Entry returns what is kept of a text. Without it, that is the text alone.
	Entry func(text string) prompthistory.Entry

	entries []string
	loaded  bool
	// file is the one that the entries came from. Deleting a session replaces it.
	file fs.FileInfo
	// back counts the steps from the newest entry. At zero the editor has the user's own draft.
	back  int
	draft state
}

// Entries returns the history, oldest first. The file is read when it is first needed.
func (h *PromptHistory) Entries() []string {
	now, err := os.Stat(h.Path)
	replaced := err == nil && (!os.SameFile(h.file, now) || now.Size() < h.file.Size())
	if !h.loaded || replaced {
		h.entries, h.loaded, h.back = slices.Compact(prompthistory.Read(h.Path)), true, 0
		now, _ = os.Stat(h.Path)
	}
	h.file = now
	return h.entries
}

// Add remembers an entry.
func (h *PromptHistory) Add(text string) {
	h.back = 0
	if text == "" || len(text) > maxEntryBytes {
		return
	}
	entry := prompthistory.Entry{Text: text}
	if h.Entry != nil {
		entry = h.Entry(text)
	}
	err := prompthistory.Append(h.Path, entry)
	if h.loaded || err != nil {
		h.entries = slices.Compact(append(h.Entries(), entry.Text))
	}
}

// AddUnsent is Add for a text that no session has. Of one that is too long it keeps the two ends, where typed words stand.
func (h *PromptHistory) AddUnsent(text string) {
	if len(text) > maxEntryBytes && h.Entry != nil {
		text = h.Entry(text).Text // A cut could leave half a secret.
	}
	if end := maxEntryBytes/2 - 100; len(text) > maxEntryBytes {
		text = plain.Head(text, end) + "\n[… the middle was too long to keep …]\n" + plain.Tail(text, end)
	}
	h.Add(text)
}

// Browsing reports whether the editor shows an entry as it was recalled.
func (h *PromptHistory) Browsing(e *Editor) bool {
	return h.back > 0 && e.Text() == h.entries[len(h.entries)-h.back]
}

// Step shows an older entry in the editor, or a newer one if steps is negative. Past the newest comes the draft again.
func (h *PromptHistory) Step(e *Editor, steps int) {
	entries := h.Entries()
	if !h.Browsing(e) {
		h.back = 0
	}
	to := h.back + steps
	if to < 0 || to > len(entries) {
		return
	}
	if h.back == 0 {
		h.draft = e.state
	}
	h.back = to
	if to == 0 {
		e.replace(0, len(e.draft), h.draft.draft)
	} else {
		e.Set(entries[len(entries)-to])
	}
}
