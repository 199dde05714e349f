package checkpoint

import (
	"context"
	"io/fs"
	"iter"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/zettcode/zettcode/internal/plain"
	"github.com/zettcode/zettcode/internal/safefile"
	"github.com/zettcode/zettcode/internal/snapshot"
)

// Irreplaceable returns what would be lost for good if these absolute paths were deleted: the places in the workspace
// that no snapshot covers, unless a build or the agent's own tools made all that they hold.
func (m *Manager) Irreplaceable(ctx context.Context, deleted []string) (lost []string) {
	omitted, owners := m.omitted(ctx, deleted)
	for _, name := range omitted {
		if owners.holdsUsersFile(ctx, filepath.Join(owners.root, name)) {
			lost = append(lost, name)
		}
	}
	return lost
}

// Backup returns the user's files at or below these absolute paths that no snapshot covers, with their directories, for [Scope.Paths].
// If they cannot all be copied, it returns their places instead.
func (m *Manager) Backup(ctx context.Context, atRisk []string) (paths, lost []string) {
	var (
		dirs  = map[string]bool{}
		bytes int64
	)
	fits := true
	omitted, owners := m.omitted(ctx, atRisk)
	for _, name := range omitted {
		for file, size := range owners.usersFiles(ctx, filepath.Join(owners.root, name)) {
			lost, paths, bytes = append(lost, name), append(paths, file), bytes+size
			for dir := filepath.Dir(file); len(dir) > len(owners.root); dir = filepath.Dir(dir) {
				dirs[dir] = true
				fits = fits && filepath.Base(dir) != ".git" // A rewind must not replace a repository's files.
			}
			fits = fits && len(paths) <= mostBackupFiles && bytes <= mostBackupBytes
			if !fits {
				break
			}
		}
	}
	if !fits {
		return nil, slices.Compact(lost)
	}
	return append(slices.Sorted(maps.Keys(dirs)), paths...), nil
}

// TooLarge returns the user's files among a file tool's absolute targets that are too large to be copied.
func (m *Manager) TooLarge(ctx context.Context, targets []string) (lost []string) {
	for _, target := range targets {
		if info, err := os.Lstat(target); err != nil || !info.Mode().IsRegular() || info.Size() <= m.limits.file {
			continue
		}
		w, err := m.lock(ctx)
		if err != nil {
			return lost
		}
		target = safefile.RealParent(target)
		if m.ownership(w).holdsUsersFile(ctx, target) {
			lost = append(lost, w.displayPath(path(target)))
		}
		m.unlock()
	}
	return lost
}

// omitted returns the parts of some absolute paths that the next snapshot will lack, by their names in the workspace.
// [Manager.Uncovered] reports a failure.
func (m *Manager) omitted(ctx context.Context, paths []string) (omitted []string, owners ownership) {
	w, err := m.workspace()
	if err != nil {
		return nil, owners
	}
	var names []string
	for _, name := range paths {
		if safefile.Within(w.root, name) {
			names = append(names, "")
		} else if safefile.Within(name, w.root) {
			names = append(names, w.displayPath(path(name)))
		}
	}
	if len(names) == 0 {
		return nil, owners
	}
	base := m.startBaseline(w, false)
	base.want()
	if base.copy.wait(ctx) != nil {
		return nil, owners
	}
	if _, err := m.lock(ctx); err != nil {
		return nil, owners
	}
	defer m.unlock()
	m.refresh(ctx, snapshot.Options{Survey: true, Hold: true})
	owners = m.ownership(w)
	owners.edited = maps.Clone(owners.edited) // for use without the lock
	return slices.Compact(slices.Sorted(slices.Values(m.current.Files.Omitted(names)))), owners
}

// ownership tells the user's files from those that a build or the agent has made.
type ownership struct {
	root      string
	toolTimes []span
	// edited are files of the user's that a tool has changed. One that was replaced by a new file looks like the tool's own.
	edited map[string]bool
}

func (m *Manager) ownership(w *workspace) ownership { return ownership{w.root, m.toolTimes, m.edited} }

// noteEdited remembers which of a batch's targets are the user's.
func (m *Manager) noteEdited(w *workspace, targets []target) {
	for _, t := range targets {
		if name := string(t.Path); t.State.HasContent() && m.ownership(w).isUsers(name) {
			m.edited[name] = true
		}
	}
}

func (o ownership) isUsers(file string) bool {
	isTools := func(at int64) bool { return slices.ContainsFunc(o.toolTimes, func(s span) bool { return s.holds(at) }) }
	return o.edited[file] || !isTools(snapshot.BornAt(file)) || !isTools(snapshot.ChangedAt(file))
}

func (o ownership) holdsUsersFile(ctx context.Context, top string) bool {
	for range o.usersFiles(ctx, top) {
		return true
	}
	return false
}

// usersFiles yields those at or below an absolute path, with their sizes.
func (o ownership) usersFiles(ctx context.Context, top string) iter.Seq2[string, int64] {
	return func(yield func(string, int64) bool) {
		for dir := filepath.Dir(top); len(dir) > len(o.root) && safefile.Within(dir, o.root); dir = filepath.Dir(dir) {
			if isGeneratedDir(dir) {
				return
			}
		}
		_ = filepath.WalkDir(top, func(file string, entry fs.DirEntry, err error) error {
			switch {
			case err != nil || ctx.Err() != nil:
				return ctx.Err()
			case entry.IsDir() && isGeneratedDir(file):
				return fs.SkipDir
			case !entry.Type().IsRegular() || isGeneratedFile(entry) || !o.isUsers(file):
				return nil
			}
			if info, err := entry.Info(); err == nil && !yield(file, info.Size()) {
				return fs.SkipAll
			}
			return nil
		})
	}
}

// generatedDirs are the usual names for dependencies, a build's output and temporary files.
const generatedDirs = `node_modules bower_components vendor deps Pods venv site-packages
	build _build builddir target dist out bin obj DerivedData generated gen _site storybook-static elm-stuff dist-newstyle zig-out
	coverage htmlcov test-results playwright-report tmp temp log logs
	.build .next .nuxt .output .svelte-kit .astro .angular .docusaurus .expo .turbo .vite .yarn .pnpm-store .nyc_output
	.venv .tox .nox .eggs .hypothesis .gradle .cxx .dart_tool .stack-work .tmp`

func isGeneratedDir(dir string) bool {
	name := filepath.Base(dir)
	marks := func(file string) bool { return safefile.Exists(filepath.Join(dir, file)) }
	looksGenerated := plain.Listed(generatedDirs, name) || strings.Contains(strings.ToLower(name), "cache") ||
		strings.HasSuffix(name, ".egg-info") || slices.ContainsFunc([]string{"CACHEDIR.TAG", "pyvenv.cfg", "CMakeCache.txt"}, marks)
	return looksGenerated && !marks(".git") // A repository may have any name.
}

const generatedExtensions = ".o .a .so .dylib .dll .exe .test .class .jar .pyc .wasm .map .tsbuildinfo .log .out .prof .tmp .DS_Store"

// isGeneratedFile takes an executable without an extension for a compiled program.
func isGeneratedFile(file fs.DirEntry) bool {
	if extension := filepath.Ext(file.Name()); extension != "" {
		return plain.Listed(generatedExtensions, extension)
	}
	info, err := file.Info()
	return err == nil && info.Mode()&0o100 != 0
}
