package sandbox

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/zettcode/zettcode/internal/bash"
	"github.com/zettcode/zettcode/internal/gitrepo"
	"github.com/zettcode/zettcode/internal/plain"
	"github.com/zettcode/zettcode/internal/safefile"
)

// reading is what a program does with the paths among its arguments.
type reading int

const (
	readsFiles reading = iota
	readsNothing
	// readsTrees also reads all below them, and below the working directory, without following symlinks.
	readsTrees
)

// program describes the harmless uses of a program. It lists what is allowed, so an option that a later version adds is not.
type program struct {
	reads reading
	// anyOption means that it has no harmful one.
	anyOption bool
	// flags and valued are the letters of short options, without and with a value. No such value is a file.
	flags, valued string
	// words are whole options, with spaces between them.
	words string
	// recursesWith is the letter of the option without which it reads no trees, and hasPattern means that its first operand is no path.
	recursesWith string
	hasPattern   bool
	// operands makes the final check, where arguments have a meaning by their position.
	operands func(at position, command bash.Command, args []string) bool
}

func programNamed(name string) (p program, known bool) {
	switch name {
	case "echo", "pwd", "true", "false", "basename", "dirname", "uname", "whoami", "which", "tr", "sleep":
		return program{reads: readsNothing, anyOption: true}, true
	case "cat", "head", "tail", "ls", "stat", "nl", "cut", "cmp", "comm", "realpath", "readlink":
		return program{anyOption: true}, true
	case "date":
		// Any other operand sets the clock.
		return program{reads: readsNothing, flags: "uIR", operands: func(_ position, _ bash.Command, args []string) bool {
			return all(args, func(arg string) bool {
				return isOption(arg) && !strings.Contains(arg, "s") || strings.HasPrefix(arg, "+")
			})
		}}, true
	case "cd":
		return program{operands: func(_ position, command bash.Command, _ []string) bool { return command.Entered() != nil }}, true
	case "wc":
		return program{flags: "clmwL"}, true
	case "du":
		return program{flags: "achkms", valued: "d", words: "--max-depth"}, true
	case "sort":
		return program{flags: "bdfghnrsuV", valued: "kt"}, true
	case "uniq":
		// A second operand is its output.
		return program{flags: "cdiu", operands: func(_ position, _ bash.Command, args []string) bool {
			first := slices.IndexFunc(args, func(arg string) bool { return !isOption(arg) || arg == "--" })
			return first < 0 || first == len(args)-1
		}}, true
	case "sed":
		return program{flags: "nEre", operands: func(_ position, command bash.Command, _ []string) bool {
			_, known := command.Operands()
			return known
		}}, true
	case "grep":
		return program{reads: readsTrees, recursesWith: "r", hasPattern: true, flags: "abchHiIlLnoqrsvwxEFGP", valued: "ABCem",
			words: "--include --exclude --exclude-dir --color --line-number --ignore-case --count --recursive"}, true
	case "rg":
		return program{reads: readsTrees, hasPattern: true, flags: "cFiHIlnNoqsSuUvwxP", valued: "ABCegmMtT",
			words: "--files --hidden --glob --type --color --no-heading --no-ignore --line-number --ignore-case --count --files-with-matches --max-count"}, true
	case "find":
		return program{words: "-name -iname -path -ipath -regex -type -maxdepth -mindepth -size -mtime -mmin -newer -empty -not -o -or -a -and -prune -print -print0"}, true
	case "git":
		return program{reads: readsTrees, flags: "abpqrsuvwzM", valued: "nGLSU", operands: position.inspectsRepository,
			words: "--no-pager --short --porcelain --branch --untracked-files --cached --staged --stat --numstat --shortstat --name-only --name-status " +
				"--check --patch --no-patch --unified --word-diff --diff-filter --color --no-color --oneline --graph --decorate --all --format --pretty " +
				"--date --author --grep --since --until --max-count --follow --reverse --no-merges --first-parent --others --exclude-standard " +
				"--show-current --show-toplevel --abbrev-ref --verify"}, true
	}
	return program{}, false
}

func isOption(arg string) bool { return len(arg) > 1 && arg[0] == '-' }

// accepts checks everything that looks like an option, even where the program would take it for a value.
func (p program) accepts(args []string) bool {
	return p.anyOption || all(args, func(arg string) bool {
		word, _, _ := strings.Cut(arg, "=")
		if !isOption(arg) || arg == "--" || plain.Listed(p.words, word) {
			return true
		}
		rest := strings.TrimLeft(arg[1:], p.flags+"0123456789")
		return rest == "" || strings.Contains(p.valued, rest[:1])
	})
}

func (p program) recurses(arg string) bool {
	return arg == "--recursive" || isOption(arg) && arg[1] != '-' && strings.Contains(arg, p.recursesWith)
}

// namesPaths reports whether a search surely has a path, without which it reads the working directory.
func (p program) namesPaths(args []string) bool {
	operands := 0
	for i := 0; i < len(args); i++ {
		switch arg := args[i]; {
		case !isOption(arg):
			operands++
		case arg[1] == '-' && !strings.Contains(arg, "="), arg[1] != '-' && strings.ContainsAny(arg[len(arg)-1:], p.valued):
			i++ // The next may be its value.
		}
	}
	return p.hasPattern && operands > 1
}

func (p position) inspectsRepository(_ bash.Command, args []string) bool {
	resolved := p.Policy.resolved()
	// Git also uses a repository that is not the project's, such as one of the whole home directory.
	top := cmp.Or(gitrepo.Top(resolved.workspace), resolved.workspace)
	if p.closed(top, true) {
		return false
	}
	// Git runs what a repository's config names. Any directory with a HEAD can be a repository, and the file tools guard only .git.
	for _, start := range p.dirs {
		if !safefile.Within(start, resolved.workspace) {
			return false
		}
		for dir := start; safefile.Within(dir, resolved.repository.Root) && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
			if safefile.Exists(filepath.Join(dir, "HEAD")) || dir != resolved.repository.Root && safefile.Exists(filepath.Join(dir, ".git")) {
				return false
			}
		}
	}
	if len(args) > 0 && args[0] == "--no-pager" {
		args = args[1:]
	}
	if len(args) == 0 {
		return false
	}
	switch args[0] {
	case "status", "diff", "log", "show", "ls-files", "rev-parse":
		return true
	case "blame":
		// Here -S names a file, and its lines show in the error.
		return all(args, func(arg string) bool { return !isOption(arg) || !strings.Contains(arg, "S") })
	case "branch":
		return all(args[1:], func(arg string) bool {
			return slices.Contains([]string{"-a", "-r", "-v", "-vv", "--all", "--show-current"}, arg)
		})
	}
	return false
}
