package secrets

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/zettcode/zettcode/internal/gitrepo"
	"github.com/zettcode/zettcode/internal/plain"
)

// These bounds keep the search for dotenv files from growing with the repository.
const (
	mostWatched    = 64
	mostEntries    = 2048
	mostDiscovered = 128
	largestDotenv  = 1 << 20
)

// dotenvFiles remembers where dotenv files are, and which versions have been read.
type dotenvFiles struct {
	mu sync.Mutex
	// watched are the files that were last found, the latest at the end.
	watched []string
	// read has the files and directories as they were when they were read.
	read       map[string]fs.FileInfo
	discovered map[string]bool
}

// Refresh hides the secrets of the dotenv files among the paths and in those that are directories.
// It also reads again the files that it has found before, if they have changed.
func (s *Set) Refresh(paths ...string) {
	if s == nil {
		return
	}
	s.dotenvs.mu.Lock()
	defer s.dotenvs.mu.Unlock()
	watched := slices.Clone(s.dotenvs.watched)
	for _, path := range watched {
		s.readFile(path)
	}
	for _, path := range paths {
		if IsDotenv(path) && !slices.Contains(watched, path) {
			s.readFile(path)
		}
		if info, err := os.Stat(path); err == nil && info.IsDir() && s.dotenvs.changed(path, info) {
			s.list(path)
		}
	}
}

// AddFile hides the secrets of a dotenv file, under whichever name, and has [Set.Refresh] follow it.
func (s *Set) AddFile(path string) {
	if s == nil {
		return
	}
	s.dotenvs.mu.Lock()
	defer s.dotenvs.mu.Unlock()
	s.readFile(path)
}

// Discover looks once for dotenv files above a workspace, up to the top of its project, and in the directories nearest below it.
func (s *Set) Discover(workspace string) {
	if s == nil {
		return
	}
	d := &s.dotenvs
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.discovered[workspace] {
		return
	}
	if d.discovered == nil {
		d.discovered = map[string]bool{}
	}
	d.discovered[workspace] = true
	for dir, top := workspace, gitrepo.ProjectRoot(workspace); len(dir) > len(top); {
		dir = filepath.Dir(dir)
		s.list(dir)
	}
	for queue, done, entries := []string{workspace}, 0, 0; done < min(len(queue), mostDiscovered) && entries < 4*mostEntries; done++ {
		listed := s.list(queue[done])
		entries += len(listed)
		for _, entry := range listed {
			if name := entry.Name(); entry.IsDir() && name[0] != '.' && !isIn("node_modules vendor target venv testdata", name) {
				queue = append(queue, filepath.Join(queue[done], name))
			}
		}
	}
}

func (s *Set) readFile(path string) {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() || info.Size() > largestDotenv {
		return
	}
	s.dotenvs.watch(path)
	if s.dotenvs.changed(path, info) {
		data, _ := os.ReadFile(path) // What we cannot read, a command cannot print.
		s.AddDotenv(plain.Decode(data))
	}
}

// list reads a directory's dotenv files, and returns its first entries.
func (s *Set) list(path string) []fs.DirEntry {
	// The final dot keeps a pipe from being opened in a directory's place.
	dir, err := os.Open(path + string(filepath.Separator) + ".")
	if err != nil {
		return nil
	}
	defer dir.Close()
	entries, _ := dir.ReadDir(mostEntries)
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	if len(entries) == mostEntries {
		s.readFile(filepath.Join(path, ".env"))
		s.readFile(filepath.Join(path, ".env.local"))
	}
	for _, entry := range entries {
		if IsDotenv(entry.Name()) {
			s.readFile(filepath.Join(path, entry.Name()))
		}
	}
	return entries
}

func (d *dotenvFiles) watch(path string) {
	if slices.Contains(d.watched, path) {
		return
	}
	if len(d.watched) == mostWatched {
		delete(d.read, filepath.Dir(d.watched[0])) // so that a look at its directory finds it again
		d.watched = d.watched[1:]
	}
	d.watched = append(d.watched, path)
}

// changed reports whether a path must be read, and takes it that it will be.
func (d *dotenvFiles) changed(path string, now fs.FileInfo) bool {
	if old := d.read[path]; old != nil && os.SameFile(old, now) && old.Size() == now.Size() && old.ModTime().Equal(now.ModTime()) {
		return false
	}
	if d.read == nil || len(d.read) > mostEntries {
		d.read = map[string]fs.FileInfo{}
	}
	// A file system's clock is coarse, so what was written just now can change again and keep its time.
	if time.Since(now.ModTime()).Abs() > 2*time.Second {
		d.read[path] = now
	}
	return true
}
