package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/zettcode/zettcode/internal/plain"
	"github.com/zettcode/zettcode/internal/safefile"
	"github.com/zettcode/zettcode/messages"
)

type globArgs struct {
	Pattern string `json:"pattern"`
	Path    string `json:"path,omitempty" jsonschema_description:"Directory to search; default: the workspace"`
}

// Glob returns the tool that finds files by name.
func Glob() Tool {
	const description = "Find files by name, such as *_test.go or src/**/*.{ts,tsx}. A pattern without a slash matches at any depth. Skips what git ignores."
	return Define("glob", description, Reads, func(workspace string, args globArgs) (Call, error) {
		if plain.IsBlank(args.Pattern) {
			return Call{}, errors.New("pattern is empty: use * for all files")
		}
		named, err := locate(workspace, cmp.Or(args.Path, "."))
		if err != nil {
			return Call{}, err
		}
		s, err := globSearch(workspace, named, args.Pattern)
		if err != nil {
			return Call{}, err
		}
		run := func(ctx context.Context, env *Env) (Result, error) {
			found, err := s.run(ctx, env)
			switch {
			case err != nil:
				return Result{}, err
			case len(found.files) == 0:
				return found.result(fmt.Sprintf("No matches below %s/. %s\n", s.root.name, globRules), "0 files"), nil
			}
			return found.names(), nil
		}
		return Call{Action: named.searchAction("Listing", "Listed", args.Pattern), Path: s.root.path, Run: run}, nil
	}).With(Traits{Kind: messages.ToolSearch, Portable: true})
}

const globRules = "A glob must fit a file's whole name or path, in its case, and only ** crosses directories."

// globSearch starts at the directory that the globs share. It may lie anywhere, so it is the path that permissions judge.
func globSearch(workspace string, named toolPath, list string) (*search, error) {
	globs, err := splitGlobs("pattern", list)
	if err != nil {
		return nil, err
	}
	s, dirs, root := &search{}, map[string]string{}, ""
	for _, glob := range globs {
		if strings.HasPrefix(glob, "!") {
			continue
		}
		dir, _ := doublestar.SplitPattern(glob)
		if !filepath.IsAbs(dir) && !strings.HasPrefix(glob, "~/") {
			dir = filepath.Join(named.path, dir)
		}
		start, err := locate(workspace, dir)
		if err != nil {
			return nil, err
		}
		dirs[glob], root = start.path, cmp.Or(root, start.path)
		for !safefile.Within(start.path, root) && root != filepath.Dir(root) {
			root = filepath.Dir(root)
		}
	}
	root = cmp.Or(root, named.path)
	for _, glob := range globs {
		pattern, excludes := strings.CutPrefix(glob, "!")
		if !excludes && (strings.Contains(glob, "/") || root != dirs[glob]) {
			_, rest := doublestar.SplitPattern(glob)
			if !strings.Contains(glob, "/") {
				rest = "**/" + rest
			}
			below, _ := filepath.Rel(root, dirs[glob])
			pattern = path.Join("/", filepath.ToSlash(below), cmp.Or(rest, "**"))
			if strings.HasSuffix(rest, "/") {
				pattern += "/"
			}
		}
		if err := s.filter.add("pattern", pattern, excludes); err != nil {
			return nil, err
		}
	}
	s.root, err = locate(workspace, root)
	return s, err
}
