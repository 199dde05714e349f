package text

import (
	"bytes"
	"cmp"
	"slices"
	"unicode"
	"unicode/utf8"

	"github.com/zettcode/zettcode/view/internal/theme"
)

// Query is text to search for. Letter case does not count, and any white space matches any other. An empty one matches nothing.
type Query struct {
	folded []byte
	// scratch is reused for the text that is searched.
	scratch []byte
}

// NewQuery returns the query for what a user has typed.
func NewQuery(typed string) *Query { return &Query{folded: appendFolded(nil, typed)} }

// Empty reports whether there is nothing to search for.
func (q *Query) Empty() bool { return len(q.folded) == 0 }

func appendFolded(folded []byte, s string) []byte {
	for _, r := range s {
		switch {
		case !unicode.IsSpace(r):
			folded = utf8.AppendRune(folded, unicode.ToLower(r))
		case len(folded) > 0 && folded[len(folded)-1] != ' ':
			folded = append(folded, ' ')
		}
	}
	return folded
}

// Count returns the number of matches in s.
func (q *Query) Count(s string) int {
	if q.Empty() {
		return 0
	}
	q.scratch = appendFolded(q.scratch[:0], s)
	return bytes.Count(q.scratch, q.folded)
}

// Cell is a place in some lines.
type Cell struct{ Line, Column int }

func (c Cell) before(other Cell) bool { return cmp.Or(c.Line-other.Line, c.Column-other.Column) < 0 }

// Match is the first cell of a match, and the cell behind its last.
type Match struct{ From, To Cell }

// Find returns the matches in laid-out lines. It reads them as [Copy] does, so a match can go on in the next line.
func (q *Query) Find(lines []Line) []Match {
	if q.Empty() {
		return nil
	}
	folded := q.scratch[:0]
	// origins has the character that each folded byte came from.
	var origins []Match
	add := func(s string, line, column, width int) {
		folded = appendFolded(folded, s)
		for len(origins) < len(folded) {
			origins = append(origins, Match{Cell{line, column}, Cell{line, column + width}})
		}
	}
	for y, line := range lines {
		x := 0
		for _, span := range line {
			for rest := span.Text; rest != ""; {
				cluster, width := Cluster(rest)
				if span.Style.Attr&Decor == 0 {
					add(cluster, y, x, width)
				}
				rest, x = rest[len(cluster):], x+width
			}
		}
		add(line.ending(), y, x, 0)
	}
	q.scratch = folded
	var matches []Match
	for at := 0; ; {
		skip := bytes.Index(folded[at:], q.folded)
		if skip < 0 {
			return matches
		}
		at += skip + len(q.folded)
		matches = append(matches, Match{origins[at-len(q.folded)].From, origins[at-1].To})
	}
}

// Mark returns line number y with the matches marked. The one with the index current stands out from the others.
func (l Line) Mark(y int, matches []Match, current int) Line {
	next, _ := slices.BinarySearchFunc(matches, y, func(m Match, y int) int { return m.To.Line - y })
	if next == len(matches) || matches[next].From.Line > y {
		return l
	}
	var marked Line
	at := Cell{Line: y}
	for _, span := range l {
		piece, start := span, 0
		for end := 0; end < len(span.Text); {
			for next < len(matches) && !at.before(matches[next].To) {
				next++
			}
			style := span.Style
			if next < len(matches) && !at.before(matches[next].From) && style.Attr&(Decor|tab) != Decor {
				style = style.matched(next == current)
			}
			if style != piece.Style && end > start {
				marked, start = append(marked, piece), end
			}
			cluster, width := Cluster(span.Text[end:])
			end, at.Column = end+len(cluster), at.Column+width
			piece.Text, piece.Style = span.Text[start:end], style
		}
		marked = append(marked, piece)
	}
	return marked
}

func (s Style) matched(current bool) Style {
	s.Fg, s.Bg, s.Mix = theme.Text, theme.Selection, 0
	if current {
		s.Bg, s.Attr = theme.Match, s.Attr|Bold|Underline
	}
	return s
}
