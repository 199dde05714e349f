package tools

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/zettcode/zettcode/internal/walk"
)

const (
	// scanBytes is how much of a file is searched at once.
	scanBytes = 64 << 10
	// maxScanBytes bounds a line and its context.
	maxScanBytes = 64 << 20
	// matchBytes is how much of a line a result shows.
	matchBytes = 400
)

var scanBuffers = sync.Pool{New: func() any { return new([scanBytes]byte) }}

// fileScan searches one file in pieces.
type fileScan struct {
	env     *Env
	pattern *linePattern
	context int
	name    string

	// results has an element for each matching line, with the context that no earlier one shows.
	results []string
	// passed counts the lines before the current position, and shown is the number of the last one in the results.
	passed, shown int
	// owed is the number of lines of context that the last match still gets.
	owed int
}

func (s *fileScan) file(ctx context.Context, entry walk.Entry) error {
	file, err := openToScan(entry.Path)
	if err != nil {
		return err
	}
	defer file.Close()
	buffer := scanBuffers.Get().(*[scanBytes]byte)
	defer scanBuffers.Put(buffer)
	err = s.stream(ctx, file, buffer[:0])
	if !errors.Is(err, errBinary) {
		return err
	}
	if entry.Rel == "" { // it was asked for by name
		return fmt.Errorf("%s %w, which grep skips", s.name, err)
	}
	return nil
}

var errBinary = errors.New("is a binary file")

// stream keeps in the buffer the last lines searched, as context, and then what is still to be searched.
func (s *fileScan) stream(ctx context.Context, source io.Reader, buffer []byte) error {
	buffer, err := refill(source, buffer)
	stored := encodingOf(buffer)
	buffer = slices.Delete(buffer, 0, len(stored.mark))
	if stored.utf16 != nil {
		source = stored.utf16.NewDecoder().Reader(io.MultiReader(bytes.NewReader(bytes.Clone(buffer)), source))
		buffer, err = refill(source, buffer[:0])
	}
	for from, checked := 0, 0; ; {
		ended := errors.Is(err, io.EOF)
		switch {
		case err != nil && !ended:
			return err
		case bytes.IndexByte(buffer[checked:], 0) >= 0:
			if len(s.results) > 0 {
				return nil
			}
			return errBinary
		case ended:
			s.lines(ctx, buffer, from)
			return ctx.Err()
		}
		end := max(bytes.LastIndexByte(buffer, '\n')+1, from)
		counted := s.lines(ctx, buffer[:end], from)
		if len(s.results) > maxMatches || ctx.Err() != nil {
			return ctx.Err()
		}
		s.passed += bytes.Count(buffer[counted:end], []byte{'\n'})
		keep := linesBack(buffer, end, s.context)
		buffer = buffer[:copy(buffer, buffer[keep:])]
		from, checked = end-keep, len(buffer)
		if len(buffer) > maxScanBytes {
			return fmt.Errorf("%s has a line of over %d MB: use a shell command", s.name, maxScanBytes>>20)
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
	for at < len(text) && len(s.results) <= maxMatches && ctx.Err() == nil {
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
		s.line(ctx, text[:at], line)
		at = min(at+len(line)+1, len(text))
	}
	return at
}

// line adds the current line to the results if it matches or is owed as context.
func (s *fileScan) line(ctx context.Context, before, line []byte) {
	if !s.pattern.seesCR {
		line = bytes.TrimSuffix(line, []byte{'\r'})
	}
	column := s.pattern.find(ctx, line)
	if column < 0 {
		if s.owed > 0 {
			s.results[len(s.results)-1] += "\n" + s.format('-', s.passed, line, 0)
			s.owed--
		}
		return
	}
	result := ""
	number := max(s.passed-s.context, s.shown+1)
	if s.context > 0 && s.shown > 0 && number > s.shown+1 {
		result = "--\n"
	}
	for earlier := range bytes.Lines(before[linesBack(before, len(before), s.passed-number):]) {
		result += s.format('-', number, earlier, 0) + "\n"
		number++
	}
	s.results, s.owed = append(s.results, result+s.format(':', s.passed, line, column)), s.context
}

func (s *fileScan) format(separator rune, number int, line []byte, column int) string {
	s.shown = number
	text := s.env.excerpt(string(bytes.TrimRight(line, "\r\n")), column, matchBytes)
	return fmt.Sprintf("%s%c%d%c%s", s.name, separator, number, separator, text)
}

// linesBack returns the start of the line that is count lines before the one at offset.
func linesBack(text []byte, offset, count int) int {
	for ; count > 0 && offset > 0; count-- {
		offset = bytes.LastIndexByte(text[:offset-1], '\n') + 1
	}
	return offset
}
