package secrets

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"strings"
)

const (
	// keyLabel is in the first and the last line of a private key in PEM, OpenSSH or PGP form.
	keyLabel = "PRIVATE KEY"
	// keyLine is the least length of a line of a key, but for the last one.
	keyLine = 40
	// keyGap is the most that stands between two of them: headers, quotes, or the path that grep prints.
	keyGap = 400
	// largestKey is more than an RSA key of 16,384 bits takes.
	largestKey = 16 << 10
)

// addPrivateKeys hides the private keys in a text from now on. Each line is a secret of its own, since files are
// read, searched and compared by the line. Its name is the same in every process, so a resumed session can use it.
func (s *Set) addPrivateKeys(text string) {
	var found []secret
	known := s.load().masks
	// A directory of test keys must leave room for other secrets.
	for len(known)+len(found) < mostValues/2 {
		_, after, ok := strings.Cut(text, keyLabel)
		if !ok {
			break
		}
		before := text[:len(text)-len(after)]
		if text = after; !strings.Contains(before[max(len(before)-40, 0):], "BEGIN ") {
			continue
		}
		for _, line := range keyLines(text[:min(len(text), largestKey)]) {
			if known[line].marker == "" {
				sum := sha256.Sum256([]byte(line))
				found = append(found, secret{name: fmt.Sprintf("private key %x", sum[:2]), value: line})
			}
		}
	}
	s.addNamed(found)
}

// keyLines returns the base64 that follows the first line of a key, whatever quotes, escapes or prefixes surround it.
func keyLines(text string) (lines []string) {
	text, _, ended := strings.Cut(text, keyLabel)
	var last string // a short line, which counts once the key is seen to go on or to end
	for at, since := 0, 0; at < len(text); at++ {
		if at-since > keyGap {
			return lines
		}
		if text[at] == '\\' {
			at++
			continue
		}
		rest := strings.TrimLeftFunc(text[at:], isBase64)
		word := strings.TrimLeft(text[at:len(text)-len(rest)], "+") // as in a diff
		switch {
		case len(word) < shortest || word == strings.ToLower(word):
		case len(word) >= keyLine:
			if last != "" {
				lines = append(lines, last)
			}
			lines, last, since = append(lines, word), "", len(text)-len(rest)
		case lines != nil && last == "" && (rest == "" || strings.ContainsAny(rest[:1], "\r\n\\\"' ")):
			last = word
		}
		at = max(at, len(text)-len(rest)-1)
	}
	if ended && last != "" {
		lines = append(lines, last)
	}
	return lines
}

func isBase64(r rune) bool { return isAlphanumeric(r) || strings.ContainsRune("+/=", r) }

// AddPrivateKeys hides the keys in a piece of a file, which may end within a line. A line alone does not show that it belongs to one.
func (s *Set) AddPrivateKeys(piece []byte) {
	if s != nil && bytes.Contains(piece, []byte(keyLabel)) {
		s.addPrivateKeys(string(bytes.TrimRightFunc(piece, isBase64)))
	}
}

// KeyFinder is [Set.AddPrivateKeys] for all pieces of a file.
type KeyFinder struct {
	Set *Set
	// tail is the end of the last piece, where a key may have begun.
	tail []byte
}

// Write never fails.
func (f *KeyFinder) Write(piece []byte) (int, error) {
	f.tail = append(f.tail, piece...)
	f.Set.AddPrivateKeys(f.tail)
	f.tail = append(f.tail[:0], f.tail[max(len(f.tail)-largestKey, 0):]...)
	return len(piece), nil
}
