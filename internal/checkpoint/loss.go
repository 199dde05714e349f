package checkpoint

import (
	"context"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/zettcode/zettcode/internal/safefile"
	"github.com/zettcode/zettcode/internal/snapshot"
)

// Irreplaceable returns what would be lost for good if these absolute paths were deleted: the places in the workspace
// that no snapshot covers, unless a build or the agent's own tools made all that they hold.
func (m *Manager) Irreplaceable(ctx context.Context, deleted []string) (lost []string) {
	w, err := m.workspace()
	if err != nil {
		return nil
	}
	var names []string
	for _, name := range deleted {
		if safefile.Within(w.root, name) {
			names = append(names, "")
		} else if safefile.Within(name, w.root) {
			names = append(names, w.displayPath(path(name)))
		}
	}
	if len(names) == 0 {
		return nil
	}
	omitted, made := m.omitted(ctx, w, names)
	for _, name := range omitted {
		if w.holdsUsersFile(ctx, name, made) {
			lost = append(lost, name)
		}
	}
	return lost
}

// Backup returns the user's files among these absolute paths that no snapshot covers, for [Scope.Paths], or else their names if they cannot all be copied.
func (m *Manager) Backup(ctx context.Context, overwritten []string) (files, lost []string) {
	w, err := m.workspace()
	if err != nil {
		return nil, nil
	}
	sizes := map[string]int64{}
	for _, name := range overwritten {
		if info, err := os.Lstat(name); err == nil && info.Mode().IsRegular() {
			sizes[name] = info.Size()
		}
	}
	var bytes int64
	names := m.Irreplaceable(ctx, slices.Sorted(maps.Keys(sizes)))
	for _, name := range names {
		file := filepath.Join(w.root, name)
		files, bytes = append(files, file), bytes+sizes[file]
	}
	if len(files) > mostBackupFiles || bytes > mostBackupBytes {
		return nil, names
	}
	return files, nil
}

// omitted returns the parts of the named paths that the next snapshot will lack, and when tools have run so far.
// [Manager.Uncovered] reports a failure.
func (m *Manager) omitted(ctx context.Context, w *workspace, names []string) (omitted []string, made []span) {
	base := m.startBaseline(w, false)
	base.want()
	if base.copy.wait(ctx) != nil {
		return nil, nil
	}
	if _, err := m.lock(ctx); err != nil {
		return nil, nil
	}
	defer m.unlock()
	m.refresh(ctx, snapshot.Options{Survey: true, Hold: true})
	return m.current.Files.Omitted(names), m.toolTimes
}

// holdsUsersFile reports whether a file at or below name is neither a build's output nor written only at the given times.
func (w *workspace) holdsUsersFile(ctx context.Context, name string, times []span) (found bool) {
	isTools := func(at int64) bool { return slices.ContainsFunc(times, func(s span) bool { return s.holds(at) }) }
	top := filepath.Join(w.root, name)
	for dir := filepath.Dir(top); len(dir) > len(w.root); dir = filepath.Dir(dir) {
		if isGeneratedDir(dir) {
			return false
		}
	}
	_ = filepath.WalkDir(top, func(file string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || ctx.Err() != nil:
			return ctx.Err()
		case entry.IsDir() && isGeneratedDir(file):
			return fs.SkipDir
		case !entry.Type().IsRegular() || isGeneratedFile(entry):
		case !isTools(snapshot.BornAt(file)) || !isTools(snapshot.ChangedAt(file)):
			found = true
			return fs.SkipAll
		}
		return nil
	})
	return found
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
	return slices.Contains(strings.Fields(generatedDirs), name) || strings.Contains(strings.ToLower(name), "cache") ||
		strings.HasSuffix(name, ".egg-info") || slices.ContainsFunc([]string{"CACHEDIR.TAG", "pyvenv.cfg", "CMakeCache.txt"}, marks)
}

const generatedExtensions = ".o .a .so .dylib .dll .exe .test .class .jar .pyc .wasm .map .tsbuildinfo .log .out .prof .tmp .DS_Store"

// isGeneratedFile takes an executable without an extension for a compiled program.
func isGeneratedFile(file fs.DirEntry) bool {
	if extension := filepath.Ext(file.Name()); extension != "" {
		return slices.Contains(strings.Fields(generatedExtensions), extension)
	}
	info, err := file.Info()
	return err == nil && info.Mode()&0o100 != 0
}
