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
}

func parse(line []byte) (entry Entry, ok bool) {
	ok = json.Unmarshal(line, &entry.Text) == nil || json.Unmarshal(line, &entry) == nil
	return entry, ok && entry.Text != ""
}

// Read returns the texts, oldest first, and shortens a file that has grown long.
func Read(path string) (texts []string) {
	data, _ := os.ReadFile(path)
	lines := slices.Collect(bytes.Lines(data))
	if len(lines) > 2*maxEntries {
		newest := func(lines [][]byte) [][]byte { return lines[max(len(lines)-maxEntries, 0):] }
		lines = newest(lines)
		_ = rewrite(path, newest) // The next reader tries again.
	}
	for _, line := range lines {
		if entry, ok := parse(line); ok {
			texts = append(texts, entry.Text)
		}
	}
	return texts
}

// Append adds an entry.
func Append(path string, entry Entry) error {
	return locked(path, func() error {
		file, err := os.OpenFile(path, os.O_RDWR|os.O_APPEND|os.O_CREATE, 0o600)
		if err != nil {
			return err
		}
		return errors.Join(endLine(file), json.NewEncoder(file).Encode(entry), file.Close())
	})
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
		return safefile.Write(path, bytes.Join(change(slices.Collect(bytes.Lines(data))), nil), 0o600)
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
