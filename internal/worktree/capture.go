// Package worktree gives a subagent a checkout of its own, here or on another machine, and brings
// its changes back as a patch.
package worktree

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/zettcode/zettcode/internal/gitrepo"
	"github.com/zettcode/zettcode/internal/safefile"
	"github.com/zettcode/zettcode/internal/snapshot"
	"github.com/zettcode/zettcode/internal/walk"
)

// Options say what to capture, and where.
type Options struct {
	Workspace string
	// Dir is private, shared by all workspaces, and made on first use. The child's commands must be able to read it.
	Dir string
	// Skip is true for what must never be opened or copied. It is called from several goroutines, and may be nil.
	Skip func(realPath string) bool
}

const (
	maxFile    = 64 << 20
	maxEntries = 500_000
	maxBytes   = 4 << 30
)

// errNoRepository means that the workspace is not in a git repository.
var errNoRepository = errors.New("an isolated task needs a git repository")

// Snapshot is the files of the workspace's repository at one time: a commit without parents.
type Snapshot struct {
	// ID is the same for the same files and workspace.
	ID string
	// LeftOut names the files, from the top of the repository, that were too large, could not be read, or are tracked and private.
	LeftOut []string
	cache   *Cache
}

// Create makes a checkout of the workspace's current files.
func Create(ctx context.Context, opts Options) (*Tree, error) {
	s, err := Capture(ctx, opts)
	if err != nil {
		return nil, err
	}
	t, err := s.cache.Checkout(ctx, s.ID)
	if err == nil {
		t.LeftOut = s.LeftOut
	}
	return t, err
}

// Capture stores the current files of the workspace's [gitrepo.ProjectRoot], less those that git ignores.
func Capture(ctx context.Context, opts Options) (*Snapshot, error) {
	workspace, err := safefile.Resolve(opts.Workspace)
	if err != nil {
		return nil, err
	}
	if gitrepo.Top(workspace) == "" {
		return nil, fmt.Errorf("%w, and %s is not in one: run `git init` there, or do not isolate the task", errNoRepository, workspace)
	}
	cache, err := OpenCache(opts.Dir)
	if err != nil {
		return nil, err
	}
	top := gitrepo.ProjectRoot(workspace)
	scanner := cache.scanner(top)
	scanner.Skip = func(path string) bool { return path == cache.dir || opts.Skip != nil && opts.Skip(path) }
	lock, err := cache.lock(ctx)
	if err != nil {
		return nil, err
	}
	defer lock.Release()
	scanner.Index = &snapshot.Index{Path: cache.file("index-" + snapshot.Key(top))}
	defer scanner.Index.Close()
	if err := cache.borrowFrom(scanner); err != nil {
		return nil, err
	}
	last := snapshot.Load(scanner.Index.Path)
	defer last.Close()
	now, err := scan(ctx, scanner, last)
	if err == nil {
		err = scanner.Index.Save(snapshot.Snapshot{Files: now.Files})
	}
	if err != nil {
		return nil, err
	}
	prefix, _ := filepath.Rel(top, workspace)
	prefix = filepath.ToSlash(prefix)
	s := &Snapshot{cache: cache}
	tracked := sync.OnceValue(func() walk.Tracked { return walk.TrackedBelow(top) })
	var listing bytes.Buffer
	for file := range now.Files.All() {
		switch {
		case file.HasContent():
			writeEntry(&listing, file)
		case file.Gap != 0 && strings.HasPrefix(prefix+"/", file.Path+"/"):
			return nil, fmt.Errorf("%s is ignored by git or private, so an isolated task would not see its files", workspace)
		case isLeftOut(file), file.Gap == snapshot.Private && (tracked().Holds(file.Path) || tracked().Holds(file.Path+"/")):
			s.LeftOut = append(s.LeftOut, file.Path)
		}
	}
	if err := now.Err(); err != nil {
		return nil, err
	}
	s.ID, err = cache.commit(ctx, listing.Bytes(), prefix)
	return s, err
}

func isLeftOut(file snapshot.File) bool {
	return file.Gap == snapshot.Large || file.Gap == snapshot.Unreadable
}

func (c *Cache) scanner(root string) *snapshot.Scanner {
	return &snapshot.Scanner{
		Source: snapshot.Source{MaxFile: maxFile}, Root: root, Store: c.store,
		MaxEntries: maxEntries, MaxBytes: maxBytes, Whole: true, ObjectsOnly: true,
		Coverage: snapshot.Coverage{EnterNested: true, Excludes: walk.UserExcludes()}, // what that lists must not be copied
	}
}

