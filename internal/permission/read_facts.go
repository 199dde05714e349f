package permission

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/zettcode/zettcode/internal/bash"
	"github.com/zettcode/zettcode/internal/plain"
	"github.com/zettcode/zettcode/internal/rules"
	"github.com/zettcode/zettcode/internal/safefile"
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

// mayPrint returns those of some files that a command prints in a search, and whether its syntax shows all that it reads.
func (n *inspection) mayPrint(command bash.Command, files func() []string) (reached []string, known bool) {
	if command.Program() == "git" {
		return n.printedByGit(command, files), true
	}
	if !plain.Listed(printers, command.Program()) {
		return nil, true
	}
	trees, known := n.treesOf(command)
	for _, tree := range trees {
		reached = append(reached, filesBelow(tree, files(), func(below string, isDir bool) bool { return !skips(command, below, isDir) })...)
	}
	return reached, known
}

// printedByGit is for git grep, which reads only tracked files unless it is told otherwise.
func (n *inspection) printedByGit(command bash.Command, files func() []string) (reached []string) {
	search, prints := parseSearch(command)
	if !prints {
		return nil
	}
	readsOthers := search.args.Has("--untracked --no-index --recurse-submodules")
	for _, dir := range n.pathsOf(command, bash.Word{Text: "."}) {
		for _, tree := range n.treesSearched(search, safefile.RealPath(dir)) {
			tracked := sync.OnceValue(func() walk.Tracked { return walk.TrackedBelow(tree) })
			reached = append(reached, filesBelow(tree, files(), func(below string, isDir bool) bool {
				rel := strings.TrimPrefix(filepath.ToSlash(below), "/")
				return readsOthers || rel == "" || tracked().Holds(rel) || isDir && tracked().Holds(rel+"/")
			})...)
		}
	}
	return reached
}

// filesBelow returns those of some paths that exist in a tree, and that a search reads.
func filesBelow(tree string, paths []string, reads func(below string, isDir bool) bool) []string {
	return slices.DeleteFunc(slices.Clone(paths), func(path string) bool {
		return !safefile.Within(path, tree) || !safefile.Exists(path) || !reads(path[len(tree):], safefile.IsDir(path))
	})
}

// skips reports whether a search leaves out a path below its start: grep by its options, and rg because it is hidden.
func skips(command bash.Command, below string, isDir bool) bool {
	names := strings.Split(strings.TrimPrefix(filepath.ToSlash(below), "/"), "/")
	if command.Program() == "rg" {
		showsHidden := func(w bash.Word) bool {
			option, _, _ := strings.Cut(w.Text, "=")
			return slices.ContainsFunc([]rune("u.gt"), w.HasShortOption) || plain.Listed("--hidden --unrestricted --glob --iglob --type", option)
		}
		return slices.ContainsFunc(names, func(name string) bool { return strings.HasPrefix(name, ".") }) && !slices.ContainsFunc(command.Words, showsHidden)
	}
	matches := func(option string, names []string) bool {
		return slices.ContainsFunc(command.Values(option), func(pattern bash.Word) bool {
			return slices.ContainsFunc(names, func(name string) bool {
				matched, _ := filepath.Match(pattern.Text, name)
				return matched && !pattern.Dynamic
			})
		})
	}
	if isDir {
		return matches("--exclude-dir", names)
	}
	dirs, file := names[:len(names)-1], names[len(names)-1:]
	// With both kinds of option, their order decides.
	includes, excludes := len(command.Values("--include")) > 0, len(command.Values("--exclude")) > 0
	return matches("--exclude-dir", dirs) || !matches("--include", file) && (matches("--exclude", file) || includes && !excludes)
}

// treesOf returns the real paths below which a command reads every file, and whether its syntax shows all that it reads.
func (n *inspection) treesOf(command bash.Command) (trees []string, known bool) {
	operands, _ := command.Operands()
	if slices.ContainsFunc(operands, func(word bash.Word) bool { return word.Dynamic }) || len(operands) > 0 && len(command.Dirs) == 0 {
		return nil, false
	}
	if !recurses(command) {
		return nil, true
	}
	var paths []string
	for _, operand := range operands {
		paths = append(paths, slices.DeleteFunc(n.pathsOf(command, operand), func(path string) bool { return !safefile.Exists(path) })...)
	}
	// A lone operand is the pattern, even if a file has that name.
	if len(paths) == 0 || len(operands) == 1 {
		if command.Piped && command.Program() == "rg" {
			return nil, true
		}
		paths = n.pathsOf(command, bash.Word{Text: "."})
	}
	for _, path := range paths {
		trees = append(trees, safefile.RealPath(path))
	}
	return trees, true
}

func recurses(command bash.Command) bool {
	switch command.Program() {
	case "rg", "ag", "ack":
		return true
	case "git":
		return len(command.Words) > 1 && command.Words[1].Text == "grep"
	case "grep", "egrep", "fgrep", "diff":
		return slices.ContainsFunc(command.Words, func(word bash.Word) bool {
			return word.HasShortOption('r') || word.HasShortOption('R') || strings.HasPrefix(word.Text, "-") && strings.Contains(word.Text, "recurs")
		})
	}
	return false
}
