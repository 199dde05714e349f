package tools

import (
	"cmp"
	"context"
	"strings"

	"github.com/zettcode/zettcode/internal/walk"
	"github.com/zettcode/zettcode/messages"
)

type grepArgs struct {
	Pattern    string `json:"pattern"`
	Path       string `json:"path,omitempty" jsonschema_description:"File or directory; default: the workspace"`
	Glob       string `json:"glob,omitempty" jsonschema_description:"Only files like *.{c,h}, or with a leading ! all others"`
	IgnoreCase bool   `json:"ignore_case,omitempty"`
	Context    int    `json:"context,omitempty" jsonschema_description:"Lines to show around each match"`
}

const (
	maxMatches = 200
	maxContext = 40
)

// Grep returns the tool that finds lines by a regular expression.
func Grep() Tool {
	const description = "Search file contents, line by line, with an RE2 regular expression: escape ( [ { . to match them literally. " +
		"Gives path:line:text, at most 200. Skips binary files and what git ignores. Prefer it to grep or rg in the shell."
	return Define("grep", description, Reads, func(workspace string, args grepArgs) (Call, error) {
		root, err := locate(workspace, cmp.Or(args.Path, "."))
		if err != nil {
			return Call{}, err
		}
		pattern, err := compileLinePattern(args.Pattern, args.IgnoreCase)
		if err != nil {
			return Call{}, err
		}
		filter, err := grepFilter(args.Glob, root)
		if err != nil {
			return Call{}, err
		}
		s := search{root: root, filter: filter, limit: maxMatches, noun: "result"}
		s.inspect = func(ctx context.Context, env *Env, file walk.Entry, name string) ([]string, error) {
			if !file.Type.IsRegular() {
				return nil, nil
			}
			env.noteDotenv(file.Path)
			scan := fileScan{env: env, pattern: pattern, context: min(max(args.Context, 0), maxContext), name: name}
			err := scan.file(ctx, file)
			return scan.results, err
		}
		return Call{Action: s.action("Searching", "Searched", args.Pattern), Path: root.path, Run: s.run}, nil
	}).With(Traits{Kind: messages.ToolSearch, Portable: true})
}

// grepFilter takes a glob with a slash from the searched directory or from the workspace, since models write both.
func grepFilter(glob string, root toolPath) (filter fileFilter, err error) {
	glob, filter.excludes = strings.CutPrefix(glob, "!")
	if glob == "" {
		return fileFilter{}, nil
	}
	if strings.HasSuffix(glob, "/") {
		glob += "**"
	}
	if rest, ok := strings.CutPrefix(glob, "./"); ok {
		glob = "/" + rest
	}
	if rest, ok := strings.CutPrefix(glob, root.name+"/"); ok {
		if err := filter.add("glob", "/"+rest); err != nil {
			return filter, err
		}
	}
	err = filter.add("glob", glob)
	return filter, err
}
