// Package grep searches one file for a regular expression that a model wrote.
package grep

import (
	"bytes"
	"context"
	"fmt"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode/utf8"
)

// Pattern is a regular expression that finds lines.
type Pattern struct {
	expression *regexp.Regexp
	// ascii means the same on lines of ASCII, and is faster there.
	ascii *regexp.Regexp
	// literals are texts of which every match holds one, if there are such. Looking for them is far faster than the expression.
	literals []literal
	// sequence has such a set for the parts of the pattern, in the order in which a line must hold them.
	sequence  [][]literal
	prefilter prefilter
	// seesCR means that the pattern asks about carriage returns, which are otherwise part of the line ending.
	seesCR bool
	// spansLines means that it is matched against whole files.
	spansLines bool
}

// span is the half-open range from start to end.
type span struct{ start, end int }

// Compile with multiline lets a dot match a newline. A pattern that spells one spans lines anyway.
func Compile(source string, ignoreCase, multiline bool) (*Pattern, error) {
	// The pattern is first parsed as it was written, so that an error quotes the model's own text.
	tree, err := syntax.Parse(source, syntax.Perl)
	if err != nil {
		return nil, fmt.Errorf("%w. Put a backslash before ( ) [ { * + ? to match them literally. Lookaround and backreferences are not supported", err)
	}
	spansLines := multiline || needsNewline(tree)
	if multiline {
		source = "(?s)" + source
	}
	if spansLines {
		source = "(?m)" + source
	}
	if ignoreCase {
		source = "(?i)" + source
	}
	p := &Pattern{spansLines: spansLines, seesCR: strings.Contains(source, `\r`) || strings.Contains(source, "\r")}
	p.expression, err = regexp.Compile(withUnicodeClasses(source))
	if err != nil {
		return nil, err
	}
	p.ascii, err = regexp.Compile(source)
	if err != nil {
		return nil, err
	}
	tree, _ = syntax.Parse(p.expression.String(), syntax.Perl) // it has just been compiled
	p.literals, p.sequence = literalsOf(tree), sequenceOf(tree)
	if p.literals == nil {
		p.prefilter = newPrefilter(tree)
	}
	return p, nil
}

func needsNewline(tree *syntax.Regexp) bool {
	switch tree.Op {
	case syntax.OpLiteral:
		return strings.Contains(string(tree.Rune), "\n")
	case syntax.OpConcat, syntax.OpCapture, syntax.OpPlus, syntax.OpAlternate, syntax.OpRepeat:
		return slices.ContainsFunc(tree.Sub, needsNewline)
	}
	return false
}

// withUnicodeClasses makes \w, \d and \s cover all scripts. In Go they cover only ASCII.
func withUnicodeClasses(source string) string {
	if strings.Contains(source, `\Q`) {
		return source
	}
	classes := map[byte]string{'w': `\pL\pM\p{Nd}\p{Pc}`, 'd': `\p{Nd}`, 's': `\s\v\x{85}\pZ`}
	var expanded strings.Builder
	classStart := -1 // of the members, while inside brackets
	for i := 0; i < len(source); {
		token := source[i : i+1]
		switch {
		case token == `\`:
			token = source[i:min(i+2, len(source))]
		case classStart >= 0 && strings.HasPrefix(source[i:], "[:") && strings.Contains(source[i+2:], ":]"):
			token = source[i : i+strings.Index(source[i+2:], ":]")+4]
		case classStart < 0 && token == "[":
			if strings.HasPrefix(source[i:], "[^") {
				token = "[^"
			}
			classStart = i + len(token)
		case token == "]" && i > classStart:
			classStart = -1
		}
		i += len(token)
		if len(token) == 2 && token[0] == '\\' {
			members, negated := classes[token[1]], classes[token[1]+'a'-'A']
			switch {
			case members != "" && classStart >= 0:
				token = members
			case members != "":
				token = "[" + members + "]"
			case negated != "" && classStart < 0:
				token = "[^" + negated + "]"
			}
		}
		expanded.WriteString(token)
	}
	return expanded.String()
}

// find returns the start and end of the first match in a line, or nil.
func (p *Pattern) find(ctx context.Context, line []byte) []int {
	switch {
	case !p.prefilter.mayMatch(line):
		return nil
	case len(line) > scanBytes:
		return p.expression.FindReaderIndex(runesUntilDone{ctx, bytes.NewReader(line)})
	case !containsInOrder(line, p.sequence):
		return nil
	case slices.ContainsFunc(line, func(b byte) bool { return b >= utf8.RuneSelf || b == '\v' }):
		return p.expression.FindIndex(line)
	}
	return p.ascii.FindIndex(line)
}

// findAcrossLines returns the offsets of the matches in a whole file. Each search starts at a line, so that anchors hold.
func (p *Pattern) findAcrossLines(ctx context.Context, text []byte, most int) (matches []span) {
	if !containsInOrder(text, p.sequence) || p.literals != nil && !containsInOrder(text, [][]literal{p.literals}) {
		return nil
	}
	for at := 0; at < len(text) && len(matches) < most; {
		found := p.expression.FindReaderIndex(runesUntilDone{ctx, bytes.NewReader(text[at:])})
		if found == nil || ctx.Err() != nil {
			break
		}
		match := span{at + found[0], at + max(found[1], found[0]+1)}
		matches = append(matches, match)
		firstLine, _, _ := bytes.Cut(text[match.start:], []byte{'\n'})
		at = max(match.start+len(firstLine)+1, bytes.LastIndexByte(text[:at+found[1]], '\n')+1)
	}
	return matches
}

// runesUntilDone lets a cancel stop the search of one enormous line.
type runesUntilDone struct {
	ctx  context.Context
	text *bytes.Reader
}

func (r runesUntilDone) ReadRune() (rune, int, error) {
	if err := r.ctx.Err(); err != nil {
		return 0, 0, err
	}
	return r.text.ReadRune()
}
