package walk

import (
	"bytes"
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
	top := gitrepo.Top(root)
	if top == "" {
		return nil
	}
	repo, prefix := gitrepo.At(top), []byte(pathFrom(top, root))
	files, _ := os.ReadDir(repo.GitDir)
	for _, file := range files {
		if file.Name() != "index" && !strings.HasPrefix(file.Name(), "sharedindex.") {
			continue
		}
		index := gitrepo.OpenIndex(filepath.Join(repo.GitDir, file.Name()), repo.IDSize())
		for e := index.Next(); e != nil; e = index.Next() {
			if rel, ok := bytes.CutPrefix(e.Path, prefix); ok {
				tracked = append(tracked, string(rel))
			}
		}
		index.Close()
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
