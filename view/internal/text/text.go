// Package text is styled text, measured in terminal cells. Everything on the
// screen is a [Line], and text enters one through [Style.Span], which escapes control characters.
package text

import (
	"strings"
	"unicode/utf8"

	"github.com/rivo/uniseg"

	"github.com/zettcode/zettcode/internal/plain"
	"github.com/zettcode/zettcode/view/internal/theme"
)

// Attr is a set of marks on a span.
type Attr uint8

// The marks.
const (
	Bold Attr = 1 << iota
	Italic
	Underline
	Strike
	// Decor is for gutters, padding and borders, which a copy leaves out.
	Decor
	// wrapped marks an empty span at the end of a line that goes on in the next; spaced, that a space was dropped there.
	wrapped
	spaced
	// tab marks the cells of a tab. All but the first are also Decor.
	tab
)

// Style is how a span looks.
type Style struct {
	Fg, Bg theme.Token
	// Mix moves Fg that many 255ths of the way to Toward.
	Toward theme.Token
	Mix    uint8
	Attr   Attr
}

// The styles that most of the screen is written in.
var (
	Plain  = Style{}
	Strong = Style{Attr: Bold}
	Muted  = Style{Fg: theme.Muted}
	Accent = Style{Fg: theme.Accent}
	Border = Style{Fg: theme.Border, Attr: Decor}
)

// Fg returns the style with that text colour.
func Fg(token theme.Token) Style { return Style{Fg: token} }

// With returns the style with more marks.
func (s Style) With(attr Attr) Style {
	s.Attr |= attr
	return s
}

// Span is a run of printable text in one style.
type Span struct {
	Text  string
	Style Style
	Link  Link
}

// Span returns any text as a span. Control characters, newlines among them, become visible signs.
func (s Style) Span(raw string) Span {
	return Span{Text: strings.ReplaceAll(ExpandTabs(plain.Visible(raw)), "\n", "␊"), Style: s}
}

// Line returns any text as a line. Unlike a span, it remembers its tabs for a copy.
func (s Style) Line(raw string) Line {
	var line Line
	for {
		before, after, found := strings.Cut(raw, "\t")
		line = append(line, s.Span(before))
		if !found {
			return line
		}
		line = append(line, Span{Text: " ", Style: s.With(tab)}, Span{Text: Gap(tabWidth - 1 - Width(line[len(line)-1].Text)%tabWidth).Text, Style: s.With(tab | Decor)})
		raw = after
	}
}

// WithTabsOf returns the line with the tabs of another that has the same text.
func (l Line) WithTabsOf(other Line) Line {
	column := 0
	for _, span := range other {
		if span.Style.Attr&tab != 0 {
			l = l.Overlay(column, Line{span})
		}
		column += Width(span.Text)
	}
	return l
}

// Gap returns n cells of padding.
func Gap(n int) Span {
	const blanks = "                                                                                                                                "
	n = max(n, 0)
	if n <= len(blanks) {
		return Span{Text: blanks[:n], Style: Style{Attr: Decor}}
	}
	return Span{Text: strings.Repeat(" ", n), Style: Style{Attr: Decor}}
}

// Rule returns a horizontal line of n cells.
func Rule(n int) Span { return Span{Text: strings.Repeat("─", max(n, 0)), Style: Border} }

const tabWidth = 4

// ExpandTabs replaces the tabs of one line by spaces.
func ExpandTabs(s string) string {
	if !strings.Contains(s, "\t") {
		return s
	}
	var b strings.Builder
	for {
		before, after, found := strings.Cut(s, "\t")
		b.WriteString(before)
		if !found {
			return b.String()
		}
		b.WriteString(Gap(tabWidth - Width(before)%tabWidth).Text)
		s = after
	}
}

// Cluster returns the first character of s as a reader sees it, and its width.
func Cluster(s string) (string, int) {
	if s != "" && s[0] >= ' ' && s[0] < 0x7f && (len(s) == 1 || s[1] < utf8.RuneSelf) {
		return s[:1], 1
	}
	r, size := utf8.DecodeRuneInString(s)
	if width := commonWidth(r); width > 0 {
		if next, _ := utf8.DecodeRuneInString(s[size:]); next < utf8.RuneSelf || commonWidth(next) > 0 {
			return s[:size], width
		}
	}
	cluster, _, width, _ := uniseg.FirstGraphemeClusterInString(s, -1)
	return cluster, width
}

// commonWidth is zero but for ideographs and borders. With ASCII they are most of any frame, and join nothing that is like them.
func commonWidth(r rune) int {
	switch {
	case r >= 0x4e00 && r <= 0x9fff:
		return 2
	case r >= 0x2500 && r <= 0x254b:
		return uniseg.EastAsianAmbiguousWidth
	}
	return 0
}

// Width returns how many cells s takes.
func Width(s string) int {
	total := 0
	for s != "" {
		cluster, width := Cluster(s)
		s, total = s[len(cluster):], total+width
	}
	return total
}
