package worktree

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/zettcode/zettcode/internal/gitrepo"
	"github.com/zettcode/zettcode/internal/scratch"
	"github.com/zettcode/zettcode/internal/snapshot"
)

// Tree is a checkout of a snapshot, and a git repository of its own. Once it is handed out, git is
// never run in that repository, whose config is the child's to change.
type Tree struct {
	// LeftOut is [Snapshot.LeftOut], in a tree from [Create].
	LeftOut []string

	cache *Cache
	id    string
	// top is the checkout, and prefix the way from there to the workspace: "" or "dir/".
	top, prefix string
	remove      func() error
}

const treeConfig = `[core]
	repositoryformatversion = 0
	bare = false
	autocrlf = false
[user]
	name = zettcode
	email = zettcode@localhost
[commit]
	gpgSign = false
[gc]
	auto = 0
[checkout]
	workers = 0
`

// Checkout makes a tree of a snapshot in the cache. It lasts until it is removed or the process ends.
func (c *Cache) Checkout(ctx context.Context, id string) (*Tree, error) {
	if err := c.markUsed(ctx); err != nil {
		return nil, err
	}
	if !c.has(id) {
		return nil, fmt.Errorf("there is no snapshot %.50q in %s", id, c.dir)
	}
	dir, err := scratch.New(c.trees())
	if err != nil {
		return nil, err
	}
	t := &Tree{cache: c, id: id, top: dir.Path, remove: sync.OnceValue(dir.Remove)}
	if err := t.fill(ctx); err != nil {
		return nil, errors.Join(fmt.Errorf("check out the workspace: %w", err), t.Remove())
	}
	return t, nil
}

func (t *Tree) fill(ctx context.Context) error {
	git := snapshot.Git{Store: snapshot.Store(filepath.Join(t.top, ".git")), Dir: t.top}
	err := git.Store.Init(
		snapshot.ControlFile{Path: "config", Text: treeConfig},
		snapshot.ControlFile{Path: "objects/info/alternates", Text: t.cache.file("objects") + "\n"},
		snapshot.ControlFile{Path: "refs/heads/main", Text: t.id + "\n"})
	if err != nil {
		return err
	}
	commit, err := git.Run(ctx, "cat-file", "commit", t.id)
	if err != nil {
		return err
	}
	_, quoted, _ := strings.Cut(string(commit), "\n"+workspaceLabel)
	prefix, err := strconv.Unquote(strings.TrimSpace(quoted))
	if prefix != "." {
		t.prefix, err = prefix+"/", errors.Join(err, checkPath(prefix))
	}
	if err != nil {
		return fmt.Errorf("the snapshot names no workspace: %w", err)
	}
	if _, err := git.Run(ctx, "read-tree", "--reset", "-u", t.id); err != nil {
		return err
	}
	root, err := os.OpenRoot(t.top)
	if err != nil {
		return err
	}
	defer root.Close()
	return root.MkdirAll(prefix, 0o777)
}

// Dir is the child's workspace.
func (t *Tree) Dir() string { return filepath.Join(t.top, t.prefix) }

// Remove deletes the tree. It may be called again.
func (t *Tree) Remove() error { return t.remove() }

// Patch returns how the files in [Tree.Dir] differ from the snapshot, whether committed or not.
func (t *Tree) Patch(ctx context.Context) (Patch, error) {
	if _, err := os.Stat(t.top); err != nil {
		return nil, fmt.Errorf("the task's checkout is gone: %w", err)
	}
	git := snapshot.Git{Store: t.cache.store}
	listing, err := git.Run(ctx, "ls-tree", "-r", "-z", t.id)
	if err != nil {
		return nil, err
	}
	scanner := t.cache.scanner(t.top)
	// The checkout's own index spares reading the files that the child has left alone.
	base, own := parseListing(listing), filepath.Join(t.top, ".git")
	scanner.Repo, scanner.Lenders = gitrepo.Repo{Root: t.top, GitDir: own, CommonDir: own}, t.cache.objectDirs()
	for _, file := range base {
		scanner.Tracked = append(scanner.Tracked, file.Path)
	}
	now, err := scan(ctx, scanner, snapshot.Snapshot{})
	if err != nil {
		return nil, err
	}
	changed, leftOut := t.changes(base, now.Files)
	patch, err := t.diff(ctx, changed)
	if err != nil {
		return nil, err
	}
	return patch.annotate(ctx, t.cache.store.Reader(t.cache.objectDirs()[1:]...), leftOut)
}

// parseListing reads lines of `git ls-tree -r -z`, which come in the order of their paths.
func parseListing(listing []byte) (files []snapshot.File) {
	for line := range strings.SplitSeq(string(listing), "\x00") {
		about, name, _ := strings.Cut(line, "\t")
		file, fields := snapshot.File{Path: name}, strings.Fields(about)
		if len(fields) == 3 && file.ID.UnmarshalText([]byte(fields[2])) == nil {
			file.Mode = fileMode(fields[0])
			files = append(files, file)
		}
	}
	return files
}

func fileMode(gitMode string) fs.FileMode {
	switch gitMode {
	case modeLink:
		return fs.ModeSymlink
	case modeExecutable:
		return 0o755
	}
	return 0o644
}

// changes returns the workspace's files that differ from base, the deleted ones first, and the paths
// of the changes that a patch cannot carry.
func (t *Tree) changes(base []snapshot.File, now *snapshot.Tree) (changed []snapshot.File, leftOut []string) {
	gone, unseen := map[string]snapshot.State{}, map[string]bool{}
	for _, file := range base {
		gone[file.Path] = file.State
	}
	var present []snapshot.File
	for file := range now.All() {
		if was := gone[file.Path]; isLeftOut(file) {
			unseen[file.Path], leftOut = true, append(leftOut, file.Path)
		} else if file.HasContent() {
			delete(gone, file.Path)
			if was.ID != file.ID || !sameMode(was, file.State) {
				present = append(present, file)
			}
		}
	}
	for _, file := range base {
		_, deleted := gone[file.Path]
		for name := file.Path; deleted && name != "."; name = path.Dir(name) {
			deleted = !unseen[name]
		}
		if deleted {
			changed = append(changed, snapshot.File{Path: file.Path})
		}
	}
	changed = slices.DeleteFunc(append(changed, present...), func(file snapshot.File) bool {
		outside := !strings.HasPrefix(file.Path, t.prefix)
		if outside {
			leftOut = append(leftOut, file.Path)
		}
		return outside
	})
	return changed, leftOut
}

func (t *Tree) diff(ctx context.Context, changed []snapshot.File) (Patch, error) {
	if len(changed) == 0 {
		return nil, nil
	}
	var listing bytes.Buffer
	for _, file := range changed {
		writeEntry(&listing, file)
	}
	git := snapshot.Git{Store: t.cache.store, Index: t.cache.file("listing-" + rand.Text()[:12])}
	defer os.Remove(git.Index)
	if _, err := git.Run(ctx, "read-tree", t.id); err != nil {
		return nil, err
	}
	git.In = &listing
	if _, err := git.Run(ctx, "update-index", "-z", "--index-info"); err != nil {
		return nil, err
	}
	return git.Run(ctx, "diff-index", "--cached", "--binary", "--full-index", "--no-renames", "--relative="+t.prefix, t.id, "--")
}
