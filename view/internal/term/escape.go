package term

import (
	"bytes"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/zettcode/zettcode/view/internal/keys"
)

const (
	esc = '\x1b'
	// escKey is the Esc key in a form that tcell joins with nothing.
	escKey = "\x1b[27u"
	// altWindow is how soon after an ESC a key counts as pressed with Alt.
	altWindow = 50 * time.Millisecond
	// answerWait is how long a lone ESC waits for the terminal's status. On a slow link the request queues behind the frames.
	answerWait = 2 * time.Second
	// lateWindow is how long after a lone ESC the rest of a report is still known as one.
	lateWindow = 5 * time.Second
	// longestSequence is above all that terminals send for keys and the mouse.
	longestSequence = 48
)

// kittyProtocol is a terminal's answer that it speaks that keyboard protocol.
type kittyProtocol struct{}

// loneEscape has the terminal asked for its status. Input keeps its order, so an ESC right before the answer was the key.
type loneEscape struct{}

// assembler puts together escape sequences that a slow link has cut. Tcell would take a lone ESC
// for the key and type the rest, and it does not know the kitty protocol's alternate keys.
type assembler struct {
	// post is also called by a timer, for the Esc key.
	post func(Event)
	// held is an unfinished sequence, from its ESC on.
	held []byte
	// leading counts the ESCs that came right before it. Each is the Esc key, or Alt if a whole sequence follows.
	leading int
	// pausedAt is when the input paused behind the held ESC, if it did.
	pausedAt time.Time
	// asking has the terminal asked for its status, and timer reports the key if nothing comes.
	asking, timer *time.Timer
	// reported means that the timer has reported the held ESC as the key.
	reported bool
	// unambiguous means that the terminal has a sequence for the Esc key, so a lone ESC never is one.
	unambiguous bool
	// answers means that the terminal reports its status when asked.
	answers bool
}

// pause is called when no more input is at hand, and returns what need not wait for more.
func (a *assembler) pause() []byte {
	if a.reported && string(a.held) == "\x1bO" {
		return a.release(false)
	}
	if len(a.held) != 1 || !a.pausedAt.IsZero() {
		return nil
	}
	a.pausedAt = time.Now()
	if !a.unambiguous {
		a.startTimers()
	}
	return a.takeLeading(escKey)
}

func (a *assembler) startTimers() {
	patience := altWindow
	if a.answers {
		patience, a.asking = answerWait, time.AfterFunc(altWindow, func() { a.post(loneEscape{}) })
	} else if os.Getenv("SSH_CONNECTION") != "" {
		patience = 250 * time.Millisecond
	}
	a.timer = time.AfterFunc(patience, func() { a.post(keys.Key("esc")) })
}

func (a *assembler) stopTimers() {
	if a.asking != nil {
		a.asking.Stop()
	}
	if a.timer != nil {
		a.reported = !a.timer.Stop()
	}
	a.asking, a.timer = nil, nil
}

func (a *assembler) takeLeading(as string) []byte {
	leading := bytes.Repeat([]byte(as), a.leading)
	a.leading = 0
	return leading
}

// add takes one byte, and returns what is complete.
func (a *assembler) add(b byte) []byte {
	a.stopTimers()
	if b == esc && len(a.held) == 1 && a.pausedAt.IsZero() {
		a.leading++
		return nil
	}
	if b == esc {
		before := a.release(false)
		a.held = []byte{esc}
		return before
	}
	if a.held == nil {
		return []byte{b}
	}
	a.held = append(a.held, b)
	switch rest := string(a.held[1:]); {
	case a.reported && time.Since(a.pausedAt) > lateWindow:
		return a.release(false)
	case rest[0] == '[':
		return a.addToCSI(rest)
	case rest == backgroundReply[1:]:
		return a.release(true)
	case rest == "O", strings.HasPrefix(backgroundReply[1:], rest):
		return nil
	case rest[0] == 'O': // An arrow, Home, End or a function key.
		return a.release(!a.reported || strings.IndexByte("ABCDHF", b) >= 0)
	}
	return a.release(false)
}

func (a *assembler) addToCSI(sequence string) []byte {
	last := sequence[len(sequence)-1]
	if len(sequence) == 1 || '0' <= last && last <= '?' && len(sequence) < longestSequence {
		return nil
	}
	if sequence == "[0n" {
		a.answers, a.held = true, nil
		return a.release(false)
	}
	if last == 'u' && strings.HasPrefix(sequence, "[?") {
		a.unambiguous = sequence != "[?0u"
		a.post(kittyProtocol{})
	}
	a.unambiguous = a.unambiguous || sequence == escKey[1:]
	a.held = append(a.held[:1], latinKey(sequence)...)
	return a.release(!a.reported || isReport(sequence))
}

// release returns what is held. Unless that is one whole sequence, its ESC was the Esc key or Alt, and the rest was typed.
func (a *assembler) release(whole bool) []byte {
	held := a.held
	switch {
	case whole, held == nil:
	case a.reported:
		held = held[1:]
	case !a.pausedAt.IsZero() && (len(held) == 1 || time.Since(a.pausedAt) >= altWindow):
		// If the terminal had a sequence for the key, it has since been reset or replaced.
		held, a.unambiguous = append([]byte(escKey), held[1:]...), false
	case len(held) > 1 && strings.IndexByte("]X^_", held[1]) >= 0:
		// Tcell would take these for the start of a string, and swallow all keys until its end.
		held = append(fmt.Appendf(nil, "\x1b[%d;3u", held[1]), held[2:]...)
	}
	a.held, a.pausedAt, a.reported = nil, time.Time{}, false
	if whole {
		return append(a.takeLeading("\x1b"), held...)
	}
	return append(a.takeLeading(escKey), held...)
}

// isReport tells a control sequence, without its ESC, from what a person might type.
func isReport(sequence string) bool {
	last := sequence[len(sequence)-1]
	return sequence == "[I" || sequence == "[O" || len(sequence) > 2 && strings.IndexByte("Mmu~ABCDHF", last) >= 0 && (last == '~' || last == 'u' || strings.Contains(sequence, ";"))
}

// latinKey gives a key with Ctrl or Alt the name that it has on a US keyboard, so that shortcuts work in any layout.
// It reads kitty's "[CODE:SHIFTED:BASE;MODIFIERS u" and xterm's "[27;MODIFIERS;CODE~".
func latinKey(sequence string) string {
	fields := strings.Split(sequence[1:len(sequence)-1], ";")
	switch last := sequence[len(sequence)-1]; {
	case last == '~' && len(fields) == 3 && fields[0] == "27":
		if code, _ := strconv.Atoi(fields[2]); code <= unicode.MaxLatin1 {
			return sequence
		}
		fields = []string{fields[2], fields[1]}
	case last != 'u':
		return sequence
	}
	codes := strings.Split(fields[0], ":")
	fields[0] = codes[0]
	code, _ := strconv.Atoi(codes[0])
	const altOrCtrl = 0b110
	if modifiers, _ := strconv.Atoi(fields[len(fields)-1]); len(fields) > 1 && modifiers > 0 && (modifiers-1)&altOrCtrl != 0 && code > unicode.MaxASCII {
		// Not every terminal sends the base key.
		const cyrillic, latin = "йцукенгшщзфывапролдячсмитьі", "qwertyuiopasdfghjklzxcvbnms"
		if at := slices.Index([]rune(cyrillic), unicode.ToLower(rune(code))); len(codes) == 3 {
			fields[0] = codes[2]
		} else if at >= 0 {
			fields[0] = strconv.Itoa(int(latin[at]))
		}
	}
	return "[" + strings.Join(fields, ";") + "u"
}
