package lsp

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/zettcode/zettcode/internal/diagnostics"
)

// mostEntries bounds a scan of the workspace.
const mostEntries = 100_000

type stamp struct{ modified, size int64 }

// snapshot has the files that concern a server. Comparing two shows what commands and the user have changed.
type snapshot struct{ sources, project map[string]stamp }

// scan does not follow git's ignore rules, since generated sources count too.
func scan(root string, server Server) snapshot {
	s, entries := snapshot{map[string]stamp{}, map[string]stamp{}}, 0
	note := func(in map[string]stamp, path string) {
		if info, err := os.Stat(path); err == nil {
			in[path] = stamp{info.ModTime().UnixNano(), info.Size()}
		}
	}
	_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, _ error) error {
		entries++
		switch {
		case entry == nil || entries > mostEntries:
			return fs.SkipAll
		case entry.IsDir():
			if name := entry.Name(); path != root && (name[0] == '.' || slices.Contains([]string{"node_modules", "site-packages", "__pycache__"}, name)) {
				return fs.SkipDir
			}
		case slices.Contains(server.Project, entry.Name()):
			note(s.project, path)
		case server.handles(path):
			note(s.sources, path)
		}
		return nil
	})
	for _, pattern := range server.Project {
		if pattern, fromRoot := strings.CutPrefix(pattern, "./"); fromRoot {
			matches, _ := fs.Glob(os.DirFS(root), pattern)
			for _, match := range matches {
				// Build tools keep their caches in hidden directories among the libraries.
				if filepath.Base(match)[0] != '.' {
					note(s.project, filepath.Join(root, match))
				}
			}
		}
	}
	return s
}

// The kinds of events, as the protocol numbers them.
const (
	created = 1 + iota
	changed
	deleted
)

type fileEvent struct {
	path string
	kind int
}

func (s snapshot) eventsSince(old snapshot) (events []fileEvent) {
	for path, now := range s.sources {
		if was, known := old.sources[path]; !known {
			events = append(events, fileEvent{path, created})
		} else if was != now {
			events = append(events, fileEvent{path, changed})
		}
	}
	for path := range old.sources {
		if _, exists := s.sources[path]; !exists {
			events = append(events, fileEvent{path, deleted})
		}
	}
	return events
}

// importers returns sources that seem to import one of the files, the nearest first. Most servers check only what is open.
func (s snapshot) importers(paths []string, limit int) (found []string) {
	const mostRead = 1000
	var modules []string
	for _, path := range paths {
		modules = append(modules, moduleOf(path))
	}
	sources := slices.Sorted(maps.Keys(s.sources))
	// Paths that sort close together lie close together.
	at, _ := slices.BinarySearch(sources, paths[0])
	for step := 0; step < min(2*len(sources)+1, mostRead) && len(found) < limit; step++ {
		i := at + step/2
		if step%2 == 1 {
			i = at - 1 - step/2
		}
		if i >= 0 && i < len(sources) && !slices.Contains(paths, sources[i]) {
			if file, _ := diagnostics.Read(sources[i]); imports(file.Text, modules) {
				found = append(found, sources[i])
			}
		}
	}
	return found
}

// moduleOf returns the name by which a file is imported.
func moduleOf(path string) string {
	module := strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))
	if slices.Contains([]string{"index", "__init__", "mod"}, module) {
		return filepath.Base(filepath.Dir(path))
	}
	return module
}

func imports(text string, modules []string) bool {
	mentioned := func(text string) bool {
		return slices.ContainsFunc(modules, func(module string) bool { return strings.Contains(text, module) })
	}
	if !mentioned(text) {
		return false
	}
	for line := range strings.Lines(text) {
		if !mentioned(line) {
			continue
		}
		words := strings.FieldsFunc(line, func(r rune) bool { return strings.ContainsRune(" \t\r\n\"'`<>(){},;:./#", r) })
		has := func(some ...string) bool {
			return slices.ContainsFunc(words, func(word string) bool { return slices.Contains(some, word) })
		}
		if has("import", "from", "require", "include", "use") && slices.ContainsFunc(modules, func(module string) bool { return has(strings.Split(module, ".")[0]) }) {
			return true
		}
	}
	return false
}
