package snapshot

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/zettcode/zettcode/internal/gitrepo"
)

// Collect frees the contents and parts that are not needed. Nothing may write to the store meanwhile.
// A pack is written anew once a quarter of it is not needed, or any content that is urgent to free.
func (s Store) Collect(ctx context.Context, needed, urgent func(ID) bool) (err error) {
	free := func(path, name string) {
		var id ID
		if id.UnmarshalText([]byte(name)) != nil || !needed(id) {
			err = errors.Join(err, os.Remove(path))
		}
	}
	eachFile(s.path("parts"), func(path string) { free(path, filepath.Base(path)) })
	eachFile(s.Objects(), func(path string) {
		dir, name := filepath.Base(filepath.Dir(path)), filepath.Base(path)
		if len(dir) == 2 || strings.HasPrefix(name, temporaryPrefix) {
			free(path, dir+name)
		} else if pack, ok := strings.CutSuffix(path, ".pack"); ok && ChangedAt(pack+".idx") == 0 {
			free(path, name) // its writer was killed
		}
	})
	for _, name := range gitrepo.Packs(s.Objects()) {
		err = errors.Join(err, s.repack(ctx, name, needed, urgent))
	}
	return errors.Join(err, ctx.Err())
}

func (s Store) repack(ctx context.Context, name string, needed, urgent func(ID) bool) error {
	var keep, drop []ID
	err := gitrepo.PackIDs(name, len(ID{}), func(id []byte) {
		if needed(ID(id)) {
			keep = append(keep, ID(id))
		} else {
			drop = append(drop, ID(id))
		}
	})
	if err != nil || len(drop) == 0 {
		return err
	}
	in, out := s.Reader(), packWriter{store: s}
	defer in.Close()
	var waste int64
	for _, id := range drop {
		size, _ := in.objects.Size(id[:])
		waste += size
	}
	if !slices.ContainsFunc(drop, urgent) && len(keep) > 0 && waste < DiskUse(name+".pack")/4 {
		return nil
	}
	for _, id := range keep {
		data, err := in.Get(ctx, id)
		if err == nil {
			err = out.put(id, data)
		}
		if err != nil {
			return err
		}
	}
	in.Close()
	if err := out.flush(); err != nil {
		return err
	}
	return errors.Join(os.Remove(name+".idx"), os.Remove(name+".pack"))
}
