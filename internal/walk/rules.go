package walk

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/zettcode/zettcode/internal/gitrepo"
)

// Rules say what git ignores in one directory.
type Rules struct {
	scope, global *scope
	// prefix leads from the top of the repository to the root of the tree.
	prefix string
}

// RulesAbove returns what root gets from its repository and from the file global, which may be "".
func RulesAbove(root, global string) Rules {
	var r Rules
	r.global = r.global.with(global, "")
	r.scope = r.global
	top := gitrepo.Top(root)
	if top == "" {
		return r
	}
	prefix, rel := pathFrom(top, root), ""
	for name := range strings.SplitAfterSeq(prefix, "/") {
		if name != "" {
			r = r.Enter(filepath.Join(top, rel), rel, rel == "", true)
			rel += name
		}
	}
	r.prefix = prefix
	// A repository of dotfiles often ignores "*". That says nothing about a project in which it tracks no file.
	if r.Ignores("any-name") && gitrepo.ProjectRoot(root) != top && len(TrackedBelow(root)) == 0 {
		return Rules{scope: r.global, global: r.global}
	}
	return r
}

// Enter returns the rules inside dir, whose [Entry.Rel] is rel, given whether it holds .git and .gitignore.
func (r Rules) Enter(dir, rel string, hasGit, hasIgnore bool) Rules {
	if hasGit { // A repository starts afresh.
		r.scope = r.global.with(filepath.Join(gitrepo.At(dir).CommonDir, "info", "exclude"), r.prefix+rel)
	}
	if hasIgnore {
		r.scope = r.scope.with(filepath.Join(dir, ".gitignore"), r.prefix+rel)
	}
	return r
}

// Ignores takes an [Entry.Rel].
func (r Rules) Ignores(rel string) bool { return r.scope.ignores(r.prefix + rel) }

// Equal reports whether both come from the same lines.
func (r Rules) Equal(other Rules) bool {
	for a, b := r.scope, other.scope; a != b; a, b = a.outer, b.outer {
		if a == nil || b == nil || a.base != b.base || !slices.Equal(a.rules, b.rules) {
			return false
		}
	}
	return r.prefix == other.prefix
}
