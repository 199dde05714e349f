package secrets

import "unicode/utf8"

const (
	// telling is how much of a secret's start is worth hiding.
	telling = 4
	// mostHeld bounds a stream of secrets that all overlap.
	mostHeld = 1 << 20
)

// Stream redacts text that comes in pieces. It holds back an end that the next piece could make into a secret.
type Stream struct {
	Set *Set
	// Reply has it act as [Set.RedactKnown], and not delay a word for its first three letters.
	Reply bool

	// held is the text that is not settled, of which the first shown bytes have been returned.
	held  string
	shown int
}

// Next returns what can be shown of the text so far and was not returned before.
func (s *Stream) Next(piece string) string {
	text := s.held + piece
	cut, matches := s.settled(text)
	if len(text)-cut > mostHeld {
		s.held = text
		return s.Flush()
	}
	end := cut
	if s.Reply && len(text)-cut < telling {
		end = len(text)
	}
	next := s.unshown(text[:end], matches)
	s.held, s.shown = text[cut:], max(end, s.shown)-cut
	return next
}

// Flush returns what was held back.
func (s *Stream) Flush() string {
	rest := s.unshown(s.held, s.find(s.held))
	s.held, s.shown = "", 0
	return rest
}

// settled returns how much of the text no further piece can change, and the secrets in that part.
func (s *Stream) settled(text string) (cut int, matches []match) {
	cut, matches = s.Set.load().unfinished(text, 1), s.find(text)
	// The next piece can make a weak password the start of a longer word.
	for _, m := range matches {
		if m.lead > 0 && m.end == len(text) {
			cut = min(cut, m.start-m.lead)
		}
	}
	// A secret that reaches over the cut waits whole, with any that it overlaps and the URL that it is in.
	for before := -1; cut != before; {
		before = cut
		if !s.Reply {
			cut = unfinishedURL(text[:cut])
		}
		for cut > 0 && cut < len(text) && !utf8.RuneStart(text[cut]) {
			cut--
		}
		for len(matches) > 0 && matches[len(matches)-1].end > cut {
			last := matches[len(matches)-1]
			cut, matches = min(cut, last.start-last.lead), matches[:len(matches)-1]
		}
	}
	return cut, matches
}

func (s *Stream) unshown(text string, matches []match) string {
	shown := min(s.shown, len(text))
	for i, m := range matches {
		matches[i].start, matches[i].end = max(m.start-shown, 0), m.end-shown
	}
	return replace(text[shown:], matches)
}

func (s *Stream) find(text string) []match {
	if s.Reply {
		return s.Set.load().find(text)
	}
	return s.Set.find(text)
}

// RedactUnfinished is [Set.Redact] for text that goes on. It drops an end that is clearly the start of a secret.
func (s *Set) RedactUnfinished(text string) string {
	text = s.Redact(text)
	return text[:s.load().unfinished(text, telling)]
}
