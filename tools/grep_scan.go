package tools

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/zettcode/zettcode/internal/notebook"
)

const (
	// scanBytes is how much of a file is searched at once.
	scanBytes = 64 << 10
	// maxScanBytes bounds a line and its context.
	maxScanBytes = 64 << 20
	// maxMultilineBytes bounds a file that is searched as a whole.
	maxMultilineBytes = 8 << 20
	// matchBytes is how much of a line a result shows.
	matchBytes = 400
)

var scanBuffers = sync.Pool{New: func() any { return new([scanBytes]byte) }}

// fileScan searches one file in pieces.
type fileScan struct {
	env           *Env
	pattern       *linePattern
	before, after int
	// keep is the most matching lines to return, and most the number at which counting stops.
	keep, most int

	fileMatches
	// passed counts the lines before the current position, and shown is the number of the last one in the results.
	passed, shown int
	// owed is the number of lines of context that the last match still gets.
	owed int
	// size is the bytes of all that is kept.
	size int
	// unread is the current piece of the file, until a match has had it searched for private keys.
	unread []byte
}

func (s *fileScan) file(ctx context.Context, path string) error {
	s.path = path
	file, err := openToScan(path)
	if err != nil {
		return err
	}
	defer file.Close()
	buffer := scanBuffers.Get().(*[scanBytes]byte)
	defer scanBuffers.Put(buffer)
	source := io.Reader(file)
	if notebook.Named(path) {
		if source, _, err = asCells(file); err != nil {
			return err
		}
	}
	return s.stream(ctx, source, buffer[:0])
}

var errBinary = errors.New("is a binary file, which grep skips: use grep -a, strings or pdftotext in the shell")

// stream keeps in the buffer the last lines searched, as context, and then what is still to be searched.
func (s *fileScan) stream(ctx context.Context, source io.Reader, buffer []byte) error {
	buffer, err := refill(source, buffer)
	if isPDF(buffer) {
		return errBinary
	}
	stored := encodingOf(buffer)
	buffer = slices.Delete(buffer, 0, len(stored.mark))
	if stored.utf16 != nil {
		source = stored.utf16.NewDecoder().Reader(io.MultiReader(bytes.NewReader(bytes.Clone(buffer)), source))
		buffer, err = refill(source, buffer[:0])
	}
	for from, checked := 0, 0; ; {
		ended := errors.Is(err, io.EOF)
		s.unread = buffer
		switch {
		case err != nil && !ended:
			return err
		case bytes.IndexByte(buffer[checked:], 0) >= 0:
			return errBinary
		case ended && s.pattern.spansLines:
			s.whole(ctx, buffer)
			return ctx.Err()
		case ended:
			s.lines(ctx, buffer, from)
			return ctx.Err()
		}
		if !s.pattern.spansLines {
			end := max(bytes.LastIndexByte(buffer, '\n')+1, from)
			counted := s.lines(ctx, buffer[:end], from)
			s.passed += bytes.Count(buffer[counted:end], []byte{'\n'})
			keep := linesBack(buffer, end, s.before)
			buffer, from = buffer[:copy(buffer, buffer[keep:])], end-keep
		}
		checked = len(buffer)
		switch {
		case s.count == s.most || ctx.Err() != nil:
			return ctx.Err()
		case s.pattern.spansLines && len(buffer) > maxMultilineBytes:
			return fmt.Errorf("is over %d MB, which is too much for a search across lines", maxMultilineBytes>>20)
		case len(buffer) > maxScanBytes:
			return fmt.Errorf("has a line of over %d MB: use a shell command", maxScanBytes>>20)
		}
		buffer, err = refill(source, slices.Grow(buffer, max(len(buffer), 1)))
	}
}

// refill reads until the buffer is full, or fails with io.EOF.
func refill(source io.Reader, buffer []byte) ([]byte, error) {
	n, err := io.ReadFull(source, buffer[len(buffer):cap(buffer)])
	if errors.Is(err, io.ErrUnexpectedEOF) {
		err = io.EOF
	}
	return buffer[:len(buffer)+n], err
}

