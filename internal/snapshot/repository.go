package snapshot

import (
	"bytes"
	"encoding/binary"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Top returns the top of the git repository that holds dir, or "".
func Top(dir string) string {
	for {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			return dir
		}
		if dir == filepath.Dir(dir) {
			return ""
		}
		dir = filepath.Dir(dir)
	}
}

// gitIndex reads which files the user's repository tracks. Git is not asked, as it would obey that repository's config.
type gitIndex struct {
	stamp   stamp
	tracked []string
}

// paths returns the tracked files below root, relative to it and in order.
func (g *gitIndex) paths(root string) []string {
	top := Top(root)
	if top == "" {
		return g.tracked
	}
	dir := filepath.Join(top, ".git")
	if target, ok := strings.CutPrefix(string(readGitFile(dir)), "gitdir:"); ok {
		if dir = strings.TrimSpace(target); !filepath.IsAbs(dir) {
			dir = filepath.Join(top, dir)
		}
	}
	seen, _ := stampAt(nil, filepath.Join(dir, "index"))
	if seen == g.stamp {
		return g.tracked
	}
	*g = gitIndex{stamp: seen}
	prefix, _ := filepath.Rel(top, root)
	prefix = strings.TrimPrefix(filepath.ToSlash(prefix)+"/", "./")
	files, _ := os.ReadDir(dir)
	for _, file := range files {
		if file.Name() != "index" && !strings.HasPrefix(file.Name(), "sharedindex.") {
			continue
		}
		data := readGitFile(filepath.Join(dir, file.Name()))
		paths, ok := parseGitIndex(data, 20)
		if !ok {
			paths, _ = parseGitIndex(data, 32) // SHA-256
		}
		for _, path := range paths {
			if rel, ok := strings.CutPrefix(path, prefix); ok {
				g.tracked = append(g.tracked, rel)
			}
		}
	}
	slices.Sort(g.tracked)
	return g.tracked
}

func readGitFile(path string) []byte {
	seen, err := stampAt(nil, path)
	if err != nil || !seen.Mode.IsRegular() {
		return nil
	}
	_, data := Source{MaxFile: 256 << 20}.read(path, seen, new(bytes.Buffer))
	return data
}

// parseGitIndex returns the paths in versions 2 to 4 of git's index format.
func parseGitIndex(data []byte, idSize int) (paths []string, ok bool) {
	const headerSize, statSize, extended, lengthMask = 12, 40, 0x4000, 0xfff
	if len(data) < headerSize || string(data[:4]) != "DIRC" {
		return nil, false
	}
	shortened, count := data[7] == 4, binary.BigEndian.Uint32(data[8:])
	data, path := data[headerSize:], ""
	for range count {
		at := statSize + idSize + 2
		if len(data) < at+4 {
			return nil, false
		}
		flags := binary.BigEndian.Uint16(data[at-2:])
		if flags&extended != 0 {
			at += 2
		}
		// Version 4 says how much of the last path's end to drop.
		drop := len(path)
		if shortened {
			if drop, at = int(data[at]), at+1; drop >= 0x80 {
				drop, at = (drop-0x7f)<<7|int(data[at]), at+1
			}
		}
		length := bytes.IndexByte(data[at:], 0)
		if length < 0 || drop > len(path) {
			return nil, false
		}
		path = path[:len(path)-drop] + string(data[at:at+length])
		if at += length + 1; !shortened {
			at = (at + 7) &^ 7
		}
		if len(path) > lengthMask || len(path) != int(flags&lengthMask) || at > len(data) {
			return nil, false
		}
		data, paths = data[at:], append(paths, path)
	}
	return paths, true
}
