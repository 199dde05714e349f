package term

import (
	"strings"
	"unicode"

	"github.com/gdamore/tcell/v2"

	"github.com/zettcode/zettcode/view/internal/keys"
)

// Event is a [keys.Key], [Paste], [Mouse], [Focus] or [Closed], or nil when only a new frame is due.
type Event any

// Paste is pasted text, with "\n" between its lines.
type Paste struct {
	Text string
	// TooLarge means that the text was dropped, because it reached [MaxPaste].
	TooLarge bool
}

// Focus says whether the window is in front.
type Focus bool

// Closed means that the terminal can no longer be read.
type Closed struct{}

// Point is a cell of the screen, counted from zero.
type Point struct{ X, Y int }

// Mouse is something done with the main button or the wheel.
type Mouse struct {
	Point
	Action MouseAction
	Shift  bool
}

// MouseAction is what the mouse did.
type MouseAction int

// The actions of the mouse.
const (
	Press MouseAction = iota
	Drag
	Release
	WheelUp
	WheelDown
)

type background tcell.Color

// Wake makes [Terminal.Next] return. If the queue is full, it is about to anyway.
func (t *Terminal) Wake() { t.tty.post(nil) }

// Pending reports whether [Terminal.Next] would return at once.
func (t *Terminal) Pending() bool { return t.screen.HasPendingEvent() }

// Next waits for an event.
func (t *Terminal) Next() Event {
	switch event := t.screen.PollEvent().(type) {
	case nil, *tcell.EventError:
		return Closed{}
	case *tcell.EventKey:
		return name(event)
	case *tcell.EventMouse:
		return t.mouse(event)
	case *tcell.EventPaste:
		if event.End() {
			return t.tty.nextPaste()
		}
	case *tcell.EventResize:
		if t.isNewSize(event.Size()) {
			t.damaged = true // The next frame may find the old size again, but tcell has lost what did not fit.
		}
	case *tcell.EventFocus:
		return Focus(event.Focused)
	case *tcell.EventInterrupt:
		switch posted := event.Data().(type) {
		case background:
			t.background = tcell.Color(posted)
			t.SetTheme(t.theme)
		case loneEscape:
			t.write(askForStatus)
		case kittyProtocol:
			t.write(askForBaseKeys)
		case keys.Key:
			return posted
		}
	}
	return nil
}

func (t *Terminal) mouse(event *tcell.EventMouse) Event {
	m := Mouse{Shift: event.Modifiers()&tcell.ModShift != 0}
	m.X, m.Y = event.Position()
	switch buttons := event.Buttons(); {
	case buttons == tcell.WheelUp:
		m.Action = WheelUp
	case buttons == tcell.WheelDown:
		m.Action = WheelDown
	case buttons == tcell.ButtonPrimary && t.pressed:
		m.Action = Drag
	case buttons == tcell.ButtonPrimary:
		m.Action, t.pressed = Press, true
	case buttons == tcell.ButtonNone && t.pressed:
		m.Action, t.pressed = Release, false
	default:
		return nil
	}
	return m
}

// name gives a key one name, whichever of the keyboard protocols it came by.
func name(event *tcell.EventKey) keys.Key {
	key, mods := event.Key(), event.Modifiers()
	base := strings.ToLower(tcell.KeyNames[key])
	if letter, ok := strings.CutPrefix(base, "ctrl-"); ok {
		base, mods = letter, mods|tcell.ModCtrl
	}
	if key == tcell.KeyRune {
		base = string(event.Rune())
		if mods&tcell.ModCtrl != 0 {
			base = string(unicode.ToLower(event.Rune()))
		}
	}
	if base == " " && mods&^tcell.ModShift != 0 {
		base = "space"
	}
	// Without a protocol, Alt-Enter and Alt-Backspace look like Alt with a control character.
	if mods == tcell.ModAlt|tcell.ModCtrl {
		switch base {
		case "m", "j":
			return "alt+enter"
		case "h":
			return "alt+backspace"
		}
	}
	for _, modifier := range []struct {
		mask   tcell.ModMask
		prefix string
	}{{tcell.ModShift, "shift+"}, {tcell.ModAlt, "alt+"}, {tcell.ModCtrl, "ctrl+"}, {tcell.ModMeta, "meta+"}} {
		if mods&modifier.mask != 0 {
			base = modifier.prefix + base
		}
	}
	return keys.Key(base)
}
