package source

import (
	"cmp"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/zettcode/zettcode/config"
	"github.com/zettcode/zettcode/internal/project"
	"github.com/zettcode/zettcode/internal/safefile"
)

// maxListed bounds the listing of a base. In a larger directory it is faster to ask for each name.
const maxListed = 200

// Finder looks for files in the bases: the workspace, each directory above it up to the repository's root, and
// the home directory. It lists each base once, so a name that is not there costs no system call.
// One load has one Finder, which all loaders share. It is safe for concurrent use.
type Finder struct {
	// Report is where loaders say what became of the files.
	Report
	// Hidden reports whether a rule denies a file, or it holds credentials. Set it before the first call, or leave it nil.
	Hidden      func(realPath string) bool
	otherAgents bool
	bases       func() []base
}

type base struct {
	Dir
	// names are those of its entries, in lower case. It is nil if they are not known.
	names func() map[string]bool
}

// NewFinder touches no file before the first call of a method.
func NewFinder(settings *config.Config) *Finder {
	f, workspace := &Finder{otherAgents: settings.OtherAgents.Enabled}, settings.Workspace
	f.bases = sync.OnceValue(func() (bases []base) {
		for _, dir := range baseDirs(workspace, f.Hidden) {
			bases = append(bases, base{dir, sync.OnceValue(func() map[string]bool { return lowerNames(dir.Path) })})
		}
		return bases
	})
	return f
}

// Fork returns a finder with the same listings and a report of its own.
func (f *Finder) Fork() *Finder {
	return &Finder{Hidden: f.Hidden, otherAgents: f.otherAgents, bases: f.bases}
}

func baseDirs(workspace string, hidden func(realPath string) bool) (dirs []Dir) {
	repository, home := project.Dirs(workspace)
	nearest := Workspace(workspace, hidden)
	for _, dir := range repository {
		dirs = append(dirs, nearest.At(dir))
	}
	if home != "" {
		dirs = append(dirs, Dir{Path: home})
	}
	return dirs
}

// lowerNames ignores letter case, as some file systems do.
func lowerNames(path string) map[string]bool {
	dir, err := os.OpenFile(path, readFlags, 0)
	if err != nil {
		return nil
	}
	defer dir.Close()
	names, err := dir.Readdirnames(maxListed)
	if err != nil && !errors.Is(err, io.EOF) || len(names) == maxListed {
		return nil
	}
	set := make(map[string]bool, len(names))
	for _, name := range names {
		set[strings.ToLower(name)] = true
	}
	return set
}

// Bases returns those that the scope has: the nearest first, and the home directory last.
// If the workspace is the home directory, every scope has it.
func (f *Finder) Bases(scope config.Scope) (dirs []Dir) {
	all := f.bases()
	for _, b := range all {
		if b.In(scope) || !all[0].InWorkspace() {
			dirs = append(dirs, b.Dir)
		}
	}
	return dirs
}

// Found is a file or a directory that exists.
type Found struct {
	Base Dir
	// Name leads from the base to it, as it was asked for.
	Name string
	// moved is its path, if a variable has put it elsewhere.
	moved string
}

// Path returns where it is.
func (f Found) Path() string { return f.Dir().Path }

// Dir returns it as a directory.
func (f Found) Dir() Dir { return f.Base.At(cmp.Or(f.moved, filepath.Join(f.Base.Path, f.Name))) }

// Read returns it as a file.
func (f Found) Read(limit int) (File, error) { return f.Dir().Read("", limit) }

// Find is [Finder.FindIn] for each of the scope's bases, the nearest first.
func (f *Finder) Find(scope config.Scope, names ...string) (found []Found) {
	for _, dir := range f.Bases(scope) {
		found = append(found, f.FindIn(dir, names...)...)
	}
	return found
}

// FindIn returns those of the names, such as ".claude/settings.json", that exist in a directory.
// If the settings turn other agents' files off, it reports those as unused instead.
func (f *Finder) FindIn(dir Dir, names ...string) (found []Found) {
	var listed map[string]bool
	i := slices.IndexFunc(f.bases(), func(b base) bool { return b.Path == dir.Path })
	if i >= 0 {
		listed = f.bases()[i].names()
	}
	for _, name := range names {
		one := Found{Base: dir, Name: name}
		if i >= 0 && !dir.InWorkspace() {
			one.moved = project.Moved(name)
		}
		first, _, _ := strings.Cut(name, "/")
		if one.moved == "" && listed != nil && !listed[strings.ToLower(first)] {
			continue
		}
		if _, err := os.Lstat(one.Path()); !safefile.IsMissing(err) && (!isForeign(name) || f.AllowsForeign(one.Path())) {
			found = append(found, one)
		}
	}
	return found
}

// AllowsForeign reports whether other agents' files are read. If not, it notes the path as unused.
func (f *Finder) AllowsForeign(path string) bool {
	if !f.otherAgents {
		f.Unused(path, "", "other_agents.enabled is false")
	}
	return f.otherAgents
}

// isForeign reports whether a name below a base is another agent's.
func isForeign(name string) bool {
	first, _, _ := strings.Cut(name, "/")
	return first != DirName && first != ".agents" && first != "AGENTS.md"
}
