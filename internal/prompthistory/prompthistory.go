// Package prompthistory keeps what the user has typed, in a file of JSON lines that many processes share.
package prompthistory

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/zettcode/zettcode/internal/filelock"
	"github.com/zettcode/zettcode/internal/safefile"
)

const (
	maxEntries = 1000
	// lockWait is short, since the screen waits too.
	lockWait = time.Second
)

// Path returns the file's place in a store.
func Path(store string) string { return filepath.Join(store, "history.jsonl") }

// Entry is one line. The first release wrote only the text, as a string.
type Entry struct {
	Session string `json:"session"`
	Text    string `json:"text"`
	// Images are the names of those that came with it. [Image] reads one.
	Images []string `json:"images,omitempty"`
}

// Same reports whether two entries would be recalled alike.
func (e Entry) Same(other Entry) bool {
	return e.Text == other.Text && slices.Equal(e.Images, other.Images)
}

func parse(line []byte) (entry Entry, ok bool) {
	ok = json.Unmarshal(line, &entry.Text) == nil || json.Unmarshal(line, &entry) == nil
	return entry, ok && !entry.Same(Entry{})
}

// Read returns the entries, oldest first, and shortens a file that has grown long.
func Read(path string) (entries []Entry) {
	data, _ := os.ReadFile(path)
	lines := slices.Collect(bytes.Lines(data))
	if len(lines) > 2*maxEntries {
		newest := func(lines [][]byte) [][]byte { return lines[max(len(lines)-maxEntries, 0):] }
		lines = newest(lines)
		_ = rewrite(path, newest) // The next reader tries again.
	}
	return parseAll(lines)
}

func parseAll(lines [][]byte) (entries []Entry) {
	for _, line := range lines {
		if entry, ok := parse(line); ok {
			entries = append(entries, entry)
		}
	}
	return entries
}

// Append adds an entry with some images, and returns it with their names.
func Append(path string, entry Entry, images ...[]byte) (Entry, error) {
	err := locked(path, func() error {
		var unsaved error // The text is worth keeping without them.
		entry.Images, unsaved = saveImages(path, images)
		file, err := os.OpenFile(path, os.O_RDWR|os.O_APPEND|os.O_CREATE, 0o600)
		if err != nil {
			return err
		}
		return errors.Join(unsaved, endLine(file), json.NewEncoder(file).Encode(entry), file.Close())
	})
	return entry, err
}

// endLine ends a line that a crash or a full disk has cut short, which would swallow the next.
func endLine(file *os.File) error {
	size, err := file.Seek(0, io.SeekEnd)
	if size == 0 {
		return err
	}
	last := make([]byte, 1)
	if _, err = file.ReadAt(last, size-1); err == nil && last[0] != '\n' {
		_, err = file.WriteString("\n")
	}
	return err
}

// Forget removes a session's entries. Of those that name no session, it removes the ones whose text
// was said in it, as it is or after a command such as "!" or "/btw", and it removes damaged lines.
func Forget(path, session string, said []string) error {
	isSaid := map[string]bool{}
	for _, text := range said {
		isSaid[strings.TrimSpace(text)] = true
	}
	return rewrite(path, func(lines [][]byte) [][]byte {
		return slices.DeleteFunc(lines, func(line []byte) bool {
			entry, ok := parse(line)
			return !ok || entry.Session == session || entry.Session == "" && (isSaid[entry.Text] || isSaid[argumentOf(entry.Text)])
		})
	})
}

func argumentOf(text string) string {
	if _, argument, ok := strings.Cut(text, " "); ok && text[0] == '/' {
		text = argument
	}
	return strings.TrimSpace(strings.TrimPrefix(text, "!"))
}

func rewrite(path string, change func(lines [][]byte) [][]byte) error {
	return locked(path, func() error {
		data, err := os.ReadFile(path)
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		} else if err != nil {
			return err
		}
		lines := change(slices.Collect(bytes.Lines(data)))
		if err := safefile.Write(path, bytes.Join(lines, nil), 0o600); err != nil {
			return err
		}
		return pruneImages(path, parseAll(lines))
	})
}

// locked keeps a rewrite from losing a new entry, or bringing back one that was removed.
func locked(path string, change func() error) error {
	ctx, cancel := context.WithTimeout(context.Background(), lockWait)
	defer cancel()
	lock, err := filelock.Wait(ctx, path+".lock")
	if err != nil {
		return err
	}
	defer lock.Release()
	return change()
}
