package sandbox

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/zettcode/zettcode/internal/safefile"
)

// access is what may be done at a path and below it.
type access int

const (
	// readOnly holds wherever no rule does.
	readOnly access = iota
	writable
	// commandsOnly is writable for confined commands, while the file tools ask.
	commandsOnly
	// protected is read-only inside a writable tree, as far as the back end can keep it so.
	protected
	hidden
)

func (a access) writes() bool { return a == writable || a == commandsOnly }

type rule struct {
	path   string
	access access
}

// rules are keyed by their folded path. The deepest one that covers a path decides.
type rules map[string]rule

func (r rules) set(path string, access access) {
	if path != "" {
		r[safefile.Fold(path)] = rule{path, access}
	}
}

// narrow takes write access away. It can never uncover what is hidden.
func (r rules) narrow(path string, access access) {
	if r.find(path).access.writes() {
		r.set(path, access)
	}
}

// freeze makes trees read-only, whatever deeper rules say.
func (r rules) freeze(paths []string) {
	for _, path := range paths {
		r.dropWithin(path, func(a access) bool { return a != hidden && a != readOnly })
		if r.find(path).access != hidden {
			r.set(path, readOnly)
		}
	}
}

// hide hides trees, whatever deeper rules say.
func (r rules) hide(paths []string) {
	for _, path := range paths {
		r.dropWithin(path, func(a access) bool { return a != hidden })
		r.set(path, hidden)
	}
}

func (r rules) dropWithin(dir string, drops func(access) bool) {
	maps.DeleteFunc(r, func(_ string, rule rule) bool { return drops(rule.access) && safefile.Within(rule.path, dir) })
}

func (r rules) find(path string) rule {
	for key := safefile.Fold(path); key != ""; {
		if rule, ok := r[key]; ok {
			return rule
		}
		end := strings.LastIndexByte(key, filepath.Separator)
		if end == len(filepath.VolumeName(key)) && end < len(key)-1 {
			end++ // a root keeps its separator
		}
		key = key[:max(end, 0)]
	}
	return rule{}
}

// above returns the rule for the directory that holds path.
func (r rules) above(path string) rule {
	if dir := filepath.Dir(path); dir != path {
		return r.find(dir)
	}
	return rule{}
}

// sorted returns the rules with each after those that contain it.
func (r rules) sorted() []rule {
	return slices.SortedFunc(maps.Values(r), func(a, b rule) int { return strings.Compare(safefile.Fold(a.path), safefile.Fold(b.path)) })
}

// pinnedDirs returns the writable directories that hold a rule's path. A back end keeps them from
// being renamed, which would carry a file away from its rule.
func (r rules) pinnedDirs() []string {
	var dirs []string
	for _, rule := range r {
		for dir := filepath.Dir(rule.path); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
			if outer := r.find(dir); outer.access.writes() && outer.path != dir {
				dirs = append(dirs, dir)
			}
		}
	}
	slices.Sort(dirs)
	return slices.Compact(dirs)
}

// existing keeps the rules whose path exists and is still free of symlinks. A symlink that a command
// planted thus gains it nothing, and one that now stands for a credential hides its target.
func (r rules) existing() rules {
	found := rules{}
	targets := targets{}
	for _, rule := range r {
		resolved := targets.of(rule.path)
		wanted := resolved == rule.path || resolved != "" && rule.access == hidden && !safefile.Within(resolved, "/dev")
		if wanted && found[safefile.Fold(resolved)].access != hidden {
			found.set(resolved, rule.access)
		}
	}
	return found
}

// targets remembers where paths lead, so that a path costs one system call, and none below a directory that is missing.
type targets map[string]string

// of returns a clean path without its symlinks, or nothing if it does not exist.
func (t targets) of(path string) string {
	dir := filepath.Dir(path)
	if dir == path {
		return path
	}
	target, known := t[path]
	if known {
		return target
	}
	if dir = t.of(dir); dir != "" {
		target = filepath.Join(dir, filepath.Base(path))
		if info, err := os.Lstat(target); err != nil {
			target = ""
		} else if info.Mode().Type() == fs.ModeSymlink {
			target, _ = filepath.EvalSymlinks(target)
		}
	}
	t[path] = target
	return target
}

func isDir(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.Mode().Type() == fs.ModeDir
}
