package sandbox

import (
	"bytes"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"
)

// maxLineBytes is how much of a line may wait for its end.
const maxLineBytes = 64 << 10

// decoder turns a command's bytes into plain text.
type decoder interface {
	// write gives emit the text that can no longer change.
	write(raw []byte, emit func([]byte))
	// peek returns the rest as it reads now. Of that, release gives emit the whole lines, and flush all.
	peek() string
	release(emit func([]byte))
	flush(emit func([]byte))
}

// cleaner is the decoder for a pipe. It turns what a program writes for a terminal into the text that the terminal would be left with.
// It works by lines, so that a stray escape in binary data cannot swallow the rest.
type cleaner struct {
	// open is the line that has not ended yet.
	open []byte
}

func (c *cleaner) write(raw []byte, emit func([]byte)) {
	if end := bytes.LastIndexByte(raw, '\n') + 1; end > 0 {
		c.open = append(c.open, raw[:end]...)
		emit(clean(c.open))
		c.open, raw = c.open[:0], raw[end:]
	}
	c.open = append(c.open, raw...)
	if len(c.open) <= maxLineBytes {
		return
	}
	// A progress bar: what it has overwritten can go.
	if start := len(c.open) - maxLineBytes/2; bytes.IndexByte(c.open[start:], '\r') >= 0 {
		c.open = append(c.open[:0], c.open[max(start-maxLineBytes/4, 0):]...)
		c.open = c.open[bytes.IndexByte(c.open, '\r'):]
		return
	}
	whole := wholeRunes(c.open)
	emit(clean(whole))
	c.open = append(c.open[:0], c.open[len(whole):]...)
}

func (c *cleaner) peek() string { return string(clean(wholeRunes(c.open))) }

func (*cleaner) release(func([]byte)) {}

func (c *cleaner) flush(emit func([]byte)) {
	emit(clean(c.open))
	c.open = nil
}

// wholeRunes leaves out a last character whose remaining bytes are still to come.
func wholeRunes(raw []byte) []byte {
	for i := len(raw) - 1; i >= max(len(raw)-utf8.UTFMax, 0); i-- {
		if utf8.RuneStart(raw[i]) && !utf8.FullRune(raw[i:]) {
			return raw[:i]
		}
	}
	return raw
}

// clean returns valid text whose only control characters are newlines and tabs. It may be raw itself.
func clean(raw []byte) []byte {
	if isClean(raw) {
		return raw
	}
	text := make([]byte, 0, len(raw))
	for line := range bytes.Lines(raw) {
		if isClean(line) {
			text = append(text, line...)
			continue
		}
		body, ended := bytes.CutSuffix(line, []byte("\n"))
		text = appendLine(text, string(body))
		if ended {
			text = append(text, '\n')
		}
	}
	return text
}

func isClean(raw []byte) bool {
	ascii := true
	for i, b := range raw {
		if b-' ' < 0x7F-' ' || b == '\n' || b == '\t' {
			continue
		}
		// In UTF-8 the controls above ASCII are C2 80 to C2 9F.
		if b < utf8.RuneSelf || b < 0xA0 && i > 0 && raw[i-1] == 0xC2 {
			return false
		}
		ascii = false
	}
	return ascii || utf8.Valid(raw)
}

func appendLine(text []byte, line string) []byte {
	line = strings.ToValidUTF8(line, "\uFFFD")
	if strings.Contains(line, "\x1b") {
		line = ansi.Strip(line)
	}
	line = strings.TrimRight(line, "\r")
	line = line[strings.LastIndexByte(line, '\r')+1:]
	start := len(text)
	text = append(text, line...)
	if isClean(text[start:]) {
		return text
	}
	text = text[:start]
	for _, r := range line {
		switch {
		case r == '\b':
			_, size := utf8.DecodeLastRune(text[start:])
			text = text[:len(text)-size]
		case r == 0:
			// It parts names in the output of find -print0 and git -z.
			if len(text) > start && text[len(text)-1] != ' ' {
				text = append(text, ' ')
			}
		case r == '\t' || !unicode.IsControl(r):
			text = utf8.AppendRune(text, r)
		}
	}
	return text
}
