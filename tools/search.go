package tools

import (
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/zettcode/zettcode/internal/plain"
	"github.com/zettcode/zettcode/internal/walk"
	"github.com/zettcode/zettcode/messages"
)

// search is what glob and grep share: it visits the files below a path, and keeps the results
// that come first by path, however the goroutines are scheduled.
type search struct {
	root   toolPath
	filter fileFilter
	// limit is the most results to show, and noun names one.
	limit int
	noun  string
	// inspect returns the results of one file, which is called name in them. It need not return more than limit+1.
	inspect func(ctx context.Context, env *Env, file walk.Entry, name string) ([]string, error)

	mu       sync.Mutex
	findings []fileResults
	count    int
	skipped  int
	// last is set once there are too many results: no later path can be shown.
	last atomic.Pointer[string]
}

type fileResults struct {
	rel     string
	results []string
}

func (s *search) run(ctx context.Context, env *Env) (Result, error) {
	hidden := func(path string) bool { return env.Hidden != nil && env.Hidden(path) }
	root, err := filepath.EvalSymlinks(s.root.path)
	if err != nil {
		return Result{}, s.root.explain(err)
	}
	info, err := os.Stat(root)
	switch {
	case err != nil:
		return Result{}, s.root.explain(err)
	case hidden(root):
		return Result{}, fmt.Errorf("%s holds credentials or is closed by a rule, so searches skip it", s.root.name)
	case info.Mode().IsRegular():
		env.noteDotenv(s.root.path)
		results, err := s.inspect(ctx, env, walk.Entry{Path: root}, s.root.name)
		if err != nil {
			return Result{}, s.root.explain(err)
		}
		s.add("", results, nil)
		return s.report(), nil
	case !info.IsDir():
		return Result{}, s.root.notRegularError()
	}
	unreadable, err := walk.Tree(ctx, root, func(entry walk.Entry) bool {
		if last := s.last.Load(); last != nil && entry.Rel > *last || !s.filter.matches(entry.Rel) || hidden(entry.Path) {
			return false
		}
		if !entry.Type.IsDir() {
			results, err := s.inspect(ctx, env, entry, path.Join(s.root.name, entry.Rel))
			s.add(entry.Rel, results, err)
		}
		return true
	})
	if err != nil {
		return Result{}, s.root.explain(err)
	}
	s.skipped += unreadable
	return s.report(), nil
}

func (s *search) add(rel string, results []string, err error) {
	if len(results) == 0 && err == nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if err != nil {
		s.skipped++
	}
	at, _ := slices.BinarySearchFunc(s.findings, rel, func(f fileResults, rel string) int { return strings.Compare(f.rel, rel) })
	s.findings = slices.Insert(s.findings, at, fileResults{rel, results})
	for s.count += len(results); s.count > s.limit; {
		last := s.findings[len(s.findings)-1]
		if s.count-len(last.results) <= s.limit {
			s.last.Store(&last.rel)
			return
		}
		s.findings, s.count = s.findings[:len(s.findings)-1], s.count-len(last.results)
	}
}

func (s *search) report() Result {
	var text strings.Builder
	shown, lines := 0, 0
fill:
	for _, f := range s.findings {
		for _, result := range f.results {
			lines += strings.Count(result, "\n") + 1
			if shown == s.limit || shown > 0 && (text.Len()+len(result) > pageBytes || lines > pageLines) {
				break fill
			}
			text.WriteString(result + "\n")
			shown++
		}
	}
	summary := plain.Count(shown, s.noun)
	if shown < s.count {
		fmt.Fprintf(&text, "[There are more: these are the first %s by path. Narrow the pattern or the path.]", summary)
		return Result{Text: text.String(), Display: messages.Display{Summary: "over " + summary}}
	}
	if shown == 0 {
		text.WriteString("No matches. What git ignores is skipped, unless path names it.\n")
	}
	if s.skipped > 0 {
		fmt.Fprintf(&text, "[%s could not be read in full.]\n", plain.Count(s.skipped, "path"))
	}
	return Result{Text: text.String(), Display: messages.Display{Summary: summary, Quiet: shown == 0 && s.skipped == 0}}
}

// action reads "Searched TODO in src".
func (s *search) action(doing, done, pattern string) messages.Action {
	action := messages.Action{Doing: doing, Done: done, Subject: plain.Line(pattern, subjectBytes)}
	if s.root.name != "." {
		action.Detail = "in " + s.root.name
	}
	return action
}

// fileFilter selects paths by a glob. Its zero value admits all.
type fileFilter struct {
	// patterns are the ways to read the glob; one must match.
	patterns []walk.Pattern
	excludes bool
}

func (f *fileFilter) add(field, glob string) error {
	const longestGlob, mostAlternatives = 1000, 8
	if len(glob) > longestGlob || strings.Count(glob, "{") > mostAlternatives {
		return fmt.Errorf("%s is too long or has too many {a,b} groups: split the search", field)
	}
	pattern, err := walk.Compile(glob)
	if err != nil {
		return fmt.Errorf("%s is not a valid glob: close each [ and {, or put a backslash before it", field)
	}
	f.patterns = append(f.patterns, pattern)
	return nil
}

func (f *fileFilter) matches(rel string) bool {
	name, isDir := strings.CutSuffix(rel, "/")
	for i := range f.patterns {
		if p := &f.patterns[i]; isDir && !f.excludes {
			if p.MayMatchBelow(rel) {
				return true
			}
		} else if p.Match(name) {
			return !f.excludes
		}
	}
	return f.excludes || len(f.patterns) == 0
}
