package snapshot

import (
	"context"
	"crypto/sha1"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// Collect frees the contents that are not in needed, which gives their sizes. Only one may run at a
// time. Files written after cutoff stay, so scans can go on meanwhile.
func (s Store) Collect(ctx context.Context, needed map[ID]int64, cutoff time.Time) error {
	var packs []string
	eachFile(s.path("objects"), func(path string, info fs.FileInfo) {
		name, isPack := strings.CutSuffix(path, ".pack")
		var id ID
		_ = id.UnmarshalText([]byte(filepath.Base(filepath.Dir(path)) + info.Name()))
		if _, ok := needed[id]; ok || ctx.Err() != nil || strings.HasSuffix(path, ".idx") {
			return
		}
		if isPack {
			packs = append(packs, name)
		} else if info.ModTime().Before(cutoff) {
			_ = os.Remove(path)
		}
	})
	// A content that is in several packs is needed only in the first.
	unplaced := maps.Clone(needed)
	for _, name := range packs {
		if err := s.repack(ctx, name, unplaced, cutoff); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// repack replaces a pack of which a quarter or more is not needed.
func (s Store) repack(ctx context.Context, name string, unplaced map[ID]int64, cutoff time.Time) error {
	const overhead = 16
	var (
		keep []ID
		size int64
	)
	index, err := os.ReadFile(name + ".idx")
	if err != nil && !missing(err) {
		return err
	}
	for at := fanoutSize; at+slotSize <= len(index)-2*sha1.Size; at += slotSize {
		id := ID(index[at+4 : at+slotSize])
		if n, ok := unplaced[id]; ok {
			keep, size = append(keep, id), size+n+overhead
			delete(unplaced, id)
		}
	}
	wasteful := func() bool {
		info, err := os.Stat(name + ".pack")
		return err == nil && info.ModTime().Before(cutoff) && size <= info.Size()/4*3
	}
	if !wasteful() {
		return nil
	}
	in, out := Reader{Store: s}, writer{store: s, packs: true}
	defer in.Close()
	for _, id := range keep {
		data, err := in.Get(ctx, id)
		if err == nil {
			err = out.put(id, data)
		}
		if err != nil {
			return err
		}
	}
	// A pack is named after its content, so the same one may just have been written again.
	if err := out.flush(); err != nil || !wasteful() {
		return err
	}
	in.Close()
	if err := os.Remove(name + ".idx"); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return os.Remove(name + ".pack")
}
