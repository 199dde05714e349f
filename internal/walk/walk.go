// Package walk lists a directory tree in parallel, leaving out what git ignores.
package walk

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
)

// Entry is a file, symlink or directory below the root of a walk.
type Entry struct {
	// Path starts with the root.
	Path string
	// Rel is the path from the root, with forward slashes. A directory's ends with one, so it sorts before its content.
	Rel  string
	Type fs.FileMode
}

// Tree calls visit for everything below root, an absolute path free of symlinks. It enters the
// directories for which visit returns true, and never follows a symlink.
//
// Calls come from several goroutines, roughly in the order of Rel, and are over when Tree returns.
// It returns the number of directories that could not be read, or fails if root is one.
func Tree(ctx context.Context, root string, visit func(Entry) bool) (unreadable int, err error) {
	return TreeAndIgnored(ctx, root, visit, func(Entry) {})
}

// TreeAndIgnored is [Tree], and calls ignored for each file or whole directory that it leaves out for git.
func TreeAndIgnored(ctx context.Context, root string, visit func(Entry) bool, ignored func(Entry)) (unreadable int, err error) {
	rules := RulesAbove(root, UserExcludes())
	w := &walker{visit: visit, ignored: ignored}
	w.changed.L = &w.mu
	w.stack, err = w.list(ctx, task{Entry{Path: root}, &rules})
	if err != nil {
		return 0, err
	}
	var workers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), 12) {
		workers.Go(func() { w.work(ctx) })
	}
	workers.Wait()
	return w.unreadable, ctx.Err()
}

type task struct {
	Entry
	rules *Rules
}

type walker struct {
	visit   func(Entry) bool
	ignored func(Entry)

	mu         sync.Mutex
	changed    sync.Cond
	stack      []task
	busy       int
	unreadable int
}

func (w *walker) work(ctx context.Context) {
	w.mu.Lock()
	defer w.mu.Unlock()
	defer w.changed.Broadcast()
	for ctx.Err() == nil && (len(w.stack) > 0 || w.busy > 0) {
		if len(w.stack) == 0 {
			w.changed.Wait()
			continue
		}
		next := w.stack[len(w.stack)-1]
		w.stack = w.stack[:len(w.stack)-1]
		w.busy++
		w.mu.Unlock()

		children, err := w.do(ctx, next)

		w.mu.Lock()
		w.busy--
		if err != nil {
			w.unreadable++
		}
		w.stack = append(w.stack, children...)
		w.changed.Broadcast()
	}
}

func (w *walker) do(ctx context.Context, t task) ([]task, error) {
	if t.rules.Ignores(t.Rel) {
		w.ignored(t.Entry)
		return nil, nil
	}
	if !w.visit(t.Entry) || !t.Type.IsDir() {
		return nil, nil
	}
	return w.list(ctx, t)
}

// list returns a directory's content, last name first, as the stack wants it.
func (w *walker) list(ctx context.Context, dir task) ([]task, error) {
	entries, err := readDir(ctx, dir.Path)
	if err != nil {
		return nil, err
	}
	has := func(name string) bool {
		return slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return entry.Name() == name })
	}
	rules := dir.rules.Enter(dir.Path, dir.Rel, has(".git"), has(".gitignore"))
	parent := dir.Path
	if !os.IsPathSeparator(parent[len(parent)-1]) {
		parent += string(filepath.Separator)
	}
	children := make([]task, 0, len(entries))
	for _, entry := range entries {
		name, slash := entry.Name(), ""
		if entry.IsDir() {
			slash = "/"
		}
		if name != ".git" {
			children = append(children, task{Entry{parent + name, dir.Rel + name + slash, entry.Type()}, &rules})
		}
	}
	slices.SortFunc(children, func(a, b task) int { return strings.Compare(b.Rel, a.Rel) })
	return children, nil
}

// readDir reads in batches, so that a directory of a million files can be cancelled.
func readDir(ctx context.Context, path string) ([]fs.DirEntry, error) {
	// The final dot keeps a pipe from being opened in a directory's place.
	dir, err := os.Open(path + string(filepath.Separator) + ".")
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	var entries []fs.DirEntry
	for ctx.Err() == nil {
		batch, err := dir.ReadDir(4096)
		entries = append(entries, batch...)
		if errors.Is(err, io.EOF) {
			return entries, nil
		} else if err != nil {
			return nil, err
		}
	}
	return nil, ctx.Err()
}
