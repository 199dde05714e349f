package sandbox

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/zettcode/zettcode/internal/bash"
	"github.com/zettcode/zettcode/internal/safefile"
)

// Past these limits a command does not count as read-only.
const (
	maxCommands  = 500
	maxArguments = 2000
	maxPathDepth = 32
)

// ReadOnly is [Classifier.Script] for the text of a script.
func ReadOnly(script string, policy *Policy) bool {
	return Classifier{Policy: policy}.Script(bash.Parse(script))
}

// Classifier tells which commands, run in the workspace, provably change nothing and read no
// credential. It knows a few programs and plain words, and says no to everything else.
type Classifier struct {
	Policy *Policy
	// Closed reports whether a real path, or if asked anything below it, must not be read either. It may be nil.
	Closed func(realPath string, orBelow bool) bool
}

func (c Classifier) closed(realPath string, orBelow bool) bool {
	return orBelow && c.Policy.HoldsCredential(realPath) || c.Closed != nil && c.Closed(realPath, orBelow)
}

// Script reports whether a whole script only reads.
func (c Classifier) Script(script bash.Script) bool {
	return script.Plain && len(script.Commands) <= maxCommands && all(script.Commands, c.Command) && all(script.Redirects, func(r bash.Redirect) bool {
		return !r.Writes && !r.Target.Dynamic && c.at(r.Dirs).readable(r.Target.Text, readsFiles)
	})
}

// Command reports whether one command of a script only reads.
func (c Classifier) Command(command bash.Command) bool {
	if len(command.Assigns) > 0 || len(command.Words) == 0 || !command.Words[0].IsLiteral() {
		return false
	}
	at := c.at(command.Dirs)
	program, known := programNamed(command.Words[0].Text)
	if !known || !at.installed(command.Words[0].Text) {
		return false
	}
	var args []string
	for _, word := range command.Words[1:] {
		ok := !word.Dynamic
		args = append(args, word.Text)
		if ok && word.Glob {
			// Matches shift the arguments, so they do not suit a program that goes by position.
			var matches []string
			matches, ok = at.expand(word.Text)
			args, ok = append(args, matches...), ok && program.operands == nil
		}
		if !ok || len(args) > maxArguments {
			return false
		}
	}
	if !program.accepts(args) || program.operands != nil && !program.operands(at, command, args) {
		return false
	}
	reads := program.reads
	if program.recursesWith != "" && !slices.ContainsFunc(args, program.recurses) {
		reads = readsFiles
	}
	if reads == readsTrees && !program.namesPaths(args) {
		args = append(args, ".")
	}
	return reads == readsNothing || all(args, func(arg string) bool { return at.readable(arg, reads) })
}

// position is a classifier for the directories that the shell may be in.
type position struct {
	Classifier
	// dirs are real paths. There are none if they are not known.
	dirs []string
}

func (c Classifier) at(dirs bash.Dirs) position {
	at := position{Classifier: c}
	for _, dir := range dirs.Resolve(c.Policy.resolved().workspace, bash.Word{Text: "."}) {
		at.dirs = append(at.dirs, safefile.RealPath(dir))
	}
	return at
}

// installed reports whether a name cannot stand for a program that the model has written.
func (p position) installed(name string) bool {
	path, err := exec.LookPath(name)
	if err != nil {
		return errors.Is(err, exec.ErrNotFound)
	}
	resolved := p.Policy.resolved()
	relative := slices.ContainsFunc(filepath.SplitList(os.Getenv("PATH")), func(dir string) bool { return !filepath.IsAbs(dir) })
	return (!relative || slices.Equal(p.dirs, []string{resolved.workspace})) && !resolved.rules.find(safefile.RealPath(path)).access.writes()
}

// readable takes an argument for a path, whatever the program makes of it.
func (p position) readable(arg string, reads reading) bool {
	if arg == "/dev/null" {
		return true
	}
	if strings.Count(arg, "/") > maxPathDepth || len(p.dirs) == 0 {
		return false
	}
	// The bash of Windows has a root of its own.
	if runtime.GOOS == "windows" && !filepath.IsAbs(arg) && (strings.IndexAny(arg, `/\`) == 0 || filepath.VolumeName(arg) != "") {
		return false
	}
	return all(p.dirs, func(dir string) bool {
		// /dev and /proc lead elsewhere for the command than for us, and /dev/tcp is the network.
		end, target := 0, dir
		for name := range strings.SplitAfterSeq(arg, "/") {
			end += len(name)
			if target = safefile.RealPath(safefile.Under(dir, arg[:end])); safefile.Within(target, "/dev") || safefile.Within(target, "/proc") {
				return false
			}
		}
		return p.Policy.CheckRead(safefile.Under(dir, arg)) == "" && !p.closed(target, reads == readsTrees)
	})
}

// expand returns at least the files that bash would find for a pattern.
func (p position) expand(pattern string) (matches []string, ok bool) {
	// An old bash finds .. for .* and a star in a directory's name can take long.
	dir, name := filepath.Split(pattern)
	if strings.Contains(dir, "*") || strings.HasPrefix(name, ".") || strings.ContainsAny(pattern, `?[\`) || len(p.dirs) == 0 {
		return nil, false
	}
	for _, start := range p.dirs {
		found, err := fs.Glob(os.DirFS(safefile.Under(start, cmp.Or(dir, "."))), name)
		if err != nil || dir == "" && slices.ContainsFunc(found, isOption) {
			return nil, false
		}
		for _, match := range found {
			matches = append(matches, dir+match)
		}
	}
	return matches, true
}

func all[T any](items []T, holds func(T) bool) bool {
	return !slices.ContainsFunc(items, func(item T) bool { return !holds(item) })
}
