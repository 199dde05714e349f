package permission

import (
	"cmp"
	"context"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/zettcode/zettcode/internal/bash"
	"github.com/zettcode/zettcode/internal/plain"
	"github.com/zettcode/zettcode/internal/safefile"
	"github.com/zettcode/zettcode/internal/walk"
)

// search is a command such as grep -r, which reads whole trees.
type search struct {
	command bash.Command
	args    bash.Arguments
	paths   []bash.Word
	// If there are globs or types, a file must match one of them. It must not match except.
	globs, types, except patterns
	// namesOnly means that it prints no lines.
	namesOnly bool
}

type patterns []walk.Pattern

// with leaves out a glob that is not valid, with which the search fails.
func (p patterns) with(glob string) patterns {
	if pattern, err := walk.Compile(strings.TrimSuffix(strings.TrimPrefix(glob, "./"), "/")); err == nil {
		return append(p, pattern)
	}
	return p
}

func (p patterns) match(path string) bool {
	return slices.ContainsFunc(p, func(pattern walk.Pattern) bool { return pattern.Match(path) })
}

// searchOptions take a value, and so do those of [ownOptions] for one program.
const searchOptions = `-A -B -C -e -f -m --after-context --before-context --regexp --file --max-count --max-depth
	--include --exclude --exclude-dir --exclude-from --binary-files --directories --devices --label --threads
	--glob --iglob --type --type-not --type-add --ignore-file --replace --sort --sortr --max-columns --max-filesize --engine --encoding --colors`

var ownOptions = map[string]string{"rg": "-g -t -T -r -j -M -E -d --context --color", "grep": "-d -D --context", "git": "--context", "diff": "-x -U"}

// parseSearch reports false for any other command, and for one that reads no files, such as rg --files.
func parseSearch(command bash.Command) (s search, reads bool) {
	if !recurses(command) {
		return s, false
	}
	program := command.Program()
	s = search{command: command, args: command.Arguments(searchOptions + " " + ownOptions[program])}
	s.paths = s.args.Operands
	if program == "diff" {
		s.namesOnly = s.args.Has("-q --brief")
		return s, true
	}
	if program == "git" {
		s.paths = s.paths[1:]
	}
	if !s.args.Has("-e -f --regexp --file") {
		if len(s.paths) == 0 {
			return s, false
		}
		s.paths = s.paths[1:]
	}
	switch program {
	case "git":
		s.takePathspecs()
	case "rg":
		s.takeGlobs()
	}
	if len(s.paths) == 0 && (program != "rg" || !command.Piped) {
		s.paths = []bash.Word{{Text: "."}}
	}
	s.namesOnly = s.args.Has("-l -c -q --files-with-matches --files-without-match --name-only --count --quiet") || program != "rg" && s.args.Has("-L")
	return s, !s.args.Has("--files")
}

func recurses(command bash.Command) bool {
	switch command.Program() {
	case "rg", "ag", "ack":
		return true
	case "git":
		return command.RunsGit("grep")
	case "grep", "egrep", "fgrep", "diff":
		return slices.ContainsFunc(command.Words, func(word bash.Word) bool {
			return word.HasShortOption('r') || word.HasShortOption('R') || strings.HasPrefix(word.Text, "-") && strings.Contains(word.Text, "recurs")
		})
	}
	return false
}

// takePathspecs parts git's patterns into paths and types, which may select more than git does. Its * also matches a slash.
func (s *search) takePathspecs() {
	var paths []bash.Word
	takesAll := false
	for _, spec := range s.paths {
		text := strings.NewReplacer(":^", ":!", ":(exclude)", ":!").Replace(spec.Text)
		top, _, hasStar := strings.Cut(text, "*")
		switch {
		case strings.HasPrefix(text, ":!*"):
			s.except = s.except.with(text[2:])
			continue
		case strings.HasPrefix(text, ":!"):
			s.except = s.except.with("/" + path.Clean(text[2:]))
			continue
		case strings.HasPrefix(text, ":"): // such as :/, the top of the repository
			spec, takesAll = bash.Word{Text: "/"}, true
		case hasStar:
			spec = bash.Word{Text: path.Dir(top)}
			s.types = s.types.with(path.Base(text[strings.LastIndex(text, "*"):]))
		default:
			takesAll = true
		}
		paths = append(paths, spec)
	}
	if s.paths = paths; takesAll {
		s.types = nil
	}
}

// fileTypes are the commonest of rg's. Any other counts as every file.
var fileTypes = map[string]string{
	"go": "*.go", "rust": "*.rs", "py": "*.{py,pyi}", "js": "*.{js,jsx,cjs,mjs,vue}", "ts": "*.{ts,tsx,cts,mts}",
	"java": "*.{java,jsp,jspx,properties}", "md": "*.{md,mdx,markdown,mdown,mdwn,mkd,mkdn}", "yaml": "*.{yaml,yml}", "css": "*.{css,scss}",
}

