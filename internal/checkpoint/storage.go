package checkpoint

import (
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/zettcode/zettcode/internal/snapshot"
)

// storage holds the checkpoints of one workspace:
//
//	git/       the contents of files
//	sessions/  a journal for each session
//	seats/     for each running keeper a lock, its last snapshot and its open batches
//	index      the last snapshot of a keeper that has gone
//	horizon    its time is that up to which records are pruned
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

func (s storage) indexes() []string { return append(s.list("seats", ".index"), s.path("index")) }

// newestTree saves a first scan from reading what another keeper has stored.
func (s storage) newestTree() *snapshot.Tree {
	newest := ""
	for _, index := range s.indexes() {
		if modified(index).After(modified(newest)) {
			newest = index
		}
	}
	return snapshot.Load(newest)
}

func (s storage) prunedUntil() int64 { return modified(s.path("horizon")).UnixNano() }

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

// saveFile looks at a file, and stores its content unless that is known.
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
