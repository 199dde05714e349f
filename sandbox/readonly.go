package sandbox

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"mvdan.cc/sh/v3/syntax"

	"github.com/zettcode/zettcode/internal/safefile"
)

// Past these limits a script does not count as read-only, and the user is asked.
const (
	maxScriptBytes = 8 << 10
	maxArguments   = 2000
	maxDirs        = 8
	maxPathDepth   = 32
)

// ReadOnly reports whether a script, run in the workspace, provably changes nothing and reads no
// credential. It knows a few programs and plain words, and says no to everything else.
func ReadOnly(script string, policy *Policy) bool {
	// The parser and bash may disagree about these.
	odd := func(r rune) bool { return r == utf8.RuneError || unicode.IsControl(r) && r != '\n' && r != '\t' }
	if len(script) > maxScriptBytes || strings.ContainsFunc(script, odd) || strings.Contains(script, "\\\n") {
		return false
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		return false
	}
	c := classifier{policy: policy, dirs: []string{policy.resolved().workspace}}
	return c.statements(file.Stmts...)
}

type classifier struct {
	policy *Policy
	// dirs are all the directories that the shell may be in, as any cd may or may not have run.
	dirs []string
}

func (c *classifier) statements(statements ...*syntax.Stmt) bool {
	return all(statements, func(s *syntax.Stmt) bool {
		if s.Background || s.Coprocess || !all(s.Redirs, c.redirect) {
			return false
		}
		switch command := s.Cmd.(type) {
		case *syntax.CallExpr:
			return len(command.Assigns) == 0 && c.call(command.Args)
		case *syntax.BinaryCmd:
			return c.statements(command.X, command.Y)
		case *syntax.Subshell:
			return c.statements(command.Stmts...)
		case *syntax.Block:
			return c.statements(command.Stmts...)
		}
		return false
	})
}

func (c *classifier) redirect(r *syntax.Redirect) bool {
	target, glob, ok := literal(r.Word)
	if !ok || glob || r.N != nil && r.N.Value != "1" && r.N.Value != "2" {
		return false
	}
	switch r.Op {
	case syntax.RdrOut, syntax.AppOut, syntax.RdrAll:
		return target == "/dev/null"
	case syntax.DplOut:
		return target == "1" || target == "2"
	case syntax.RdrIn:
		return c.readable(target, readsFiles)
	}
	return false
}

func (c *classifier) call(words []*syntax.Word) bool {
	name := words[0].Lit()
	program, known := programNamed(name)
	if !known || !c.installed(name) {
		return false
	}
	var args []string
	for _, word := range words[1:] {
		arg, glob, ok := literal(word)
		args = append(args, arg)
		if ok && glob {
			// Matches shift the arguments, so they do not suit a program that goes by position.
			var matches []string
			matches, ok = c.expand(arg)
			args, ok = append(args, matches...), ok && program.operands == nil
		}
		if !ok || len(args) > maxArguments {
			return false
		}
	}
	if !program.accepts(args) || program.operands != nil && !program.operands(c, args) {
		return false
	}
	if program.reads == readsTrees {
		args = append(args, ".")
	}
	return program.reads == readsNothing || all(args, func(arg string) bool { return c.readable(arg, program.reads) })
}

// installed reports whether a name cannot stand for a program that the model has written.
func (c *classifier) installed(name string) bool {
	path, err := exec.LookPath(name)
	if err != nil {
		return errors.Is(err, exec.ErrNotFound)
	}
	relative := slices.ContainsFunc(filepath.SplitList(os.Getenv("PATH")), func(dir string) bool { return !filepath.IsAbs(dir) })
	return (!relative || len(c.dirs) == 1) && !c.policy.resolved().rules.find(safefile.RealPath(path)).access.writes()
}

// readable takes an argument for a path, whatever the program makes of it.
func (c *classifier) readable(arg string, reads reading) bool {
	if arg == "/dev/null" {
		return true
	}
	if strings.Count(arg, "/") > maxPathDepth {
		return false
	}
	// The bash of Windows has a root of its own.
	if runtime.GOOS == "windows" && !filepath.IsAbs(arg) && (strings.IndexAny(arg, `/\`) == 0 || filepath.VolumeName(arg) != "") {
		return false
	}
	return all(c.dirs, func(dir string) bool {
		// /dev and /proc lead elsewhere for the command than for us, and /dev/tcp is the network.
		end := 0
		for name := range strings.SplitAfterSeq(arg, "/") {
			end += len(name)
			if step := safefile.RealPath(safefile.Under(dir, arg[:end])); safefile.Within(step, "/dev") || safefile.Within(step, "/proc") {
				return false
			}
		}
		path := safefile.Under(dir, arg)
		return c.policy.CheckRead(path) == "" && (reads != readsTrees || !c.policy.holdsCredential(safefile.RealPath(path)))
	})
}

// expand returns at least the files that bash would find for a pattern.
func (c *classifier) expand(pattern string) (matches []string, ok bool) {
	pattern = strings.TrimPrefix(pattern, "./")
	// An old bash finds .. for .* and a star in a directory's name can take long.
	dir, name := filepath.Split(pattern)
	if !fs.ValidPath(pattern) || strings.Contains(dir, "*") || strings.HasPrefix(name, ".") || strings.ContainsAny(pattern, `?[\`) {
		return nil, false
	}
	for _, dir := range c.dirs {
		found, err := fs.Glob(os.DirFS(dir), pattern)
		if err != nil || slices.ContainsFunc(found, isOption) {
			return nil, false
		}
		matches = append(matches, found...)
	}
	return matches, true
}

// literal returns the text of a word in which the shell expands nothing, except stars if glob is set.
func literal(word *syntax.Word) (text string, glob, ok bool) {
	for _, part := range word.Parts {
		switch part := part.(type) {
		case *syntax.Lit:
			tilde := strings.HasPrefix(part.Value, "~") || strings.Contains(part.Value, "=~") || strings.Contains(part.Value, ":~")
			if tilde || strings.ContainsAny(part.Value, `\?[{$`) {
				return "", false, false
			}
			text, glob = text+part.Value, glob || strings.Contains(part.Value, "*")
		case *syntax.SglQuoted:
			if part.Dollar {
				return "", false, false
			}
			text += part.Value
		case *syntax.DblQuoted:
			quoted, ok := doubleQuoted(part)
			if !ok {
				return "", false, false
			}
			text += quoted
		default:
			return "", false, false
		}
	}
	return text, glob, true
}

func doubleQuoted(quoted *syntax.DblQuoted) (text string, ok bool) {
	for _, part := range quoted.Parts {
		lit, ok := part.(*syntax.Lit)
		if !ok {
			return "", false
		}
		text += lit.Value
	}
	// A backslash stays, except before these. A dollar is plain only at the end.
	return text, !quoted.Dollar && !strings.ContainsAny(strings.TrimSuffix(text, "$"), "$`\"") && !strings.Contains(text, `\\`) && !strings.HasSuffix(text, `\$`)
}

func all[T any](items []T, holds func(T) bool) bool {
	return !slices.ContainsFunc(items, func(item T) bool { return !holds(item) })
}
