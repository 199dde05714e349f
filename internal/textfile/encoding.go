// Package textfile reads and writes text in the encoding that a file has, and tells it from binary data.
package textfile

import (
	"bytes"
	"errors"
	"io"
	"os"
	"syscall"

	textencoding "golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
)

// MaxBytes is the size of the largest file that is held in memory, as it is for an edit.
const MaxBytes = 64 << 20

// ReadFlags keep an open from waiting on a pipe that has just taken a file's place.
const ReadFlags = os.O_RDONLY | syscall.O_NONBLOCK

// Encoding is how a file stores its text, as told by its byte order mark.
type Encoding struct {
	Mark string
	// utf16 is nil for all other files. Their bytes pass unchanged, which also keeps Latin-1 and GBK intact.
	utf16 textencoding.Encoding
}

// EncodingOf takes the start of a file.
func EncodingOf(head []byte) Encoding {
	switch {
	case bytes.HasPrefix(head, []byte("\uFEFF")):
		return Encoding{Mark: "\uFEFF"}
	case bytes.HasPrefix(head, []byte("\xff\xfe")):
		return Encoding{"\xff\xfe", unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)}
	case bytes.HasPrefix(head, []byte("\xfe\xff")):
		return Encoding{"\xfe\xff", unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)}
	}
	return Encoding{}
}

// Decode fails if Encode would not give the same bytes back.
func (e Encoding) Decode(data []byte) (string, error) {
	text := string(data[len(e.Mark):])
	if e.utf16 == nil {
		return text, nil
	}
	text, _ = e.utf16.NewDecoder().String(text) // it replaces what it cannot read
	if !bytes.Equal(e.Encode(text), data) {
		return "", errors.New("it starts like UTF-16 but is not valid UTF-16")
	}
	return text, nil
}

// Encode returns the bytes of a file, with the mark.
func (e Encoding) Encode(text string) []byte {
	if e.utf16 != nil {
		text, _ = e.utf16.NewEncoder().String(text) // UTF-16 can hold any text
	}
	return append([]byte(e.Mark), text...)
}

// IsUTF16 reports whether the bytes after the mark need [Encoding.Reader].
func (e Encoding) IsUTF16() bool { return e.utf16 != nil }

// Reader decodes the UTF-16 that follows the mark.
func (e Encoding) Reader(source io.Reader) io.Reader { return e.utf16.NewDecoder().Reader(source) }

// sniffBytes is how much of a file decides whether it is binary: it is if that part holds a NUL, or starts a PDF.
const sniffBytes = 8000

// IsBinary looks at the start of decoded content.
func IsBinary[T string | []byte](text T) bool {
	start := []byte(text[:min(len(text), sniffBytes)])
	return bytes.IndexByte(start, 0) >= 0 || IsPDF(start)
}

// IsPDF takes the start of a file.
func IsPDF(start []byte) bool { return bytes.HasPrefix(start, []byte("%PDF-")) }
