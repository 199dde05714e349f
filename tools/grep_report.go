package tools

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/zettcode/zettcode/internal/plain"
)

func (f *findings) total() (lines int) {
	for _, file := range f.files {
		lines += file.Count
	}
	return lines
}

func reportCounts(found *findings) Result {
	total := plain.Count(found.total(), "matching line")
	if found.oneFile {
		return found.result(total+".\n", total)
	}
	result := found.list(func(file fileMatches) string { return fmt.Sprintf("%s:%d", file.name, file.Count) })
	if len(found.files) > 1 && found.last.Load() == nil {
		result.Text += fmt.Sprintf("[%s in %s.]\n", total, result.Display.Summary)
	}
	return result
}

// reportLines names each file once, above its lines. One that has more than are shown gets its count.
func reportLines(found *findings) Result {
	shares := shareRoom(found.files)
	if shares == nil {
		result := found.list(func(file fileMatches) string { return file.name + ":" + file.counted() })
		result.Text = "[Too many files match to show their lines. These are their counts.]\n" + result.Text
		return result
	}
	var text strings.Builder
	shown := 0
	for i, file := range found.files {
		switch {
		case shares[i] < file.Count && found.oneFile:
			fmt.Fprintf(&text, "[The first %d of %s matching lines:]\n", shares[i], file.counted())
		case shares[i] < file.Count:
			fmt.Fprintf(&text, "%s (%d of %s)\n", file.name, shares[i], file.counted())
		case !found.oneFile:
			text.WriteString(file.name + "\n")
		}
		for _, match := range file.Kept[:shares[i]] {
			text.WriteString(match.Text)
		}
		shown += shares[i]
	}
	if shown == found.total() {
		return found.result(text.String(), plain.Count(shown, "result"))
	}
	text.WriteString("[Not all lines are shown. For the rest, narrow the pattern or the path.]\n")
	return found.result(text.String(), "over "+plain.Count(shown, "result"))
}

// shareRoom returns how many matches of each file fit in a result, or nil if there are too many files.
// The files take turns, so that none crowds out the others.
func shareRoom(files []fileMatches) []int {
	const countBytes = len(" (200 of over 10000)\n")
	matches, lines, size := maxMatches, pageLines-len(files), pageBytes
	for _, file := range files {
		size -= len(file.name) + countBytes
	}
	if len(files) > maxMatches || size < 0 {
		return nil
	}
	shares := make([]int, len(files))
	for turn := range maxMatches {
		for i, file := range files {
			if turn >= len(file.Kept) {
				continue
			}
			text := file.Kept[turn].Text
			matches, lines, size = matches-1, lines-plain.CountLines(text), size-len(text)
			if first := turn == 0 && i == 0; !first && min(matches, lines, size) < 0 {
				return shares
			}
			shares[i]++
		}
	}
	return shares
}

func (f fileMatches) counted() string {
	if f.Count > maxCounted {
		return "over " + strconv.Itoa(maxCounted)
	}
	return strconv.Itoa(f.Count)
}
