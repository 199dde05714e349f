//go:build unix

package term

import (
	"image/color"
	"testing"

	"github.com/gdamore/tcell/v2"

	"github.com/zettcode/zettcode/internal/testkit/termtest"
	"github.com/zettcode/zettcode/view/internal/text"
)

func openEmulated(t *testing.T) (*termtest.Terminal, *Terminal) {
	t.Setenv("TERM", "xterm-256color")
	emulator, err := termtest.Open(20, 2, color.Black)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { emulator.Close() })
	terminal, err := Open(emulator.Device())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(terminal.Close)
	return emulator, terminal
}

func TestALinkEndsWithItsFrame(t *testing.T) {
	emulator, terminal := openEmulated(t)
	link := text.Line{{Text: "link", Link: text.NewLink("https://a.test")}}
	for _, frame := range [][]text.Line{nil, {link}, {link, text.Plain.Line("plain")}} {
		terminal.Paint(frame, NoCursor)
	}
	screen, err := emulator.Until(func(s *termtest.Screen) bool { return s.Shows("plain") })
	if err != nil {
		t.Fatal(err)
	}
	if first, second := screen.Cells[0][0].Link.URL, screen.Cells[1][0].Link.URL; first != "https://a.test" || second != "" {
		t.Errorf("the rows lead to %q and %q", first, second)
	}
}

func TestARowThatStoodStillIsPaintedAgain(t *testing.T) {
	emulator, terminal := openEmulated(t)
	for _, step := range []struct {
		before      func()
		first, last string
	}{{func() {}, "still", "one"}, {func() {}, "still", "two"}, {terminal.Redraw, "still", "three"}, {func() {}, "still", "four"}, {func() {}, "moved", "five"}} {
		step.before()
		terminal.Paint([]text.Line{text.Plain.Line(step.first), text.Plain.Line(step.last)}, NoCursor)
		if _, err := emulator.Until(func(s *termtest.Screen) bool { return s.Shows(step.first) && s.Shows(step.last) }); err != nil {
			t.Fatal(err)
		}
	}
}

func TestNoColourOf256IsOneThatASchemeRedefines(t *testing.T) {
	t.Setenv("TCELL_TRUECOLOR", "disable")
	_, terminal := openEmulated(t)
	for _, c := range []tcell.Color{tcell.NewHexColor(0xfcfcfa), tcell.NewHexColor(0x008080), tcell.NewHexColor(0)} {
		if fitted := terminal.fit(c); fitted < tcell.PaletteColor(16) || fitted > tcell.PaletteColor(255) {
			t.Errorf("%s became %v", c.CSS(), fitted)
		}
	}
}
