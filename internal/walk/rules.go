package walk

import (
	"path/filepath"
	"slices"
)

// Rules say what git ignores in one directory, for those who list a tree themselves.
type Rules struct {
	scope, global *scope
	// prefix leads from the top of the repository to the root of the tree.
	prefix string
}

// RulesAbove returns what root gets from its repository and from the file global, which may be "".
func RulesAbove(root, global string) Rules {
	var r Rules
	if r.scope, r.prefix = inherited(root); global != "" {
		r.global = r.global.with(global, "")
	}
	return r
}

// Enter returns the rules inside dir, whose [Entry.Rel] is rel, given whether it holds .git and .gitignore.
func (r Rules) Enter(dir, rel string, hasGit, hasIgnore bool) Rules {
	if hasGit {
		if r.scope = repository(dir, r.prefix+rel); r.scope != nil {
			r.scope.outer = r.global
		}
	}
	if r.scope == nil {
		r.scope = r.global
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
