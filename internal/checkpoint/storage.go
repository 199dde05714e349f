package checkpoint

import (
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/zettcode/zettcode/internal/snapshot"
)

const (
	leasesDir       = "seats"
	evictLockFile   = "door"
	prunedUntilFile = "horizon"
)

// storage is the directory with the checkpoints of one workspace. The package comment has its layout.
type storage string

func (s storage) path(names ...string) string {
	return filepath.Join(append([]string{string(s)}, names...)...)
}

func (s storage) store() snapshot.Store { return snapshot.Store(s.path("git")) }

// list returns the paths in a subdirectory that end with suffix.
func (s storage) list(dir, suffix string) (paths []string) {
	files, _ := os.ReadDir(s.path(dir))
	for _, file := range files {
		if strings.HasSuffix(file.Name(), suffix) {
			paths = append(paths, s.path(dir, file.Name()))
		}
	}
	return paths
}

func (s storage) indexes() []string { return append(s.list(leasesDir, ".index"), s.path("index")) }

// newestTree returns the latest saved snapshot, so that a baseline need not read the files that it has.
func (s storage) newestTree() *snapshot.Tree {
	newest := ""
	for _, index := range s.indexes() {
		if modified(index).After(modified(newest)) {
			newest = index
		}
	}
	return snapshot.Load(newest)
}

func (s storage) prunedUntil() int64 { return modified(s.path(prunedUntilFile)).UnixNano() }

// modified returns the start of Unix time for a missing file.
func modified(path string) time.Time {
	info, err := os.Stat(path)
	if err != nil {
		return time.Unix(0, 0)
	}
	return info.ModTime()
}

// workspace is a directory whose changes are recorded, with its storage.
type workspace struct {
	storage
	root   string
	source snapshot.Source
}

// saveFile returns a file's state, and stores its content unless that is the same as in known.
func (w *workspace) saveFile(path string, known snapshot.State) (snapshot.State, error) {
	state, data := w.source.Look(path)
	if !state.HasContent() || state.ID == known.ID {
		return state, nil
	}
	return state, w.store().Put(state.ID, data)
}

// displayPath returns a path as people see it.
func (w *workspace) displayPath(p path) string {
	if rel, err := filepath.Rel(w.root, string(p)); err == nil && filepath.IsLocal(rel) {
		return filepath.ToSlash(rel)
	}
	return string(p)
}
