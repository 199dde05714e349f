//go:build !unix

package snapshot

import (
	"io/fs"
	"os"
	"path/filepath"
)

const fileFlags, dirFlags = os.O_RDONLY, os.O_RDONLY

func stampAt(dir *os.File, name string) (stamp, error) {
	if dir != nil {
		name = filepath.Join(dir.Name(), name)
	}
	info, err := os.Lstat(name)
	if err != nil {
		return stamp{}, err
	}
	mode, modified := info.Mode(), info.ModTime().UnixNano()
	if mode&fs.ModeSymlink != 0 {
		mode = fs.ModeSymlink
	} else if mode.Type()&^fs.ModeDir != 0 {
		mode = fs.ModeIrregular
	}
	return stamp{Mode: mode, Size: info.Size(), Modified: modified, Changed: modified}, nil
}

func adopt(_, _ string) {}
