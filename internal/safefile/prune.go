package safefile

import (
	"os"
	"path/filepath"
	"strings"
	"time"
)

// RemoveOlder removes what it can of the entries in dir that have the prefix and have not changed for so long.
func RemoveOlder(dir, prefix string, age time.Duration) {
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

// Modified returns when a file was last written, or the start of Unix time if it is missing.
func Modified(path string) time.Time {
	info, err := os.Stat(path)
	if err != nil {
		return time.Unix(0, 0)
	}
	return info.ModTime()
}
