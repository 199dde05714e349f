package checkpoint

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"

	"github.com/zettcode/zettcode/internal/gitrepo"
	"github.com/zettcode/zettcode/internal/safefile"
	"github.com/zettcode/zettcode/internal/snapshot"
)

const (
	mirrorsDir      = "mirrors"
	indexSuffix     = ".index"
	leasesDir       = "seats"
	evictLockFile   = "door"
	prunedUntilFile = "horizon"
)

// storage is the directory with the checkpoints of one workspace. The package comment has its layout.
type storage string

func (s storage) path(names ...string) string {
	return filepath.Join(append([]string{string(s)}, names...)...)
}

func (s storage) shared() sharedDir { return sharedDir(filepath.Dir(string(s))) }

// releasedStore has the contents that the first release stored. Nothing is added to it.
func (s storage) releasedStore() snapshot.Store { return snapshot.Store(s.path("git")) }

// mirrorOf returns the mirror of a repository's common directory.
func (s storage) mirrorOf(gitDir string) snapshot.Mirror {
	if gitDir == "" {
		return ""
	}
	return s.shared().mirror(snapshot.Key(gitDir))
}

// mirrors returns all that the workspace has borrowed from.
func (s storage) mirrors() (all []snapshot.Mirror) {
	for _, file := range s.list(mirrorsDir, "") {
		all = append(all, s.shared().mirror(filepath.Base(file)))
	}
	return all
}

// useMirror tells pruning that the workspace borrows from a repository's mirror, and where that repository is.
func (s storage) useMirror(repo gitrepo.Repo) error {
	mirror := string(s.mirrorOf(repo.CommonDir))
	if mirror == "" {
		return nil
	}
	return errors.Join(os.MkdirAll(s.path(mirrorsDir), 0o700), os.WriteFile(s.path(mirrorsDir, filepath.Base(mirror)), nil, 0o600),
		os.MkdirAll(mirror, 0o700), snapshot.WriteFile(filepath.Join(mirror, "source"), []byte(repo.CommonDir)))
}

// reader reads from every place where the workspace's contents can be.
func (s storage) reader() *snapshot.Reader {
	dirs := []string{s.releasedStore().Objects()}
	for _, mirror := range s.mirrors() {
		dirs = append(dirs, mirror.Objects(), filepath.Join(string(mirror), droppedDir))
	}
	return s.shared().store().Reader(dirs...)
}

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

func (s storage) indexes() []string { return append(s.list(leasesDir, indexSuffix), s.path("index")) }

// newestSnapshot returns the latest saved snapshot, so that a baseline need not read the files that it has.
func (s storage) newestSnapshot() snapshot.Snapshot {
	newest := ""
	for _, index := range s.indexes() {
		if safefile.Modified(index).After(safefile.Modified(newest)) {
			newest = index
		}
	}
	return snapshot.Load(newest)
}

func (s storage) prunedUntil() int64 { return safefile.Modified(s.path(prunedUntilFile)).UnixNano() }

// workspace is a directory whose changes are recorded, with its storage.
type workspace struct {
	storage
	root, home string
	source     snapshot.Source
	// added counts the bytes that were stored since pruning was last started.
	added atomic.Int64
}

func (w *workspace) repository() gitrepo.Repo { return gitrepo.Verified(w.root, w.home) }

func (w *workspace) put(id snapshot.ID, data []byte) error {
	added, err := w.shared().store().Put(id, data)
	w.added.Add(added)
	return err
}

// saveFile returns a file's state, and stores its content unless that is the same as in known.
func (w *workspace) saveFile(path string, known snapshot.State) (snapshot.State, error) {
	state, data := w.source.Look(path)
	if !state.HasContent() || state.ID == known.ID {
		return state, nil
	}
	return state, w.put(state.ID, data)
}

// displayPath returns a path as people see it.
func (w *workspace) displayPath(p path) string {
	if rel, err := filepath.Rel(w.root, string(p)); err == nil && filepath.IsLocal(rel) {
		return filepath.ToSlash(rel)
	}
	return string(p)
}