// borrowFrom lets the scanner, and git in the cache, use the objects of the workspace's repository. The caller holds the lock.
func (c *Cache) borrowFrom(scanner *snapshot.Scanner) error {
	home, _ := os.UserHomeDir()
	repo := gitrepo.Verified(scanner.Root, home)
	if repo.CommonDir == "" || repo.IDSize() != len(snapshot.ID{}) {
		return nil
	}
	scanner.Repo, scanner.Mirror = repo, snapshot.Mirror(c.file("mirror-"+snapshot.Key(repo.CommonDir)))
	if err := os.MkdirAll(scanner.Mirror.Objects(), 0o700); err != nil {
		return err
	}
	var list strings.Builder
	for _, dir := range c.objectDirs()[1:] {
		fmt.Fprintf(&list, "../%s/objects\n", filepath.Base(filepath.Dir(dir)))
	}
	return snapshot.WriteFile(c.file("objects/info/alternates"), []byte(list.String()))
}

// objectDirs returns the cache's own object directory, and then those of its mirrors.
func (c *Cache) objectDirs() []string {
	dirs := []string{c.store.Objects()}
	files, _ := os.ReadDir(string(c.store))
	for _, file := range files {
		if strings.HasPrefix(file.Name(), "mirror-") {
			dirs = append(dirs, snapshot.Mirror(c.file(file.Name())).Objects())
		}
	}
	return dirs
}

func scan(ctx context.Context, scanner *snapshot.Scanner, old snapshot.Snapshot) (snapshot.Snapshot, error) {
	now, err := scanner.Scan(ctx, old, snapshot.Options{})
	if errors.Is(err, snapshot.ErrTooLarge) {
		err = fmt.Errorf("%s has over %d files or %d GB that git does not ignore, which is too much for an isolated task", scanner.Root, maxEntries, maxBytes>>30)
	}
	return now, err
}

// writeEntry writes a line for `git update-index -z --index-info`. A file that does not exist is removed.
func writeEntry(listing *bytes.Buffer, file snapshot.File) {
	fmt.Fprintf(listing, "%s %s\t%s\x00", gitMode(file.State), file.ID, file.Path)
}

const (
	modeNone       = "0"
	modeFile       = "100644"
	modeExecutable = "100755"
	modeLink       = "120000"
)

func gitMode(s snapshot.State) string {
	switch {
	case !s.Exists():
		return modeNone
	case s.Mode == fs.ModeSymlink:
		return modeLink
	case s.Mode&0o100 != 0:
		return modeExecutable
	}
	return modeFile
}

// commit turns a listing into a commit, whose message is the workspace's path in it.
func (c *Cache) commit(ctx context.Context, listing []byte, prefix string) (string, error) {
	memo := c.file("commit-" + snapshot.Key(prefix+"\x00"+string(listing)))
	if id, err := os.ReadFile(memo); err == nil && c.has(string(id)) {
		return string(id), c.addRef(string(id))
	}
	git := snapshot.Git{Store: c.store, Index: c.file("listing"), In: bytes.NewReader(listing)}
	if err := errors.Join(os.RemoveAll(git.Index), os.RemoveAll(git.Index+".lock")); err != nil {
		return "", err
	}
	if _, err := git.Run(ctx, "update-index", "-z", "--index-info"); err != nil {
		return "", err
	}
	tree, err := git.Run(ctx, "write-tree")
	if err != nil {
		return "", err
	}
	const signature = "zettcode <zettcode@localhost> 1 +0000"
	git.In = strings.NewReader(fmt.Sprintf("tree %sauthor %s\ncommitter %[2]s\n\nStart of the task\n\n%s%q\n", tree, signature, workspaceLabel, prefix))
	out, err := git.Run(ctx, "hash-object", "-w", "-t", "commit", "--stdin")
	if err != nil {
		return "", err
	}
	id := strings.TrimSpace(string(out))
	return id, errors.Join(c.addRef(id), snapshot.WriteFile(memo, []byte(id)))
}

const workspaceLabel = "Workspace: "

// WritePack writes a git pack of what a receiver lacks that has the snapshots have.
func (s *Snapshot) WritePack(ctx context.Context, w io.Writer, have []string) error {
	revisions := bytes.NewBufferString(s.ID + "\n")
	for _, id := range have {
		if s.cache.has(id) {
			fmt.Fprintf(revisions, "^%s\n", id)
		}
	}
	// Without --shallow git would look for common files only in ancestors, and there are none.
	// Stored files are not compressed, so they are not sent as they are.
	_, err := snapshot.Git{Store: s.cache.store, In: revisions, Out: w}.Run(ctx,
		"pack-objects", "--quiet", "--stdout", "--revs", "--thin", "--shallow", "--no-sparse", "--no-reuse-object", "--compression=1", "--window=4")
	return err
}
