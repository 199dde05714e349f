package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/zettcode/zettcode/internal/diff"
	"github.com/zettcode/zettcode/internal/patch"
	"github.com/zettcode/zettcode/internal/plain"
)

// placedHunk is a hunk with the place that it has in a file.
type placedHunk struct {
	patch.Hunk
	number int
	// start counts lines from 0. other is the next place after it that fits as well and that nothing rules out, or 0.
	start, other int
}

// changed returns the lines of the file from the hunk's first change to its last.
func (h placedHunk) changed() span {
	isChange := func(line diff.Line) bool { return line.Op != diff.Keep }
	last := len(h.Lines)
	for !isChange(h.Lines[last-1]) {
		last--
	}
	return span{h.start + slices.IndexFunc(h.Lines, isChange), h.start + len(h.Without(diff.Add)) - (len(h.Lines) - last)}
}

func (h placedHunk) onlyContext() bool {
	return !slices.ContainsFunc(h.Lines, func(line diff.Line) bool { return line.Op != diff.Keep })
}

// applyHunks returns the document's masked text with the hunks applied, and tells the model where they went.
func applyHunks(ctx context.Context, env *Env, doc *document, hunks []patch.Hunk) (text, outcome string, err error) {
	if len(hunks) == 0 {
		return doc.masked.Text, "", nil
	}
	file := newLineIndex(doc.masked.Text)
	var placed []placedHunk
	var failures []error
	from := 0
	for i, hunk := range hunks {
		if err := ctx.Err(); err != nil {
			return "", "", err
		}
		at, err := file.place(env, hunk, from)
		if err == nil {
			err = checkNewLines(doc, hunk)
		}
		if err != nil {
			failures = append(failures, fmt.Errorf("%s, hunk %d: %w", doc.name, i+1, err))
			if len(failures) > mostFailures {
				break
			}
			continue
		}
		at.number, from = i+1, at.start+len(at.Without(diff.Add))
		placed = append(placed, at)
	}
	if len(failures) > 0 {
		return "", "", firstFew(failures)
	}
	if placed, err = settle(placed); err != nil {
		return "", "", fmt.Errorf("%s, %w", doc.name, err)
	}
	text, outcome = file.rewrite(doc.masked.Text, placed)
	return text, outcome, nil
}

// insistForPatch names other tools, since a patch has no room for an option.
const insistForPatch = ". If the file should really hold that, call write_file {path, content, verbatim: true} " +
	"or edit_file {path, old_text, new_text, verbatim: true}"

func asEdit(hunk patch.Hunk) edit {
	return edit{OldText: strings.Join(append(hunk.Without(diff.Add), ""), "\n"), NewText: strings.Join(append(hunk.Without(diff.Remove), ""), "\n")}
}

func checkNewLines(doc *document, hunk patch.Hunk) error {
	e := asEdit(hunk)
	if err := refuseArtifacts(doc.name, e.OldText, e.NewText); err != nil {
		return fmt.Errorf("the new text %w%s", err, insistForPatch)
	}
	return e.checkEncoding(doc)
}

// settle returns the hunks that change something, in the file's order. A hunk that fits twice goes to the first
// place after the hunk before it, as models expect. With nothing before it, the first place would be a guess.
func settle(placed []placedHunk) ([]placedHunk, error) {
	for i, h := range placed {
		ruledOut := i+1 < len(placed) && h.start < placed[i+1].start && placed[i+1].start <= h.other
		if ruledOut {
			placed[i].other = 0
		} else if i == 0 && h.other > 0 {
			return nil, fmt.Errorf("hunk 1: its lines match at line %d and again at line %d. Add context, or an earlier line after @@, to make it unique", h.start+1, h.other+1)
		}
	}
	placed = slices.DeleteFunc(placed, placedHunk.onlyContext)
	slices.SortStableFunc(placed, func(a, b placedHunk) int { return cmp.Compare(a.changed().start, b.changed().start) })
	for i := 1; i < len(placed); i++ {
		if before, h := placed[i-1], placed[i]; h.changed().start < before.changed().end {
			return nil, fmt.Errorf("hunks %d and %d both change line %d: make them one hunk", before.number, h.number, h.changed().start+1)
		}
	}
	return placed, nil
}

// tolerances is the number of ways in which [lineKey] compares lines.
const tolerances = 4

// lineKey is equal for lines that match: exactly, but for spaces at their ends, but for all spacing, or but for look-alikes too.
func lineKey(line string, tolerance int) string {
	switch tolerance {
	case 0:
		return line
	case 1:
		return strings.TrimRight(line, " \t\r")
	case 2:
		return collapseSpaces(line)
	}
	return collapseSpaces(foldLookAlikes(strings.ToValidUTF8(line, "\uFFFD")))
}

// lineIndex finds runs of lines in a file.
type lineIndex struct {
	// lines have no endings.
	lines []string
	// keys are made when they are first needed.
	keys [tolerances][]string
}

func newLineIndex(text string) *lineIndex {
	if text == "" {
		return &lineIndex{}
	}
	return &lineIndex{lines: splitLines(plain.WithLF(text))}
}

