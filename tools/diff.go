package tools

import (
	"fmt"
	"slices"
	"sort"
	"strings"

	"github.com/aymanbagabas/go-udiff"
	"github.com/aymanbagabas/go-udiff/lcs"

	"github.com/zettcode/zettcode/messages"
)

// describeChange returns a unified diff for people, and the numbers of lines added and removed.
func describeChange(name, before, after string) messages.Display {
	// udiff passes over the text once for each edit that it prints, and a display has no room for more than these.
	const maxEdits = 300
	old, changed := slices.Collect(strings.Lines(before)), slices.Collect(strings.Lines(after))
	var (
		edits          []udiff.Edit
		added, removed int
		line, offset   int
	)
	offsetOf := func(target int) int {
		for ; line < target; line++ {
			offset += len(old[line])
		}
		return offset
	}
	changes := diffLines(old, changed)
	for _, d := range changes {
		added, removed = added+d.ReplEnd-d.ReplStart, removed+d.End-d.Start
		if len(edits) < maxEdits {
			edits = append(edits, udiff.Edit{Start: offsetOf(d.Start), End: offsetOf(d.End), New: strings.Join(changed[d.ReplStart:d.ReplEnd], "")})
		}
	}
	// The edits are in order and within bounds, so this cannot fail.
	diff, _ := udiff.ToUnified(name, name, before[:offsetOf(min(line+udiff.DefaultContextLines, len(old)))], edits, udiff.DefaultContextLines)
	if len(changes) > maxEdits {
		diff += diffCut
	}
	return messages.Display{Summary: fmt.Sprintf("+%d -%d", added, removed), Diff: withLF(diff), Quiet: true}
}

const diffCut = "\\ The rest of the diff is not shown\n"

// diffLines splits the work at lines that are surely unchanged, because lcs gives up after 100 differences.
func diffLines(old, changed []string) []lcs.Diff {
	start, end := commonEnds(old, changed)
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

// commonEnds counts the elements that a and b share at their start, and then at their end.
func commonEnds[T comparable](a, b []T) (start, end int) {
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
	places := make(map[string]anchor, len(old)-start)
	for i := start; i < len(old); i++ {
		place := anchor{i, absent}
		if _, ok := places[old[i]]; ok {
			place.changed = repeated
		}
		places[old[i]] = place
	}
	partner := slices.Repeat([]int{absent}, len(old))
	for j := start; j < len(changed); j++ {
		if place, ok := places[changed[j]]; ok && place.changed != repeated {
			if partner[place.old] == absent {
				partner[place.old] = j
			} else {
				partner[place.old] = repeated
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
