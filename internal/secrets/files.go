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

// These bounds keep the search for files with secrets from growing with the repository.
const (
	mostWatched    = 64
	mostEntries    = 2048
	mostDiscovered = 128
	largestFile    = 1 << 20
	// Of the config files that nothing names, only a directory's first few small ones are read.
	mostConfigs = 32
	smallConfig = 32 << 10
)

// foreignDirs hold what is not the project's own.
const foreignDirs = "node_modules vendor target venv .venv testdata"

// mayHoldSecrets goes by the name alone.
func mayHoldSecrets(path string) bool { return IsDotenv(path) || configFormatOf(path) != notConfig }

// AddFileText hides the secrets in what a dotenv file or a private config file holds, or is about to hold.
// It reports whether the file is either, and worth following.
func (s *Set) AddFileText(path, text string) bool {
	switch {
	case IsDotenv(path):
		s.AddDotenv(text)
		return true
	case s == nil || configFormatOf(path) == notConfig || len(text) > largestFile:
		return false
	}
	s.addPrivateKeys(text)                     // A command may print only the middle of one.
	if len(text) > 4<<10 && !isPrivate(path) { // For a shorter text, parsing is the cheaper test.
		return false
	}
	found := configSecrets(path, text)
	if len(found) == 0 || !isPrivate(path) {
		return false
	}
	s.addNamed(found)
	return true
}

// Files finds dotenv files and private config files, follows their changes and adds their secrets to a [Set].
// It is safe for concurrent use, and does nothing if it is nil.
type Files struct {
	set *Set

	mu sync.Mutex
	// watched are the files that were last found, the latest at the end.
	watched []string
	// read has the files and directories as they were when they were read.
	read       map[string]fs.FileInfo
	discovered map[string]bool
	// followed has the readers of files in other formats, by path.
	followed map[string]func()
}

// Files returns what reads files for the set.
func (s *Set) Files() *Files {
	if s == nil {
		return nil
	}
	if s.files.Load() == nil {
		s.files.CompareAndSwap(nil, &Files{set: s})
	}
	return s.files.Load()
}

// Refresh hides the secrets of the files among the paths and in those that are directories.
// It also reads again the files that it has found before, if they have changed.
func (f *Files) Refresh(paths ...string) {
	if f == nil {
		return
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	for path, read := range f.followed {
		if info, err := os.Stat(path); err == nil && f.changed(path, info) {
			read()
		}
	}
	watched := slices.Clone(f.watched)
	for _, path := range watched {
		f.readFile(path, largestFile)
	}
	for _, path := range paths {
		if mayHoldSecrets(path) && !slices.Contains(watched, path) {
			f.readFile(path, largestFile)
		}
		if info, err := os.Stat(path); err == nil && info.IsDir() && f.changed(path, info) {
			f.list(path)
		}
	}
}

// Add hides the secrets of a file that is about to be shown, and has [Files.Refresh] follow it if it has any.
func (f *Files) Add(path string) {
	if f == nil || !mayHoldSecrets(path) {
		return
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	delete(f.read, path) // It may have become private without a change of its own.
	f.readFile(path, largestFile)
}

// Follow has [Files.Refresh] call read whenever a file of another format is new or has changed. It does no I/O.
func (f *Files) Follow(path string, read func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.followed == nil {
		f.followed = map[string]func(){}
	}
	f.followed[path] = read
}

// Discover looks once for files above a workspace, up to the top of its project, and in the directories nearest below it.
func (f *Files) Discover(workspace string) {
	if f == nil {
		return
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.discovered[workspace] {
		return
	}
	if f.discovered == nil {
		f.discovered = map[string]bool{}
	}
	f.discovered[workspace] = true
	for dir, top := workspace, gitrepo.ProjectRoot(workspace); len(dir) > len(top); {
		dir = filepath.Dir(dir)
		f.list(dir)
	}
	for queue, done, entries := []string{workspace}, 0, 0; done < min(len(queue), mostDiscovered) && entries < 4*mostEntries; done++ {
		listed := f.list(queue[done])
		entries += len(listed)
		for _, entry := range listed {
			switch name := entry.Name(); {
			case !entry.IsDir() || name == ".git" || plain.Listed(foreignDirs, name):
			case name[0] == '.': // Tools keep their settings at the top of these, and caches below.
				entries += len(f.list(filepath.Join(queue[done], name)))
			default:
				queue = append(queue, filepath.Join(queue[done], name))
			}
		}
	}
}

// Rediscover is [Files.Discover] even if that has looked before.
func (f *Files) Rediscover(workspace string) {
	f.mu.Lock()
	delete(f.discovered, workspace)
	f.mu.Unlock()
	f.Discover(workspace)
}

func (f *Files) readFile(path string, largest int64) {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() || info.Size() > largest || !f.changed(path, info) {
		return
	}
	data, _ := os.ReadFile(path) // What we cannot read, a command cannot print.
	if f.set.AddFileText(path, plain.Decode(data)) {
		f.watch(path)
	}
}

// list reads the files of a directory that may hold secrets, and returns its first entries.
func (f *Files) list(path string) []fs.DirEntry {
	// The final dot keeps a pipe from being opened in a directory's place.
	dir, err := os.Open(path + string(filepath.Separator) + ".")
	if err != nil {
		return nil
	}
	defer dir.Close()
	entries, _ := dir.ReadDir(mostEntries)
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	if len(entries) == mostEntries {
		f.readFile(filepath.Join(path, ".env"), largestFile)
		f.readFile(filepath.Join(path, ".env.local"), largestFile)
	}
	configs := 0
	for _, entry := range entries {
		if name := entry.Name(); IsDotenv(name) {
			f.readFile(filepath.Join(path, name), largestFile)
		} else if configs < mostConfigs && configFormatOf(name) != notConfig {
			f.readFile(filepath.Join(path, name), smallConfig)
			configs++
		}
	}
	return entries
}

func (f *Files) watch(path string) {
	if slices.Contains(f.watched, path) {
		return
	}
	if len(f.watched) == mostWatched {
		// A look at its directory finds it again.
		delete(f.read, filepath.Dir(f.watched[0]))
		delete(f.read, f.watched[0])
		f.watched = f.watched[1:]
	}
	f.watched = append(f.watched, path)
}

// changed reports whether a path must be read, and takes it that it will be.
func (f *Files) changed(path string, now fs.FileInfo) bool {
	if old := f.read[path]; old != nil && os.SameFile(old, now) && old.Size() == now.Size() && old.ModTime().Equal(now.ModTime()) {
		return false
	}
	if f.read == nil || len(f.read) > mostEntries {
		f.read = map[string]fs.FileInfo{}
	}
	// A file system's clock is coarse, so what was written just now can change again and keep its time.
	if time.Since(now.ModTime()).Abs() > 2*time.Second {
		f.read[path] = now
	}
	return true
}
