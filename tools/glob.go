package tools

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/zettcode/zettcode/internal/walk"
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
		if isBlank(args.Pattern) {
			return Call{}, errors.New("pattern is empty: use * for all files")
		}
		named, err := locate(workspace, cmp.Or(args.Path, "."))
		if err != nil {
			return Call{}, err
		}
		s := search{root: named, limit: 500, noun: "file", inspect: func(_ context.Context, _ *Env, _ walk.Entry, name string) ([]string, error) {
			return []string{name}, nil
		}}
		action, glob := s.action("Listing", "Listed", args.Pattern), args.Pattern
		if strings.HasSuffix(glob, "/") {
			glob += "**"
		}
		// The directories that start the pattern may lead anywhere, so they become the path that permissions judge.
		if dir, rest := doublestar.SplitPattern(glob); strings.Contains(glob, "/") {
			if !filepath.IsAbs(dir) && !strings.HasPrefix(glob, "~/") {
				dir = filepath.Join(named.path, dir)
			}
			s.root, err = locate(workspace, dir)
			if err != nil {
				return Call{}, err
			}
			glob = "/" + rest
		}
		if err := s.filter.add("pattern", glob); err != nil {
			return Call{}, err
		}
		return Call{Action: action, Path: s.root.path, Run: s.run}, nil
	}).With(Traits{Kind: messages.ToolSearch, Portable: true})
}
