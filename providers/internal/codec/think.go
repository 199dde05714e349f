package codec

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/zettcode/zettcode/messages"
)

// The tags around the reasoning of a model whose server does not parse it.
const (
	ThinkOpen  = "<think>"
	ThinkClose = "</think>"
)

type thinkState int

const (
	inAnswer thinkState = iota
	beforeThink
	inThink
	afterThink
)

// thinkSplitter parts the reasoning in tags at the start of a reply from its answer. Its methods
// take all the text so far, and its numbers are offsets in that. The zero value finds no reasoning.
type thinkSplitter struct {
	state                                     thinkState
	reasoningStart, reasoningEnd, answerStart int
	// shown is how much has been emitted or skipped. What may be the start of a tag waits.
	shown int
}

// advance emits what is new in the text. After the last call, nothing waits.
func (s *thinkSplitter) advance(text string, last bool, emit func(messages.Event)) {
	if s.state == beforeThink {
		s.findOpen(text, last)
	}
	if s.state == inThink {
		from := s.shown
		s.findClose(text, last)
		if s.reasoningEnd > from {
			emit(messages.ReasoningDelta{Text: text[from:s.reasoningEnd]})
		}
	}
	if s.state == afterThink {
		s.shown = len(text) - len(strings.TrimLeft(text[s.shown:], " \r\n"))
		s.answerStart = s.shown
		if s.shown < len(text) {
			s.state = inAnswer
		}
	}
	if s.state == inAnswer && s.shown < len(text) {
		emit(messages.TextDelta{Text: text[s.shown:]})
		s.shown = len(text)
	}
}

func (s *thinkSplitter) findOpen(text string, last bool) {
	const longestLead = 64
	start := strings.TrimLeftFunc(text, unicode.IsSpace)
	whole := ThinkOpen + " "
	if !last && len(text) < longestLead && strings.HasPrefix(whole, start) {
		return
	}
	rest, tagged := strings.CutPrefix(start, ThinkOpen)
	// A sentence about the tag goes on with punctuation or a word in lower case, and reasoning does not.
	words, spaced := strings.CutPrefix(rest, " ")
	if next, _ := utf8.DecodeRuneInString(words); !tagged || words == "" || strings.ContainsRune(".…,:;/", next) || spaced && !unicode.IsUpper(next) {
		s.state = inAnswer
		return
	}
	at := len(text) - len(rest)
	*s = thinkSplitter{state: inThink, reasoningStart: at, reasoningEnd: at, shown: at}
}

func (s *thinkSplitter) findClose(text string, last bool) {
	end := len(text)
	for at := s.shown; at < len(text); at++ {
		if text[at] != '<' || text[at-1] == '`' {
			continue
		}
		if strings.HasPrefix(text[at:], ThinkClose) {
			s.state, s.reasoningEnd, s.shown = afterThink, at, at+len(ThinkClose)
			return
		}
		if !last && strings.HasPrefix(ThinkClose, text[at:]) {
			end = at
			break
		}
	}
	s.reasoningEnd, s.answerStart, s.shown = end, len(text), end
}

func (s *thinkSplitter) split(text string) (reasoning, answer string) {
	return text[s.reasoningStart:s.reasoningEnd], text[s.answerStart:]
}
