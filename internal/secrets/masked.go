package secrets

import (
	"fmt"
	"slices"
	"strings"
)

// Masked is a file's text as a model sees it, with the way back.
type Masked struct {
	// Text has markers in place of the secrets.
	Text string

	set *Set
	// values has what each marker in Text stands for, in order. One that the file itself holds stands for itself.
	values map[place][]string
	hides  bool
}

// place is a marker and as much of its surroundings as tells it from others of the same text.
type place struct{ marker, before, after string }

// placesOf returns a marker's places from the most exact to the least: its line, the start of that, and anywhere.
func placesOf(text string, start, end int) [3]place {
	const reach = 200
	before, after := text[max(start-reach, 0):start], text[end:min(end+reach, len(text))]
	before = before[strings.LastIndexByte(before, '\n')+1:]
	after, _, _ = strings.Cut(after, "\n")
	marker := text[start:end]
	return [3]place{{marker, "^" + before, strings.TrimSuffix(after, "\r") + "$"}, {marker, "^" + before, ""}, {marker, "", ""}}
}

// Mask redacts the text of a file.
func (s *Set) Mask(text string) Masked {
	matches := s.find(text)
	m := Masked{Text: replace(text, matches), set: s, values: map[place][]string{}, hides: len(matches) > 0}
	hidden, shift, done := map[int]string{}, 0, 0
	for _, match := range matches {
		start := max(match.start, done)
		hidden[start+shift], done = text[start:match.end], match.end
		shift += len(match.marker) - (match.end - start)
	}
	for start, end := range Markers(m.Text) {
		value, ok := hidden[start]
		if !ok {
			value = m.Text[start:end]
		}
		for _, at := range placesOf(m.Text, start, end) {
			m.values[at] = append(m.values[at], value)
		}
	}
	return m
}

// Hides reports whether the file has a secret.
func (m Masked) Hides() bool { return m.hides }

// Restore returns a changed Text with the file's own secrets in place of their markers.
// Any other marker is an error, so none is written by mistake, and none brings in a secret from elsewhere.
func (m Masked) Restore(changed string) (string, error) {
	if !m.hides && len(m.values) > 0 { // The file is about markers.
		return changed, nil
	}
	counts, passed := map[place]int{}, map[place]int{}
	for start, end := range Markers(changed) {
		for _, at := range placesOf(changed, start, end) {
			counts[at]++
		}
	}
	var restored []match
	for start, end := range Markers(changed) {
		places := placesOf(changed, start, end)
		line, lineStart, anywhere := places[0], places[1], places[2]
		// Keys share a marker, as do some passwords. One more of those may be meant for a secret from another file.
		isShared := anywhere.marker == Marker || strings.HasPrefix(anywhere.marker, "[URL ")
		var value string
		switch {
		case len(m.values[anywhere]) == 0:
			return "", fmt.Errorf("%s stands for a secret that is not in this file, and would be written as it is. "+
				"Read the file again if it has changed. Otherwise refer to the variable by its name, or have a command copy the value", anywhere.marker)
		case counts[line] == len(m.values[line]):
			value = m.values[line][passed[line]]
		case allEqual(m.values[lineStart]):
			value = m.values[lineStart][0]
		case allEqual(m.values[anywhere]) && (!isShared || counts[anywhere] <= len(m.values[anywhere])):
			value = m.values[anywhere][0]
		default:
			return "", fmt.Errorf("%s can stand for several secrets, and it is not clear which one is meant. Leave the text before it on its line as it is", anywhere.marker)
		}
		passed[line]++
		restored = append(restored, match{start: start, end: end, marker: value})
	}
	text := replace(changed, restored)
	if marker := m.firstExposed(changed, restored, text); marker != "" {
		return "", fmt.Errorf("the secret behind %s would no longer be hidden. Keep it inside its URL or after its name, or ask the user to move it", marker)
	}
	return text, nil
}

// firstExposed returns the first marker of changed whose value would show in the restored text, or "".
// A password that is known only by its place in a URL, or after its name, shows anywhere else.
func (m Masked) firstExposed(changed string, restored []match, text string) string {
	if len(restored) == 0 {
		return ""
	}
	hidden, shift := m.set.find(text), 0
	for _, r := range restored {
		marker, value := changed[r.start:r.end], r.marker
		start, end := r.start+shift, r.start+shift+len(value)
		shift += len(value) - len(marker)
		for len(hidden) > 0 && hidden[0].end < end {
			hidden = hidden[1:]
		}
		if value != marker && (len(hidden) == 0 || hidden[0].start > start) {
			return marker
		}
	}
	return ""
}

func allEqual(values []string) bool {
	return len(values) > 0 && !slices.ContainsFunc(values, func(value string) bool { return value != values[0] })
}
