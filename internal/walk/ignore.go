package walk

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/zettcode/zettcode/internal/plain"
)

// scope holds the rules of one ignore file. The outer scopes decide what it does not.
type scope struct {
	outer *scope
	// base is the path of the file's directory, and so a prefix of the paths that it is asked about.
	base  string
	rules []rule
}

type rule struct {
	Pattern
	negated, dirOnly bool
}

// inherited returns the rules that root gets from the directories above it in its repository,
// and the path from the repository's top to root.
func inherited(root string) (rules *scope, prefix string) {
	var names []string
	dir := root
	for {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			break
		}
		if filepath.Dir(dir) == dir {
			return nil, ""
		}
		names, dir = append(names, filepath.Base(dir)), filepath.Dir(dir)
	}
	rules = repository(dir, "")
	for _, name := range slices.Backward(names) {
		rules = rules.with(filepath.Join(dir, ".gitignore"), prefix)
		dir, prefix = filepath.Join(dir, name), prefix+name+"/"
	}
	return rules, prefix
}

// repository starts afresh with the private rules of the repository, worktree or submodule at dir.
func repository(dir, base string) *scope {
	follow := func(from, target string) string {
		if target = strings.TrimSpace(target); filepath.IsAbs(target) {
			return target
		}
		return filepath.Join(from, target)
	}
	git := filepath.Join(dir, ".git")
	if target, ok := strings.CutPrefix(read(git), "gitdir:"); ok {
		git = follow(dir, target)
		git = follow(git, read(filepath.Join(git, "commondir")))
	}
	return (*scope)(nil).with(filepath.Join(git, "info", "exclude"), base)
}

// read returns the text of one of git's files. Like git, it takes one that is missing or unusable as empty.
func read(path string) string {
	const maxSize = 16 << 20
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() || info.Size() > maxSize {
		return ""
	}
	data, _ := os.ReadFile(path)
	return plain.Decode(data)
}

func (s *scope) with(file, base string) *scope {
	var rules []rule
	for line := range strings.Lines(read(file)) {
		if parsed, ok := parseRule(line); ok {
			rules = append(rules, parsed)
		}
	}
	if len(rules) == 0 {
		return s
	}
	return &scope{outer: s, base: base, rules: rules}
}

func parseRule(line string) (parsed rule, ok bool) {
	line = strings.TrimRight(line, "\r\n")
	glob := strings.TrimRight(line, " ")
	if glob == "" || glob[0] == '#' {
		return rule{}, false
	}
	if backslashes := len(glob) - len(strings.TrimRight(glob, `\`)); backslashes%2 == 1 && len(glob) < len(line) {
		glob += " "
	}
	glob, parsed.negated = strings.CutPrefix(glob, "!")
	glob, parsed.dirOnly = strings.CutSuffix(glob, "/")
	var err error
	parsed.Pattern, err = Compile(escapeBraces(glob))
	return parsed, err == nil
}

// escapeBraces is needed because git has no alternatives.
func escapeBraces(glob string) string {
	if !strings.ContainsAny(glob, "{}") {
		return glob
	}
	return strings.NewReplacer(`\\`, `\\`, `\{`, `\{`, `\}`, `\}`, `{`, `\{`, `}`, `\}`).Replace(glob)
}

// ignores applies the last matching rule of the nearest file that has one. A directory's path ends with a slash.
func (s *scope) ignores(path string) bool {
	path, isDir := strings.CutSuffix(path, "/")
	name := baseName(path)
	for ; s != nil; s = s.outer {
		for _, r := range slices.Backward(s.rules) {
			if (isDir || !r.dirOnly) && r.match(path[len(s.base):], name) {
				return !r.negated
			}
		}
	}
	return false
}
