package textfile

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/zettcode/zettcode/internal/images"
)

// LineReader reads lines of any length in constant memory. After an error it acts as if the file had ended.
type LineReader struct {
	text *bufio.Reader
	// Count is the number of lines read or skipped.
	Count int
	Err   error
}

// NewLineReader refuses a binary file, with an error that tells a model how to read it.
func NewLineReader(name string, source io.Reader, size int64) (*LineReader, error) {
	bufferSize := int(min(max(size, sniffBytes), 256<<10))
	text := bufio.NewReaderSize(source, bufferSize)
	start, err := text.Peek(sniffBytes)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	isImage, stored := images.Sniff(start), EncodingOf(start)
	_, _ = text.Discard(len(stored.Mark)) // it is in the buffer
	if stored.IsUTF16() {
		text = bufio.NewReaderSize(stored.Reader(text), bufferSize)
		start, _ = text.Peek(sniffBytes) // a later read meets the error again
	}
	switch {
	case !IsBinary(start):
		return &LineReader{text: text}, nil
	case IsPDF(start):
		return nil, fmt.Errorf("%s is a PDF (%d bytes): get its text with a shell command such as pdftotext -layout FILE -", name, size)
	case isImage:
		return nil, fmt.Errorf("%s is an image (%d bytes): use view_image, if you have that tool", name, size)
	}
	return nil, fmt.Errorf("%s is a binary file (%d bytes): inspect it with a shell command such as file, strings or xxd", name, size)
}

// More reports whether there is another line.
func (r *LineReader) More() bool {
	if r.Err != nil {
		return false
	}
	_, err := r.text.Peek(1)
	r.note(err)
	return err == nil
}

func (r *LineReader) note(err error) {
	if err != nil && !errors.Is(err, io.EOF) {
		r.Err = err
	}
}

// Next returns the first keep bytes of a line, and its length, both without the line ending.
func (r *LineReader) Next(keep int) (line string, length int) {
	r.Count++
	var kept []byte
	for {
		part, more, err := r.text.ReadLine()
		r.note(err)
		kept = append(kept, part[:min(len(part), keep-len(kept))]...)
		length += len(part)
		if !more {
			return string(kept), length
		}
	}
}

// Skip passes over lines until count is reached. Whole buffers go at once, up to their last line ending.
func (r *LineReader) Skip(count int) {
	for r.Count < count && r.More() {
		buffer, _ := r.text.Peek(r.text.Buffered())
		switch lines := bytes.Count(buffer, []byte{'\n'}); {
		case lines == 0:
			r.Next(0)
		case lines <= count-r.Count:
			_, _ = r.text.Discard(bytes.LastIndexByte(buffer, '\n') + 1)
			r.Count += lines
		default:
			for r.Count < count {
				r.Next(0)
			}
		}
	}
}

// SkipAll counts the remaining lines.
func (r *LineReader) SkipAll() { r.Skip(math.MaxInt) }
