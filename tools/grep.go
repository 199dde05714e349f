package tools

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"strings"

	"github.com/zettcode/zettcode/internal/grep"
	"github.com/zettcode/zettcode/internal/plain"
	"github.com/zettcode/zettcode/messages"
)

type grepArgs struct {
	Pattern    string     `json:"pattern"`
	Path       string     `json:"path,omitempty" jsonschema_description:"File or directory; default: the workspace"`
	Glob       string     `json:"glob,omitempty" jsonschema_description:"Only files like *.{c,h}, or with a leading ! all others"`
	Output     grepOutput `json:"output,omitempty" jsonschema:"enum=content,enum=files,enum=count"`
	IgnoreCase bool       `json:"ignore_case,omitempty"`
	Context    int        `json:"context,omitempty" jsonschema_description:"Lines to show around each match"`
	Before     int        `json:"before,omitempty"`
	After      int        `json:"after,omitempty"`
	Multiline  bool       `json:"multiline,omitempty" jsonschema_description:"Match across lines, also with ."`
}

// grepOutput is what a search returns. Any other value means the matching lines.
type grepOutput string

const (
	outputFiles grepOutput = "files"
	outputCount grepOutput = "count"
)

const (
	maxMatches = 200
	maxContext = 200
	// maxCounted is where the search of a file stops, unless its count is asked for.
	maxCounted = 10_000
)

// Grep returns the tool that finds lines by a regular expression.
func Grep() Tool {
	const description = "Search file contents with an RE2 regular expression: escape ( [ { . to match them literally. " +
		"Gives up to 200 numbered lines, and the body of a lone definition. Skips binary files and what git ignores."
	return Define("grep", description, Reads, func(workspace string, args grepArgs) (Call, error) {
		root, err := locate(workspace, cmp.Or(args.Path, "."))
		if err != nil {
			return Call{}, err
		}
		readings, err := grep.Readings(args.Pattern, args.IgnoreCase, args.Multiline)
		if err != nil {
			return Call{}, err
		}
		filter, err := grepFilter(args.Glob, root)
		if err != nil {
			return Call{}, err
		}
		run := func(ctx context.Context, env *Env) (Result, error) {
			return root.noteLookalike(args.run(ctx, env, search{root: root, filter: filter}, readings))
		}
		return Call{Action: root.searchAction("Searching", "Searched", args.Pattern), Path: root.path, Run: run}, nil
	}).With(Traits{Kind: messages.ToolSearch, Portable: true})
}

// run searches with each reading of the pattern until one matches.
func (args grepArgs) run(ctx context.Context, env *Env, s search, readings []grep.Reading) (Result, error) {
	var found *findings
	var others []string
	for _, r := range readings {
		var err error
		s.scan = args.scanner(r.Pattern)
		if found, err = s.run(ctx, env); err != nil {
			return Result{}, err
		}
		if len(found.files) > 0 {
			result := args.report(env, found)
			if r.Source != args.Pattern {
				result.Text = fmt.Sprintf("[The pattern fails as written, so it was read as %s]\n%s", r.Source, result.Text)
			}
			return result, nil
		}
		if r.Source != args.Pattern {
			others = append(others, r.Source)
		}
	}
	text := "No matches in " + plain.Count(int(found.admitted.Load()), "file") + "."
	switch {
	case found.admitted.Load() == 0 && args.Glob != "":
		text = fmt.Sprintf("No matches: no file below %s/ fits glob. %s", s.root.name, globRules)
	case len(others) > 0:
		text += " The pattern was also read as " + strings.Join(others, " and as ")
	}
	return found.result(text+"\n"+args.otherCase(ctx, env, s, readings[0], found), "0 results"), nil
}

// otherCase tells what ignore_case would find, after a search that was small enough to repeat.
func (args grepArgs) otherCase(ctx context.Context, env *Env, s search, r grep.Reading, first *findings) string {
	const mostFiles = 2000
	if args.IgnoreCase || strings.ToLower(r.Source) == strings.ToUpper(r.Source) {
		return ""
	}
	pattern, err := grep.Compile(r.Source, true, args.Multiline)
	if err != nil || first.admitted.Load() > mostFiles {
		return "[Case mattered: ignore_case was not set.]\n"
	}
	s.scan = grepArgs{Output: outputFiles}.scanner(pattern)
	if found, err := s.run(ctx, env); err == nil && len(found.files) > 0 {
		return fmt.Sprintf("[With ignore_case, it matches in %s, such as %s.]\n", plain.Count(len(found.files), "file"), found.files[0].name)
	}
	return ""
}

func (args grepArgs) scanner(pattern *grep.Pattern) func(context.Context, *Env, string, int) (grep.Matches, error) {
	before, after := args.contextLines()
	return func(ctx context.Context, env *Env, path string, found int) (grep.Matches, error) {
		query := grep.Query{Pattern: pattern, Before: before, After: after, KeepBytes: pageBytes, Secrets: env.Secrets}
		switch args.Output {
		case outputFiles:
			query.Most = 1
		case outputCount:
			query.Most = math.MaxInt
		default: // Each other file gets a line before this one gets more.
			query.Most, query.Keep = maxCounted+1, maxMatches-found
		}
		return query.File(ctx, path)
	}
}

func (args grepArgs) contextLines() (before, after int) {
	bounded := func(lines int) int { return min(max(cmp.Or(lines, args.Context), 0), maxContext) }
	return bounded(args.Before), bounded(args.After)
}

func (args grepArgs) report(env *Env, found *findings) Result {
	switch args.Output {
	case outputFiles:
		return found.names()
	case outputCount:
		return reportCounts(found)
	}
	if before, after := args.contextLines(); before+after == 0 {
		showDefinition(env, found.files)
	}
	return reportLines(found)
}

// grepFilter takes a glob with a slash from the searched directory or from the workspace, since models write both.
func grepFilter(list string, root toolPath) (filter fileFilter, err error) {
	globs, err := splitGlobs("glob", list)
	if err != nil {
		return filter, err
	}
	for _, glob := range globs {
		glob, excludes := strings.CutPrefix(glob, "!")
		if glob == "" {
			continue
		}
		for _, start := range []string{"./", root.name + "/", root.path + "/"} {
			if rest, ok := strings.CutPrefix(glob, start); ok {
				_ = filter.add("glob", "/"+rest, excludes) // the whole is checked below
			}
		}
		if err := filter.add("glob", glob, excludes); err != nil {
			return filter, err
		}
	}
	return filter, nil
}
