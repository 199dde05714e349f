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

var ownOptions = map[string]string{"rg": "-g -t -T -r -j -M -E -d --context --color", "grep": "-d -D", "diff": "-x -U"}

// parseSearch reports false for any other command, and for a search that prints no lines.
func parseSearch(command bash.Command) (s search, prints bool) {
	if !recurses(command) {
		return s, false
	}
	program := command.Program()
	s = search{command: command, args: command.Arguments(searchOptions + " " + ownOptions[program])}
	s.paths = s.args.Operands
	if program == "diff" {
		return s, !s.args.Has("-q --brief")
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
	namesOnly := s.args.Has("-l -c -q --files --files-with-matches --files-without-match --name-only --count --quiet") || program != "rg" && s.args.Has("-L")
	return s, !namesOnly
}

// takePathspecs moves git's patterns out of the paths.
func (s *search) takePathspecs() {
	var paths []bash.Word
	for _, spec := range s.paths {
		switch text := spec.Text; {
		case strings.HasPrefix(text, ":!"), strings.HasPrefix(text, ":^"):
			s.except = s.except.with(text[2:])
		case strings.Contains(text, "*"):
			s.types = s.types.with("*" + path.Base(text)) // Git's * also matches a slash.
		default:
			paths = append(paths, spec)
		}
	}
	if len(paths) > 0 && len(s.types) > 0 {
		paths, s.types = nil, nil
	}
	s.paths = paths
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

// find returns a wanted file at or below a path whose lines the search can print, or nothing. The search runs in dir.
func (s search) find(dir, tree string, wanted func(path string) bool) string {
	var found atomic.Pointer[string]
	relative := func(path string) string {
		return filepath.ToSlash(strings.TrimPrefix(path, dir+string(filepath.Separator)))
	}
	visit := func(path string, kind fs.FileMode) (enter bool) {
		if found.Load() != nil || path != tree && s.skips(relative(path), path[len(tree):], kind.IsDir()) {
			return false
		}
		if kind.IsRegular() && wanted(path) && s.printsLinesOf(path) {
			found.Store(&path)
		}
		return true
	}
	visitAll := func(top string) {
		_ = filepath.WalkDir(top, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && !visit(path, entry.Type()) && entry.IsDir() {
				return fs.SkipDir
			}
			return nil
		})
	}
	if s.obeysGitignore() && safefile.IsDir(tree) {
		_, _ = walk.TreeAndIgnored(context.Background(), tree, func(entry walk.Entry) bool { return visit(entry.Path, entry.Type) }, func(ignored walk.Entry) {
			if s.globs.match(relative(ignored.Path)) { // For rg, a glob overrides .gitignore.
				visitAll(ignored.Path)
			}
		})
	} else {
		visitAll(tree)
	}
	return *cmp.Or(found.Load(), new(string))
}

// skips takes a path both from the search's directory and from the top of its tree.
func (s search) skips(relative, below string, isDir bool) bool {
	unselected := !isDir && len(s.globs)+len(s.types) > 0 && !s.globs.match(relative) && !s.types.match(relative)
	return unselected || s.except.match(relative) || filepath.Base(below) == ".git" || skips(s.command, below, isDir)
}

func (s search) obeysGitignore() bool {
	return plain.Listed("git rg ag", s.command.Program()) && !s.args.Has("-u --unrestricted --no-ignore --no-ignore-vcs --no-exclude-standard")
}

// printsLinesOf is false for a binary file, such as an image.
func (s search) printsLinesOf(file string) bool {
	return s.args.Has("-a -z --text --binary-files --null-data") || !strings.Contains(safefile.ReadSmall(file), "\x00")
}
