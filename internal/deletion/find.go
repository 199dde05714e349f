package deletion

import (
	"context"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/zettcode/zettcode/internal/bash"
)

// findDeletes reports whether a find deletes what it finds.
func findDeletes(find bash.Command) bool { return hasAny(find, "-delete", "rm") }

// splitFind parts the directories in which a find starts from its expression.
func splitFind(find bash.Command) (starts, expression []bash.Word) {
	args := find.Words[1:]
	end := slices.IndexFunc(args, func(w bash.Word) bool { return strings.IndexAny(w.Text, "-(!") == 0 })
	if end < 0 {
		end = len(args)
	}
	return orHere(args[:end]), args[end:]
}

// foundByFind returns what a find selects by name, whatever else it tests, or its starts if it selects every file there.
func foundByFind(ctx context.Context, find bash.Command, dir string) (paths []string) {
	words, expression := splitFind(find)
	starts, names := expand(find.Dirs, dir, words), namesOfFind(expression)
	if len(names) == 0 {
		if selectsAll(expression) {
			return starts
		}
		return nil
	}
	onlyFiles := slices.Equal(find.Values("-type"), []bash.Word{{Text: "f"}})
	for _, start := range starts {
		_ = filepath.WalkDir(start, func(path string, entry fs.DirEntry, err error) error {
			matches := func(name string) bool {
				matched, _ := filepath.Match(strings.ToLower(name), strings.ToLower(entry.Name()))
				return matched
			}
			switch {
			case err != nil || onlyFiles && entry.IsDir() || !slices.ContainsFunc(names, matches):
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

// namesOfFind returns the patterns of -name and -iname, other than those of files to leave out.
func namesOfFind(expression []bash.Word) (names []string) {
	is := func(i int, texts ...string) bool {
		return i >= 0 && i < len(expression) && slices.Contains(texts, expression[i].Text)
	}
	for i, word := range expression {
		if is(i-1, "-name", "-iname") && !word.Dynamic && !is(i-2, "!", "-not") && (!is(i+1, "-prune") || !is(i+2, "-o")) {
			names = append(names, word.Text)
		}
	}
	return names
}

func selectsAll(expression []bash.Word) bool {
	for _, word := range expression {
		if word.Text == "-exec" {
			break
		}
		if !slices.Contains(strings.Fields("-delete -depth -mindepth 1 -type f -print -print0"), word.Text) {
			return false
		}
	}
	return true
}
