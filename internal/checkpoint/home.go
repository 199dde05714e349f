package checkpoint

import (
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/zettcode/zettcode/internal/snapshot"
)

// folder holds the checkpoints of one workspace:
//
//	git/       the contents of files
//	sessions/  a journal for each session
//	seats/     for each running keeper a lock, its last snapshot and its open batches
//	index      the last snapshot of a keeper that has gone
//	horizon    its time is that up to which records are pruned
type folder string

func (f folder) path(names ...string) string {
	return filepath.Join(append([]string{string(f)}, names...)...)
}

func (f folder) store() snapshot.Store { return snapshot.Store(f.path("git")) }

// list returns the paths in a subdirectory that end with suffix.
func (f folder) list(dir, suffix string) (paths []string) {
	files, _ := os.ReadDir(f.path(dir))
	for _, file := range files {
		if strings.HasSuffix(file.Name(), suffix) {
			paths = append(paths, f.path(dir, file.Name()))
		}
	}
	return paths
}

func (f folder) indexes() []string { return append(f.list("seats", ".index"), f.path("index")) }

// newestTree saves a first scan from reading what another keeper has stored.
func (f folder) newestTree() *snapshot.Tree {
	newest := ""
	for _, index := range f.indexes() {
		if modified(index).After(modified(newest)) {
			newest = index
		}
	}
	return snapshot.Load(newest)
}

func (f folder) horizon() int64 { return modified(f.path("horizon")).UnixNano() }

// modified returns the start of Unix time for a missing file.
func modified(path string) time.Time {
	info, err := os.Stat(path)
	if err != nil {
		return time.Unix(0, 0)
	}
	return info.ModTime()
}

// home is a workspace with its folder.
type home struct {
	folder
	workspace string
	source    snapshot.Source
}

// take looks at a file, and stores its content unless that is known.
func (h *home) take(path string, known snapshot.State) (snapshot.State, error) {
	state, data := h.source.Look(path)
	if !state.HasContent() || state.ID == known.ID {
		return state, nil
	}
	return state, h.store().Put(state.ID, data)
}

// show returns a path as people see it.
func (h *home) show(p path) string {
	if rel, err := filepath.Rel(h.workspace, string(p)); err == nil && filepath.IsLocal(rel) {
		return filepath.ToSlash(rel)
	}
	return string(p)
}
