package tools

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode/utf8"
)

// linePattern is a regular expression for single lines.
type linePattern struct {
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
}

func compileLinePattern(source string, ignoreCase bool) (*linePattern, error) {
	const longestPattern = 10_000
	if source == "" || len(source) > longestPattern {
		return nil, fmt.Errorf("pattern must have 1 to %d bytes. To find files by name, use glob", longestPattern)
	}
	// The pattern is first parsed as it was written, so that an error quotes the model's own text.
	tree, err := syntax.Parse(source, syntax.Perl)
	if err != nil {
		return nil, fmt.Errorf("%w. Put a backslash before ( ) [ { * + ? to match them literally. Lookaround and backreferences are not supported", err)
	}
	if needsNewline(tree) {
		return nil, errors.New("pattern holds a newline, but each line is searched on its own: search for one line, and set context to see its neighbours")
	}
	if ignoreCase {
		source = "(?i)" + source
	}
	p := &linePattern{seesCR: strings.Contains(source, `\r`) || strings.Contains(source, "\r")}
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
	case syntax.OpConcat, syntax.OpCapture, syntax.OpPlus:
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

// find returns where the first match in a line starts, or -1.
func (p *linePattern) find(ctx context.Context, line []byte) int {
	var match []int
	switch {
	case !p.prefilter.mayMatch(line):
	case len(line) > scanBytes:
		match = p.expression.FindReaderIndex(runesUntilDone{ctx, bytes.NewReader(line)})
	case !containsInOrder(line, p.sequence):
	case slices.ContainsFunc(line, func(b byte) bool { return b >= utf8.RuneSelf || b == '\v' }):
		match = p.expression.FindIndex(line)
	default:
		match = p.ascii.FindIndex(line)
	}
	if match == nil {
		return -1
	}
	return match[0]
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
