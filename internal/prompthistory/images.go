package prompthistory

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/zettcode/zettcode/internal/safefile"
)

func imageDir(path string) string { return filepath.Join(filepath.Dir(path), "history-images") }

// Image reads one of an entry's images.
func Image(path, name string) ([]byte, error) {
	return os.ReadFile(filepath.Join(imageDir(path), filepath.Base(name)))
}

// saveImages names each by its content, so a draft that is recalled and left again takes no more room.
func saveImages(path string, images [][]byte) (names []string, err error) {
	for _, image := range images {
		name := fmt.Sprintf("%x", sha256.Sum256(image))
		if err := os.MkdirAll(imageDir(path), 0o700); err != nil {
			return names, err
		}
		if err := safefile.Write(filepath.Join(imageDir(path), name), image, 0o600); err != nil {
			return names, err
		}
		names = append(names, name)
	}
	return names, nil
}

// pruneImages removes those that no entry names.
func pruneImages(path string, entries []Entry) (err error) {
	files, _ := os.ReadDir(imageDir(path)) // Most stores have none.
	for _, file := range files {
		if !slices.ContainsFunc(entries, func(entry Entry) bool { return slices.Contains(entry.Images, file.Name()) }) {
			err = errors.Join(err, os.Remove(filepath.Join(imageDir(path), file.Name())))
		}
	}
	return err
}
