//go:build !unix

package safefile

import (
	"io/fs"
	"os"
)

func hardLinked(fs.FileInfo) bool { return false }

func writable(string) bool { return true }

func inherit(file *os.File, old fs.FileInfo) error { return file.Chmod(old.Mode()) }
