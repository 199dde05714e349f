// Package diagnostics finds the problems that a session's changes to files have introduced.
// It checks the syntax of a few formats itself, and leaves the rest to [Servers].
package diagnostics

import (
	"regexp"
	"slices"
	"strings"
)

// Problem is an error at a place in a file.
type Problem struct {
	Path string
	// Line counts from 1.
	Line    int
	Message string
	// Source is the text of that line, trimmed. It identifies the problem when lines move.
	Source string
}

// Lines is a text whose lines are looked up by number.
type Lines []string

// SplitLines returns the lines of a text, trimmed.
func SplitLines(text string) Lines {
	lines := strings.Split(strings.TrimSuffix(text, "\n"), "\n")
	for i, line := range lines {
		lines[i] = strings.TrimSpace(line)
	}
	return lines
}

// Problem returns the problem at a line. One past the end is put on the last line.
func (l Lines) Problem(path string, line int, message string) Problem {
	line = min(max(line, 1), len(l))
	return Problem{Path: path, Line: line, Message: message, Source: l[line-1]}
}

// find returns the number of the line with this text that is nearest to another, or 0.
func (l Lines) find(text string, near int) int {
	for distance := range max(len(l), near) {
		for _, line := range []int{near - distance, near + distance} {
			if line >= 1 && line <= len(l) && l[line-1] == text {
				return line
			}
		}
	}
	return 0
}

// Compare divides the problems of now into those that were there before, on whatever line, and the new ones.
func Compare(before, now []Problem) (old, introduced []Problem) {
	if len(before) == 0 {
		return nil, now
	}
	// A message may name another line, which moves too.
	position := regexp.MustCompile(`(:|\bline )\d+`)
	message := func(p Problem) Problem {
		return Problem{Path: p.Path, Message: position.ReplaceAllString(p.Message, "")}
	}
	exact := func(p Problem) Problem { return Problem{Path: p.Path, Message: p.Message, Source: p.Source} }
	// What is left after the first pass is on a line that was changed, and may have stayed wrong in the same way.
	for _, key := range []func(Problem) Problem{exact, message} {
		same, rest := intersect(now, before, key)
		_, before = intersect(before, same, key)
		old, now = append(old, same...), rest
	}
	return old, now
}

// WithoutMoved leaves out the problems of created files that deleted ones had before, on a line of the same text.
func WithoutMoved(introduced, before []Problem, changes []Change) []Problem {
	created, deleted, had := map[string]bool{}, map[string]bool{}, map[Problem]bool{}
	for _, change := range changes {
		created[change.Path], deleted[change.Path] = !change.Before.Exists, !change.After.Exists
	}
	for _, p := range before {
		if deleted[p.Path] {
			had[Problem{Message: p.Message, Source: p.Source}] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(introduced), func(p Problem) bool { return created[p.Path] && had[Problem{Message: p.Message, Source: p.Source}] })
}

// intersect divides problems into those that others has too, counting repeats, and the rest.
func intersect(problems, others []Problem, key func(Problem) Problem) (common, rest []Problem) {
	count := map[Problem]int{}
	for _, other := range others {
		count[key(other)]++
	}
	for _, problem := range problems {
		if k := key(problem); count[k] > 0 {
			count[k]--
			common = append(common, problem)
		} else {
			rest = append(rest, problem)
		}
	}
	return common, rest
}
