package deletion

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/zettcode/zettcode/internal/bash"
	"github.com/zettcode/zettcode/internal/safefile"
)

// copying is a call of cp, mv or rsync.
type copying struct {
	bash.Command
	sources, targets []bash.Word
	// moves means that the sources go, and mirrors that whatever they lack goes from the target.
	moves, mirrors bool
}

func parseCopy(c bash.Command) copying {
	hasOption := func(prefix string) bool {
		return slices.ContainsFunc(c.Words, func(w bash.Word) bool { return strings.HasPrefix(w.Text, prefix) })
	}
	call := copying{Command: c, moves: c.Program() == "mv" || hasOption("--remove-source"), mirrors: hasOption("--del")}
	if hasOption("--dry-run") || slices.ContainsFunc(c.Words, func(w bash.Word) bool { return w.HasShortOption('n') && !call.moves }) {
		return call
	}
	// The value in --info=progress2 is no operand, wherever it stands.
	c.Words = slices.DeleteFunc(slices.Clone(c.Words), func(w bash.Word) bool { return strings.HasPrefix(w.Text, "--") && strings.Contains(w.Text, "=") })
	operands, _ := c.Operands()
	if c.Program() != "rsync" {
		call.targets = call.Values("-t --target-directory")
	}
	if call.targets == nil && len(operands) > 1 {
		operands, call.targets = operands[:len(operands)-1], operands[len(operands)-1:]
	}
	call.sources = slices.DeleteFunc(operands, func(w bash.Word) bool { return slices.Contains(call.targets, w) })
	return call
}

func (c copying) atRisk(start string) (paths []string) {
	if c.moves {
		paths = expand(c.Dirs, start, widened(slices.Clone(c.sources)))
	}
	for _, target := range expand(c.Dirs, start, c.targets) {
		if target = safefile.RealPath(target); !safefile.IsDir(target) {
			paths = append(paths, target)
			continue
		}
		for _, source := range c.sources {
			for _, from := range c.pathsOf(source, start) {
				to := target
				if !c.takesContents(source) {
					to = filepath.Join(target, filepath.Base(from))
				}
				paths = append(paths, c.replaced(from, to, "")...)
			}
		}
	}
	return paths
}

// pathsOf includes a source that is missing: it may be on another machine, or be made earlier in the script.
func (c copying) pathsOf(source bash.Word, start string) []string {
	switch {
	case source.Dynamic && c.mirrors:
		return []string{os.DevNull}
	case source.Glob:
		return expand(c.Dirs, start, []bash.Word{source})
	case c.Program() == "rsync":
		source.Text = strings.Replace(source.Text, ":", ":/", 1) // host:data ends in the name data
	}
	return c.Dirs.Resolve(start, source)
}

// takesContents reports whether what a source holds goes to the target, and not the source itself.
func (c copying) takesContents(source bash.Word) bool {
	return source.Dynamic || strings.HasSuffix("/"+source.Text, "/.") || c.Program() == "rsync" && strings.HasSuffix(source.Text, "/")
}

// replaced returns what is lost at or below a path when another is copied over it. Below is the way from the top of the copy.
func (c copying) replaced(from, to, below string) (paths []string) {
	if !safefile.IsDir(to) {
		return written(bash.Dirs{"."}, "", bash.Word{Text: to})
	}
	isUnknown := !safefile.Exists(from)
	entries, _ := os.ReadDir(to) // What we cannot read, the command cannot either.
	for _, entry := range entries {
		name := entry.Name()
		switch source, target := filepath.Join(from, name), filepath.Join(to, name); {
		case c.excludes(name, below+name):
		case safefile.Exists(source) && entry.IsDir():
			paths = append(paths, c.replaced(source, target, below+name+"/")...)
		case safefile.Exists(source) || c.mirrors || isUnknown:
			paths = append(paths, target)
		}
	}
	return paths
}

func (c copying) excludes(name, path string) bool {
	return !hasAny(c.Command, "--delete-excluded") && slices.ContainsFunc(c.Values("--exclude"), func(w bash.Word) bool {
		pattern := strings.TrimSuffix(w.Text, "/")
		return !w.Dynamic && (matches(pattern, name) || matches(strings.TrimPrefix(pattern, "/"), path))
	})
}

func matches(pattern, name string) bool {
	matched, _ := filepath.Match(pattern, name)
	return matched
}
