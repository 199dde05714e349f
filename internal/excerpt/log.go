// Package excerpt picks the lines of a long log that its reader needs: failures with their context, rare lines, and both ends.
// It reads the log twice, in bounded memory.
package excerpt

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"iter"
)

const (
	// mostShapes bounds each table of a survey. A line that finds no room counts as rare.
	mostShapes = 50_000
	// A shape is rare up to rareCount lines, and common past commonCount.
	rareCount, commonCount = 5, 20
	// lineEnds is how much is read of each end of a line.
	lineEnds = 16 << 10
)

// Log is what a first reading shows of a log.
type Log struct {
	// Lines counts all lines.
	Lines int

	shapes map[uint64]*shape
	// origins counts the lines that are not routine by [originOf].
	origins map[uint64]int
	// failedTests has the names in Go's "--- FAIL" lines, which come long after a test's messages.
	failedTests map[string]bool
	// These count lines. Unlisted ones found no room in shapes.
	filled, routine, common, unlisted int
}

// shape stands for the lines that differ only in their numbers.
type shape struct {
	kind  kind
	count int
}

// Survey reads a log for the first time. An error ends it like the end of the text.
func Survey(text io.Reader) *Log {
	l := &Log{shapes: map[uint64]*shape{}, origins: map[uint64]int{}, failedTests: map[string]bool{}}
	for line := range lines(text) {
		l.Lines++
		if line = bytes.TrimSpace(line); len(line) == 0 {
			continue
		}
		l.filled++
		key := shapeOf(line)
		s := l.shapes[key]
		if s == nil {
			s = &shape{kind: classify(line)}
			if len(l.shapes) < mostShapes {
				l.shapes[key] = s
			} else if s.kind != routine {
				l.unlisted++
			}
		}
		s.count++
		if s.kind == routine {
			l.routine++
			continue
		}
		if origin := originOf(line); len(l.origins) < mostShapes || l.origins[origin] > 0 {
			l.origins[origin]++
		}
		if rest, ok := bytes.CutPrefix(line, []byte("--- FAIL: ")); ok && len(l.failedTests) < mostShapes {
			name, _, _ := bytes.Cut(rest[:min(len(rest), 300)], []byte(" "))
			l.failedTests[string(name)] = true
		}
	}
	for _, s := range l.shapes {
		if s.kind != routine && s.count > commonCount {
			l.common += s.count
		}
	}
	return l
}

// IsProgress reports whether much of the text tells of tests that pass, or of a build's steps.
func (l *Log) IsProgress() bool { return l.routine*4 > l.filled }

// IsRepetitive reports whether the text is progress, or nearly all its lines are like many others.
func (l *Log) IsRepetitive() bool { return l.IsProgress() || (l.routine+l.common)*10 > l.filled*9 }

// rarity tells whether few enough lines have a rare shape, and a rare origin, for that to set them apart.
func (l *Log) rarity() (byShape, byOrigin bool) {
	shapes, origins, few := l.unlisted, 0, min(l.filled/10, 150)
	for _, s := range l.shapes {
		if s.kind != routine && s.count <= rareCount {
			shapes += s.count
		}
	}
	for _, count := range l.origins {
		if count <= rareCount {
			origins += count
		}
	}
	return shapes <= few, origins <= few
}

// lines yields each line without its newline, and how many bytes of its middle were left out. A line is valid until the next.
func lines(text io.Reader) iter.Seq2[[]byte, int] {
	return func(yield func([]byte, int) bool) {
		reader := bufio.NewReaderSize(text, 4*lineEnds)
		var long []byte
		for dropped := 0; ; {
			line, err := reader.ReadSlice('\n')
			unfinished := errors.Is(err, bufio.ErrBufferFull)
			if unfinished || len(long) > 0 {
				long = append(long, line...)
				dropped += len(long) - 2*lineEnds
				long = append(long[:lineEnds], long[len(long)-lineEnds:]...)
				line = long
			}
			if unfinished {
				continue
			}
			if len(line) == 0 || !yield(bytes.TrimSuffix(line, []byte("\n")), dropped) || err != nil {
				return
			}
			long, dropped = long[:0], 0
		}
	}
}

// Skip returns what follows the first lines of a text.
func Skip(text io.Reader, lines int) io.Reader {
	reader := bufio.NewReader(text)
	for lines > 0 {
		switch _, err := reader.ReadSlice('\n'); {
		case err == nil:
			lines--
		case !errors.Is(err, bufio.ErrBufferFull):
			return reader
		}
	}
	return reader
}
