package tools

import (
	"bytes"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// needle is a text that is found by its rarest byte.
type needle struct {
	text []byte
	// anyCase lets ASCII letters match in either case, except the rarest byte: there is a needle for each of its cases.
	anyCase bool
	rarest  int
}

// maxNeedles bounds the passes over a file.
const maxNeedles = 64

// needlesOf returns texts of which every match of tree holds one, or nil if it knows none.
func needlesOf(tree *syntax.Regexp) []needle {
	switch tree.Op {
	case syntax.OpLiteral:
		return literalNeedles(tree.Rune, tree.Flags&syntax.FoldCase != 0)
	case syntax.OpCapture, syntax.OpPlus:
		return needlesOf(tree.Sub[0])
	case syntax.OpRepeat:
		if tree.Min > 0 {
			return needlesOf(tree.Sub[0])
		}
	case syntax.OpConcat:
		var best []needle
		for _, sub := range tree.Sub {
			best = better(best, needlesOf(sub))
		}
		return best
	case syntax.OpAlternate:
		var all []needle
		for _, sub := range tree.Sub {
			some := needlesOf(sub)
			all = append(all, some...)
			if some == nil || len(all) > maxNeedles {
				return nil
			}
		}
		return all
	}
	return nil
}

// sequenceOf returns the needles of each part of tree that has some.
func sequenceOf(tree *syntax.Regexp) (sequence [][]needle) {
	if tree.Op != syntax.OpConcat {
		return nil
	}
	for _, sub := range tree.Sub {
		if needles := needlesOf(sub); needles != nil {
			sequence = append(sequence, needles)
		}
	}
	return sequence
}

// holdsInOrder reports whether line has a needle of each set, one after the other.
func holdsInOrder(line []byte, sequence [][]needle) bool {
	at := 0
	for _, needles := range sequence {
		first := len(line)
		for i := range needles {
			first = min(first, needles[i].index(line, at))
		}
		if first == len(line) {
			return false
		}
		at = first + 1
	}
	return true
}

// better picks the set that should lead to fewer lines.
func better(a, b []needle) []needle {
	if a == nil || b != nil && likelihood(b) < likelihood(a) {
		return b
	}
	return a
}

func likelihood(needles []needle) (sum float64) {
	for _, n := range needles {
		chance := 1.0
		for _, b := range n.text {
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

func literalNeedles(literal []rune, anyCase bool) []needle {
	if slices.Contains(literal, utf8.RuneError) { // it also matches bytes that are not UTF-8
		return nil
	}
	if !anyCase {
		return []needle{newNeedle(string(literal), false)}
	}
	// Letters with cases outside ASCII split the literal, and are needles themselves.
	var best []needle
	start := 0
	for i, r := range literal {
		if cases := casesOf(r); len(cases) > 1 && slices.Min(cases) >= utf8.RuneSelf {
			best = better(better(best, foldedNeedles(literal[start:i])), runeNeedles(cases))
			start = i + 1
		}
	}
	return better(best, foldedNeedles(literal[start:]))
}

// foldedNeedles finds a text whose letters with cases all have one in ASCII.
func foldedNeedles(literal []rune) []needle {
	if len(literal) == 0 {
		return nil
	}
	var text, others []rune
	for _, r := range literal {
		cases := casesOf(r)
		text = append(text, unicode.ToLower(cases[0]))
		if len(cases) == 1 {
			text[len(text)-1] = r
		}
		// K and S each have a third case: the kelvin sign and the long s.
		if len(cases) > 2 && !slices.Contains(others, cases[2]) {
			others = append(others, cases[2])
		}
	}
	lower := newNeedle(string(text), true)
	needles := append(runeNeedles(others), lower)
	if b := lower.text[lower.rarest]; 'a' <= b && b <= 'z' {
		upper := needle{bytes.Clone(lower.text), true, lower.rarest}
		upper.text[upper.rarest] -= 'a' - 'A'
		needles = append(needles, upper)
	}
	return needles
}

func casesOf(r rune) []rune {
	cases := []rune{r}
	for other := unicode.SimpleFold(r); other != r; other = unicode.SimpleFold(other) {
		cases = append(cases, other)
	}
	slices.Sort(cases)
	return cases
}

func runeNeedles(runes []rune) []needle {
	var needles []needle
	for _, r := range runes {
		needles = append(needles, newNeedle(string(r), false))
	}
	return needles
}

func newNeedle(text string, anyCase bool) needle {
	n := needle{text: []byte(text), anyCase: anyCase}
	for i, b := range n.text {
		if frequency(b) < frequency(n.text[n.rarest]) {
			n.rarest = i
		}
	}
	return n
}

// index returns the offset of the needle in text from start on, or the length of text.
func (n *needle) index(text []byte, start int) int {
	for last := len(text) - len(n.text); start <= last; start++ {
		skipped := bytes.IndexByte(text[start+n.rarest:last+n.rarest+1], n.text[n.rarest])
		if skipped < 0 {
			break
		}
		start += skipped
		if n.starts(text[start:]) {
			return start
		}
	}
	return len(text)
}

// starts may be wrong about punctuation when case is ignored. The expression has the last word.
func (n *needle) starts(text []byte) bool {
	var ignored byte
	if n.anyCase {
		ignored = 'a' - 'A'
	}
	for i, b := range n.text {
		if (text[i]^b)&^ignored != 0 {
			return false
		}
	}
	return true
}
