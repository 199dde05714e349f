package sandbox

import (
	"maps"
	"path/filepath"
	"slices"

	"github.com/zettcode/zettcode/internal/safefile"
)

// mostLimits bounds the paths that are closed for one command, as each costs a mount.
const mostLimits = 500

// Limits adjust the policy for one command. Paths are absolute, and are not patterns.
type Limits struct {
	// ReadOnlyWorkspace leaves only the temporary directories and the build caches writable.
	ReadOnlyWorkspace bool `json:"read_only_workspace,omitempty"`
	// Writable directories are treated like the workspace: credentials and protected paths in them stay closed.
	Writable []string `json:"writable,omitempty"`
	// ReadOnly and Hidden paths win over all that is writable.
	ReadOnly []string `json:"read_only,omitempty"`
	Hidden   []string `json:"hidden,omitempty"`
}

// Within reports whether these limits allow nothing that the others do not.
func (l Limits) Within(others Limits) bool {
	includes := func(many, few []string) bool {
		return all(few, func(path string) bool {
			return slices.ContainsFunc(many, func(dir string) bool { return safefile.Within(path, dir) })
		})
	}
	return (l.ReadOnlyWorkspace || !others.ReadOnlyWorkspace) && includes(others.Writable, l.Writable) &&
		includes(slices.Concat(l.ReadOnly, l.Hidden), others.ReadOnly) && includes(l.Hidden, others.Hidden)
}

// root is a directory to work in: the workspace, or one that was added to it.
type root struct {
	dir        string
	repository repository
	// protected has both the name and the target of each protected path.
	protected []string
}

func newRoot(dir, home string) root {
	r, dirs := root{dir: dir, repository: findRepository(dir, home)}, safefile.RealDirs{}
	for _, path := range protectedPaths(dir, home) {
		// The directory stays writable even if it is one of them.
		if name, target := dirs.Resolve(path); target != dir {
			r.protected = append(r.protected, name, target)
		}
	}
	r.protected = slices.Compact(r.protected)
	return r
}

// addedRoot resolves a directory only once, so that no command can swap it for a symlink.
func (p *resolvedPolicy) addedRoot(dir string) root {
	known, ok := p.added.Load(dir)
	if !ok {
		known, _ = p.added.LoadOrStore(dir, newRoot(safefile.RealPath(dir), p.home))
	}
	return known.(root)
}

// widened returns the rules with more directories to work in, and all such directories.
func (p *resolvedPolicy) widened(dirs []string) (rules, []root) {
	widened, roots := maps.Clone(p.rules), []root{p.root}
	for _, dir := range dirs {
		added := p.addedRoot(dir)
		// A read-only rule inside a hidden one only uncovers it.
		if rule := widened.find(added.dir); rule.access == writable || rule.access == readOnly && widened.above(rule.path).access != hidden {
			widened.set(added.dir, writable)
			if git := added.repository.CommonDir; safefile.Within(git, added.dir) {
				widened.narrow(git, commandsOnly)
			}
			roots = append(roots, added)
		}
	}
	for _, root := range roots {
		for _, path := range root.protected {
			widened.narrow(path, protected)
		}
	}
	return widened, roots
}

// view is what one command may touch.
type view struct {
	rules rules
	// existing are those whose path is there now.
	existing rules
	// restored has the keys of those whose changes are undone, should they get through.
	restored map[string]bool
}

// unguarded returns the closed paths that a back end would let a command change.
func (v view) unguarded(guards guarding) (paths []string) {
	for key, rule := range v.rules {
		guarded := guards == guardsAll || v.existing[key] == rule && (guards == guardsExisting || rule.access != protected)
		if !guarded && v.restored[key] && v.rules.above(rule.path).access.writes() {
			paths = append(paths, rule.path)
		}
	}
	slices.Sort(paths)
	return paths
}

// view returns the rules for a command that starts now.
func (p *resolvedPolicy) view(limits Limits) view {
	now, roots := p.widened(limits.Writable)
	for _, root := range roots {
		if limits.ReadOnlyWorkspace {
			for _, dir := range []string{root.dir, root.repository.CommonDir, root.repository.GitDir} {
				now.narrow(dir, readOnly)
			}
		}
		for _, path := range root.repository.controlFiles() {
			now.narrow(path, protected)
		}
	}
	dirs := safefile.RealDirs{}
	frozen, concealed := dirs.ResolveAll(limits.ReadOnly), dirs.ResolveAll(limits.Hidden)
	now.freeze(frozen)
	now.hide(concealed)

	restored := map[string]bool{}
	for _, path := range slices.Concat(frozen, concealed) {
		restored[safefile.Fold(path)] = true
	}
	for key, rule := range now {
		// Moving these away would break the submodules and worktrees that a command has just made.
		if name := filepath.Base(key); rule.access == protected && name != "modules" && name != "worktrees" {
			restored[key] = true
		}
	}
	return view{now, now.existing(), restored}
}
