package tools

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/agnivade/levenshtein"

	"github.com/zettcode/zettcode/internal/plain"
	"github.com/zettcode/zettcode/internal/safefile"
	"github.com/zettcode/zettcode/internal/walk"
)

// The search for a missing path ends at whichever of these comes first.
const (
	suggestEntries = 100_000
	suggestTime    = time.Second
)

// missingError is [errMissing] with its path. [Call.Execute] adds a suggestion, so a call that goes on to create the file pays for none.
type missingError struct{ toolPath }

func (e missingError) Error() string { return e.name + " " + errMissing.Error() }
func (missingError) Unwrap() error   { return errMissing }

// explainFailure returns the text of a call's error.
func (e *Env) explainFailure(ctx context.Context, err error) string {
	missing, ok := errors.AsType[missingError](err)
	if !ok {
		return err.Error()
	}
	return strings.TrimSuffix(err.Error(), ".") + ". " + e.suggest(ctx, missing.path)
}

func (e *Env) suggest(ctx context.Context, missing string) string {
	const most = 3
	if strings.Contains(missing, "*") {
		return "A path takes no wildcards: use the glob tool, or grep's glob."
	}
	// The same name in a wrong place is likelier than a wrong name.
	name := filepath.Base(missing)
	isNamesake := func(path string) bool { return strings.EqualFold(filepath.Base(path), name) }
	paths, complete := slices.DeleteFunc(append(e.endings(missing), e.respelled(missing)), e.cannotSuggest), false
	if !slices.ContainsFunc(paths, isNamesake) {
		var namesakes []string
		namesakes, complete = e.namesakes(ctx, missing)
		paths = append(namesakes[:min(len(namesakes), most)], paths...)
	}
	var names []string
	for _, path := range paths {
		if name := named(e.Workspace, path).name; !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	switch {
	case len(names) > 0:
		return "Did you mean " + strings.Join(names, " or ") + "?"
	case complete:
		return "Nothing else in the workspace has that name, apart from what git ignores."
	}
	return "Use glob to find the right path."
}

func (e *Env) cannotSuggest(path string) bool {
	_, err := os.Stat(path)
	return err != nil || e.conceals(path)
}

// conceals is hides for a path that may have symlinks.
func (e *Env) conceals(path string) bool {
	dir := safefile.RealPath(filepath.Dir(path))
	return e.hides(dir) || e.hides(filepath.Join(dir, filepath.Base(path))) || e.hides(safefile.RealPath(path))
}

// endings returns the ends of a path as paths in the workspace, for one with a wrong start such as /src/main.go.
func (e *Env) endings(missing string) (paths []string) {
	parts := strings.Split(named(e.Workspace, missing).name, "/")
	for i := 1; i < len(parts)-1; i++ {
		paths = append(paths, filepath.Join(e.Workspace, filepath.Join(parts[i:]...)))
	}
	return paths
}

// respelled replaces each missing name of a path by the nearest one beside it. It returns "" if one has none.
func (e *Env) respelled(path string) string {
	dir, name := filepath.Dir(path), filepath.Base(path)
	if _, err := os.Lstat(path); err == nil || dir == path {
		return path
	}
	dir = e.respelled(dir)
	if dir == "" {
		return ""
	}
	nearest, least := "", len(stem(name))/3+2
	for _, other := range someNames(dir) {
		apart := distance(name, other)
		if stem(other) == stem(name) {
			apart = min(apart, 1)
		}
		if path := filepath.Join(dir, other); (apart < least || apart == least && path < nearest) && !e.conceals(path) {
			nearest, least = path, apart
		}
	}
	return nearest
}

// namesakes returns what has the same name in the workspace, the most similar path first, and whether it has looked everywhere.
func (e *Env) namesakes(ctx context.Context, missing string) (paths []string, complete bool) {
	ctx, cancel := context.WithTimeout(ctx, suggestTime)
	defer cancel()
	var mu sync.Mutex
	var visited atomic.Int64
	name := filepath.Base(missing)
	unreadable, err := walk.Tree(ctx, safefile.RealPath(e.Workspace), func(entry walk.Entry) bool {
		if visited.Add(1) > suggestEntries {
			cancel()
		}
		same := strings.EqualFold(filepath.Base(entry.Path), name)
		if !same && !entry.Type.IsDir() || e.hides(entry.Path) {
			return false
		}
		if same && (entry.Type != os.ModeSymlink || !e.cannotSuggest(entry.Path)) {
			mu.Lock()
			defer mu.Unlock()
			paths = append(paths, filepath.Join(e.Workspace, entry.Rel))
		}
		return true
	})
	wanted, distances := named(e.Workspace, missing).name, map[string]int{}
	for _, path := range paths {
		distances[path] = distance(wanted, named(e.Workspace, path).name)
	}
	slices.SortFunc(paths, func(a, b string) int { return cmp.Or(distances[a]-distances[b], strings.Compare(a, b)) })
	return paths, err == nil && unreadable == 0
}

func stem(name string) string { return cmp.Or(strings.TrimSuffix(name, filepath.Ext(name)), name) }

func distance(a, b string) int {
	const compared = 80
	return levenshtein.ComputeDistance(strings.ToLower(plain.Tail(a, compared)), strings.ToLower(plain.Tail(b, compared)))
}
