package diff

import (
	"bytes"
	"fmt"
	"strings"
)

// The most bytes of hunks that a [Budget] keeps of one file, and of all.
const (
	MaxFile  = 4 << 20
	MaxTotal = 32 << 20
)

// omittedFormat stands for hunks that are left out, with their numbers of added and removed lines.
const omittedFormat = "\\ Not shown: +%d -%d\n"

// Budget collects a diff of several files in bounded memory. Every file stays in it. One that does not fit
// keeps its header and its counts, and loses all of its hunks, since a cut could leave half a secret.
type Budget struct {
	text strings.Builder
	// hunks and counts are those of the current file, and line is the start of its next line.
	hunks, line []byte
	counts      Counts
	tooLarge    bool
}

// Write takes the next piece of the diff. It never fails.
func (b *Budget) Write(piece []byte) (int, error) {
	for part := range bytes.Lines(piece) {
		if len(b.line) <= MaxFile {
			b.line = append(b.line, part...)
		}
		if part[len(part)-1] == '\n' {
			b.addLine(b.line)
			b.line = b.line[:0]
		}
	}
	return len(piece), nil
}

func (b *Budget) addLine(line []byte) {
	if bytes.HasPrefix(line, []byte(fileStart)) {
		b.endFile()
	}
	if len(b.hunks) == 0 && !b.tooLarge && !bytes.HasPrefix(line, []byte("@@ ")) {
		b.text.Write(line)
		return
	}
	switch Op(line[0]) {
	case Add:
		b.counts.Added++
	case Remove:
		b.counts.Removed++
	case Keep:
	default:
		if omitted, ok := parseOmitted(string(line)); ok {
			b.counts = b.counts.Plus(omitted)
		}
	}
	b.tooLarge = b.tooLarge || len(b.hunks)+len(line) > min(MaxFile, MaxTotal-b.text.Len())
	if !b.tooLarge {
		b.hunks = append(b.hunks, line...)
	}
}

func (b *Budget) endFile() {
	if b.tooLarge {
		fmt.Fprintf(&b.text, omittedFormat, b.counts.Added, b.counts.Removed)
	} else {
		b.text.Write(b.hunks)
	}
	b.hunks, b.counts, b.tooLarge = b.hunks[:0], Counts{}, false
}

// String returns the diff, once all of it is written.
func (b *Budget) String() string {
	b.endFile()
	return b.text.String()
}

// CountCut replaces the [Cut] that ends a diff by how much of the whole is missing. It stays if no whole changed line is.
func CountCut(unified string, whole Counts) string {
	shown, isCut := strings.CutSuffix(unified, "\n"+Cut)
	if !isCut {
		return unified
	}
	counts := Total(shown + "\n")
	if counts == whole {
		return unified
	}
	return shown + "\n" + fmt.Sprintf(omittedFormat, whole.Added-counts.Added, whole.Removed-counts.Removed)
}

func parseOmitted(line string) (omitted Counts, ok bool) {
	if !strings.HasPrefix(line, `\ Not`) {
		return omitted, false
	}
	_, err := fmt.Sscanf(line, omittedFormat, &omitted.Added, &omitted.Removed)
	return omitted, err == nil
}
