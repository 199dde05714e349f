package permission

import (
	"cmp"
	"slices"
	"sync"

	"github.com/zettcode/zettcode/internal/bash"
	"github.com/zettcode/zettcode/internal/gitrepo"
	"github.com/zettcode/zettcode/internal/plain"
	"github.com/zettcode/zettcode/internal/rules"
	"github.com/zettcode/zettcode/internal/walk"
	"github.com/zettcode/zettcode/messages"
)

// printers show what is in the files that they are given.
const printers = "cat tac head tail nl cut sort sed awk jq diff strings base64 xxd od grep egrep fgrep rg ag ack"

// forbidUnnamed applies the deny rules to the files that a script may print without naming them: by a search of a tree,
// or by a word that is not known yet. The level full has no questions about such things, so there a search is denied and a word is guessed at, or passes.
func (n *inspection) forbidUnnamed(script bash.Script, unreadable func() []string) {
	if n.Rights.Level == messages.PermissionFull {
		script = bash.Guess(n.Access.Command)
	}
	var all []string
	allKnown := true
	for _, command := range script.Commands {
		readings, _ := command.Readings()
		for _, reading := range readings {
			reading.Piped = command.Piped
			reached, known := n.mayPrint(reading, unreadable)
			all, allKnown = append(all, reached...), allKnown && known
		}
	}
	if n.Rights.Level != messages.PermissionFull {
		if !allKnown {
			all = unreadable()
		}
		n.Facts.DoubtfulRule = cmp.Or(n.Facts.DoubtfulRule, n.deny.Forbid(rules.Use{}, all...))
		return
	}
	for _, path := range all {
		if rule := n.deny.Forbid(rules.Use{}, path); rule != "" {
			n.Facts.SearchedRule, n.Facts.SearchedPath = rule, path
			return
		}
	}
}

// mayPrint returns those of some files that a command reads in a search, and whether its syntax shows all that it reads.
func (n *inspection) mayPrint(command bash.Command, files func() []string) (reached []string, known bool) {
	operands, _ := command.Operands()
	unclear := slices.ContainsFunc(operands, func(word bash.Word) bool { return word.Dynamic }) || len(operands) > 0 && len(command.Dirs) == 0
	known = !unclear || !plain.Listed(printers, command.Program())
	search, reads := parseSearch(command)
	if !reads {
		return nil, known
	}
	known = known && len(command.Dirs) > 0
	for _, dir := range n.workingDirs(command) {
		trees, wanted := n.treesSearched(search, dir), search.fileFilter(dir)
		if len(trees) == 0 && len(search.paths) > 0 && !unclear { // The value of an unknown option may have passed for the pattern.
			trees = []string{dir}
		}
		for _, file := range files() {
			if slices.ContainsFunc(trees, func(tree string) bool { return search.reaches(dir, tree, file, wanted) }) {
				reached = append(reached, file)
			}
		}
	}
	return reached, known
}

// fileFilter is for git grep, which reads only tracked files unless it is told otherwise.
func (s search) fileFilter(dir string) func(path string) bool {
	if s.command.Program() != "git" || s.args.Has("--untracked --no-index --recurse-submodules") {
		return func(string) bool { return true }
	}
	top := gitrepo.Top(dir)
	tracked := sync.OnceValue(func() walk.Tracked { return walk.TrackedBelow(top) })
	return func(path string) bool { return top != "" && tracked().Holds(relativeTo(top, path)) }
}
