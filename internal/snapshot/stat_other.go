//go:build !unix

package snapshot

import (
	"io/fs"
	"os"
	"path/filepath"
)

const fileFlags = os.O_RDONLY

type directory struct{ path string }

func openDirectory(path string) (directory, error) {
	_, err := os.Lstat(path)
	return directory{path}, err
}

func (directory) close() {}

func (d directory) names([]string, int) ([]string, error) {
	file, err := os.Open(d.path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return file.Readdirnames(-1)
}

func stampAt(dir directory, name string) (stamp, error) {
	info, err := os.Lstat(filepath.Join(dir.path, name))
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

func (d directory) link(name string, to directory, as string) error {
	return os.Link(filepath.Join(d.path, name), filepath.Join(to.path, as))
}
