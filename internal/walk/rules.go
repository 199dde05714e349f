package walk

import (
	"hash/maphash"
	"path/filepath"
	"strings"
	"sync"

	"github.com/zettcode/zettcode/internal/gitrepo"
)

// Rules say what git ignores in one directory.
type Rules struct {
	scope *scope
	// prefix leads from the top of the repository to the root of the tree.
	prefix string
	// userExcludes is as given to [RulesAbove]. If it is empty, so are the fields below.
	userExcludes string
	ignoreCase   bool
	index        *index
	// ignored holds below an ignored directory, which counts only for its tracked files.
	ignored bool
}

// index is the tracked files below a directory, read when they are first needed.
type index struct {
	// rel is the directory's [Entry.Rel].
	rel     string
	tracked func() Tracked
}

func newIndex(dir, rel string) *index {
	return &index{rel, sync.OnceValue(func() Tracked { return TrackedBelow(dir) })}
}

// RulesAbove returns what root gets from its repository. Given [UserExcludes], the rules are all of git's, and so follow
// its config and never ignore a tracked file. Given "", they are only those of the repository's ignore files.
func RulesAbove(root, userExcludes string) Rules {
	r := Rules{userExcludes: userExcludes}
	top := gitrepo.Top(root)
	if top == "" {
		return r.restart(gitrepo.Repo{}, "")
	}
	prefix, rel := pathFrom(top, root), ""
	for name := range strings.SplitAfterSeq(prefix, "/") {
		if name != "" {
			r = r.Enter(filepath.Join(top, rel), rel, rel == "", true)
			rel += name
		}
	}
	// An ignored directory is searched if it is the root.
	r.prefix, r.index, r.ignored = prefix, nil, false
	// A repository of dotfiles often ignores "*". That says nothing about a project in which it tracks no file.
	if r.Ignores("any-name") && gitrepo.ProjectRoot(root) != top && len(TrackedBelow(root)) == 0 {
		return Rules{userExcludes: userExcludes}.restart(gitrepo.Repo{}, "")
	}
	if userExcludes != "" {
		r.index = newIndex(root, "")
	}
	return r
}

// restart returns the rules at the top of a repository, whose [Entry.Rel] is rel, or those outside any.
func (r Rules) restart(repo gitrepo.Repo, rel string) Rules {
	r.scope, r.ignored = nil, false
	if r.userExcludes != "" {
		config := readGitConfig(repo, r.userExcludes)
		r.ignoreCase = config.ignoreCase
		r.add(readLinked(config.excludesFile), rel)
	}
	if repo.Root != "" {
		r.add(readLinked(filepath.Join(repo.CommonDir, "info", "exclude")), rel)
	}
	return r
}

func (r *Rules) add(text, rel string) { r.scope = r.scope.with(r.fold(text), r.prefix+rel) }

func (r Rules) fold(text string) string {
	if r.ignoreCase {
		return lowerASCII(text)
	}
	return text
}

// Enter returns the rules inside dir, whose [Entry.Rel] is rel, given whether it holds .git and .gitignore.
func (r Rules) Enter(dir, rel string, hasGit, hasIgnore bool) Rules {
	switch {
	case hasGit:
		r = r.restart(gitrepo.At(dir), rel)
		if r.userExcludes != "" {
			r.index = newIndex(dir, rel)
		}
	case r.index != nil && rel != "":
		r.ignored = r.matches(rel)
	}
	if hasIgnore {
		r.add(read(filepath.Join(dir, ".gitignore")), rel)
	}
	return r
}

func (r Rules) matches(rel string) bool { return r.ignored || r.scope.ignores(r.fold(r.prefix+rel)) }

// Ignores takes an [Entry.Rel].
func (r Rules) Ignores(rel string) bool {
	return r.matches(rel) && (r.index == nil || !r.index.tracked().Holds(rel[len(r.index.rel):]))
}

// Hash is the same for rules that come from the same lines, within one process.
func (r Rules) Hash() uint64 {
	type key struct {
		scope               uint64
		prefix              string
		ignoreCase, ignored bool
	}
	return maphash.Comparable(hashSeed(), key{r.scope.sum(), r.prefix, r.ignoreCase, r.ignored})
}

// lowerASCII folds case as git does, and keeps the length.
func lowerASCII(text string) string {
	lower := []byte(text)
	for i, c := range lower {
		if 'A' <= c && c <= 'Z' {
			lower[i] += 'a' - 'A'
		}
	}
	return string(lower)
}
