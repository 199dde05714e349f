package checkpoint

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/zettcode/zettcode/internal/gitrepo"
	"github.com/zettcode/zettcode/internal/snapshot"
)

// droppedDir is where a mirror's object files wait while the contents that only they have are copied to the store.
const droppedDir = "dropped"

// pruneMirror frees the files that the repository has dropped, as `git gc` does, unless a rewind would bring them back.
func (d sharedDir) pruneMirror(ctx context.Context, mirror snapshot.Mirror, all needs) error {
	if !all.mirrors[mirror] {
		return os.RemoveAll(string(mirror))
	}
	repo := gitrepo.Repo{CommonDir: string(gitrepo.ReadFile(filepath.Join(string(mirror), "source")))}
	source, dropped := filepath.Join(repo.CommonDir, "objects"), filepath.Join(string(mirror), droppedDir)
	// Old files stay until their successors are linked, or all that they hold would have to be copied.
	upToDate := snapshot.ChangedAt(source) != 0
	for _, pack := range gitrepo.Packs(source) {
		upToDate = upToDate && snapshot.ChangedAt(filepath.Join(mirror.Objects(), "pack", filepath.Base(pack)+".idx")) != 0
	}
	objects, idSize := gitrepo.Objects{Dirs: []string{source}}, repo.IDSize()
	defer objects.Close()
	var drop []string
	for _, file := range mirror.Files() {
		inUse, lost := all.linked[file]
		rel, isObject := strings.CutPrefix(file, mirror.Objects())
		if !isObject && !lost {
			_ = os.Remove(file)
		} else if isObject && upToDate && !inUse && snapshot.ChangedAt(source+rel) == 0 && (!lost || !holdsLostObject(file, &objects, idSize)) {
			drop = append(drop, rel)
		}
	}
	for _, rel := range drop {
		if err := os.MkdirAll(filepath.Dir(dropped+rel), 0o700); err != nil {
			return err
		}
		if err := os.Rename(mirror.Objects()+rel, dropped+rel); err != nil {
			return err
		}
	}
	if snapshot.ChangedAt(dropped) == 0 {
		return nil
	}
	if err := d.rescue(ctx, mirror, dropped, all); err != nil {
		return err
	}
	return os.RemoveAll(dropped)
}

// rescue copies to the store the needed contents that are only in dropped.
func (d sharedDir) rescue(ctx context.Context, mirror snapshot.Mirror, dropped string, all needs) error {
	going, staying := gitrepo.Objects{Dirs: []string{dropped}}, gitrepo.Objects{Dirs: []string{mirror.Objects()}}
	contents := d.store().Reader(dropped)
	defer going.Close()
	defer staying.Close()
	defer contents.Close()
	for id := range all.contents {
		if staying.Has(id[:]) || !going.Has(id[:]) {
			continue
		}
		data, err := contents.Get(ctx, id)
		if err == nil {
			_, err = d.store().PutWhole(id, data)
		}
		if err != nil && !errors.Is(err, snapshot.ErrLost) {
			return err
		}
	}
	return nil
}
