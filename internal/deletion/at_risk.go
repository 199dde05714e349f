package deletion

import (
	"context"
	"slices"
	"strings"

	"github.com/zettcode/zettcode/internal/bash"
	"github.com/zettcode/zettcode/internal/git"
	"github.com/zettcode/zettcode/internal/gitrepo"
	"github.com/zettcode/zettcode/internal/safefile"
)

// AtRisk returns the existing files and directories that [Targets] leaves out: those that a script may overwrite, move away or delete.
// What is moved counts, since nothing shows that it is the only copy when it is deleted under its new name.
func AtRisk(ctx context.Context, dir string, script bash.Script) (paths []string) {
	for _, redirect := range script.Redirects {
		if redirect.Writes {
			paths = append(paths, written(redirect.Dirs, dir, redirect.Target)...)
		}
	}
	for _, command := range script.Commands {
		readings, _ := command.Readings()
		for _, c := range readings {
			paths = append(paths, atRiskFrom(c, dir)...)
			paths = append(paths, uncommitted(ctx, c, dir)...)
		}
	}
	return append(paths, listedFor(ctx, dir, script.Commands, func(c bash.Command) bool { return c.EditsInPlace() || c.Program() == "mv" })...)
}

func atRiskFrom(c bash.Command, dir string) []string {
	operands, _ := c.Operands()
	switch program := c.Program(); {
	case program == "cp", program == "mv", program == "rsync":
		return parseCopy(c).atRisk(dir)
	case program == "rm":
		return expand(c.Dirs, dir, widened(operands))
	case program == "shred", program == "truncate", c.EditsInPlace():
		return written(c.Dirs, dir, widened(operands)...)
	case program == "tee":
		return written(c.Dirs, dir, operands...)
	}
	return written(c.Dirs, dir, slices.Concat(c.Outputs(), outputsOf(c))...)
}

// outputsOf is [bash.Command.Outputs] for the programs that have a spelling of their own.
func outputsOf(c bash.Command) []bash.Word {
	return c.Values(map[string]string{"dd": "of", "wget": "-O --output-document"}[c.Program()])
}

// widened takes it that a variable after a directory may be empty, or name any file there.
func widened(words []bash.Word) []bash.Word {
	for i, word := range words {
		if word.Dynamic && strings.Contains(word.Text, "/") {
			words[i] = bash.Word{Text: word.Text + "*", Glob: true}
		}
	}
	return words
}

// written returns the files that writing to some words would change. A write follows a symlink.
func written(dirs bash.Dirs, start string, words ...bash.Word) (files []string) {
	for _, path := range expand(dirs, start, words) {
		if !safefile.IsDir(path) {
			files = append(files, safefile.RealPath(path))
		}
	}
	return files
}

// discarded returns the pathspecs whose changes a call of git throws away.
func discarded(git bash.Command) (pathspecs []string) {
	const everything = ":/"
	if !git.RunsGit("checkout reset restore rm switch") {
		return nil
	}
	args := git.Arguments("-s --source")
	operands := args.Operands[1:]
	switch {
	case git.RunsGit("checkout reset switch") && args.Has("--hard -f --force --discard-changes"):
		return []string{everything}
	case git.RunsGit("reset switch"), args.Has("-b -B --cached"), args.Has("-S --staged") && !args.Has("-W --worktree"):
		return nil
	// Without operands, the paths come from xargs or a file.
	case len(operands) == 0, args.Has("--pathspec-from-file"), slices.ContainsFunc(operands, func(w bash.Word) bool { return w.Dynamic }):
		return []string{everything}
	}
	for _, operand := range operands {
		pathspecs = append(pathspecs, operand.Text) // A branch's name matches nothing.
	}
	return pathspecs
}

// uncommitted returns the changed files that a call of git throws away, or its directory if git cannot tell.
func uncommitted(ctx context.Context, c bash.Command, start string) (paths []string) {
	pathspecs := discarded(c)
	if len(pathspecs) == 0 {
		return nil
	}
	for _, dir := range workingDirs(c, start) {
		files, err := git.Modified(ctx, dir, pathspecs)
		if err != nil && gitrepo.Top(dir) != "" {
			files = []string{dir}
		}
		paths = append(paths, files...)
	}
	return paths
}

func hasAny(c bash.Command, texts ...string) bool {
	return slices.ContainsFunc(c.Words, func(w bash.Word) bool { return slices.Contains(texts, w.Text) })
}

func orHere(dirs []bash.Word) []bash.Word {
	if len(dirs) == 0 {
		return []bash.Word{{Text: "."}}
	}
	return dirs
}
