// Package term owns the terminal: it paints lines, reads input and puts everything back at the end.
package term

import (
	"encoding/base64"
	"io"
	"os"
	"strings"
	"sync"

	"github.com/gdamore/tcell/v2"
	"github.com/gdamore/tcell/v2/terminfo"
	"golang.org/x/text/encoding/unicode"

	"github.com/zettcode/zettcode/internal/plain"
	"github.com/zettcode/zettcode/view/internal/text"
	"github.com/zettcode/zettcode/view/internal/theme"
)

// Terminal is an open screen. Only [Terminal.Wake] may be called from other goroutines.
type Terminal struct {
	screen tcell.Screen
	tty    *tty
	// Mono means that the user wants no colour, or that the terminal has too few.
	Mono bool

	theme      theme.Theme
	background tcell.Color
	palette    theme.Palette
	styles     map[text.Style]tcell.Style
	shown      []row
	width      int
	cursor     Point
	title      string
	pressed    bool
	// restyled means that every row must be painted again, and damaged that the blanks beside them must too.
	restyled, damaged bool
	// mayBeKitty means that tcell has asked for the kitty protocol.
	mayBeKitty bool
	// takesLinks means that tcell writes links to this terminal, and linked that the frame has some.
	takesLinks, linked bool
}

const (
	askForBackground = "\x1b]11;?\x1b\\"
	askForStatus     = "\x1b[5n"
	// askForBaseKeys has a key come with its name in the US layout. It changes the flags that tcell has pushed and will pop.
	// Some terminals without the kitty protocol would print its end.
	askForBaseKeys = "\x1b[=5u"
)

// Open takes over a terminal device, or the process's own terminal if device is empty.
func Open(device string) (*Terminal, error) {
	raw, err := openDevice(device)
	if err != nil {
		return nil, err
	}
	shared, err := lookupTerminfo()
	if err != nil {
		return nil, err
	}
	info := *shared // tcell writes to it.
	// Containers often have no locale, though the terminal in front of them shows UTF-8.
	tcell.RegisterEncoding("us-ascii", unicode.UTF8)
	tcell.SetEncodingFallback(tcell.EncodingFallbackUTF8)

	t := &Terminal{tty: &tty{Tty: raw}, background: backgroundHint()}
	t.screen, err = tcell.NewTerminfoScreenFromTtyTerminfo(t.tty, &info)
	if err != nil {
		return nil, err
	}
	t.tty.post = func(event Event) { _ = t.screen.PostEvent(tcell.NewEventInterrupt(event)) }
	t.tty.keys.post = t.tty.post
	if err := t.screen.Init(); err != nil {
		return nil, err
	}
	t.mayBeKitty = info.XTermLike
	t.takesLinks = (info.XTermLike || info.Mouse != "") && !strings.Contains(info.Name, "linux")
	t.askForProtocol()
	t.screen.EnableMouse(tcell.MouseButtonEvents, tcell.MouseDragEvents)
	t.screen.EnablePaste()
	t.screen.EnableFocus()
	t.Mono = t.screen.Colors() < 256
	if !t.Mono {
		t.write(askForBackground) // The answer is one more event: nothing waits for it.
	}
	t.SetTheme(theme.Theme{})
	return t, nil
}

// askForProtocol asks whether the terminal speaks the kitty protocol. Only one that does answers. Most report their status.
func (t *Terminal) askForProtocol() {
	if t.mayBeKitty {
		t.write("\x1b[?u" + askForStatus)
	}
}

// lookupTerminfo returns what the terminal can do.
var lookupTerminfo = sync.OnceValues(func() (*terminfo.Terminfo, error) {
	name := os.Getenv("TERM")
	if name == "xterm" || name == "screen" || name == "tmux" {
		name += "-256color" // Containers and multiplexers give these names to terminals that can do more.
	}
	if info, err := tcell.LookupTerminfo(name); err == nil {
		return info, nil
	}
	return tcell.LookupTerminfo("xterm-256color") // Terminals that are too new to be known are all compatible with it.
})

// backgroundHint reads the variable that some terminals set, for the time until they answer.
func backgroundHint() tcell.Color {
	if hint := os.Getenv("COLORFGBG"); strings.HasSuffix(hint, ";15") || strings.HasSuffix(hint, ";7") {
		return tcell.ColorWhite
	}
	return tcell.ColorDefault
}

// Close restores the terminal. It can be repeated.
func (t *Terminal) Close() {
	t.release()
	t.screen.Fini()
}

// release leaves the screen. Input is dropped meanwhile, because tcell waits for its reader, which may wait for us.
func (t *Terminal) release() {
	released, dropped := make(chan struct{}), make(chan tcell.Event)
	go t.screen.ChannelEvents(dropped, released)
	go func() {
		_ = t.screen.Suspend()
		close(released)
	}()
	for range dropped {
	}
	<-released
}

// RunOutside gives the terminal to another program for the time of a call.
func (t *Terminal) RunOutside(use func() error) error {
	t.release()
	t.tty.forgetPastes()
	failure := use()
	if err := t.screen.Resume(); err != nil {
		return err
	}
	t.askForProtocol()
	t.Redraw()
	t.Wake() // In place of any that were dropped.
	return failure
}

// SetTitle names the window.
func (t *Terminal) SetTitle(title string) {
	if title != t.title {
		t.title = title
		// To terminfo, "$<" starts a delay.
		t.screen.SetTitle(strings.ReplaceAll(sanitize(title), "$<", "$ <"))
	}
}

// Notify asks for the user's attention, with a desktop notification where the terminal has them.
func (t *Terminal) Notify(message string) {
	t.write("\x1b]9;zettcode: " + sanitize(message) + "\x1b\\\a")
}

// Copy hands text to the terminal's clipboard, which also works over SSH.
func (t *Terminal) Copy(s string) {
	t.write("\x1b]52;c;" + base64.StdEncoding.EncodeToString([]byte(s)) + "\x1b\\")
}

func sanitize(s string) string { return plain.Visible(plain.Line(s, 200)) }

// write ignores errors: a terminal that is gone also fails its next read.
func (t *Terminal) write(sequence string) { _, _ = io.WriteString(t.tty, sequence) }
