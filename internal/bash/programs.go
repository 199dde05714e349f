package bash

import (
	"path"
	"slices"
	"strings"

	"github.com/zettcode/zettcode/internal/plain"
)

// Program returns the name of the command's program, without its directory.
func (c Command) Program() string {
	if len(c.Words) == 0 {
		return ""
	}
	return path.Base(c.Words[0].Text)
}

const (
	shells = "sh bash zsh dash ksh fish csh tcsh"
	// wrappers run a command that stands somewhere among their arguments.
	wrappers = "env sudo doas su timeout time nice ionice nohup setsid stdbuf command builtin exec xargs parallel watch flock chroot unshare " +
		"strace ltrace taskset chrt busybox find npx bunx pnpx uvx pipx eval caffeinate script " +
		"gtimeout xvfb-run cross-env dotenv concurrently nodemon shx entr watchexec hyperfine valgrind"
	// environments run a command after their subcommand "run".
	environments = "uv poetry pipenv pdm hatch rye pixi conda mamba micromamba rustup"
	interpreters = "python ipython pypy node nodejs deno tsx ts-node ruby perl php lua luajit tclsh java julia Rscript R osascript pwsh powershell " +
		"awk gawk mawk sqlite3 psql mysql gdb lldb vi vim nvim emacs ed ex expect source ."
)

// RunsAnything reports whether a program is a shell, a wrapper or an interpreter, whose arguments can make it do anything.
func RunsAnything(program string) bool {
	versionless := strings.TrimRight(program, "0123456789.")
	return plain.Listed(shells, program) || plain.Listed(wrappers, program) || plain.Listed(interpreters, program) || plain.Listed(interpreters, versionless)
}

// SubcommandRunsAnything reports whether a subcommand makes a wrapper of a program, as in "uv run" and "bundle exec".
func SubcommandRunsAnything(program, subcommand string) bool {
	return plain.Listed("exec dlx", subcommand) || subcommand == "run" && plain.Listed(environments, program)
}

func (c Command) wraps() bool {
	if len(c.Words) < 2 {
		return false
	}
	program, next := c.Program(), c.Words[1].Text
	onlyLooksUp := program == "command" && plain.Listed("-v -V", next)
	return plain.Listed(wrappers, program) && !onlyLooksUp || SubcommandRunsAnything(program, next)
}

// Readings returns the command and every command that it may run: what a wrapper is given, the script of sh -c, and git without
// its own options. It errs on the side of too many, so it suits rules that forbid. Known is false if a script could not be read.
func (c Command) Readings() (all []Command, known bool) { return c.readings(3) }

func (c Command) readings(depth int) (all []Command, known bool) {
	// Past this many words of a wrapper, the command has surely begun.
	const furthestStart = 32
	starts := min(len(c.Words), 1)
	if c.wraps() {
		starts = min(len(c.Words), furthestStart)
	}
	known = true
	for start := range starts {
		inner := Command{Words: c.Words[start:], Dirs: c.Dirs}
		// A variable among a wrapper's arguments is more often a file than a program.
		if start > 0 && inner.Words[0].Dynamic {
			continue
		}
		if bare := inner.withoutGitOptions(); len(bare.Words) < len(inner.Words) {
			all = append(all, bare)
		}
		all = append(all, inner)
		script, ok := inner.script()
		if !ok {
			continue
		}
		known = known && script.Parsed && depth > 0
		for _, command := range script.Commands[:len(script.Commands)*min(depth, 1)] {
			more, understood := command.readings(depth - 1)
			all, known = append(all, more...), known && understood
		}
	}
	return all, known
}

// script returns what eval, trap or a shell is given. One that a shell reads from its input is found, and not parsed.
func (c Command) script() (script Script, found bool) {
	words := c.Words[1:]
	switch at := slices.IndexFunc(words, func(w Word) bool { return w.HasShortOption('c') }); {
	case c.Program() == "eval":
	case c.Program() == "trap" && len(words) > 1:
		words = words[:1]
	case plain.Listed(shells+" su", c.Program()) && at >= 0 && at+1 < len(words):
		words = words[at+1 : at+2]
	default:
		namesFile := slices.ContainsFunc(words, func(w Word) bool { return !isShortOption(w.Text) && w.Text != "-" && w.Text != "pipefail" })
		return script, plain.Listed(shells, c.Program()) && (!namesFile || words[0].HasShortOption('s'))
	}
	var text strings.Builder
	for _, word := range words {
		if word.Dynamic {
			return script, true
		}
		text.WriteString(word.Text + " ")
	}
	return parse(text.String(), c.Dirs, nil), true
}

func isShortOption(text string) bool { return len(text) > 1 && text[0] == '-' && text[1] != '-' }

// HasShortOption reports whether a word is options of one letter, such as -rf, with this among them.
func (w Word) HasShortOption(letter rune) bool {
	return isShortOption(w.Text) && strings.ContainsRune(w.Text, letter)
}

func (c Command) withoutGitOptions() Command {
	rest := c.Words[1:]
	for c.Program() == "git" && len(rest) > 1 && strings.HasPrefix(rest[0].Text, "-") {
		if rest[0].Text == "-C" {
			c.Dirs = c.Dirs.entered(rest[1])
		}
		if plain.Listed("-C -c --git-dir --work-tree --namespace", rest[0].Text) {
			rest = rest[1:]
		}
		rest = rest[1:]
	}
	return Command{Words: slices.Concat(c.Words[:1], rest), Dirs: c.Dirs}
}

// RunsGit reports whether a reading is git with one of the listed actions. Such a reading has no options of git's own, and its Dirs follow -C.
func (c Command) RunsGit(actions string) bool {
	return c.Program() == "git" && len(c.Words) > 1 && plain.Listed(actions, c.Words[1].Text)
}

// Unwrapped returns the command without a leading "timeout 30" or "nohup", which change nothing about what it may do.
func (c Command) Unwrapped() Command {
	switch words := c.Words; {
	case len(words) > 2 && words[0].Text == "timeout" && words[0].IsLiteral() && words[1].IsLiteral() && strings.Trim(words[1].Text, "0123456789.smh") == "":
		c.Words = words[2:]
	case len(words) > 1 && words[0].Text == "nohup" && words[0].IsLiteral():
		c.Words = words[1:]
	}
	return c
}
