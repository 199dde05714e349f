package walk

import (
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// Pattern is a glob as in .gitignore, plus {a,b}. Without a slash it matches a name at any depth;
// with one it matches the whole path.
type Pattern struct {
	glob     string
	anchored bool
	// prefix and suffix are the plain text at both ends, which settles most paths cheaply.
	prefix, suffix string
}

// Compile checks a glob.
func Compile(glob string) (Pattern, error) {
	if !doublestar.ValidatePattern(glob) {
		return Pattern{}, doublestar.ErrBadPattern
	}
	p := Pattern{glob: strings.TrimPrefix(glob, "/"), anchored: strings.Contains(glob, "/")}
	if strings.HasSuffix(glob, "/**") {
		p.glob += "/*" // what is inside, not the directory itself
	}
	const special = `*?[]{}\`
	p.prefix = p.glob
	if first := strings.IndexAny(p.glob, special); first >= 0 {
		p.prefix = p.glob[:first]
		p.suffix = strings.TrimPrefix(p.glob[strings.LastIndexAny(p.glob, special)+1:], "/") // "**/" can match nothing
	}
	return p, nil
}

// Match reports whether a relative path with forward slashes matches.
func (p *Pattern) Match(path string) bool { return p.match(path, baseName(path)) }

func (p *Pattern) match(path, name string) bool {
	if !p.anchored {
		path = name
	}
	return strings.HasPrefix(path, p.prefix) && strings.HasSuffix(path, p.suffix) && doublestar.MatchUnvalidated(p.glob, path)
}

// MayMatchBelow reports whether it is worth entering a directory, given as an [Entry.Rel].
func (p *Pattern) MayMatchBelow(dir string) bool {
	if !p.anchored {
		return true
	}
	deepEnough := strings.Contains(p.glob, "**") || strings.Count(dir, "/") <= strings.Count(p.glob, "/")
	return deepEnough && (strings.HasPrefix(dir, p.prefix) || strings.HasPrefix(p.prefix, dir))
}

func baseName(path string) string { return path[strings.LastIndexByte(path, '/')+1:] }
