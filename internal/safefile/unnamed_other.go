//go:build !linux

package safefile

import (
	"io/fs"
	"os"
)

func openUnnamed(string, fs.FileMode) (*os.File, func(string) error) { return nil, nil }
