// Package composer is where text is typed: an editor with chips, and the history of what was sent.
package composer

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/zettcode/zettcode/view/internal/keys"
	"github.com/zettcode/zettcode/view/internal/text"
)

// Editor is a draft with a caret. Its zero value is empty and ready.
type Editor struct {
	// Secret shows dots in place of the text.
	Secret bool

	state
	chips  []chip
	undos  []state
	typing bool
	killed string
	// caretCells is where the caret can stand in the last layout.
	caretCells []caretCell
}

type state struct {
	draft string
	// caret is an offset in draft.
	caret int
}

const undoDepth = 200

// Bindings are the editing keys.
var Bindings = []keys.Binding[*Editor]{
	{Action: "left", Keys: "left ctrl+b", Help: "Back one character", Do: func(e *Editor) { e.moveTo(e.previous()) }},
	{Action: "right", Keys: "right ctrl+f", Help: "Forward one character", Do: func(e *Editor) { e.moveTo(e.next()) }},
	{Action: "word_left", Keys: "alt+b alt+left | ctrl+left", Help: "Back one word", Do: func(e *Editor) { e.moveTo(e.wordStart(inWord)) }},
	{Action: "word_right", Keys: "alt+f alt+right | ctrl+right", Help: "Forward one word", Do: func(e *Editor) { e.moveTo(e.wordEnd()) }},
	{Action: "line_start", Keys: "home ctrl+a", Help: "To the start of the line", Do: func(e *Editor) { e.moveTo(e.lineStart()) }},
	{Action: "line_end", Keys: "end ctrl+e", Help: "To the end of the line", Do: func(e *Editor) { e.moveTo(e.lineEnd()) }},
	{Action: "delete_back", Keys: "backspace | shift+backspace ctrl+h", Help: "Delete a character or a chip", Do: func(e *Editor) { e.replace(e.previous(), e.caret, "") }},
	{Action: "delete_forward", Keys: "delete", Help: "Delete forward", Do: func(e *Editor) { e.replace(e.caret, e.next(), "") }},
	{Action: "cut_to_space", Keys: "ctrl+w", Help: "Cut back to a space", Do: func(e *Editor) { e.kill(e.wordStart(notSpace), e.caret) }},
	{Action: "cut_word_back", Keys: "alt+backspace | ctrl+backspace", Help: "Cut the word before", Do: func(e *Editor) { e.kill(e.wordStart(inWord), e.caret) }},
	{Action: "cut_word_forward", Keys: "alt+d", Help: "Cut the word after", Do: func(e *Editor) { e.kill(e.caret, e.wordEnd()) }},
	{Action: "cut_to_start", Keys: "ctrl+u", Help: "Cut to the start of the line", Do: func(e *Editor) { e.kill(min(e.lineStart(), e.previous()), e.caret) }},
	{Action: "cut_to_end", Keys: "ctrl+k", Help: "Cut to the end of the line", Do: func(e *Editor) { e.kill(e.caret, max(e.lineEnd(), e.next())) }},
	{Action: "yank", Keys: "ctrl+y", Help: "Put back what was cut", Do: func(e *Editor) { e.replace(e.caret, e.caret, e.killed) }},
	{Action: "undo", Keys: "ctrl+_ | ctrl+/ ctrl+- ctrl+shift+-", Help: "Undo", Do: (*Editor).undo},
}

// Key types or edits, and reports whether the key does either.
func (e *Editor) Key(key keys.Key) bool {
	typed := key.Text()
	if typed == "" {
		return keys.Dispatch(Bindings, key, e)
	}
	undos, continues := e.undos, e.typing && typed != " "
	e.Insert(typed)
	e.typing = true
	if continues { // A typed word is undone as one.
		e.undos = undos
	}
	return true
}

// Insert puts text at the caret.
func (e *Editor) Insert(s string) { e.replace(e.caret, e.caret, withoutChips(s)) }

