package actors

import (
	"crypto/rand"
	"os"
	"path/filepath"
	"strings"
	"time"
)

const (
	patchesKept = 30 * 24 * time.Hour
	spillsKept  = 24 * time.Hour
	spillPrefix = "zettcode-output-"
)

// NewSpill names a directory for [Options].Spill.
func NewSpill() string { return filepath.Join(os.TempDir(), spillPrefix+rand.Text()[:12]) }

// removeSpill also removes those that killed processes have left. It looks for them only if this one was used, so most runs pay nothing.
func removeSpill(dir string) error {
	if _, err := os.Stat(dir); err == nil {
		removeOlder(filepath.Dir(dir), spillPrefix, spillsKept)
	}
	return os.RemoveAll(dir)
}

// removeOlder removes what it can of the entries with a prefix that have not changed for so long.
func removeOlder(dir, prefix string, age time.Duration) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), prefix) {
			continue
		}
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > age {
			_ = os.RemoveAll(filepath.Join(dir, entry.Name()))
		}
	}
}