func (s *search) takeGlobs() {
	for _, glob := range s.args.Values("-g --glob") {
		excluded, negated := strings.CutPrefix(glob.Text, "!")
		switch {
		case glob.Dynamic:
			s.types = s.types.with("*")
		case negated:
			s.except = s.except.with(excluded)
		default: // It overrides those before it.
			s.globs, s.except = s.globs.with(glob.Text), nil
		}
	}
	for _, name := range s.args.Values("-t --type --iglob") {
		s.types = s.types.with(cmp.Or(fileTypes[name.Text], "*"))
	}
}

// workingDirs returns the real paths of the directories in which a command may run.
func (n *inspection) workingDirs(command bash.Command) (dirs []string) {
	for _, dir := range n.pathsOf(command, bash.Word{Text: "."}) {
		dirs = append(dirs, safefile.RealPath(dir))
	}
	return dirs
}

// treesSearched returns the real paths at which a search starts if it runs in dir.
func (n *inspection) treesSearched(s search, dir string) (trees []string) {
	for _, word := range s.paths {
		for _, path := range n.pathsOf(bash.Command{Dirs: bash.Dirs{dir}}, word) {
			if safefile.Exists(path) {
				trees = append(trees, safefile.RealPath(path))
			}
		}
	}
	if len(trees) == 0 && s.command.Program() == "git" { // Its operands are revisions.
		return []string{dir}
	}
	return trees
}

// find returns a wanted file at or below a path whose lines the search can print, or nothing. The search runs in dir.
func (s search) find(dir, tree string, wanted func(path string) bool) string {
	var found atomic.Pointer[string]
	visit := func(path string, kind fs.FileMode) (enter bool) {
		if found.Load() != nil || s.skips(dir, tree, path, kind.IsDir()) {
			return false
		}
		if kind.IsRegular() && wanted(path) && s.printsLinesOf(path) {
			found.Store(&path)
		}
		return true
	}
	if s.obeysGitignore() && safefile.IsDir(tree) {
		_, _ = walk.TreeAndIgnored(context.Background(), tree, func(entry walk.Entry) bool { return visit(entry.Path, entry.Type) }, func(ignored walk.Entry) {
			if s.globs.match(relativeTo(dir, ignored.Path)) { // For rg, a glob overrides .gitignore.
				visitAll(ignored.Path, visit)
			}
		})
	} else {
		visitAll(tree, visit)
	}
	return *cmp.Or(found.Load(), new(string))
}

// reaches reports whether the search of a tree opens a wanted file at or below a target. It walks only the target.
func (s search) reaches(dir, tree, target string, wanted func(path string) bool) (found bool) {
	if !safefile.Within(target, tree) {
		return false
	}
	for above := filepath.Dir(target); len(above) > len(tree); above = filepath.Dir(above) {
		if s.skips(dir, tree, above, true) {
			return false
		}
	}
	visitAll(target, func(path string, kind fs.FileMode) bool {
		enter := !found && !s.skips(dir, tree, path, kind.IsDir())
		found = found || enter && !kind.IsDir() && wanted(path)
		return enter
	})
	return found
}

func visitAll(top string, visit func(path string, kind fs.FileMode) (enter bool)) {
	_ = filepath.WalkDir(top, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !visit(path, entry.Type()) && entry.IsDir() {
			return fs.SkipDir
		}
		return nil
	})
}

func relativeTo(dir, path string) string {
	return filepath.ToSlash(strings.TrimPrefix(path, dir+string(filepath.Separator)))
}

// skips reports whether the search of a tree leaves out a path in a directory that it has entered.
func (s search) skips(dir, tree, path string, isDir bool) bool {
	relative, name := relativeTo(dir, path), filepath.Base(path)
	selected := s.globs.match(relative) || s.types.match(relative)
	switch {
	case len(path) <= len(tree):
		return false
	case name == ".git", s.except.match(relative), !isDir && !selected && len(s.globs)+len(s.types) > 0:
		return true
	case s.command.Program() == "rg":
		return strings.HasPrefix(name, ".") && !selected && !s.args.Has("-. -u --hidden --unrestricted")
	case isDir:
		return s.names("--exclude-dir", name)
	}
	// With both kinds of option, their order decides.
	return !s.names("--include", name) && (s.names("--exclude", name) || s.args.Has("--include") && !s.args.Has("--exclude"))
}

func (s search) names(option, name string) bool {
	return slices.ContainsFunc(s.args.Values(option), func(pattern bash.Word) bool {
		matched, _ := filepath.Match(pattern.Text, name)
		return matched && !pattern.Dynamic
	})
}

func (s search) obeysGitignore() bool {
	return plain.Listed("git rg ag", s.command.Program()) && !s.args.Has("-u --unrestricted --no-ignore --no-ignore-vcs --no-exclude-standard")
}

// printsLinesOf is false for a binary file, such as an image.
func (s search) printsLinesOf(file string) bool {
	return s.args.Has("-a -z --text --binary-files --null-data") || !strings.Contains(safefile.ReadSmall(file), "\x00")
}
