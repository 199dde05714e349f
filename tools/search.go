package tools

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/zettcode/zettcode/internal/grep"
	"github.com/zettcode/zettcode/internal/notebook"
	"github.com/zettcode/zettcode/internal/plain"
	"github.com/zettcode/zettcode/internal/safefile"
	"github.com/zettcode/zettcode/internal/walk"
	"github.com/zettcode/zettcode/messages"
)

// maxFiles is the most files that a search names.
const maxFiles = 500

// search is what glob and grep share: it visits the files below a path.
type search struct {
	root   toolPath
	filter fileFilter
	// scan looks into a regular file, given how many files are known to match. Without it, each file that the filter admits matches.
	scan func(ctx context.Context, env *Env, path string, found int) (grep.Matches, error)
}

// fileMatches is what a search found in one file.
type fileMatches struct {
	toolPath
	grep.Matches
}

// findings are the matching files that come first by name, however the goroutines are scheduled.
type findings struct {
	// oneFile means that the search was of a file, not of a directory.
	oneFile bool
	// admitted counts the files that passed the filter.
	admitted atomic.Int64
	skipped  skipped

	mu    sync.Mutex
	files []fileMatches
	// count is the length of files.
	count atomic.Int64
	// last is set once there are too many files: no later name can be shown.
	last atomic.Pointer[string]
}

func (s *search) run(ctx context.Context, env *Env) (*findings, error) {
	root, err := filepath.EvalSymlinks(s.root.path)
	if err != nil {
		return nil, s.root.explain(err)
	}
	info, err := os.Stat(root)
	switch {
	case err != nil:
		return nil, s.root.explain(err)
	case env.hides(root):
		return nil, fmt.Errorf("%s holds credentials or is closed by a rule, so searches skip it", s.root.name)
	case info.IsDir():
		return s.tree(ctx, env, root)
	case !info.Mode().IsRegular():
		return nil, s.root.notRegularError()
	}
	env.Secrets.Files().Add(s.root.path)
	found := &findings{oneFile: true}
	err = s.inspect(ctx, env, walk.Entry{Path: root}, found)
	if _, failed := errors.AsType[*fs.PathError](err); failed {
		return nil, s.root.explain(err)
	} else if err != nil && len(found.files) == 0 {
		return nil, fmt.Errorf("%s %w", s.root.name, err)
	}
	return found, ctx.Err()
}

// tree searches root, which is the search's own without symlinks.
func (s *search) tree(ctx context.Context, env *Env, root string) (*findings, error) {
	found := &findings{}
	visit := func(entry walk.Entry) bool {
		if last := found.last.Load(); last != nil && s.name(entry) > *last {
			return false
		}
		if entry.Type == fs.ModeSymlink && s.missesTarget(env, root, entry) {
			found.skipped.add(skippedLink, s.name(entry))
		}
		if entry.Type.IsDir() && s.filter.namesDirectory(entry.Rel) && !env.hides(entry.Path) {
			found.skipped.add(skippedDirectory, s.name(entry))
		}
		if !s.filter.matches(entry.Rel) || env.hides(entry.Path) {
			return false
		}
		if entry.Type.IsRegular() || s.scan == nil && !entry.Type.IsDir() {
			_ = s.inspect(ctx, env, entry, found) // which notes the failure
		}
		return true
	}
	unreadable, err := walk.TreeAndIgnored(ctx, root, visit, func(entry walk.Entry) {
		if found.count.Load() == 0 && s.filter.matches(entry.Rel) && !env.hides(entry.Path) {
			found.skipped.add(skippedIgnored, s.name(entry))
		}
	})
	found.skipped.unreadableDirectories = unreadable
	return found, s.root.explain(err)
}

func (s *search) inspect(ctx context.Context, env *Env, entry walk.Entry, found *findings) (err error) {
	found.admitted.Add(1)
	file := fileMatches{Matches: grep.Matches{Count: 1}}
	if s.scan != nil {
		file.Matches, err = s.scan(ctx, env, entry.Path, int(found.count.Load()))
	}
	switch {
	case errors.Is(err, grep.ErrBinary) && file.Count == 0:
		found.skipped.add(skippedBinary, s.name(entry))
	case err != nil:
		found.skipped.add(skippedRest, s.name(entry))
	case notebook.Named(entry.Path):
		found.skipped.add(skippedOutputs, s.name(entry))
	}
	if file.Count > 0 {
		file.path, file.name = entry.Path, s.name(entry)
		found.add(file)
	}
	return err
}

// missesTarget reports whether a symlink leads out of root, to something that the search would have looked into.
func (s *search) missesTarget(env *Env, root string, link walk.Entry) bool {
	asDirectory, asFile := s.filter.matches(link.Rel+"/"), s.scan != nil && s.filter.matches(link.Rel)
	info, err := os.Stat(link.Path)
	if err != nil || info.IsDir() && !asDirectory || !info.IsDir() && !asFile {
		return false
	}
	target := safefile.RealPath(link.Path)
	return !safefile.Within(target, root) && !env.hides(link.Path) && !env.hides(target)
}

// name ends with a slash for a directory.
func (s *search) name(entry walk.Entry) string {
	if entry.Type.IsDir() {
		return path.Join(s.root.name, entry.Rel) + "/"
	}
	return path.Join(s.root.name, entry.Rel)
}

// searchAction reads "Searched TODO in src".
func (p toolPath) searchAction(doing, done, pattern string) messages.Action {
	action := messages.Action{Doing: doing, Done: done, Subject: plain.Line(pattern, subjectBytes)}
	if p.name != "." {
		action.Detail = "in " + p.name
	}
	return action
}

func (f *findings) add(file fileMatches) {
	f.mu.Lock()
	defer f.mu.Unlock()
	at, _ := slices.BinarySearchFunc(f.files, file.name, func(f fileMatches, name string) int { return strings.Compare(f.name, name) })
	f.files = slices.Insert(f.files, at, file)
	if len(f.files) > maxFiles {
		f.files = f.files[:maxFiles]
		f.last.Store(new(f.files[maxFiles-1].name))
	}
	f.count.Store(int64(len(f.files)))
}

// list returns a line for each file.
func (f *findings) list(line func(fileMatches) string) Result {
	var text strings.Builder
	for i, file := range f.files {
		if text.Len()+len(file.name) > pageBytes {
			f.files = f.files[:i]
			f.last.Store(&file.name)
			break
		}
		text.WriteString(line(file) + "\n")
	}
	return f.result(text.String(), plain.Count(len(f.files), "file"))
}

func (f *findings) names() Result { return f.list(func(file fileMatches) string { return file.name }) }

// result ends a text with what the search left out.
func (f *findings) result(text, summary string) Result {
	if f.last.Load() != nil {
		text += fmt.Sprintf("[There are more: these are the first %s by path. Narrow the pattern or the path.]", plain.Count(len(f.files), "file"))
		return Result{Text: text, Display: messages.Display{Summary: "over " + summary}}
	}
	notes := f.skipped.describe(len(f.files) == 0)
	return Result{Text: text + notes, Display: messages.Display{Summary: summary, Quiet: len(f.files) == 0 && notes == ""}}
}
