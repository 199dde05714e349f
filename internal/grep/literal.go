package grep

import (
	"bytes"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// literal is a text that is found by its rarest byte.
type literal struct {
	text []byte
	// anyCase lets ASCII letters match in either case, except the rarest byte: there is a literal for each of its cases.
	anyCase bool
	rarest  int
}

// maxLiterals bounds the passes over a file.
const maxLiterals = 64

// literalsOf returns texts of which every match of tree holds one, or nil if it knows none.
func literalsOf(tree *syntax.Regexp) []literal {
	switch tree.Op {
	case syntax.OpLiteral:
		return literalsOfText(tree.Rune, tree.Flags&syntax.FoldCase != 0)
	case syntax.OpCapture, syntax.OpPlus:
		return literalsOf(tree.Sub[0])
	case syntax.OpRepeat:
		if tree.Min > 0 {
			return literalsOf(tree.Sub[0])
		}
	case syntax.OpConcat:
		var best []literal
		for _, sub := range tree.Sub {
			best = better(best, literalsOf(sub))
		}
		return best
	case syntax.OpAlternate:
		var all []literal
		for _, sub := range tree.Sub {
			some := literalsOf(sub)
			all = append(all, some...)
			if some == nil || len(all) > maxLiterals {
				return nil
			}
		}
		return all
	}
	return nil
}

// sequenceOf returns the literals of each part of tree that has some.
func sequenceOf(tree *syntax.Regexp) (sequence [][]literal) {
	if tree.Op != syntax.OpConcat {
		return nil
	}
	for _, sub := range tree.Sub {
		if literals := literalsOf(sub); literals != nil {
			sequence = append(sequence, literals)
		}
	}
	return sequence
}

// containsInOrder reports whether line has a literal of each set, one after the other.
func containsInOrder(line []byte, sequence [][]literal) bool {
	at := 0
	for _, literals := range sequence {
		first := len(line)
		for i := range literals {
			first = min(first, literals[i].index(line, at))
		}
		if first == len(line) {
			return false
		}
		at = first + 1
	}
	return true
}

// better picks the set that should lead to fewer lines.
func better(a, b []literal) []literal {
	if a == nil || b != nil && likelihood(b) < likelihood(a) {
		return b
	}
	return a
}

func likelihood(literals []literal) (sum float64) {
	for _, l := range literals {
		chance := 1.0
		for _, b := range l.text {
			chance *= frequency(b)
		}
		sum += chance
	}
	return sum
}

// frequency guesses the share of a byte in source code.
func frequency(b byte) float64 {
	const commonFirst = " et\tarnsio0,lcdu)(fp.xm_/\"1=hg:bvy2ASETRIC{}-OL3PDNM46w8k*F5;U[]B79VG'\\><H&XW+!Y#KzZq|jQ`%J$@?^~"
	if rank := strings.IndexByte(commonFirst, b); rank >= 0 {
		return 0.3 / float64(rank+3)
	}
	if b >= 0xC0 { // few bytes start the characters of a script
		return 0.01
	}
	return 0.002
}

func literalsOfText(runes []rune, anyCase bool) []literal {
	if slices.Contains(runes, utf8.RuneError) { // it also matches bytes that are not UTF-8
		return nil
	}
	if !anyCase {
		return []literal{newLiteral(string(runes), false)}
	}
	// Letters with cases outside ASCII split the literal, and are literals themselves.
	var best []literal
	start := 0
	for i, r := range runes {
		if cases := casesOf(r); len(cases) > 1 && slices.Min(cases) >= utf8.RuneSelf {
			best = better(better(best, foldedLiterals(runes[start:i])), runeLiterals(cases))
			start = i + 1
		}
	}
	return better(best, foldedLiterals(runes[start:]))
}

// foldedLiterals finds a text whose letters with cases all have one in ASCII.
func foldedLiterals(runes []rune) []literal {
	if len(runes) == 0 {
		return nil
	}
	var text, others []rune
	for _, r := range runes {
		cases := casesOf(r)
		if len(cases) > 1 {
			r = unicode.ToLower(cases[0])
		}
		text = append(text, r)
		// K and S each have a third case: the kelvin sign and the long s.
		if len(cases) > 2 && !slices.Contains(others, cases[2]) {
			others = append(others, cases[2])
		}
	}
	lower := newLiteral(string(text), true)
	literals := append(runeLiterals(others), lower)
	if b := lower.text[lower.rarest]; 'a' <= b && b <= 'z' {
		upper := literal{bytes.Clone(lower.text), true, lower.rarest}
		upper.text[upper.rarest] -= 'a' - 'A'
		literals = append(literals, upper)
	}
	return literals
}

func casesOf(r rune) []rune {
	cases := []rune{r}
	for other := unicode.SimpleFold(r); other != r; other = unicode.SimpleFold(other) {
		cases = append(cases, other)
	}
	slices.Sort(cases)
	return cases
}

func runeLiterals(runes []rune) []literal {
	var literals []literal
	for _, r := range runes {
		literals = append(literals, newLiteral(string(r), false))
	}
	return literals
}

func newLiteral(text string, anyCase bool) literal {
	l := literal{text: []byte(text), anyCase: anyCase}
	for i, b := range l.text {
		if frequency(b) < frequency(l.text[l.rarest]) {
			l.rarest = i
		}
	}
	return l
}

// index returns the offset of the literal in text from start on, or the length of text.
func (l *literal) index(text []byte, start int) int {
	for last := len(text) - len(l.text); start <= last; start++ {
		skipped := bytes.IndexByte(text[start+l.rarest:last+l.rarest+1], l.text[l.rarest])
		if skipped < 0 {
			break
		}
		start += skipped
		if l.starts(text[start:]) {
			return start
		}
	}
	return len(text)
}

// starts may be wrong about punctuation when case is ignored. The expression has the last word.
func (l *literal) starts(text []byte) bool {
	var ignored byte
	if l.anyCase {
		ignored = 'a' - 'A'
	}
	for i, b := range l.text {
		if (text[i]^b)&^ignored != 0 {
			return false
		}
	}
	return true
}
