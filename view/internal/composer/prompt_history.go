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

	entries []prompthistory.Entry
	loaded  bool
	// file is the one that the entries came from. Deleting a session replaces it.
	file fs.FileInfo
	// back counts the steps from the newest entry. At zero the editor has the user's own draft.
	back  int
	draft state
}

// Entries returns the history, oldest first. The file is read when it is first needed.
func (h *PromptHistory) Entries() []prompthistory.Entry {
	now, err := os.Stat(h.Path)
	replaced := err == nil && (!os.SameFile(h.file, now) || now.Size() < h.file.Size())
	if !h.loaded || replaced {
		h.entries, h.loaded, h.back = slices.CompactFunc(prompthistory.Read(h.Path), prompthistory.Entry.Same), true, 0
		now, _ = os.Stat(h.Path)
	}
	h.file = now
	return h.entries
}

// Add remembers an entry.
func (h *PromptHistory) Add(text string, images ...[]byte) {
	h.back = 0
	if text == "" && len(images) == 0 || len(text) > maxEntryBytes {
		return
	}
	entry := prompthistory.Entry{Text: text}
	if h.Entry != nil {
		entry = h.Entry(text)
	}
	entry, err := prompthistory.Append(h.Path, entry, images...)
	if h.loaded || err != nil {
		h.entries = slices.CompactFunc(append(h.Entries(), entry), prompthistory.Entry.Same)
	}
}

// AddUnsent is Add for a draft that no session has. Of a text that is too long it keeps the two ends, where typed words stand.
func (h *PromptHistory) AddUnsent(text string, images ...[]byte) {
	if len(text) > maxEntryBytes && h.Entry != nil {
		text = h.Entry(text).Text // A cut could leave half a secret.
	}
	if end := maxEntryBytes/2 - 100; len(text) > maxEntryBytes {
		text = plain.Head(text, end) + "\n[… the middle was too long to keep …]\n" + plain.Tail(text, end)
	}
	h.Add(text, images...)
}

// Browsing reports whether the editor shows an entry as it was recalled.
func (h *PromptHistory) Browsing(e *Editor) bool {
	return h.back > 0 && e.Text() == h.entries[len(h.entries)-h.back].Text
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
		h.Recall(e, entries[len(entries)-to])
	}
}

// Recall puts an entry in the editor, with those of its images that are still there.
func (h *PromptHistory) Recall(e *Editor, entry prompthistory.Entry) {
	var images [][]byte
	for _, name := range entry.Images {
		if image, err := prompthistory.Image(h.Path, name); err == nil {
			images = append(images, image)
		}
	}
	e.Set(entry.Text, images...)
}
