package checkpoint

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"iter"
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
	// Git is what happened to the repository.
	Git *gitChange `json:"git,omitzero"`
	// Late marks a redo after the conversation had gone on. Left is the changes that a later redo can still take back.
	Late bool     `json:"late,omitzero"`
	Left []change `json:"left,omitzero"`
	// Unfinished marks a rewind or a redo that counts as cut off unless a record of kindFinished follows.
	Unfinished bool `json:"unfinished,omitzero"`
}

// states yields every state that the record names.
func (r record) states() iter.Seq[snapshot.State] {
	return func(yield func(snapshot.State) bool) {
		for _, c := range slices.Concat(r.Changes, r.Left) {
			if !yield(c.Before) || !yield(c.After) {
				return
			}
		}
		for i := 0; r.Git != nil && i < len(r.Git.Lost); i++ {
			if !yield(r.Git.Lost[i].State) {
				return
			}
		}
	}
}

type kind string

const (
	kindTools  kind = ""
	kindRewind kind = "rewind"
	kindRedo   kind = "redo"
	// kindFinished ends a rewind or a redo, and has its Left as it turned out.
	kindFinished kind = "finished"
)

type change struct {
	Path   path           `json:"path"`
	Before snapshot.State `json:"before,omitzero"`
	After  snapshot.State `json:"after,omitzero"`
	// Owner is whose it was before, if that is known.
	Owner *snapshot.Owner `json:"owner,omitzero"`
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
