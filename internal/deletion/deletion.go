// Package deletion finds the files that a shell script would delete or overwrite, as far as its syntax shows. It deletes nothing.
package deletion

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/zettcode/zettcode/internal/bash"
	"github.com/zettcode/zettcode/internal/git"
	"github.com/zettcode/zettcode/internal/safefile"
)

// Targets returns the existing files and directories that the commands of a script delete if it starts in dir. Their paths
// are absolute and sorted, and only the last name can be a symlink.
func Targets(ctx context.Context, dir string, commands []bash.Command) (paths []string) {
	paths = listedFor(ctx, dir, commands, func(c bash.Command) bool { return removes(c) || c.Program() == "find" && hasAny(c, "-delete") })
	for _, command := range commands {
		readings, _ := command.Readings()
		if command.Program() == "git" {
			readings = []bash.Command{command} // the others have lost -C
		}
		for _, c := range readings {
			switch {
			case removes(c):
				operands, _ := c.Operands()
				paths = append(paths, expand(c.Dirs, dir, operands)...)
			case c.Program() == "git":
				paths = append(paths, cleanedByGit(ctx, c, dir)...)
			}
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

func removes(c bash.Command) bool {
	return slices.Contains([]string{"rm", "unlink", "rimraf"}, c.Program())
}

// expand returns the existing paths that words name.
func expand(dirs bash.Dirs, start string, words []bash.Word) (paths []string) {
	for _, word := range words {
		for _, pattern := range dirs.Resolve(start, word) {
			matches := []string{pattern}
			if word.Glob && !safefile.Exists(pattern) {
				matches = glob(filepath.Clean(pattern))
			}
			for _, path := range slices.DeleteFunc(matches, func(path string) bool { return !safefile.Exists(path) }) {
				paths = append(paths, safefile.RealParent(path))
			}
		}
	}
	return paths
}

// glob returns the paths that bash finds for a pattern.
func glob(pattern string) []string {
	matches, _ := filepath.Glob(strings.ReplaceAll(pattern, "[!", "[^"))
	if len(matches) == 0 && strings.Contains(pattern, "[") {
		// The brackets may be part of a directory's name, as in app/[id].
		matches, _ = filepath.Glob(strings.ReplaceAll(pattern, "[", "[[]"))
	}
	isHidden := func(path string) bool { return strings.HasPrefix(filepath.Base(path), ".") }
	return slices.DeleteFunc(matches, func(path string) bool { return isHidden(path) && !isHidden(pattern) })
}

// cleanedByGit asks git what a `git clean` would delete.
func cleanedByGit(ctx context.Context, c bash.Command, start string) (paths []string) {
	at := slices.IndexFunc(c.Words, func(w bash.Word) bool { return w.Text == "clean" })
	if at < 0 {
		return nil
	}
	dir := bash.Word{Text: "."}
	for own := c.Words[1:at]; len(own) > 0; own = own[2:] {
		if len(own) < 2 || own[0].Text != "-C" && own[0].Text != "-c" {
			return nil // as in `git commit -m clean`
		} else if own[0].Text == "-C" {
			dir = own[1]
		}
	}
	clean, deletes := parseClean(c.Words[at+1:])
	for _, dir := range c.Dirs.Resolve(start, dir) {
		if deletes {
			// Where git fails now, it deletes nothing later.
			found, _ := clean.Preview(ctx, safefile.RealPath(dir))
			paths = append(paths, found...)
		}
	}
	return paths
}

// parseClean reads the arguments of `git clean`. One that is not known yet is left out, so more may be found than git would delete.
func parseClean(args []bash.Word) (clean git.Clean, deletes bool) {
	args = slices.DeleteFunc(slices.Clone(args), func(w bash.Word) bool { return w.Dynamic })
	for i := 0; i < len(args); i++ {
		text := args[i].Text
		if name, value, _ := strings.Cut(text, "="); name == "--exclude" {
			text = "-e" + value
		}
		letters, pattern, excludes := strings.Cut(text, "e")
		switch {
		case !strings.HasPrefix(text, "-"):
			clean.Paths = append(clean.Paths, text)
		case text == "--force":
			clean.Flags += "f"
		case text == "--dry-run":
			return clean, false
		case !strings.HasPrefix(text, "--"):
			clean.Flags += letters[1:]
			if excludes && pattern == "" && i+1 < len(args) {
				i++
				pattern = args[i].Text
			}
			if excludes {
				clean.Excludes = append(clean.Excludes, pattern)
			}
		}
	}
	return clean, !strings.Contains(clean.Flags, "n")
}
