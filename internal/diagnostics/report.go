package diagnostics

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/zettcode/zettcode/internal/plain"
	"github.com/zettcode/zettcode/internal/safefile"
)

// The bounds of a report.
const (
	mostProblems = 20
	mostLookedAt = 500
	messageBytes = 400
	sourceBytes  = 160
	mostRepeats  = 30
)

// report lists the problems of the latest change, and then those of earlier ones that are not among them. Nothing hidden or secret is in it.
func (s Scope) report(latest, earlier []Problem) string {
	if len(latest)+len(earlier) == 0 {
		return ""
	}
	w := reportWriter{Scope: s, dir: safefile.RealPath(s.Dir), files: map[string]shownFile{}, listed: map[Problem]bool{}}
	w.section("New problems:", latest)
	w.section("New problems from earlier edits:", earlier)
	if w.omitted > 0 {
		w.lines = append(w.lines, fmt.Sprintf("… and %d more.", w.omitted))
	}
	return strings.Join(w.lines, "\n")
}

type reportWriter struct {
	Scope
	dir            string
	files          map[string]shownFile
	listed         map[Problem]bool
	lines          []string
	shown, omitted int
}

// shownFile is a file as it is now. Of a hidden one there are no lines.
type shownFile struct {
	lines Lines
	// redacted is its text without secrets.
	redacted func() string
}

// section gives one entry to all the places in a file that have the same message.
func (w *reportWriter) section(heading string, problems []Problem) {
	slices.SortStableFunc(problems, func(a, b Problem) int { return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.Line, b.Line)) })
	if len(problems) > mostLookedAt {
		w.omitted += len(problems) - mostLookedAt
		problems = problems[:mostLookedAt]
	}
	var firsts []Problem
	repeats := map[[2]string][]string{}
	for _, problem := range problems {
		// The file may have changed since the check. A problem whose line is gone is dropped.
		problem.Line = w.file(problem.Path).lines.find(problem.Source, problem.Line)
		if problem.Line == 0 || w.listed[problem] {
			continue
		}
		key := [2]string{problem.Path, problem.Message}
		if repeats[key] == nil {
			firsts = append(firsts, problem)
		}
		w.listed[problem], repeats[key] = true, append(repeats[key], strconv.Itoa(problem.Line))
	}
	for i, problem := range firsts {
		lines := repeats[[2]string{problem.Path, problem.Message}]
		if w.shown == mostProblems {
			w.omitted += len(lines)
			continue
		}
		if i == 0 {
			w.lines = append(w.lines, heading)
		}
		w.shown, w.omitted = w.shown+1, w.omitted+max(len(lines)-mostRepeats, 0)
		w.lines = append(w.lines, w.describe(problem, lines[1:min(len(lines), mostRepeats)]))
	}
}

func (w *reportWriter) file(path string) shownFile {
	shown, known := w.files[path]
	if !known && !w.Hidden(safefile.RealPath(path)) {
		if file, ok := Read(path); ok && file.Exists {
			shown = shownFile{SplitLines(file.Text), sync.OnceValue(func() string { return w.Secrets.Clean(file.Text) })}
		}
	}
	w.files[path] = shown
	return shown
}

func (w *reportWriter) describe(p Problem, otherLines []string) string {
	name := p.Path
	if safefile.Within(p.Path, w.dir) {
		name, _ = filepath.Rel(w.dir, p.Path)
	}
	// Servers cut long literals, and half a secret would not be recognised.
	message := regexp.MustCompile(`[\w+/=-]{12,}(…|\.\.\.)`).ReplaceAllString(w.Secrets.Clean(p.Message), "…")
	source := p.Source
	// A message may quote a piece of a secret that only the whole file shows to be one.
	if !strings.Contains(w.file(p.Path).redacted(), source) {
		message, source = regexp.MustCompile("[\"'`].*").ReplaceAllString(plain.Line(message, messageBytes), "…"), ""
	}
	text := fmt.Sprintf("%s:%d: %s", w.Secrets.Clean(name), p.Line, plain.Line(message, messageBytes))
	if len(otherLines) > 0 {
		text += " (also at line " + strings.Join(otherLines, ", ") + ")"
	}
	if source != "" {
		text += "\n    " + plain.Line(source, sourceBytes)
	}
	return plain.Visible(text)
}
