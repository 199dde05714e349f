package checkpoint

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"slices"
	"strconv"

	"github.com/zettcode/zettcode/internal/snapshot"
)

// record is one line of a journal: what tools, a rewind or a redo did between two times.
type record struct {
	Kind kind `json:"kind,omitzero"`
	turnID
	From    int64    `json:"from,omitzero"`
	To      int64    `json:"to,omitzero"`
	Changes []change `json:"changes,omitzero"`
	// Note tells the user which changes are not covered.
	Note string `json:"note,omitzero"`
}

type kind string

const (
	kindTools  kind = ""
	kindRewind kind = "rewind"
	kindRedo   kind = "redo"
)

type change struct {
	Path   path           `json:"path"`
	Before snapshot.State `json:"before,omitzero"`
	After  snapshot.State `json:"after,omitzero"`
	// Targeted means that a file tool or a rewind wrote this path. Other changes were only observed while a command ran.
	Targeted bool `json:"named,omitzero"`
	Risk     risk `json:"doubt,omitzero"`
}

// risk is why taking a change back could destroy something.
type risk string

const (
	riskLate        risk = "late"     // the file changed after its batch had ended
	riskInterrupted risk = "cut off"  // the process died during the batch
	riskMovedIn     risk = "moved in" // the file came from an uncovered place, and may be the only copy
)

// path is absolute. It is stored in quotes, because JSON would spoil a name that is not UTF-8.
type path string

func (p path) MarshalText() ([]byte, error) { return strconv.AppendQuote(nil, string(p)), nil }

func (p *path) UnmarshalText(text []byte) error {
	plain, err := strconv.Unquote(string(text))
	*p = path(plain)
	return err
}

const journalSuffix = ".jsonl"

func (s storage) journal(session string) string {
	return s.path("sessions", snapshot.Key(session)+journalSuffix)
}

func (s storage) append(r record) error {
	line, err := json.Marshal(r)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(s.path("sessions"), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(s.journal(r.Session), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	// Starting with the line break keeps a line that a crash cut short from spoiling this one.
	_, err = file.Write(append([]byte{'\n'}, line...))
	return errors.Join(err, file.Close())
}

func readJournal(path string) (records []record, err error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for line := range bytes.Lines(data) {
		if r := (record{}); json.Unmarshal(line, &r) == nil {
			records = append(records, r)
		}
	}
	return records, err
}

// timeline is a session's state after its journal is replayed.
type timeline struct {
	// done is the tools' records that are in effect.
	done []record
	// rewinds can be redone, the last one first.
	rewinds []rewound
}

type rewound struct {
	record
	undone []record
}

func replay(records []record) (t timeline) {
	for _, r := range records {
		switch last := len(t.rewinds) - 1; {
		case r.Kind == kindRewind:
			undone := t.since(r.Turn)
			t.done = slices.DeleteFunc(t.done, func(d record) bool { return d.Turn >= r.Turn })
			t.rewinds = append(t.rewinds, rewound{r, undone})
		case r.Kind == kindRedo && last >= 0:
			t.done, t.rewinds = append(t.done, t.rewinds[last].undone...), t.rewinds[:last]
		case r.Kind == kindTools:
			t.done = append(t.done, r)
			if len(r.Changes) > 0 {
				t.rewinds = nil
			}
		}
	}
	return t
}

func (t timeline) since(turn int) []record {
	return slices.DeleteFunc(slices.Clone(t.done), func(r record) bool { return r.Turn < turn })
}

// Forget deletes a session's checkpoints. Their contents go with the next pruning.
func (m *Manager) Forget(session string) error {
	w, err := m.lock(context.Background())
	if err != nil {
		return err
	}
	defer m.unlock()
	delete(m.turns, session)
	return os.RemoveAll(w.journal(session))
}

// Copy gives a fork the checkpoints of the session that it came from.
func (m *Manager) Copy(from, to string) error {
	w, err := m.lock(context.Background())
	if err != nil {
		return err
	}
	defer m.unlock()
	data, err := os.ReadFile(w.journal(from))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	return snapshot.WriteFile(w.journal(to), data)
}
