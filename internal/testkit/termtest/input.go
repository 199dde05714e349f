package termtest

import (
	"fmt"
	"image"
)

// What a terminal sends for some keys. Esc is in the form that cannot be taken for the start of another key.
const (
	Enter      = "\r"
	AltEnter   = "\x1b\r"
	ShiftEnter = "\x1b[13;2u"
	Tab        = "\t"
	Backspace  = "\x7f"
	Esc        = "\x1b[27u"
	Up         = "\x1b[A"
	Down       = "\x1b[B"
	Right      = "\x1b[C"
	Left       = "\x1b[D"
	PageUp     = "\x1b[5~"
	PageDown   = "\x1b[6~"
	Blur       = "\x1b[O"
)

// Ctrl returns what a letter sends with the control key.
func Ctrl(letter byte) string { return string(rune(letter & 0x1f)) }

// Paste returns text as a terminal pastes it.
func Paste(text string) string { return "\x1b[200~" + text + "\x1b[201~" }

func mouse(button int, at image.Point, final byte) string {
	return fmt.Sprintf("\x1b[<%d;%d;%d%c", button, at.X+1, at.Y+1, final)
}

// Click presses and releases the main button.
func Click(at image.Point) string { return mouse(0, at, 'M') + mouse(0, at, 'm') }

// ShiftClick is Click with the shift key.
func ShiftClick(at image.Point) string { return mouse(4, at, 'M') + mouse(4, at, 'm') }

// Drag moves the mouse with the main button down.
func Drag(from, to image.Point) string {
	return mouse(0, from, 'M') + mouse(32, to, 'M') + mouse(0, to, 'm')
}

// WheelUp turns the wheel one notch away from the user.
func WheelUp(at image.Point) string { return mouse(64, at, 'M') }
