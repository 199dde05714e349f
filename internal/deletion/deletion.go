// Package deletion finds the files that a shell script would delete or overwrite, as far as its syntax shows. It deletes nothing.
package deletion

import (
	"context"
	"path/filepath"
	"slices"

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
		for _, c := range readings {
			switch {
			case removes(c):
				operands, _ := c.Operands()
				paths = append(paths, expand(c.Dirs, dir, operands)...)
			case c.RunsGit("clean"):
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
				matches = bash.Glob(filepath.Clean(pattern))
			}
			for _, path := range slices.DeleteFunc(matches, func(path string) bool { return !safefile.Exists(path) }) {
				paths = append(paths, safefile.RealParent(path))
			}
		}
	}
	return paths
}

// workingDirs returns the real paths of the existing directories in which a command may run.
func workingDirs(c bash.Command, start string) (dirs []string) {
	for _, dir := range expand(c.Dirs, start, []bash.Word{{Text: "."}}) {
		dirs = append(dirs, safefile.RealPath(dir))
	}
	return dirs
}

// cleanedByGit asks git what a `git clean` would delete. Where an argument is not known yet, more may be found than git would delete.
func cleanedByGit(ctx context.Context, c bash.Command, start string) (paths []string) {
	args := c.Arguments("-e --exclude")
	if args.Has("-n --dry-run") {
		return nil
	}
	clean := git.Clean{
		Directories: args.Has("-d"), Ignored: args.Has("-x"), OnlyIgnored: args.Has("-X"), Repositories: len(args.Values("-f --force")) > 1,
		Excludes: knownTexts(args.Values("-e --exclude")),
	}
	if named := knownTexts(args.Operands[1:]); len(named) == len(args.Operands[1:]) {
		clean.Paths = named
	}
	for _, dir := range workingDirs(c, start) {
		found, _ := clean.Preview(ctx, dir) // Where git fails now, it deletes nothing later.
		paths = append(paths, found...)
	}
	return paths
}

func knownTexts(words []bash.Word) (texts []string) {
	for _, word := range words {
		if !word.Dynamic {
			texts = append(texts, word.Text)
		}
	}
	return texts
}
