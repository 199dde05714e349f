// Package diff compares texts line by line.
package diff

import (
	"slices"
	"sort"
	"strings"

	"github.com/aymanbagabas/go-udiff"
	"github.com/aymanbagabas/go-udiff/lcs"
)

// Cut ends a diff that is not whole.
const Cut = "\\ The rest of the diff is not shown\n"

// Unified returns a diff for people, labelled from and to, and the numbers of lines added and removed.
func Unified(from, to, before, after string) (text string, added, removed int) {
	// udiff passes over the text once for each edit that it prints, and a display has no room for more than these.
	const maxEdits = 300
	old, changed := slices.Collect(strings.Lines(before)), slices.Collect(strings.Lines(after))
	var (
		edits        []udiff.Edit
		line, offset int
	)
	offsetOf := func(target int) int {
		for ; line < target; line++ {
			offset += len(old[line])
		}
		return offset
	}
	changes := Lines(old, changed)
	for _, d := range changes {
		added, removed = added+d.ReplEnd-d.ReplStart, removed+d.End-d.Start
		if len(edits) < maxEdits {
			edits = append(edits, udiff.Edit{Start: offsetOf(d.Start), End: offsetOf(d.End), New: strings.Join(changed[d.ReplStart:d.ReplEnd], "")})
		}
	}
	// The edits are in order and within bounds, so this cannot fail.
	text, _ = udiff.ToUnified(from, to, before[:offsetOf(min(line+udiff.DefaultContextLines, len(old)))], edits, udiff.DefaultContextLines)
	if len(changes) > maxEdits {
		text = CountCut(text+Cut, Counts{added, removed})
	}
	return text, added, removed
}

// Lines returns the differences. It splits the work at lines that are surely unchanged, because lcs gives up after 100 differences.
func Lines(old, changed []string) []lcs.Diff {
	start, end := CommonEnds(old, changed)
	old, changed = old[:len(old)-end], changed[:len(changed)-end]
	var diffs []lcs.Diff
	from := anchor{start, start}
	for _, to := range append(anchors(old, changed, start), anchor{len(old), len(changed)}) {
		if a, b := old[from.old:to.old], changed[from.changed:to.changed]; !slices.Equal(a, b) {
			for _, d := range lcs.DiffLines(a, b) {
				diffs = append(diffs, lcs.Diff{Start: from.old + d.Start, End: from.old + d.End, ReplStart: from.changed + d.ReplStart, ReplEnd: from.changed + d.ReplEnd})
			}
		}
		from = anchor{to.old + 1, to.changed + 1}
	}
	return diffs
}

// CommonEnds counts the elements that a and b share at their start, and then at their end.
func CommonEnds[T comparable](a, b []T) (start, end int) {
	shorter := min(len(a), len(b))
	for start < shorter && a[start] == b[start] {
		start++
	}
	for end < shorter-start && a[len(a)-1-end] == b[len(b)-1-end] {
		end++
	}
	return start, end
}

// anchor is the position of one line in both texts.
type anchor struct{ old, changed int }

// anchors returns the longest series of lines, from start on, that each text has once and both have in the same order.
func anchors(old, changed []string, start int) []anchor {
	const repeated, absent = -1, -2
	positions := make(map[string]anchor, len(old)-start)
	for i := start; i < len(old); i++ {
		position := anchor{i, absent}
		if _, ok := positions[old[i]]; ok {
			position.changed = repeated
		}
		positions[old[i]] = position
	}
	partner := slices.Repeat([]int{absent}, len(old))
	for j := start; j < len(changed); j++ {
		if position, ok := positions[changed[j]]; ok && position.changed != repeated {
			if partner[position.old] == absent {
				partner[position.old] = j
			} else {
				partner[position.old] = repeated
			}
		}
	}
	// ends[n] is the old line that ends the best series of n+1 anchors so far.
	var ends []int
	previous := make([]int, len(old))
	for i, j := range partner {
		if j < 0 {
			continue
		}
		n := sort.Search(len(ends), func(n int) bool { return partner[ends[n]] > j })
		if n > 0 {
			previous[i] = ends[n-1]
		}
		if n == len(ends) {
			ends = append(ends, i)
		}
		ends[n] = i
	}
	series := make([]anchor, len(ends))
	for n := range slices.Backward(series) {
		if n < len(ends)-1 {
			ends[n] = previous[ends[n+1]]
		}
		series[n] = anchor{ends[n], partner[ends[n]]}
	}
	return series
}
