// Package links finds the web addresses and the paths in a line, and makes them links.
// Only text that spells out its own target becomes one, so no label can disguise where a link leads.
package links

import (
	"net/url"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/zettcode/zettcode/internal/plain"
	"github.com/zettcode/zettcode/view/internal/text"
)

// longest is about what terminals take for a link's target.
const longest = 2000

// Finder knows the workspace that paths start from. A nil one finds nothing.
type Finder struct {
	workspace string
	// known has the link of each name that was looked up, or the zero one.
	known map[string]text.Link
}

// NewFinder returns a finder for a workspace.
func NewFinder(workspace string) *Finder {
	return &Finder{workspace: workspace, known: map[string]text.Link{}}
}

// Link returns a line that is yet to be wrapped, with its links.
func (f *Finder) Link(line text.Line) text.Line {
	if f == nil {
		return line
	}
	s := line.String()
	if !mayHaveLinks(s) {
		return line
	}
	var found []text.LinkRange
	for at := 0; at < len(s); {
		size, link := f.first(s[at:])
		// What was cut short would lead somewhere else.
		if link != (text.Link{}) && !strings.HasPrefix(strings.TrimLeft(s[at+size:], punctuation), "…") {
			found = append(found, text.LinkRange{From: at, To: at + size, Link: link})
		}
		at += size
	}
	return line.WithLinks(found)
}

// mayHaveLinks spares most prose the search: every link has a slash, or a dot before more of a word.
func mayHaveLinks(s string) bool {
	for i := range len(s) {
		if s[i] == '/' || s[i] == '.' && i+1 < len(s) && s[i+1] != ' ' {
			return true
		}
	}
	return false
}

// first returns the size of the word that s starts with, and its link if it has one.
func (f *Finder) first(s string) (size int, link text.Link) {
	if startsAddress(s) {
		address := addressAt(s)
		return len(address), webLink(address)
	}
	word := plain.Head(s, longestName+utf8.UTFMax)
	word = word[:len(word)-len(strings.TrimLeftFunc(word, inPath))]
	if word == "" {
		_, size = utf8.DecodeRuneInString(s)
		return size, link
	}
	if size, link = f.path(word, s[len(word):]); link != (text.Link{}) {
		return size, link
	}
	// Chinese and Japanese put no space between a path or an address and the words around it.
	if latin := strings.IndexFunc(word, plain.Unspaced); latin > 0 {
		if size, link = f.path(word[:latin], ""); link != (text.Link{}) {
			return size, link
		}
		return latin, link
	}
	if rest := strings.TrimLeftFunc(word, plain.Unspaced); rest != word {
		return len(word) - len(rest), link
	}
	return len(word), link
}

// punctuation ends a sentence, and so is no part of the address or path before it.
const punctuation = ".,;:!?'*"

func startsAddress(s string) bool {
	return strings.HasPrefix(s, "https://") || strings.HasPrefix(s, "http://")
}

// addressAt returns the web address that s starts with.
func addressAt(s string) string {
	depth, previous := 0, ' '
	for i, r := range s {
		switch r {
		case '(', '[':
			depth++
		case ')', ']':
			depth--
		}
		// A word in an unspaced script can be a name in the address, but not the end of a Latin one.
		follows := plain.Unspaced(r) && previous < utf8.RuneSelf && inWord(previous)
		if depth < 0 || follows || strings.ContainsRune(" <>\"`\\^{|}", r) || r >= utf8.RuneSelf && !inWord(r) {
			s = s[:i]
			break
		}
		previous = r
	}
	return strings.TrimRight(s, punctuation)
}

func inWord(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r) }

// webLink refuses an address that could pass for another: one with a user before its host, or a host that is not ASCII.
func webLink(address string) text.Link {
	u, err := url.Parse(address)
	if err != nil || u.Hostname() == "" || u.User != nil || strings.ContainsFunc(u.Host, notASCII) {
		return text.Link{}
	}
	var target strings.Builder
	for _, r := range address {
		if notASCII(r) {
			target.WriteString(url.PathEscape(string(r)))
		} else {
			target.WriteRune(r)
		}
	}
	if target.Len() > longest {
		return text.Link{}
	}
	return text.NewLink(target.String())
}

func notASCII(r rune) bool { return r >= utf8.RuneSelf }