// find returns the first two starts from a line on, at the least tolerance that gives any.
func (x *lineIndex) find(wanted []string, from int) (starts []int) {
	for tolerance := 0; tolerance < tolerances && len(starts) == 0; tolerance++ {
		keysOf := func(lines []string) (keys []string) {
			for _, line := range lines {
				keys = append(keys, lineKey(line, tolerance))
			}
			return keys
		}
		if x.keys[tolerance] == nil {
			x.keys[tolerance] = keysOf(x.lines)
		}
		starts = firstTwoRuns(x.keys[tolerance], keysOf(wanted), max(from, 0))
	}
	return starts
}

// firstTwoRuns is the search of Knuth, Morris and Pratt, which stays quick in a file of equal lines.
func firstTwoRuns(have, want []string, from int) (starts []int) {
	if len(want) == 0 {
		return nil
	}
	// border[n] is the length of the longest run that both starts and ends want[:n], and is shorter.
	border := make([]int, len(want)+1)
	extend := func(matched int, line string) int {
		for matched == len(want) || want[matched] != line {
			if matched == 0 {
				return 0
			}
			matched = border[matched]
		}
		return matched + 1
	}
	for n := 1; n < len(want); n++ {
		border[n+1] = extend(border[n], want[n])
	}
	for at, matched := from, 0; at < len(have) && len(starts) < 2; at++ {
		matched = extend(matched, have[at])
		if matched == len(want) {
			starts = append(starts, at+1-matched)
		}
	}
	return starts
}

// findAnchor returns the line after an anchor, or 0. An anchor may be the start of a line.
// It may have served the hunk before, and so lie before from, but not before floor.
func (x *lineIndex) findAnchor(anchor string, from, floor int) int {
	for _, from := range []int{max(from, floor), floor} {
		if starts := x.find([]string{anchor}, from); len(starts) > 0 {
			return starts[0] + 1
		}
		if at := slices.IndexFunc(x.lines[from:], func(line string) bool { return startsWithWords(line, anchor) }); at >= 0 {
			return from + at + 1
		}
	}
	return 0
}

// startsWithWords takes "def run" for the start of "def run(self):", and not for that of "def run_all():".
func startsWithWords(line, start string) bool {
	rest, ok := strings.CutPrefix(strings.TrimSpace(line), strings.TrimSpace(start))
	return ok && strings.IndexAny(rest+" ", " ({[<:,") == 0
}

// place finds a hunk's lines after its anchors and after the hunk before it, which ends at from.
func (x *lineIndex) place(env *Env, hunk patch.Hunk, from int) (placedHunk, error) {
	h, anchored := placedHunk{Hunk: hunk}, 0
	for _, anchor := range hunk.Anchors {
		after := x.findAnchor(anchor, from, anchored)
		if after == 0 {
			return x.placeWithoutAnchor(env, hunk, anchor, anchored)
		}
		anchored = after
	}
	old := hunk.Without(diff.Add)
	if len(old) == 0 {
		h.start = anchored
		if anchored == 0 || hunk.AtEnd {
			h.start = len(x.lines)
		}
		return h, nil
	}
	from = max(from, anchored)
	if hunk.AtEnd {
		from = len(x.lines) - len(old)
	}
	if starts := x.findAsShown(env, old, from); len(starts) > 0 {
		h.start = starts[0]
		if anchored == 0 && len(starts) > 1 {
			h.other = starts[1]
		}
		return h, nil
	}
	// The hunk may be out of order, share context with the one before it, or repeat its anchor.
	starts := x.findAsShown(env, old, anchored-1)
	switch last := len(hunk.Lines) - 1; {
	case len(starts) == 1:
		h.start = starts[0]
		return h, nil
	case len(starts) > 1:
		return h, fmt.Errorf("its lines match at lines %d and %d, not where the patch puts them. Give the hunks in the file's order, with context that makes them unique", starts[0]+1, starts[1]+1)
	case len(old) > 1 && hunk.Lines[last] == diff.Line{Op: diff.Keep}: // A file's last newline looks like one more line.
		hunk.Lines = hunk.Lines[:last]
		if h, err := x.place(env, hunk, from); err == nil {
			return h, nil
		}
	}
	if starts = x.findAsShown(env, old, 0); len(starts) > 0 {
		return h, fmt.Errorf("its lines are at line %d, before its @@ line, which is line %d. After @@, give a line that comes before them", starts[0]+1, anchored)
	}
	return h, x.notFound(env, hunk, anchored)
}

// placeWithoutAnchor takes a hunk whose anchor is not found from a line on, if its own lines leave no doubt.
func (x *lineIndex) placeWithoutAnchor(env *Env, hunk patch.Hunk, anchor string, from int) (placedHunk, error) {
	old := hunk.Without(diff.Add)
	switch starts := x.findAsShown(env, old, 0); {
	case len(old) > 0 && len(starts) == 0:
		return placedHunk{}, x.notFound(env, hunk, from)
	case len(old) == 0 || len(starts) > 1 || starts[0] < from:
		return placedHunk{}, fmt.Errorf("the line after @@, %q, was not found, and without it the place is not clear. Copy a whole line, or add context",
			env.excerpt(anchor, 0, quotedLineBytes))
	default:
		return placedHunk{Hunk: hunk, start: starts[0]}, nil
	}
}

