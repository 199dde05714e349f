package htmltext

import (
	"bytes"
	"strings"
)

// writer holds back breaks, spaces and opening marks until text follows, so that empty elements leave nothing.
type writer struct {
	out   []byte
	limit int
	// indent starts each line. bullets takes its place on the next one.
	indent, bullets string
	// flat counts the open elements that must stay on one line, and cells those of them that are in a table.
	flat, cells int
	// blank is the indent of the empty line that is due if breaks is 2.
	blank   string
	breaks  int
	space   bool
	opening string
}

func (w *writer) full() bool { return len(w.out) >= w.limit }

// lineBreak has the next text start a line, or with 2 a paragraph.
func (w *writer) lineBreak(breaks int) {
	switch {
	case w.flat > 0:
		w.space = true
	case w.bullets == "":
		if w.breaks < 2 || len(w.indent) < len(w.blank) {
			w.blank = w.indent
		}
		w.breaks = max(w.breaks, breaks)
	}
}

// words writes text with each run of white space as one space.
func (w *writer) words(text string) {
	for text != "" {
		word, rest := cutBefore(text, spaces)
		w.write(word)
		w.space = w.space || rest != ""
		text = strings.TrimLeft(rest, spaces)
	}
}

// write adds text of one line as it is.
func (w *writer) write(text string) {
	if text == "" || w.full() {
		return
	}
	if len(w.out) > 0 && w.breaks > 0 {
		w.out = append(w.out, '\n')
		if w.breaks > 1 {
			w.out = append(append(w.out, strings.TrimRight(w.blank, " ")...), '\n')
		}
	}
	switch {
	case w.breaks > 0 || len(w.out) == 0:
		w.out = append(append(w.out, w.bullets...), w.indent[len(w.bullets):]...)
	case w.space && !bytes.HasSuffix(w.out, []byte(" ")):
		w.out = append(w.out, ' ')
	}
	if w.cells > 0 {
		text = strings.ReplaceAll(text, "|", `\|`)
	}
	w.out = append(append(w.out, w.opening...), text...)
	w.breaks, w.space, w.opening, w.bullets = 0, false, "", ""
}

// lines writes text that keeps its line breaks.
func (w *writer) lines(text string) {
	for line := range strings.SplitSeq(text, "\n") {
		if line == "" && w.breaks == 2 {
			w.out = append(w.out, '\n')
		}
		w.write(line)
		w.lineBreak(min(w.breaks+1, 2))
	}
}

// span puts marks around what content writes, on one line.
func (w *writer) span(opening, closing string, content func()) {
	before := w.opening
	w.opening += opening
	w.flat++
	content()
	w.flat--
	if w.opening != "" {
		w.opening = before
	} else {
		w.out = append(w.out, closing...)
	}
}

// indented starts the first line of what content writes with a bullet, and the others with an indent of the same length.
func (w *writer) indented(bullet, indent string, content func()) {
	if w.flat > 0 {
		content()
		return
	}
	outer, before := w.indent, w.bullets
	w.indent, w.bullets = outer+indent, before+outer[len(before):]+bullet
	content()
	w.indent = outer
	if w.bullets != "" {
		w.bullets = before
	}
}
