package tools

import (
	"bytes"
	"errors"
	"fmt"
	"unicode/utf8"

	textencoding "golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"github.com/zettcode/zettcode/internal/plain"
)

// encoding is how a file stores its text, as told by its byte order mark.
type encoding struct {
	mark string
	// utf16 is nil for all other files. Their bytes pass unchanged, which also keeps Latin-1 and GBK intact.
	utf16 textencoding.Encoding
}

func encodingOf(head []byte) encoding {
	switch {
	case bytes.HasPrefix(head, []byte("\uFEFF")):
		return encoding{mark: "\uFEFF"}
	case bytes.HasPrefix(head, []byte("\xff\xfe")):
		return encoding{"\xff\xfe", unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)}
	case bytes.HasPrefix(head, []byte("\xfe\xff")):
		return encoding{"\xfe\xff", unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)}
	}
	return encoding{}
}

// decode fails if encode would not give the same bytes back.
func (e encoding) decode(data []byte) (string, error) {
	text := string(data[len(e.mark):])
	if e.utf16 == nil {
		return text, nil
	}
	text, _ = e.utf16.NewDecoder().String(text) // it replaces what it cannot read
	if !bytes.Equal(e.encode(text), data) {
		return "", errors.New("it starts like UTF-16 but is not valid UTF-16")
	}
	return text, nil
}

func (e encoding) encode(text string) []byte {
	if e.utf16 != nil {
		text, _ = e.utf16.NewEncoder().String(text) // UTF-16 can hold any text
	}
	return append([]byte(e.mark), text...)
}

// isLegacy tells a text in an encoding such as Latin-1 or GBK from UTF-8 with a few stray bytes.
func isLegacy(text string) bool {
	if utf8.ValidString(text) {
		return false
	}
	balance := 0
	for _, r := range text {
		if r == utf8.RuneError {
			balance++
		} else if r >= utf8.RuneSelf {
			balance--
		}
	}
	return balance > 0
}

// sniffBytes is how much of a file decides whether it is binary: it is if that part holds a NUL, or starts a PDF.
const sniffBytes = 8000

func isBinary(text []byte) bool {
	return bytes.IndexByte(text[:min(len(text), sniffBytes)], 0) >= 0 || isPDF(text)
}

func isPDF(start []byte) bool { return bytes.HasPrefix(start, []byte("%PDF-")) }

// secretBytes is more than any key has. A line is kept this far past a cut until its keys are hidden.
const secretBytes = 8 << 10

// excerpt returns about size bytes of a line around position at, clean, and marked where it is cut.
func (e *Env) excerpt(line string, at, size int) string {
	if len(line) <= size {
		return e.Secrets.Clean(line)
	}
	at = min(at, len(line))
	from := max(at-size-secretBytes, 0)
	text := e.Secrets.Clean(line[from:min(at+size+secretBytes, len(line))])
	start := max(min(len(e.Secrets.Clean(line[from:at]))-size/4, len(text)-size), 0)
	shown := plain.Head(plain.Tail(text, len(text)-start), size)
	if start > 0 {
		shown = "…" + shown
	}
	return fmt.Sprintf("%s… [line cut: %d bytes in all]", shown, len(line))
}