// findAsShown is find for a model that may know a secret's value, having written it.
func (x *lineIndex) findAsShown(env *Env, wanted []string, from int) []int {
	starts := x.find(wanted, from)
	if len(starts) > 0 {
		return starts
	}
	redacted := strings.Split(env.Secrets.Redact(strings.Join(wanted, "\n")), "\n")
	if len(redacted) != len(wanted) || slices.Equal(redacted, wanted) {
		return nil
	}
	return x.find(redacted, from)
}

func (x *lineIndex) notFound(env *Env, hunk patch.Hunk, from int) error {
	if len(x.lines) == 0 {
		return errors.New("the file is empty: give only lines with +")
	}
	if len(x.lines) == 1 && strings.Contains(x.lines[0], "\r") {
		return errors.New("the file's lines end in CR alone, so it is one line: call edit_file {path, old_text, new_text}")
	}
	text, e := strings.Join(x.lines, "\n")+"\n", asEdit(hunk)
	return quoteNearest(env, "its old text is not in the file."+likelyCause(text, e.OldText, e.NewText, "Its new text"), text, e.OldText, from)
}

// rewrite applies hunks that are in order. Context keeps its bytes, a new line ends like the line before it,
// and the file ends with a newline if it did.
func (x *lineIndex) rewrite(text string, placed []placedHunk) (rewritten, outcome string) {
	lines := slices.Collect(strings.Lines(text))
	endingAt := func(n int) string {
		n = min(n, len(lines)-1)
		if n > 0 && !strings.HasSuffix(lines[n], "\n") {
			n--
		}
		if n >= 0 && strings.HasSuffix(lines[n], "\r\n") {
			return "\r\n"
		}
		return "\n"
	}
	unended := text != "" && !strings.HasSuffix(text, "\n")
	if unended {
		lines[len(lines)-1] += endingAt(len(lines) - 1)
	}
	var result []string
	var all, reindented, ambiguous []int
	done := 0
	for _, h := range placed {
		result, done = append(result, lines[done:h.changed().start]...), h.changed().start
		all = append(all, len(result)+1)
		added, shifted := x.fit(h)
		if shifted {
			reindented = append(reindented, len(result)+1)
		}
		if h.other > 0 {
			ambiguous = append(ambiguous, len(result)+1)
		}
		at := h.start
		for _, line := range h.Lines {
			if line.Op == diff.Keep {
				at++
				continue
			}
			result, done = append(result, lines[done:at]...), at
			if line.Op == diff.Remove {
				at, done = at+1, at+1
			} else {
				result, added = append(result, added[0]+endingAt(max(at-1, 0))), added[1:]
			}
		}
	}
	rewritten = strings.Join(append(result, lines[done:]...), "")
	if unended {
		rewritten = strings.TrimSuffix(rewritten, "\n")
		if !strings.HasSuffix(text, "\r") {
			rewritten = strings.TrimSuffix(rewritten, "\r")
		}
	}
	return rewritten, atLines("at %s.", all) + atLines(" At %s, the old lines had another indentation, so the new ones were re-indented to fit.", reindented) +
		atLines(" At %s, a hunk that matches more than once went to the first place after the hunk before it.", ambiguous)
}

// atLines puts line numbers in a sentence, or returns nothing if there are none.
func atLines(sentence string, numbers []int) string {
	if len(numbers) == 0 {
		return ""
	}
	return fmt.Sprintf(sentence, nameLines(len(numbers), func(i int) int { return numbers[i] }))
}

// fit returns a hunk's added lines. They move to the file's indentation if the lines that they replace, or else their context, had to.
func (x *lineIndex) fit(h placedHunk) (added []string, reindented bool) {
	wanted := h.Without(diff.Add)
	found := x.lines[h.start : h.start+len(wanted)]
	differs := map[diff.Op]bool{}
	n := 0
	for _, line := range h.Lines {
		if line.Op == diff.Add {
			added = append(added, line.Text)
			continue
		}
		// Context without its mark has lost a space to it.
		if line.Op == diff.Keep && " "+indentOf(line.Text) == indentOf(found[n]) {
			wanted[n] = found[n]
		}
		if !plain.IsBlank(line.Text) {
			differs[line.Op] = differs[line.Op] || indentOf(wanted[n]) != indentOf(found[n])
		}
		n++
	}
	if removedDiffer, removes := differs[diff.Remove]; len(added) == 0 || !removedDiffer && (removes || !differs[diff.Keep]) {
		return added, false
	}
	fitted, ok := reindent(added, wanted, found, nearbyLines(x.lines, h.start))
	if !ok {
		return added, false
	}
	return fitted, !slices.Equal(fitted, added)
}
