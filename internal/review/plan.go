// Package review turns a diff into the prompts of reviewers, and their answers into findings.
package review

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/zettcode/zettcode/internal/diff"
	"github.com/zettcode/zettcode/internal/plain"
	"github.com/zettcode/zettcode/internal/secrets"
	"github.com/zettcode/zettcode/messages"
)

// Subject is what to review. Its texts hold no secret.
type Subject struct {
	// Name says which changes these are, and Context is what the reviewer should know of them.
	Name, Context string
	Diff          string
	// Skipped are the changes that Diff lacks.
	Skipped []messages.SkippedFile
	// Hidden reports whether no model may see the file at a path of the diff.
	Hidden func(path string) bool
}

// Plan is a review in parts, each for one reviewer.
type Plan struct {
	Parts   []Part
	Files   int
	Skipped []messages.SkippedFile
}

// Part is a reviewer's prompt, and the number of files in it.
type Part struct {
	Prompt string
	Files  int
}

const (
	// A reviewer overlooks more in a longer diff, however large its window is.
	largestPart = 50_000
	largestDiff = 2_000_000
	longestLine = 1000
)

// NewPlan splits a diff for a model whose requests take so many tokens. A part leaves two thirds of them for the code around it.
func NewPlan(subject Subject, window int) (plan Plan, err error) {
	parts := splitter{limit: min(window/3, largestPart)}
	plan.Skipped = slices.Clone(subject.Skipped)
	var all []string
	for _, file := range diff.Parse(subject.Diff) {
		reason := whyPrivate(file, subject.Hidden)
		if reason == "" {
			reason = whyUnreadable(file)
			all = append(all, diff.Quote(file.Path)+strings.TrimSuffix(" ("+reason+")", " ()"))
		}
		if reason != "" {
			plan.Skipped = append(plan.Skipped, messages.SkippedFile{Path: file.Path, Reason: reason})
			continue
		}
		if unseen := whyIncomplete(file); unseen != "" {
			plan.Skipped = append(plan.Skipped, messages.SkippedFile{Path: file.Path, Reason: unseen})
		}
		plan.Files++
		parts.addFile(file)
	}
	if parts.total > largestDiff {
		return plan, fmt.Errorf("the diff has %s tokens, and a review takes %s. Review one commit or one directory at a time", plain.Tokens(parts.total), plain.Tokens(largestDiff))
	}
	for i, part := range parts.all {
		intro := "Review " + subject.Name + "."
		if len(parts.all) > 1 {
			intro += fmt.Sprintf(" This is part %d of %d. Others review the rest, so report only on what is in your part.", i+1, len(parts.all))
		}
		if len(parts.all) > 1 || len(all) > plan.Files {
			intro += "\nAll changed files: " + plain.Line(strings.Join(all, ", "), parts.limit/2)
		}
		prompt := strings.TrimSpace(intro+"\n"+subject.Context) + "\n\n<diff>\n" + part.text.String() + "</diff>"
		plan.Parts = append(plan.Parts, Part{prompt, part.files})
	}
	return plan, nil
}

// The reasons to skip a file that nobody would read either.
const (
	binary   = "binary"
	lockFile = "lock file"
)

// MissedAll reports whether a review saw no file, although there was code to read.
func MissedAll(review messages.Review) bool {
	return review.Files == 0 && slices.ContainsFunc(review.Skipped, func(file messages.SkippedFile) bool {
		return file.Reason != binary && file.Reason != lockFile
	})
}

func whyPrivate(file diff.File, hidden func(string) bool) string {
	for _, name := range []string{file.Path, file.MovedFrom} {
		switch {
		case name == "":
		case hidden(name):
			return "closed by a rule, or a credential"
		case secrets.IsDotenv(name): // Its old values are known nowhere, so they cannot be masked.
			return "may hold secrets"
		}
	}
	return ""
}

func whyUnreadable(file diff.File) string {
	name := path.Base(file.Path)
	switch {
	case slices.Contains(file.Notes, diff.Binary):
		return binary
	case path.Ext(name) == ".lock", slices.Contains([]string{"go.sum", "package-lock.json", "pnpm-lock.yaml"}, name):
		return lockFile
	case file.Omitted != diff.Counts{}:
		return "too large"
	}
	return ""
}

// whyIncomplete says what a reviewer misses of a file that it gets.
func whyIncomplete(file diff.File) string {
	cut := 0
	for _, hunk := range file.Hunks {
		for _, line := range hunk.Lines {
			switch {
			case line.Op == diff.Add && strings.HasPrefix(line.Text, "Subproject commit "):
				return "the commits in this submodule"
			case line.Op != diff.Keep && len(strings.TrimRight(line.Text, "\r\n")) > longestLine:
				cut++
			}
		}
	}
	if cut > 0 {
		return "the end of " + plain.Count(cut, "long line")
	}
	return ""
}

// splitter fills parts with files. It cuts only a file that would not fit a part of its own.
type splitter struct {
	limit, total int
	all          []*draft
}

type draft struct {
	text          strings.Builder
	tokens, files int
}

func (s *splitter) addFile(file diff.File) {
	heading := "## " + diff.Quote(file.Path) + strings.TrimSuffix(" ("+diff.Quote(file.Fate())+")", " ()")
	lines := numbered(file)
	size := messages.EstimateTokens(heading)
	for _, line := range lines {
		size += messages.EstimateTokens(line)
	}
	s.total += size
	if len(s.all) == 0 || s.last().tokens+size > s.limit && size <= s.limit || s.last().tokens > s.limit*9/10 {
		s.all = append(s.all, new(draft))
	}
	s.last().startFile(heading)
	for _, line := range lines {
		if s.last().tokens > s.limit {
			s.all = append(s.all, new(draft))
			s.last().startFile(heading + ", continued")
		}
		s.last().add(line)
	}
}

func (s *splitter) last() *draft { return s.all[len(s.all)-1] }

func (d *draft) startFile(heading string) {
	d.files++
	d.add(heading)
}

func (d *draft) add(line string) {
	d.text.WriteString(line + "\n")
	d.tokens += messages.EstimateTokens(line)
}

// numbered gives each line its number in the changed file, which models cannot work out from a hunk's header.
func numbered(file diff.File) []string {
	lines := slices.Clone(file.Notes)
	for i, hunk := range file.Hunks {
		if i > 0 {
			lines = append(lines, "…")
		}
		number := hunk.NewStart
		for _, line := range hunk.Lines {
			code := strings.TrimRight(line.Text, "\r\n")
			if len(code) > longestLine {
				code = plain.Head(code, longestLine) + "…"
			}
			if line.Op == diff.Remove {
				lines = append(lines, "-"+code)
				continue
			}
			lines, number = append(lines, fmt.Sprintf("%d%c%s", number, line.Op, code)), number+1
		}
	}
	return lines
}