// Set replaces the draft with a text and the images behind it. Like every change, it can be undone.
func (e *Editor) Set(s string, images ...[]byte) {
	draft := []string{e.textOrChip(s)}
	for _, image := range images {
		draft = append(draft, e.newChip(chip{image: image}))
	}
	e.replace(0, len(e.draft), strings.Join(draft, ""))
}

// Reset empties the editor for good, and frees what its chips hold.
func (e *Editor) Reset() { *e = Editor{Secret: e.Secret, killed: withoutChips(e.killed)} }

// Empty reports whether nothing is typed.
func (e *Editor) Empty() bool { return e.draft == "" }

// AtEnd reports whether the caret is behind all of the draft.
func (e *Editor) AtEnd() bool { return e.caret == len(e.draft) }

// Word returns the word that ends at the caret, and whether the draft starts with it.
func (e *Editor) Word() (word string, first bool) {
	before := strings.TrimRightFunc(e.draft[:e.caret], func(r rune) bool { return notSpace(r) && !isChip(r) })
	return e.draft[len(before):e.caret], before == ""
}

// Complete replaces the end of the word at the caret.
func (e *Editor) Complete(typed, with string) {
	e.replace(e.caret-len(typed), e.caret, withoutChips(with))
}

func (e *Editor) replace(from, to int, with string) {
	if from == to && with == "" {
		return
	}
	e.undos = append(e.undos[max(len(e.undos)-undoDepth, 0):], e.state)
	e.state, e.typing = state{e.draft[:from] + with + e.draft[to:], from + len(with)}, false
}

func (e *Editor) kill(from, to int) {
	if from < to {
		e.killed = e.draft[from:to]
		e.replace(from, to, "")
	}
}

func (e *Editor) undo() {
	if last := len(e.undos) - 1; last >= 0 {
		e.state, e.undos, e.typing = e.undos[last], e.undos[:last], false
	}
}

func (e *Editor) moveTo(offset int) { e.caret, e.typing = offset, false }

func (e *Editor) next() int { return e.caret + len(firstGrapheme(e.draft[e.caret:])) }

func (e *Editor) previous() int {
	// Where a character starts can only be told from the front.
	at := strings.LastIndexByte(e.draft[:max(e.caret-1, 0)], '\n') + 1
	for at < e.caret && at+len(firstGrapheme(e.draft[at:])) < e.caret {
		at += len(firstGrapheme(e.draft[at:]))
	}
	return at
}

// firstGrapheme returns what the caret steps over at the start of s.
func firstGrapheme(s string) string {
	cluster, _ := text.Cluster(s)
	if r, size := utf8.DecodeRuneInString(s); isChip(r) || r == '\r' {
		return s[:size]
	}
	if i := strings.IndexFunc(cluster, isChip); i > 0 {
		return cluster[:i]
	}
	return cluster
}

func (e *Editor) lineStart() int { return strings.LastIndexByte(e.draft[:e.caret], '\n') + 1 }

func (e *Editor) lineEnd() int {
	line, _, _ := strings.Cut(e.draft[e.caret:], "\n")
	return e.caret + len(line)
}

func notSpace(r rune) bool { return !unicode.IsSpace(r) }

func inWord(r rune) bool {
	return unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark) || r == '_' || isChip(r)
}

func (e *Editor) wordStart(in func(rune) bool) int {
	return len(strings.TrimRightFunc(strings.TrimRightFunc(e.draft[:e.caret], func(r rune) bool { return !in(r) }), in))
}

func (e *Editor) wordEnd() int {
	return len(e.draft) - len(strings.TrimLeftFunc(strings.TrimLeftFunc(e.draft[e.caret:], func(r rune) bool { return !inWord(r) }), inWord))
}

// Start returns the first few bytes of the draft, which say what kind of message it is.
func (e *Editor) Start() string { return e.draft[:min(len(e.draft), 16)] }
