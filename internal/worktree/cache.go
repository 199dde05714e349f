package worktree

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/zettcode/zettcode/internal/filelock"
	"github.com/zettcode/zettcode/internal/safefile"
	"github.com/zettcode/zettcode/internal/scratch"
	"github.com/zettcode/zettcode/internal/snapshot"
)

// Cache is a directory of snapshots and of the trees made from them. It is safe for concurrent use,
// also by several processes.
type Cache struct {
	dir   string
	store snapshot.Store
}

// OpenCache returns the cache in dir, which is made on first use.
func OpenCache(dir string) (*Cache, error) {
	dir, err := safefile.Resolve(dir)
	return &Cache{dir: dir, store: snapshot.Store(filepath.Join(dir, "git"))}, err
}

func (c *Cache) file(name string) string { return filepath.Join(string(c.store), name) }
func (c *Cache) trees() string           { return filepath.Join(c.dir, "trees") }
func (c *Cache) ref(id string) string    { return c.file("refs/heads/" + id) }

// lock removes what is stale, and marks the cache as being in use.
func (c *Cache) lock(ctx context.Context) (*filelock.Lock, error) {
	c.removeStale()
	lock, err := filelock.Wait(ctx, filepath.Join(c.dir, "lock"))
	if err != nil {
		return nil, errors.Join(ctx.Err(), err)
	}
	if err = errors.Join(c.store.Init(), os.WriteFile(c.file("used"), []byte{'\n'}, 0o600)); err != nil {
		lock.Release()
	}
	return lock, err
}

func (c *Cache) markUsed(ctx context.Context) error {
	lock, err := c.lock(ctx)
	if err == nil {
		lock.Release()
	}
	return err
}

func checkID(id string) error { return new(snapshot.ID).UnmarshalText([]byte(id)) }

func (c *Cache) has(id string) bool { return checkID(id) == nil && safefile.Exists(c.ref(id)) }

func (c *Cache) addRef(id string) error {
	// Git would take a temporary file among its refs for a broken one.
	temporary := c.file("ref-" + id)
	if err := os.WriteFile(temporary, []byte(id+"\n"), 0o600); err != nil {
		return err
	}
	return os.Rename(temporary, c.ref(id))
}

// IDs returns the snapshots that were used last. They stay for an hour at least.
func (c *Cache) IDs(ctx context.Context) ([]string, error) {
	const most = 32
	if err := c.markUsed(ctx); err != nil {
		return nil, err
	}
	refs, err := os.ReadDir(c.ref(""))
	var ids []string
	used := map[string]time.Time{}
	for _, ref := range refs {
		ids, used[ref.Name()] = append(ids, ref.Name()), safefile.Modified(c.ref(ref.Name()))
	}
	slices.SortFunc(ids, func(a, b string) int { return used[b].Compare(used[a]) })
	return ids[:min(len(ids), most)], err
}

// Receive takes the pack that [Snapshot.WritePack] wrote for the snapshot id. It reads to the end of
// pack, so to cancel it, make pack fail too.
func (c *Cache) Receive(ctx context.Context, id string, pack io.Reader) error {
	if err := checkID(id); err != nil {
		return err
	}
	if err := c.markUsed(ctx); err != nil {
		return err
	}
	var err error
	if c.has(id) {
		_, err = io.Copy(io.Discard, pack)
	} else {
		err = c.unpack(ctx, id, pack)
	}
	if err != nil {
		return fmt.Errorf("receive the workspace: %w", err)
	}
	lock, err := c.lock(ctx)
	if err != nil {
		return err
	}
	defer lock.Release()
	return c.addRef(id)
}

func (c *Cache) unpack(ctx context.Context, id string, pack io.Reader) error {
	git := snapshot.Git{Store: c.store, In: pack}
	if _, err := git.Run(ctx, "index-pack", "--stdin", "--fix-thin", fmt.Sprint("--max-input-size=", int64(2*maxBytes))); err != nil {
		return err
	}
	git.In = nil
	_, err := git.Run(ctx, "rev-list", "--objects", "--quiet", id+"^{commit}", "--")
	return err
}

// removeStale removes the trees of processes that have died, and snapshots that are too old or too large.
func (c *Cache) removeStale() {
	const (
		idle    = time.Hour
		maxAge  = 7 * 24 * time.Hour
		maxSize = 1 << 30
	)
	inUse := scratch.Sweep(c.trees())
	expired := func() bool {
		used := safefile.Modified(c.file("used"))
		return used.Unix() != 0 && time.Since(used) > idle && (time.Since(used) > maxAge || snapshot.DiskUse(string(c.store)) > maxSize)
	}
	if inUse || !expired() {
		return
	}
	if lock, err := filelock.Try(filepath.Join(c.dir, "lock")); err == nil {
		defer lock.Release()
		// Moving it first keeps a crash from leaving half a store.
		if trash, err := scratch.New(c.trees()); err == nil {
			if expired() {
				_ = os.Rename(string(c.store), filepath.Join(trash.Path, "store"))
			}
			_ = trash.Remove()
		}
	}
}
