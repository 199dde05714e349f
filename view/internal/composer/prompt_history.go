package composer

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"

	"github.com/zettcode/zettcode/internal/safefile"
)

const (
	maxEntries = 1000
	// maxEntryBytes keeps a huge paste out of the file. The session has it.
	maxEntryBytes = 64 << 10
)

// PromptHistory is what the user has sent, in a file with one JSON string on each line.
// It is a convenience, so a file that cannot be used is not an error.
type PromptHistory struct {
	Path string

	entries []string
	loaded  bool
	// back counts the steps from the newest entry. At zero the editor has the user's own draft.
	back  int
	draft state
}

// Entries returns the history, oldest first. The file is read when it is first needed.
func (h *PromptHistory) Entries() []string {
	if h.loaded {
		return h.entries
	}
	h.loaded = true
	data, _ := os.ReadFile(h.Path)
	lines := slices.Collect(bytes.Lines(data))
	if len(lines) > 2*maxEntries {
		lines = lines[len(lines)-maxEntries:]
		_ = safefile.Write(h.Path, bytes.Join(lines, nil), 0o600)
	}
	for _, line := range lines {
		var entry string
		if json.Unmarshal(line, &entry) == nil {
			h.entries = append(h.entries, entry)
		}
	}
	h.entries = slices.Compact(h.entries)
	return h.entries
}

// Add remembers an entry.
func (h *PromptHistory) Add(entry string) {
	h.back = 0
	if entry == "" || len(entry) > maxEntryBytes {
		return
	}
	line, _ := json.Marshal(entry)
	_ = os.MkdirAll(filepath.Dir(h.Path), 0o700)
	file, err := os.OpenFile(h.Path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err == nil {
		_, err = file.Write(append(line, '\n'))
		_ = file.Close()
	}
	if h.loaded || err != nil {
		h.entries = slices.Compact(append(h.Entries(), entry))
	}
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
