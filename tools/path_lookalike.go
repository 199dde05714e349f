package tools

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/zettcode/zettcode/internal/textedit"
	"github.com/zettcode/zettcode/internal/textfile"
)

// findLookalike returns the path with each missing name replaced by the only one that looks the same.
// Models cannot tell such names apart, as with the narrow space in that of a macOS screenshot.
func findLookalike(path string) string {
	if !mayHaveLookalike(path) {
		return path
	}
	dir, name := filepath.Dir(path), filepath.Base(path)
	if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) || dir == path {
		return path
	}
	dir = findLookalike(dir)
	path = filepath.Join(dir, name)
	if _, err := os.Lstat(path); err == nil || !mayHaveLookalike(name) {
		return path
	}
	var alike []string
	wanted := textedit.FoldLookAlikes(name)
	for _, other := range someNames(dir) {
		if textedit.FoldLookAlikes(other) == wanted {
			alike = append(alike, other)
		}
	}
	if len(alike) != 1 {
		return path
	}
	return filepath.Join(dir, alike[0])
}

func mayHaveLookalike(name string) bool {
	return strings.ContainsFunc(name, func(r rune) bool { return r >= utf8.RuneSelf || r == ' ' || r == '\'' || r == '"' || r == '-' })
}

// someNames lists a directory, or the start of a huge one.
func someNames(path string) []string {
	const most = 50_000
	dir, err := os.OpenFile(path, textfile.ReadFlags, 0)
	if err != nil {
		return nil
	}
	defer dir.Close()
	names, _ := dir.Readdirnames(most)
	return names
}

// noteLookalike tells the model the exact name, which a command would need.
func (p toolPath) noteLookalike(result Result, err error) (Result, error) {
	if p.lookalike && err == nil {
		result.Text = fmt.Sprintf("%s\n[The name as given does not exist, so its look-alike was used: %s]", strings.TrimSuffix(result.Text, "\n"), strconv.QuoteToASCII(p.name))
	}
	return result, err
}
