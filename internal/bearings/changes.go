package bearings

import (
	"cmp"
	"context"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/zettcode/zettcode/internal/gitrepo"
	"github.com/zettcode/zettcode/internal/safefile"
	"github.com/zettcode/zettcode/internal/walk"
)

// Finding the changes takes a look at every file, so it depends on the size of git's index: about 1,500 and 20,000 files.
const smallIndex, largestIndex = 128 << 10, 2 << 20

const untracked gitrepo.Change = "untracked"

// IsSmall reports whether [Workspace.Changes] takes no more than a few milliseconds.
func (w Workspace) IsSmall() bool { return w.repo.IndexSize() <= smallIndex }

// Changes describes what is not committed in the workspace. It is empty outside a repository.
func (w Workspace) Changes(ctx context.Context) string {
	const unknown = "not looked at; see git status"
	if w.repo.Branch() == "" {
		return ""
	}
	if w.repo.IndexSize() > largestIndex {
		return unknown
	}
	changes, err := w.repo.Changes(ctx)
	if err != nil {
		return unknown
	}
	names := map[gitrepo.Change][]string{untracked: w.untracked(ctx)}
	for name, change := range changes {
		path := filepath.Join(w.repo.Root, name)
		if rel, err := filepath.Rel(w.dir, path); err == nil && safefile.Within(path, w.dir) {
			names[change] = append(names[change], filepath.ToSlash(rel))
		}
	}
	var groups []string
	none := "nothing"
	for _, change := range []gitrepo.Change{gitrepo.Conflicted, gitrepo.Modified, gitrepo.Added, gitrepo.Deleted, untracked} {
		group := slices.DeleteFunc(names[change], func(name string) bool { return w.hidden(filepath.Join(w.dir, name)) })
		if len(group) < len(names[change]) {
			none = "nothing that you may read"
		}
		if len(group) > 0 {
			slices.Sort(group)
			groups = append(groups, string(change)+": "+list(group, changesBytes))
		}
	}
	return cmp.Or(strings.Join(groups, "; "), none)
}

// untracked does as git does: it names a directory without a tracked file instead of its content, and only if that has a file.
func (w Workspace) untracked(ctx context.Context) []string {
	var mu sync.Mutex
	tracked, found := walk.TrackedBelow(w.dir), map[string]bool{}
	_, _ = walk.Tree(ctx, w.dir, func(entry walk.Entry) bool {
		if tracked.Holds(entry.Rel) {
			// A submodule is tracked, and what it holds is its own affair.
			_, isSubmodule := slices.BinarySearch(tracked, strings.TrimSuffix(entry.Rel, "/"))
			return !isSubmodule
		}
		top := ""
		for part := range strings.SplitAfterSeq(entry.Rel, "/") {
			if top == "" || tracked.Holds(top) {
				top += part
			}
		}
		mu.Lock()
		defer mu.Unlock()
		if !entry.Type.IsDir() {
			found[top] = true
		}
		return !found[top]
	})
	return slices.Collect(maps.Keys(found))
}
