package deletion

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/zettcode/zettcode/internal/bash"
	"github.com/zettcode/zettcode/internal/safefile"
)

// AtRisk returns the existing paths that [Targets] leaves out: those that a script overwrites, and the trees of which it may delete a part.
func AtRisk(dir, text string) (paths []string) {
	script := bash.Guess(text)
	for _, redirect := range script.Redirects {
		if redirect.Writes {
			paths = append(paths, expand(redirect.Dirs, dir, []bash.Word{redirect.Target})...)
		}
	}
	for _, command := range script.Commands {
		readings, _ := command.Readings()
		for _, c := range readings {
			paths = append(paths, expand(c.Dirs, dir, wordsAtRisk(c, dir))...)
		}
		if command.Program() == "git" && discardsChanges(readings[0]) {
			paths = append(paths, expand(command.Dirs, dir, orHere(command.Values("-C")))...)
		}
	}
	for i, path := range paths {
		// A write follows a symlink, while a deletion leaves its directory alone.
		if target := safefile.RealPath(path); !isDir(target) {
			paths[i] = target
		}
	}
	return paths
}

func wordsAtRisk(c bash.Command, dir string) (words []bash.Word) {
	operands, _ := c.Operands()
	switch program := c.Program(); {
	case slices.Contains([]string{"rm", "shred", "truncate", "tee"}, program), c.EditsInPlace():
		for _, operand := range operands {
			// A variable may be empty, or name any file. That of tee names its log.
			if operand.Dynamic && program != "tee" && strings.Contains(operand.Text, "/") {
				operand = bash.Word{Text: operand.Text + "*", Glob: true}
			}
			words = append(words, operand)
		}
	case (program == "cp" || program == "mv") && len(operands) > 1:
		return destinations(c.Dirs, dir, operands[:len(operands)-1], operands[len(operands)-1])
	case program == "find" && findDeletes(c):
		words, _ = splitFind(c)
	}
	return words
}

// destinations returns where cp and mv put their sources.
func destinations(dirs bash.Dirs, start string, sources []bash.Word, target bash.Word) (words []bash.Word) {
	if !slices.ContainsFunc(dirs.Resolve(start, target), isDir) {
		return []bash.Word{target}
	}
	for _, source := range sources {
		if strings.HasSuffix("/"+source.Text, "/.") {
			source = bash.Word{Text: strings.TrimSuffix(source.Text, ".") + "*", Glob: true}
		}
		for _, path := range expand(dirs, start, []bash.Word{source}) {
			words = append(words, bash.Word{Text: target.Text + "/" + filepath.Base(path)})
		}
	}
	return words
}

// discardsChanges takes git without its own options.
func discardsChanges(git bash.Command) bool {
	if len(git.Words) < 2 {
		return false
	}
	switch git.Words[1].Text {
	case "restore":
		return true
	case "checkout":
		return hasAny(git, "-f", "--force", "--", ".")
	case "reset", "switch":
		return hasAny(git, "--hard", "-f", "--force", "--discard-changes")
	}
	return false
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

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
