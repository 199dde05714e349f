package safefile

import (
	"io"
	"os"
)

// ReadSmall returns the first 16 KB of a regular file, or "" for anything else.
func ReadSmall(path string) string {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	text, _ := io.ReadAll(io.LimitReader(file, 16<<10))
	return string(text)
}