// lines searches whole lines from an offset. It returns how far it has counted them.
func (s *fileScan) lines(ctx context.Context, text []byte, at int) int {
	var next [maxLiterals]int // where each literal is found next, plus 1
	for at < len(text) && s.count < s.most && ctx.Err() == nil {
		if s.owed == 0 && s.pattern.literals != nil {
			found := len(text)
			for i := range s.pattern.literals {
				if next[i] <= at {
					next[i] = s.pattern.literals[i].index(text, at) + 1
				}
				found = min(found, next[i]-1)
			}
			if found == len(text) {
				break
			}
			skipped := text[at : at+bytes.LastIndexByte(text[at:found], '\n')+1]
			s.passed += bytes.Count(skipped, []byte{'\n'})
			at += len(skipped)
		}
		line, _, _ := bytes.Cut(text[at:], []byte{'\n'})
		s.passed++
		start := at
		at = min(at+len(line)+1, len(text))
		if !s.pattern.seesCR {
			line = bytes.TrimSuffix(line, []byte{'\r'})
		}
		if found := s.pattern.find(ctx, line); found != nil {
			s.addMatch(text[:start], line, span{found[0], found[1]})
		} else {
			s.addContext(line)
		}
	}
	return at
}

// whole searches a file for a pattern that spans lines. Each line that a match touches counts.
func (s *fileScan) whole(ctx context.Context, text []byte) {
	if !s.pattern.seesCR && bytes.IndexByte(text, '\r') >= 0 {
		text = bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n"))
	}
	matches, at := s.pattern.findAcrossLines(ctx, text, s.most), 0
	for line := range bytes.Lines(text) {
		for len(matches) > 0 && matches[0].end <= at {
			matches = matches[1:]
		}
		if len(matches) == 0 && s.owed == 0 || s.count == s.most {
			return
		}
		s.passed++
		if len(matches) > 0 && matches[0].start < at+len(line) {
			s.addMatch(text[:at], line, span{max(matches[0].start-at, 0), matches[0].end - at})
		} else {
			s.addContext(line)
		}
		at += len(line)
	}
}

// addContext adds the current line to the last match, if that is owed it.
func (s *fileScan) addContext(line []byte) {
	if s.owed > 0 {
		s.kept[len(s.kept)-1].text += s.format('-', s.passed, line, 0)
		s.owed--
	}
}

// addMatch counts the current line, and keeps it while there is room.
func (s *fileScan) addMatch(earlier, line []byte, found span) {
	s.count++
	s.owed = 0
	if s.count > s.keep || s.size > pageBytes {
		return
	}
	if s.count == 1 {
		s.env.Secrets.Dotenvs().Add(s.path)
	}
	s.env.Secrets.AddPrivateKeys(s.unread)
	s.unread = nil
	text := ""
	number := max(s.passed-s.before, s.shown+1)
	if s.before+s.after > 0 && s.shown > 0 && number > s.shown+1 {
		text = "--\n"
	}
	for context := range bytes.Lines(earlier[linesBack(earlier, len(earlier), s.passed-number):]) {
		text += s.format('-', number, context, 0)
		number++
	}
	text += s.format(':', s.passed, line, found.start)
	s.kept, s.owed = append(s.kept, match{s.passed, text, s.count <= fewMatches && defines(line, found)}), s.after
}

func (s *fileScan) format(separator rune, number int, line []byte, column int) string {
	text := fmt.Sprintf("%d%c%s\n", number, separator, s.env.excerpt(string(bytes.TrimRight(line, "\r\n")), column, matchBytes))
	s.shown, s.size = number, s.size+len(text)
	return text
}

// linesBack returns the start of the line that is count lines before the one at offset.
func linesBack(text []byte, offset, count int) int {
	for ; count > 0 && offset > 0; count-- {
		offset = bytes.LastIndexByte(text[:offset-1], '\n') + 1
	}
	return offset
}
