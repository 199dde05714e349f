package diagnostics

import (
	"errors"
	"io/fs"
	"os"
	"strings"
	"unicode/utf8"

	"github.com/zettcode/zettcode/internal/plain"
)

// maxFileBytes is the size of the largest file that is checked. Parsing takes up to 50 times as much memory.
const maxFileBytes = 1 << 20

// File is the state of a path at one moment.
type File struct {
	Text   string
	Exists bool
}

// Read returns a file's state. It is not ok for anything but a missing file, or a text of a size that is checked.
func Read(path string) (file File, ok bool) {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() || info.Size() > maxFileBytes {
		return File{}, errors.Is(err, fs.ErrNotExist)
	}
	data, err := os.ReadFile(path)
	text := string(data)
	if !utf8.ValidString(text) {
		text = plain.Decode(data)
	}
	return File{strings.TrimPrefix(text, "\uFEFF"), true}, err == nil
}

// Change is what tools did to a file. Its path has no symlinks.
type Change struct {
	Path          string
	Before, After File
}

// extend adds a change to a list with one entry for each file. If something else has changed
// the file in between, the earlier change is dropped, since the two can no longer be told apart.
func extend(changes []Change, next Change) []Change {
	for i, earlier := range changes {
		if earlier.Path == next.Path {
			if earlier.After == next.Before {
				next.Before = earlier.Before
			}
			changes[i] = next
			return changes
		}
	}
	return append(changes, next)
}
