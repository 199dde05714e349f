package secrets

import (
	"maps"
	"slices"
	"strings"
)

const (
	// shortest is the length below which a value is too likely to stand in ordinary text. It is also what [prefixOf] reads.
	shortest = 8
	// mostValues bounds what files and output can add to a set.
	mostValues = 20_000
)

// matcher finds any number of values in one pass. It is never changed.
type matcher struct {
	masks map[string]mask
	// byPrefix has the longest values first, so that a secret which holds another is hidden whole.
	byPrefix map[uint64][]string
	// filter rules out nearly every position without a look at byPrefix.
	filter  *[1 << filterBits]bool
	longest int
}

// mask is how a value is hidden. Its first lead bytes stay, and only show that the rest is the secret.
type mask struct {
	marker string
	lead   int
}

const filterBits = 14

func prefixOf(s string) uint64 {
	_ = s[7]
	return uint64(s[0]) | uint64(s[1])<<8 | uint64(s[2])<<16 | uint64(s[3])<<24 | uint64(s[4])<<32 | uint64(s[5])<<40 | uint64(s[6])<<48 | uint64(s[7])<<56
}

func slotOf(prefix uint64) uint64 { return prefix * 0x9E3779B97F4A7C15 >> (64 - filterBits) }

// with returns a matcher that also has these values, with their markers.
func (m matcher) with(added map[string]mask) matcher {
	if len(added) == 0 {
		return m
	}
	next := matcher{masks: map[string]mask{}, byPrefix: map[uint64][]string{}, filter: new([1 << filterBits]bool)}
	maps.Copy(next.masks, m.masks)
	maps.Copy(next.masks, added)
	for _, value := range slices.SortedFunc(maps.Keys(next.masks), func(a, b string) int { return len(b) - len(a) }) {
		prefix := prefixOf(value)
		next.byPrefix[prefix], next.filter[slotOf(prefix)] = append(next.byPrefix[prefix], value), true
		next.longest = max(next.longest, len(value))
	}
	return next
}

// match is the place of a secret in a text.
type match struct {
	start, end int
	marker     string
	// lead counts the bytes before start without which it would not be found.
	lead int
}

// find returns matches in order. Two can overlap, but none lies within another.
func (m matcher) find(text string) (found []match) {
	if m.filter == nil {
		return nil
	}
	for at, covered := m.candidate(text, 0), 0; at >= 0; at = m.candidate(text, at+1) {
		for _, value := range m.byPrefix[prefixOf(text[at:])] {
			end := at + len(value)
			if end <= covered || !strings.HasPrefix(text[at:], value) {
				continue
			}
			if mask := m.masks[value]; mask.lead == 0 || !continuesWord(text[end:]) {
				found, covered = append(found, match{at + mask.lead, end, mask.marker, mask.lead}), end
				break
			}
		}
	}
	return found
}

// continuesWord reports whether what follows a weak password makes it part of a name or a call, as in password=secure_input().
func continuesWord(rest string) bool {
	return rest != "" && (isAlphanumeric(rune(rest[0])) || strings.IndexByte("_-([", rest[0]) >= 0)
}

// candidate returns the next position at which a value may start, or -1.
func (m matcher) candidate(text string, from int) int {
	filter := m.filter
	for rest := text[from:]; len(rest) >= shortest; rest = rest[1:] {
		if filter[slotOf(prefixOf(rest))] {
			return len(text) - len(rest)
		}
	}
	return -1
}

// unfinished returns where a value starts that the text ends too early to hold, or else the length of the text.
// It must have at least so many bytes of the value.
func (m matcher) unfinished(text string, least int) int {
	from := max(len(text)-m.longest+1, 0)
	for at := from; m.filter != nil; at++ {
		if at = m.candidate(text, at); at < 0 {
			break
		}
		if slices.ContainsFunc(m.byPrefix[prefixOf(text[at:])], func(value string) bool { return isProperPrefix(text[at:], value) }) {
			return at
		}
	}
	first := len(text)
	for value := range m.masks {
		for at := max(len(text)-shortest+1, 0); at <= len(text)-least && at < first; at++ {
			if text[at] == value[0] && isProperPrefix(text[at:], value) {
				first = at
			}
		}
	}
	return first
}

func isProperPrefix(part, whole string) bool {
	return len(part) < len(whole) && strings.HasPrefix(whole, part)
}

func replace(text string, matches []match) string {
	if len(matches) == 0 {
		return text
	}
	var b strings.Builder
	b.Grow(len(text))
	done := 0
	for _, m := range matches {
		b.WriteString(text[done:max(m.start, done)])
		b.WriteString(m.marker)
		done = m.end
	}
	b.WriteString(text[done:])
	return b.String()
}
