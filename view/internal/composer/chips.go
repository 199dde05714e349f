package composer

import (
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/zettcode/zettcode/internal/images"
	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/view/internal/text"
)

// chip is a long paste or an image. In the draft it is one character of
// a plane that Unicode leaves empty, so every editing key takes it whole.
type chip struct {
	text  string
	image []byte
	label string
}

const (
	firstChip = 0xD0000
	lastChip  = 0xDFFFD

	longestInlinePaste = 512
	// LongestText is the most bytes that are put in the draft as text. More would slow each frame, and stay a chip.
	LongestText = 4 * text.PageBytes
)

func isChip(r rune) bool { return r >= firstChip && r <= lastChip }

func withoutChips(s string) string {
	return strings.Map(func(r rune) rune {
		if isChip(r) {
			return utf8.RuneError
		}
		return r
	}, s)
}

func (e *Editor) newChip(c chip) string {
	c.label = fmt.Sprintf("[pasted text %d chars]", utf8.RuneCountInString(c.text))
	e.chips = append(e.chips, c)
	return string(rune(firstChip + len(e.chips) - 1))
}

func (e *Editor) textOrChip(s string) string {
	if len(s) > LongestText {
		return e.newChip(chip{text: s})
	}
	return withoutChips(s)
}

// nearestPaste returns the offset of the last paste chip before the caret, or else of the first, or -1.
func (e *Editor) nearestPaste() int {
	isPaste := func(r rune) bool { return isChip(r) && e.chips[r-firstChip].image == nil }
	if at := strings.LastIndexFunc(e.draft[:e.caret], isPaste); at >= 0 {
		return at
	}
	return strings.IndexFunc(e.draft, isPaste)
}

// NearestPaste returns the text of the last paste chip before the caret, or else of the first. It is empty if there is none.
func (e *Editor) NearestPaste() string {
	at := e.nearestPaste()
	if at < 0 {
		return ""
	}
	r, _ := utf8.DecodeRuneInString(e.draft[at:])
	return e.chips[r-firstChip].text
}

// ReplacePaste puts text in the place of that chip, which must exist.
func (e *Editor) ReplacePaste(s string) {
	at := e.nearestPaste()
	e.replace(at, at+utf8.RuneLen(firstChip), e.textOrChip(s))
}

// Paste inserts text, as a chip if it is long or has more lines than there is room for.
func (e *Editor) Paste(s string, room int) {
	if len(s) > LongestText || utf8.RuneCountInString(s) > longestInlinePaste || strings.Count(s, "\n") >= room {
		e.replace(e.caret, e.caret, e.newChip(chip{text: s}))
	} else {
		e.Insert(s)
	}
}

// Attach inserts the chip of an image file.
func (e *Editor) Attach(image []byte) { e.replace(e.caret, e.caret, e.newChip(chip{image: image})) }

// Restore puts messages that were not read back in front of the draft.
func (e *Editor) Restore(unread []*messages.Message) {
	var lines []string
	for _, message := range unread {
		lines = append(lines, e.asDraft(message))
	}
	if e.draft != "" {
		lines = append(lines, e.draft)
	}
	e.replace(0, len(e.draft), strings.Join(lines, "\n"))
}

// RestoreBehind puts a message on a line of its own behind the draft.
func (e *Editor) RestoreBehind(message *messages.Message) {
	e.replace(len(e.draft), len(e.draft), "\n"+e.asDraft(message))
}

func (e *Editor) asDraft(message *messages.Message) string {
	var draft strings.Builder
	for _, part := range message.Parts {
		if part.Image != nil {
			draft.WriteString(e.newChip(chip{image: part.Image.Data}))
		} else {
			draft.WriteString(e.withPastes(part))
		}
	}
	return draft.String()
}

// withPastes makes a chip again of what the user did not write, so that it still attaches nothing.
func (e *Editor) withPastes(part messages.Part) string {
	if part.Written == "" {
		return e.textOrChip(part.Text)
	}
	words := strings.Split(part.Written, messages.Placeholder)
	rest, starts := strings.CutPrefix(part.Text, words[0])
	if !starts || len(words) == 1 {
		return e.newChip(chip{text: part.Text})
	}
	draft := e.textOrChip(words[0])
	for i, next := range words[1:] {
		pasted, after, found := strings.Cut(rest, next)
		if i == len(words)-2 {
			pasted, found = strings.CutSuffix(rest, next)
		}
		if !found {
			return draft + e.newChip(chip{text: rest})
		}
		if pasted != "" {
			draft += e.newChip(chip{text: pasted})
		}
		draft, rest = draft+e.textOrChip(next), after
	}
	return draft
}

// Parts returns the draft's text and images, in the order in which they were written.
func (e *Editor) Parts() []messages.Part {
	var parts []messages.Part
	var words, written strings.Builder
	endText := func() {
		parts = append(parts, messages.Text(written.String()).ExpandedTo(words.String()))
		words.Reset()
		written.Reset()
	}
	for _, r := range e.draft {
		if !isChip(r) {
			words.WriteRune(r)
			written.WriteRune(r)
		} else if c := e.chips[r-firstChip]; c.image == nil {
			words.WriteString(c.text)
			written.WriteString(messages.Placeholder)
		} else {
			endText()
			parts = append(parts, messages.Picture(c.image))
		}
	}
	endText()
	return slices.DeleteFunc(parts, func(part messages.Part) bool {
		return part.Image == nil && strings.TrimSpace(part.Text) == ""
	})
}

// Text returns the draft with its pastes in full, and without its images.
func (e *Editor) Text() string { return messages.User(e.Parts()...).Text() }

// Images returns the draft's image files.
func (e *Editor) Images() (files [][]byte) {
	for _, part := range e.Parts() {
		if part.Image != nil {
			files = append(files, part.Image.Data)
		}
	}
	return files
}

// PastedImage returns the image that a paste holds as base64 or as a data URL, or nil.
func PastedImage(paste string) []byte {
	encoded := strings.TrimSpace(paste)
	if strings.HasPrefix(encoded, "data:image/") {
		_, encoded, _ = strings.Cut(encoded, ";base64,")
	}
	const sniffed = 24
	if head, _ := base64.StdEncoding.DecodeString(encoded[:min(len(encoded), sniffed)]); !images.Sniff(head) {
		return nil
	}
	image, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(encoded, "="))
	if err != nil {
		return nil
	}
	return image
}
