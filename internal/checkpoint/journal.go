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
	// Note says what the record lacks.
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
	// Named means that the session aimed at this path. Other changes only happened while a command ran.
	Named bool  `json:"named,omitzero"`
	Doubt doubt `json:"doubt,omitzero"`
}

// doubt is why taking a change back could destroy something.
type doubt string

const (
	doubtLate    doubt = "late"
	doubtCutOff  doubt = "cut off"
	doubtMovedIn doubt = "moved in"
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

func (f folder) journal(session string) string {
	return f.path("sessions", snapshot.Key(session)+journalSuffix)
}

func (f folder) append(r record) error {
	line, err := json.Marshal(r)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(f.path("sessions"), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(f.journal(r.Session), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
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

// history is where a journal leads.
type history struct {
	// done is the tools' records that are in effect.
	done []record
	// rewinds can be redone, the last one first.
	rewinds []rewound
}

type rewound struct {
	record
	undone []record
}

func replay(records []record) (h history) {
	for _, r := range records {
		switch last := len(h.rewinds) - 1; {
		case r.Kind == kindRewind:
			undone := h.since(r.Turn)
			h.done = slices.DeleteFunc(h.done, func(d record) bool { return d.Turn >= r.Turn })
			h.rewinds = append(h.rewinds, rewound{r, undone})
		case r.Kind == kindRedo && last >= 0:
			h.done, h.rewinds = append(h.done, h.rewinds[last].undone...), h.rewinds[:last]
		case r.Kind == kindTools:
			if h.done = append(h.done, r); len(r.Changes) > 0 {
				h.rewinds = nil
			}
		}
	}
	return h
}

func (h history) since(turn int) []record {
	return slices.DeleteFunc(slices.Clone(h.done), func(r record) bool { return r.Turn < turn })
}

// Forget deletes a session's checkpoints. Their contents go with the next pruning.
func (k *Manager) Forget(session string) error {
	h, err := k.enter(context.Background())
	if err != nil {
		return err
	}
	defer k.leave()
	delete(k.turns, session)
	return os.RemoveAll(h.journal(session))
}

// Copy gives a fork the checkpoints of the session that it came from.
func (k *Manager) Copy(from, to string) error {
	h, err := k.enter(context.Background())
	if err != nil {
		return err
	}
	defer k.leave()
	data, err := os.ReadFile(h.journal(from))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	return snapshot.WriteFile(h.journal(to), data)
}
