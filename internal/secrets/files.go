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
	s.addPrivateKeys(text) // A command may print only the middle of one.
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

// Dotenvs finds dotenv files and private config files, follows their changes and adds their secrets to a [Set].
// It is safe for concurrent use, and does nothing if it is nil.
type Dotenvs struct {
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

// Dotenvs returns what reads files for the set.
func (s *Set) Dotenvs() *Dotenvs {
	if s == nil {
		return nil
	}
	if s.dotenvs.Load() == nil {
		s.dotenvs.CompareAndSwap(nil, &Dotenvs{set: s})
	}
	return s.dotenvs.Load()
}

// Refresh hides the secrets of the files among the paths and in those that are directories.
// It also reads again the files that it has found before, if they have changed.
func (d *Dotenvs) Refresh(paths ...string) {
	if d == nil {
		return
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	for path, read := range d.followed {
		if info, err := os.Stat(path); err == nil && d.changed(path, info) {
			read()
		}
	}
	watched := slices.Clone(d.watched)
	for _, path := range watched {
		d.readFile(path, largestFile)
	}
	for _, path := range paths {
		if mayHoldSecrets(path) && !slices.Contains(watched, path) {
			d.readFile(path, largestFile)
		}
		if info, err := os.Stat(path); err == nil && info.IsDir() && d.changed(path, info) {
			d.list(path)
		}
	}
}

// Add hides the secrets of a file that is about to be shown, and has [Dotenvs.Refresh] follow it if it has any.
func (d *Dotenvs) Add(path string) {
	if d == nil || !mayHoldSecrets(path) {
		return
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	delete(d.read, path) // It may have become private without a change of its own.
	d.readFile(path, largestFile)
}

// Follow has [Dotenvs.Refresh] call read whenever a file of another format is new or has changed. It does no I/O.
func (d *Dotenvs) Follow(path string, read func()) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.followed == nil {
		d.followed = map[string]func(){}
	}
	d.followed[path] = read
}

// Discover looks once for files above a workspace, up to the top of its project, and in the directories nearest below it.
func (d *Dotenvs) Discover(workspace string) {
	if d == nil {
		return
	}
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
		d.list(dir)
	}
	for queue, done, entries := []string{workspace}, 0, 0; done < min(len(queue), mostDiscovered) && entries < 4*mostEntries; done++ {
		listed := d.list(queue[done])
		entries += len(listed)
		for _, entry := range listed {
			switch name := entry.Name(); {
			case !entry.IsDir() || name == ".git" || plain.Listed(foreignDirs, name):
			case name[0] == '.': // Tools keep their settings at the top of these, and caches below.
				entries += len(d.list(filepath.Join(queue[done], name)))
			default:
				queue = append(queue, filepath.Join(queue[done], name))
			}
		}
	}
}

// Rediscover is [Dotenvs.Discover] even if that has looked before.
func (d *Dotenvs) Rediscover(workspace string) {
	d.mu.Lock()
	delete(d.discovered, workspace)
	d.mu.Unlock()
	d.Discover(workspace)
}

func (d *Dotenvs) readFile(path string, largest int64) {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() || info.Size() > largest || !d.changed(path, info) {
		return
	}
	data, _ := os.ReadFile(path) // What we cannot read, a command cannot print.
	if d.set.AddFileText(path, plain.Decode(data)) {
		d.watch(path)
	}
}

// list reads the files of a directory that may hold secrets, and returns its first entries.
func (d *Dotenvs) list(path string) []fs.DirEntry {
	// The final dot keeps a pipe from being opened in a directory's place.
	dir, err := os.Open(path + string(filepath.Separator) + ".")
	if err != nil {
		return nil
	}
	defer dir.Close()
	entries, _ := dir.ReadDir(mostEntries)
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	if len(entries) == mostEntries {
		d.readFile(filepath.Join(path, ".env"), largestFile)
		d.readFile(filepath.Join(path, ".env.local"), largestFile)
	}
	configs := 0
	for _, entry := range entries {
		if name := entry.Name(); IsDotenv(name) {
			d.readFile(filepath.Join(path, name), largestFile)
		} else if configs < mostConfigs && configFormatOf(name) != notConfig {
			d.readFile(filepath.Join(path, name), smallConfig)
			configs++
		}
	}
	return entries
}

func (d *Dotenvs) watch(path string) {
	if slices.Contains(d.watched, path) {
		return
	}
	if len(d.watched) == mostWatched {
		// A look at its directory finds it again.
		delete(d.read, filepath.Dir(d.watched[0]))
		delete(d.read, d.watched[0])
		d.watched = d.watched[1:]
	}
	d.watched = append(d.watched, path)
}

// changed reports whether a path must be read, and takes it that it will be.
func (d *Dotenvs) changed(path string, now fs.FileInfo) bool {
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
