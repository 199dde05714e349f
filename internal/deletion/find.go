package deletion

import (
	"context"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/zettcode/zettcode/internal/bash"
)

// listedFor returns the paths that find and ls hand to a command of some kind: by -exec, a pipe or a substitution.
func listedFor(ctx context.Context, dir string, commands []bash.Command, isKind func(bash.Command) bool) (paths []string) {
	for i, command := range commands {
		if command.Program() == "ls" && feeds(commands[i:], isKind) {
			operands, _ := command.Operands()
			paths = append(paths, expand(command.Dirs, dir, orHere(operands))...)
		}
		readings, _ := command.Readings()
		for _, c := range readings {
			if c.Program() == "find" && (runs(c, isKind) || feeds(commands[i:], isKind)) {
				paths = append(paths, foundByFind(ctx, c, dir)...)
			}
		}
	}
	return paths
}

func runs(command bash.Command, isKind func(bash.Command) bool) bool {
	readings, _ := command.Readings()
	return slices.ContainsFunc(readings, isKind)
}

// feeds reports whether the output of the first command may become the arguments of a later one of some kind.
func feeds(commands []bash.Command, isKind func(bash.Command) bool) bool {
	for _, next := range commands[1:] {
		if !next.Piped && !commands[0].Substituted {
			break
		}
		isUnknown := func(w bash.Word) bool { return w.Dynamic && w.Text == "" }
		if (next.Program() == "xargs" || slices.ContainsFunc(next.Words, isUnknown)) && runs(next, isKind) {
			return true
		}
	}
	return false
}

// splitFind parts the directories in which a find starts from its expression.
func splitFind(find bash.Command) (starts, expression []bash.Word) {
	args := find.Words[1:]
	end := slices.IndexFunc(args, func(w bash.Word) bool { return strings.IndexAny(w.Text, "-(!") == 0 })
	if end < 0 {
		end = len(args)
	}
	return orHere(args[:end]), args[end:]
}

// foundByFind returns what a find selects by name or path, whatever else it tests. If it tests neither, that is all of its starts.
func foundByFind(ctx context.Context, find bash.Command, dir string) (paths []string) {
	words, expression := splitFind(find)
	starts, names := expand(find.Dirs, dir, words), patternsOf(expression, "-name", "-iname")
	isType := func(letter string) bool {
		return slices.Equal(find.Values("-type -xtype"), []bash.Word{{Text: letter}})
	}
	onlyFiles := isType("f") && len(names) > 0
	if len(names) == 0 {
		for _, pattern := range patternsOf(expression, "-path", "-ipath", "-wholename") {
			names = append(names, path.Base(strings.TrimSuffix(pattern, "/*")))
		}
	}
	empty := slices.Index(find.Words, bash.Word{Text: "-empty"})
	onlyEmpty := empty > 0 && !slices.Contains([]string{"!", "-not", "-o"}, find.Words[empty-1].Text)
	switch {
	case onlyEmpty, isType("l"): // These hold no data.
		return nil
	case len(names) == 0:
		return starts
	}
	for _, start := range starts {
		_ = filepath.WalkDir(start, func(path string, entry fs.DirEntry, err error) error {
			isNamed := func(name string) bool { return matches(strings.ToLower(name), strings.ToLower(entry.Name())) }
			switch {
			case err != nil || onlyFiles && entry.IsDir() || !slices.ContainsFunc(names, isNamed):
				return ctx.Err()
			case entry.IsDir():
				paths = append(paths, path)
				return fs.SkipDir
			}
			paths = append(paths, path)
			return nil
		})
	}
	return paths
}

// patternsOf returns the patterns of some tests, other than those of files to leave out.
func patternsOf(expression []bash.Word, tests ...string) (patterns []string) {
	is := func(i int, texts ...string) bool {
		return i >= 0 && i < len(expression) && slices.Contains(texts, expression[i].Text)
	}
	for i, word := range expression {
		if is(i-1, tests...) && !word.Dynamic && !is(i-2, "!", "-not") && (!is(i+1, "-prune") || !is(i+2, "-o")) {
			patterns = append(patterns, word.Text)
		}
	}
	return patterns
}
