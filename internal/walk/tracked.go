package walk

import (
	"bytes"
	"encoding/binary"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/zettcode/zettcode/internal/gitrepo"
)

// pathFrom returns the [Entry.Rel] of a directory below top, or "" for top itself.
func pathFrom(top, dir string) string {
	rel, _ := filepath.Rel(top, dir)
	return strings.TrimPrefix(filepath.ToSlash(rel)+"/", "./")
}

// Tracked is the paths of the files that git tracks, in order. Ignore rules do not apply to them.
type Tracked []string

// TrackedBelow reads the index for the files below root. Git is not asked, as it would obey the repository's config.
func TrackedBelow(root string) (tracked Tracked) {
	const maxIndex = 256 << 20
	top := gitrepo.Top(root)
	if top == "" {
		return nil
	}
	dir, prefix := gitrepo.At(top).GitDir, pathFrom(top, root)
	files, _ := os.ReadDir(dir)
	for _, file := range files {
		if file.Name() != "index" && !strings.HasPrefix(file.Name(), "sharedindex.") {
			continue
		}
		data := readUpTo(filepath.Join(dir, file.Name()), maxIndex)
		paths, ok := parseGitIndex(data, 20)
		if !ok {
			paths, _ = parseGitIndex(data, 32) // SHA-256
		}
		for _, path := range paths {
			if rel, ok := strings.CutPrefix(path, prefix); ok {
				tracked = append(tracked, rel)
			}
		}
	}
	slices.Sort(tracked)
	return tracked
}

// Holds reports whether an [Entry.Rel] is a tracked file or submodule, or a directory with one.
func (t Tracked) Holds(rel string) bool {
	i, found := slices.BinarySearch(t, rel)
	dir, isDir := strings.CutSuffix(rel, "/")
	if found || !isDir {
		return found
	}
	_, isSubmodule := slices.BinarySearch(t, dir)
	return isSubmodule || i < len(t) && strings.HasPrefix(t[i], rel)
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
			drop, at = int(data[at]), at+1
			if drop >= 0x80 {
				drop, at = (drop-0x7f)<<7|int(data[at]), at+1
			}
		}
		length := bytes.IndexByte(data[at:], 0)
		if length < 0 || drop > len(path) {
			return nil, false
		}
		path = path[:len(path)-drop] + string(data[at:at+length])
		at += length + 1
		if !shortened {
			at = (at + 7) &^ 7
		}
		if len(path) > lengthMask || len(path) != int(flags&lengthMask) || at > len(data) {
			return nil, false
		}
		data, paths = data[at:], append(paths, path)
	}
	return paths, true
}
