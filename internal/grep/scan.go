package grep

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/zettcode/zettcode/internal/notebook"
	"github.com/zettcode/zettcode/internal/secrets"
	"github.com/zettcode/zettcode/internal/textfile"
)

const (
	// scanBytes is how much of a file is searched at once.
	scanBytes = 64 << 10
	// maxScanBytes bounds a line and its context.
	maxScanBytes = 64 << 20
	// maxMultilineBytes bounds a file that is searched as a whole.
	maxMultilineBytes = 8 << 20
	// LineBytes is how much of a line a result shows.
	LineBytes = 400
)

var scanBuffers = sync.Pool{New: func() any { return new([scanBytes]byte) }}

// Query is what to look for in each file, and how much of it to return.
type Query struct {
	Pattern *Pattern
	// Before and After are lines of context.
	Before, After int
	// Keep and KeepBytes bound the matches that are returned. Most is the number at which counting stops.
	Keep, KeepBytes, Most int
	Secrets               *secrets.Set
}

// Matches are what a query found in one file.
type Matches struct {
	Count int
	// Kept are the first ones.
	Kept []Match
}

// Match is a matching line.
type Match struct {
	Line int
	// Text is numbered and masked, and has the context that no earlier match shows.
	Text string
	// Defines means that the line starts a definition of what was searched for.
	Defines bool
}

// fileScan searches one file in pieces.
type fileScan struct {
	Query
	Matches
	path string
	// passed counts the lines before the current position, and shown is the number of the last one in the results.
	passed, shown int
	// owed is the number of lines of context that the last match still gets.
	owed int
	// size is the bytes of all that is kept.
	size int
	// unread is the current piece of the file, until a match has had it searched for private keys.
	unread []byte
}

// File searches a regular file. It can return matches and an error, if it did not get to the end.
func (q Query) File(ctx context.Context, path string) (Matches, error) {
	file, err := openToScan(path)
	if err != nil {
		return Matches{}, err
	}
	defer file.Close()
	buffer := scanBuffers.Get().(*[scanBytes]byte)
	defer scanBuffers.Put(buffer)
	source := io.Reader(file)
	if notebook.Named(path) {
		if source, _, err = notebook.Read(file, textfile.MaxBytes); err != nil {
			return Matches{}, err
		}
	}
	s := fileScan{Query: q, path: path}
	err = s.stream(ctx, source, buffer[:0])
	return s.Matches, err
}

// ErrBinary continues the name of the file.
var ErrBinary = errors.New("is a binary file, which grep skips: use grep -a, strings or pdftotext in the shell")

// stream keeps in the buffer the last lines searched, as context, and then what is still to be searched.
func (s *fileScan) stream(ctx context.Context, source io.Reader, buffer []byte) error {
	buffer, err := refill(source, buffer)
	if textfile.IsPDF(buffer) {
		return ErrBinary
	}
	stored := textfile.EncodingOf(buffer)
	buffer = slices.Delete(buffer, 0, len(stored.Mark))
	if stored.IsUTF16() {
		source = stored.Reader(io.MultiReader(bytes.NewReader(bytes.Clone(buffer)), source))
		buffer, err = refill(source, buffer[:0])
	}
	for from, checked := 0, 0; ; {
		ended := errors.Is(err, io.EOF)
		s.unread = buffer
		switch {
		case err != nil && !ended:
			return err
		case bytes.IndexByte(buffer[checked:], 0) >= 0:
			return ErrBinary
		case ended && s.Pattern.spansLines:
			s.whole(ctx, buffer)
			return ctx.Err()
		case ended:
			s.lines(ctx, buffer, from)
			return ctx.Err()
		}
		if !s.Pattern.spansLines {
			end := max(bytes.LastIndexByte(buffer, '\n')+1, from)
			counted := s.lines(ctx, buffer[:end], from)
			s.passed += bytes.Count(buffer[counted:end], []byte{'\n'})
			keep := linesBack(buffer, end, s.Before)
			buffer, from = buffer[:copy(buffer, buffer[keep:])], end-keep
		}
		checked = len(buffer)
		switch {
		case s.Count == s.Most || ctx.Err() != nil:
			return ctx.Err()
		case s.Pattern.spansLines && len(buffer) > maxMultilineBytes:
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
	for at < len(text) && s.Count < s.Most && ctx.Err() == nil {
		if s.owed == 0 && s.Pattern.literals != nil {
			found := len(text)
			for i := range s.Pattern.literals {
				if next[i] <= at {
					next[i] = s.Pattern.literals[i].index(text, at) + 1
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
		if !s.Pattern.seesCR {
			line = bytes.TrimSuffix(line, []byte{'\r'})
		}
		if found := s.Pattern.find(ctx, line); found != nil {
			s.addMatch(text[:start], line, span{found[0], found[1]})
		} else {
			s.addContext(line)
		}
	}
	return at
}

// whole searches a file for a pattern that spans lines. Each line that a match touches counts.
func (s *fileScan) whole(ctx context.Context, text []byte) {
	if !s.Pattern.seesCR && bytes.IndexByte(text, '\r') >= 0 {
		text = bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n"))
	}
	matches, at := s.Pattern.findAcrossLines(ctx, text, s.Most), 0
	for line := range bytes.Lines(text) {
		for len(matches) > 0 && matches[0].end <= at {
			matches = matches[1:]
		}
		if len(matches) == 0 && s.owed == 0 || s.Count == s.Most {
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
		s.Kept[len(s.Kept)-1].Text += s.format('-', s.passed, line, 0)
		s.owed--
	}
}

// addMatch counts the current line, and keeps it while there is room.
func (s *fileScan) addMatch(earlier, line []byte, found span) {
	s.Count++
	s.owed = 0
	if s.Count > s.Keep || s.size > s.KeepBytes {
		return
	}
	if s.Count == 1 {
		s.Secrets.Files().Add(s.path)
	}
	s.Secrets.AddPrivateKeys(s.unread)
	s.unread = nil
	text := ""
	number := max(s.passed-s.Before, s.shown+1)
	if s.Before+s.After > 0 && s.shown > 0 && number > s.shown+1 {
		text = "--\n"
	}
	for context := range bytes.Lines(earlier[linesBack(earlier, len(earlier), s.passed-number):]) {
		text += s.format('-', number, context, 0)
		number++
	}
	text += s.format(':', s.passed, line, found.start)
	s.Kept, s.owed = append(s.Kept, Match{s.passed, text, s.Count <= FewMatches && defines(line, found)}), s.After
}

func (s *fileScan) format(separator rune, number int, line []byte, column int) string {
	text := fmt.Sprintf("%d%c%s\n", number, separator, s.Secrets.Excerpt(string(bytes.TrimRight(line, "\r\n")), column, LineBytes))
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
