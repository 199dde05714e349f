package textedit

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
	"github.com/zettcode/zettcode/internal/secrets"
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

// ApplyHunks returns the file's masked text with the hunks applied, and tells the model where they went.
func (f File) ApplyHunks(ctx context.Context, hunks []patch.Hunk) (text, outcome string, err error) {
	if len(hunks) == 0 {
		return f.Masked.Text, "", nil
	}
	file := newLineIndex(f.Masked.Text)
	var placed []placedHunk
	var failures []error
	from := 0
	for i, hunk := range hunks {
		if err := ctx.Err(); err != nil {
			return "", "", err
		}
		at, err := file.place(f.Secrets, hunk, from)
		if err == nil {
			err = checkNewLines(f, hunk)
		}
		if err != nil {
			failures = append(failures, fmt.Errorf("%s, hunk %d: %w", f.Name, i+1, err))
			if len(failures) > mostFailures {
				break
			}
			continue
		}
		at.number, from = i+1, at.start+len(at.Without(diff.Add))
		placed = append(placed, at)
	}
	if len(failures) > 0 {
		return "", "", FirstFew(failures)
	}
	if placed, err = settle(placed); err != nil {
		return "", "", fmt.Errorf("%s, %w", f.Name, err)
	}
	text, outcome = file.rewrite(f.Masked.Text, placed)
	return text, outcome, nil
}

// InsistForPatch ends the error of [RefuseArtifacts]. It names other tools, since a patch has no room for an option.
const InsistForPatch = ". If the file should really hold that, call write_file {path, content, verbatim: true} " +
	"or edit_file {path, old_text, new_text, verbatim: true}"

// FromHunk returns the edit that a hunk amounts to.
func FromHunk(hunk patch.Hunk) Edit {
	return Edit{OldText: strings.Join(append(hunk.Without(diff.Add), ""), "\n"), NewText: strings.Join(append(hunk.Without(diff.Remove), ""), "\n")}
}

func checkNewLines(f File, hunk patch.Hunk) error {
	e := FromHunk(hunk)
	if err := RefuseArtifacts(f.Name, e.OldText, e.NewText); err != nil {
		return fmt.Errorf("the new text %w%s", err, InsistForPatch)
	}
	return e.checkEncoding(f)
}

// mostFailures bounds the errors of the files of a patch, and of the hunks of a file. Each may quote 30 lines.
const mostFailures = 3

// FirstFew joins the errors of a patch.
func FirstFew(failures []error) error {
	if len(failures) > mostFailures {
		failures = append(failures[:mostFailures], errors.New("more of the patch fails too"))
	}
	return errors.Join(failures...)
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

// place finds a hunk's lines after its anchors and after the hunk before it, which ends at from.
func (x *lineIndex) place(known *secrets.Set, hunk patch.Hunk, from int) (placedHunk, error) {
	h, anchored := placedHunk{Hunk: hunk}, 0
	for _, anchor := range hunk.Anchors {
		after := x.findAnchor(anchor, from, anchored)
		if after == 0 {
			return x.placeWithoutAnchor(known, hunk, anchor, anchored)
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
	if starts := x.findAsShown(known, old, from); len(starts) > 0 {
		h.start = starts[0]
		if anchored == 0 && len(starts) > 1 {
			h.other = starts[1]
		}
		return h, nil
	}
	// The hunk may be out of order, share context with the one before it, or repeat its anchor.
	starts := x.findAsShown(known, old, anchored-1)
	switch last := len(hunk.Lines) - 1; {
	case len(starts) == 1:
		h.start = starts[0]
		return h, nil
	case len(starts) > 1:
		return h, fmt.Errorf("its lines match at lines %d and %d, not where the patch puts them. Give the hunks in the file's order, with context that makes them unique", starts[0]+1, starts[1]+1)
	case len(old) > 1 && hunk.Lines[last] == diff.Line{Op: diff.Keep}: // A file's last newline looks like one more line.
		hunk.Lines = hunk.Lines[:last]
		if h, err := x.place(known, hunk, from); err == nil {
			return h, nil
		}
	}
	if starts = x.findAsShown(known, old, 0); len(starts) > 0 {
		return h, fmt.Errorf("its lines are at line %d, before its @@ line, which is line %d. After @@, give a line that comes before them", starts[0]+1, anchored)
	}
	return h, x.notFound(known, hunk, anchored)
}

// placeWithoutAnchor takes a hunk whose anchor is not found from a line on, if its own lines leave no doubt.
func (x *lineIndex) placeWithoutAnchor(known *secrets.Set, hunk patch.Hunk, anchor string, from int) (placedHunk, error) {
	old := hunk.Without(diff.Add)
	switch starts := x.findAsShown(known, old, 0); {
	case len(old) > 0 && len(starts) == 0:
		return placedHunk{}, x.notFound(known, hunk, from)
	case len(old) == 0 || len(starts) > 1 || starts[0] < from:
		return placedHunk{}, fmt.Errorf("the line after @@, %q, was not found, and without it the place is not clear. Copy a whole line, or add context",
			known.Excerpt(anchor, 0, quotedLineBytes))
	default:
		return placedHunk{Hunk: hunk, start: starts[0]}, nil
	}
}

// findAsShown is find for a model that may know a secret's value, having written it.
func (x *lineIndex) findAsShown(known *secrets.Set, wanted []string, from int) []int {
	starts := x.find(wanted, from)
	if len(starts) > 0 {
		return starts
	}
	redacted := strings.Split(known.Redact(strings.Join(wanted, "\n")), "\n")
	if len(redacted) != len(wanted) || slices.Equal(redacted, wanted) {
		return nil
	}
	return x.find(redacted, from)
}

func (x *lineIndex) notFound(known *secrets.Set, hunk patch.Hunk, from int) error {
	if len(x.lines) == 0 {
		return errors.New("the file is empty: give only lines with +")
	}
	if len(x.lines) == 1 && strings.Contains(x.lines[0], "\r") {
		return errors.New("the file's lines end in CR alone, so it is one line: call edit_file {path, old_text, new_text}")
	}
	text, e := strings.Join(x.lines, "\n")+"\n", FromHunk(hunk)
	return quoteNearest(known, "its old text is not in the file."+likelyCause(text, e.OldText, e.NewText, "Its new text"), text, e.OldText, from)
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
