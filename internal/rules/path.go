package rules

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/zettcode/zettcode/internal/safefile"
)

func parsePathPattern(pattern string) (string, error) {
	const mostGroups = 8
	pattern = filepath.ToSlash(pattern)
	switch {
	case strings.HasPrefix(pattern, "!"):
		return "", errors.New("starts with !, but a rule has no exceptions. Narrow its pattern instead")
	case strings.HasPrefix(pattern, "$") || strings.HasPrefix(pattern, "~") && !strings.HasPrefix(pattern+"/", "~/"):
		return "", errors.New("has a variable or a user's name, which is not expanded. Start the path with ./, ~/ or //")
	case !doublestar.ValidatePattern(pattern) || strings.Count(pattern, "{") > mostGroups:
		return "", errors.New("is not a valid pattern of paths. Close each [ and {, or put a backslash before it")
	}
	return pattern, nil
}

// pathPattern is a rule for paths, tied to a directory.
type pathPattern struct {
	Rule
	// base is a real path, and glob what must follow it. Whatever lies below a match matches too.
	base, glob string
	// named means that the rule spells out where it starts.
	named bool
}

// Paths are the rules for paths of one list, tied to the directories that they start from.
type Paths []pathPattern

// Forbidding ties deny or ask rules to the workspace and the added directories. It resolves the symlinks in their fixed parts.
func (l List) Forbidding(roots ...string) Paths { return l.tie(roots, true) }

// Allowing ties allow rules to the workspace.
func (l List) Allowing(workspace string) Paths { return l.tie([]string{workspace}, false) }

func (l List) tie(roots []string, forbids bool) (tied Paths) {
	dirs := safefile.RealDirs{}
	for _, rule := range l {
		if rule.kind != kindRead && rule.kind != kindEdit {
			continue
		}
		for _, start := range rule.starts(roots, forbids) {
			fixed, glob := splitFixed(start.glob)
			name, target := dirs.Resolve(filepath.Join(start.base, fixed))
			// The name counts as well as where it leads.
			bases := []string{target, name}
			if !forbids && isRelative(rule.pattern) {
				// Or a repository's symlink would choose what the rule opens.
				_, root := dirs.Resolve(filepath.Clean(start.base))
				bases = []string{filepath.Join(root, fixed)}
			}
			for _, base := range slices.Compact(bases) {
				tied = append(tied, pathPattern{rule, base, safefile.Fold(glob), start.named})
			}
		}
	}
	return tied
}

// starts reads the beginning of a pattern as .gitignore does, with "~/" for the home directory and "//" for the root.
func (r Rule) starts(roots []string, forbids bool) (starts []pathPattern) {
	add := func(base, glob string, named bool) {
		starts = append(starts, pathPattern{base: base, glob: glob, named: named})
	}
	pattern := strings.TrimSuffix(r.pattern, "/")
	switch {
	case r.pattern == "" && forbids:
		add("", "", false)
	case r.pattern == "":
	case strings.HasPrefix(r.pattern, "//"):
		add(rootOf(r.pattern[2:]), strings.TrimPrefix(pattern, "/"), true)
	case filepath.VolumeName(pattern) != "":
		add("", pattern, true)
	case strings.HasPrefix(pattern+"/", "~/"):
		if home, err := os.UserHomeDir(); err == nil {
			add(home, pattern[1:], true)
		}
	case strings.HasPrefix(r.pattern, "/") && forbids:
		// Some mean the workspace by it and some the root, and a guard must hold for both.
		add(roots[0], pattern, true)
		add("/", pattern, true)
	case strings.Contains(pattern, "/") && !strings.HasPrefix(pattern, "**/") || pattern == "." || pattern == "":
		add(roots[0], pattern, true)
	default:
		for _, root := range roots {
			add(root, "**/"+strings.TrimPrefix(pattern, "**/"), false)
		}
	}
	return starts
}

func rootOf(path string) string {
	if filepath.VolumeName(path) != "" {
		return ""
	}
	return "/"
}

// splitFixed parts a pattern before its first name with a wildcard. A final "/**" adds nothing to the directory before it.
func splitFixed(pattern string) (fixed, glob string) {
	names := strings.Split(strings.TrimSuffix(strings.TrimPrefix(pattern, "/"), "/**"), "/")
	at := slices.IndexFunc(names, func(name string) bool { return strings.ContainsAny(name, `*?[{\`) })
	if at < 0 {
		at = len(names)
	}
	if glob = strings.Join(names[at:], "/"); glob == "**" {
		glob = ""
	}
	return filepath.Join(names[:at]...), glob
}

func (p pathPattern) matches(path string) bool {
	if p.pattern == "" {
		return true
	}
	if !safefile.Within(path, p.base) {
		return false
	}
	rest := strings.TrimPrefix(filepath.ToSlash(safefile.Fold(path)[len(safefile.Fold(p.base)):]), "/")
	return p.glob == "" || rest != "" && doublestar.MatchUnvalidated(p.glob+"/**", rest)
}

// ForReading returns the rules that are about reading.
func (all Paths) ForReading() Paths {
	return slices.DeleteFunc(slices.Clone(all), func(p pathPattern) bool { return p.kind != kindRead })
}

// Use is what a tool does to a path.
type Use struct {
	// Tool is empty for a command.
	Tool string
	// StandsFor is another tool whose rules apply too, or empty.
	StandsFor string
	Writes    bool
}

func (p pathPattern) isFor(use Use) bool {
	return p.tool == "" || p.tool == use.Tool || p.tool == use.StandsFor
}

// Forbid returns the first rule that matches one of a path's forms. A rule against reading also forbids edits, which show the file.
func (all Paths) Forbid(use Use, forms ...string) string {
	for _, p := range all {
		if (p.kind == kindRead || use.Writes) && p.isFor(use) && slices.ContainsFunc(forms, p.matches) {
			return p.Text
		}
	}
	return ""
}

// Allow returns the place where a rule that matches a real path starts. A rule for edits also allows reading.
func (all Paths) Allow(use Use, realPath string) (bases []string) {
	for _, p := range all {
		if p.named && (p.kind == kindEdit || !use.Writes) && p.isFor(use) && p.matches(realPath) {
			bases = append(bases, p.base)
		}
	}
	return bases
}
