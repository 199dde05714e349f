package tools

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/zettcode/zettcode/internal/images"
)

// lineReader reads lines of any length in constant memory. After an error it acts as if the file had ended.
type lineReader struct {
	*bufio.Reader
	// count is the number of lines read or skipped.
	count int
	err   error
}

func newLineReader(name string, source io.Reader, size int64) (*lineReader, error) {
	bufferSize := int(min(max(size, sniffBytes), 256<<10))
	text := bufio.NewReaderSize(source, bufferSize)
	start, err := text.Peek(sniffBytes)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	isImage, stored := images.Sniff(start), encodingOf(start)
	_, _ = text.Discard(len(stored.mark)) // it is in the buffer
	if stored.utf16 != nil {
		text = bufio.NewReaderSize(stored.utf16.NewDecoder().Reader(text), bufferSize)
		start, _ = text.Peek(sniffBytes) // a later read meets the error again
	}
	switch {
	case !isBinary(start):
		return &lineReader{Reader: text}, nil
	case isPDF(start):
		return nil, fmt.Errorf("%s is a PDF (%d bytes): get its text with a shell command such as pdftotext -layout FILE -", name, size)
	case isImage:
		return nil, fmt.Errorf("%s is an image (%d bytes): use view_image, if you have that tool", name, size)
	}
	return nil, fmt.Errorf("%s is a binary file (%d bytes): inspect it with a shell command such as file, strings or xxd", name, size)
}

func (r *lineReader) more() bool {
	if r.err != nil {
		return false
	}
	_, err := r.Peek(1)
	r.note(err)
	return err == nil
}

func (r *lineReader) note(err error) {
	if err != nil && !errors.Is(err, io.EOF) {
		r.err = err
	}
}

// next returns the first keep bytes of a line, and its length, both without the line ending.
func (r *lineReader) next(keep int) (line string, length int) {
	r.count++
	var kept []byte
	for {
		part, more, err := r.ReadLine()
		r.note(err)
		kept = append(kept, part[:min(len(part), keep-len(kept))]...)
		length += len(part)
		if !more {
			return string(kept), length
		}
	}
}

// skip passes over lines until count is reached. Whole buffers go at once, up to their last line ending.
func (r *lineReader) skip(count int) {
	for r.count < count && r.more() {
		buffer, _ := r.Peek(r.Buffered())
		switch lines := bytes.Count(buffer, []byte{'\n'}); {
		case lines == 0:
			r.next(0)
		case lines <= count-r.count:
			_, _ = r.Discard(bytes.LastIndexByte(buffer, '\n') + 1)
			r.count += lines
		default:
			for r.count < count {
				r.next(0)
			}
		}
	}
}

func (r *lineReader) skipAll() { r.skip(math.MaxInt) }
