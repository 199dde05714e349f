//go:build unix

// Package termtest is a pseudo-terminal with an emulator behind it, to use the screen as a person does.
package termtest

import (
	"fmt"
	"image/color"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	uv "github.com/charmbracelet/ultraviolet"
	"github.com/charmbracelet/x/vt"
	"github.com/creack/pty"
)

// Patience is how long a wait lasts before it fails.
const Patience = 30 * time.Second

// Terminal is both ends of a pseudo-terminal.
type Terminal struct {
	master, device *os.File
	pumps          sync.WaitGroup
	closing        atomic.Bool

	mu       sync.Mutex
	emulator *vt.Emulator
	output   strings.Builder
	// drawing is true in the middle of a frame, when the screen is not worth a look.
	drawing bool
	screen  *Screen
}

// Open returns a terminal of a size, which reports its background colour when asked.
func Open(width, height int, background color.Color) (*Terminal, error) {
	master, device, err := pty.Open()
	if err != nil {
		return nil, err
	}
	t := &Terminal{master: master, device: device, emulator: vt.NewEmulator(width, height)}
	t.emulator.SetDefaultBackgroundColor(background)
	t.emulator.SetBackgroundColor(background)
	t.pumps.Go(func() { _, _ = io.Copy(master, t.emulator) })
	t.pumps.Go(t.emulate)
	return t, t.Resize(width, height)
}

func (t *Terminal) emulate() {
	buffer := make([]byte, 1<<16)
	for {
		n, err := t.master.Read(buffer)
		if err != nil || t.closing.Load() {
			_ = t.emulator.InputPipe().(io.Closer).Close()
			return
		}
		t.mu.Lock()
		from := max(t.output.Len()-8, 0)
		t.output.Write(buffer[:n])
		_, _ = t.emulator.Write(buffer[:n])
		if begin, end := strings.LastIndex(t.output.String()[from:], "\x1b[?2026h"), strings.LastIndex(t.output.String()[from:], "\x1b[?2026l"); begin != end {
			t.drawing = begin > end
		}
		t.screen = nil
		t.mu.Unlock()
	}
}

// Close frees the terminal. Whatever uses the device must have ended.
func (t *Terminal) Close() {
	t.closing.Store(true)
	_, _ = t.device.Write([]byte{0}) // A read of the master ends only when there is something to read.
	_ = t.device.Close()
	t.pumps.Wait()
	_ = t.master.Close()
}

// Device returns the path that a program opens to use the terminal.
func (t *Terminal) Device() string { return t.device.Name() }

// Start runs a command in a session of its own, on the terminal.
func (t *Terminal) Start(command *exec.Cmd) error {
	command.Stdin, command.Stdout, command.Stderr = t.device, t.device, t.device
	command.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	return command.Start()
}

// Resize changes the size of the window.
func (t *Terminal) Resize(width, height int) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.emulator.Resize(width, height)
	t.screen = nil
	return pty.Setsize(t.master, &pty.Winsize{Cols: uint16(width), Rows: uint16(height)})
}

// Type sends bytes as if they were typed.
func (t *Terminal) Type(input ...string) { _, _ = t.master.WriteString(strings.Join(input, "")) }

// Output returns every byte that has been written to the terminal.
func (t *Terminal) Output() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.output.String()
}

// Until waits for a whole frame that meets a condition. With an error it returns the last one.
func (t *Terminal) Until(met func(*Screen) bool) (*Screen, error) {
	for deadline := time.Now().Add(Patience); ; time.Sleep(3 * time.Millisecond) {
		screen, whole := t.look()
		if whole && met(screen) {
			return screen, nil
		}
		if time.Now().After(deadline) {
			return screen, fmt.Errorf("after %s the screen is:\n%s", Patience, screen.Text)
		}
	}
}

func (t *Terminal) look() (*Screen, bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.screen == nil {
		t.screen = Capture(t.emulator)
	}
	return t.screen, !t.drawing
}

// Screen is what an emulator showed at one moment.
type Screen struct {
	// Text has one line for each row, without trailing spaces.
	Text string
	// Cells is indexed by row and then by column. The second half of a wide character is empty.
	Cells        [][]uv.Cell
	Cursor       uv.Position
	CursorHidden bool
	Alternate    bool
}

// Capture copies an emulator's screen.
func Capture(emulator *vt.Emulator) *Screen {
	s := &Screen{Cursor: emulator.CursorPosition(), CursorHidden: emulator.CursorHidden(), Alternate: emulator.IsAltScreen()}
	var rows []string
	for y := range emulator.Height() {
		cells := make([]uv.Cell, emulator.Width())
		var row strings.Builder
		for x := range cells {
			if cell := emulator.CellAt(x, y); cell != nil {
				cells[x] = *cell
			}
			row.WriteString(cells[x].Content)
		}
		s.Cells, rows = append(s.Cells, cells), append(rows, strings.TrimRight(row.String(), " "))
	}
	s.Text = strings.Join(rows, "\n")
	return s
}

// Find returns the cell at which the last occurrence of some text starts.
func (s *Screen) Find(text string) (at uv.Position, found bool) {
	offset := strings.LastIndex(s.Text, text)
	if offset < 0 {
		return at, false
	}
	at.Y = strings.Count(s.Text[:offset], "\n")
	for left := offset - strings.LastIndex(s.Text[:offset], "\n") - 1; left > 0 || s.Cells[at.Y][at.X].Content == ""; at.X++ {
		left -= len(s.Cells[at.Y][at.X].Content)
	}
	return at, true
}

// Shows reports whether the screen has all the texts, and none of those that start with "!".
func (s *Screen) Shows(texts ...string) bool {
	for _, text := range texts {
		if text, absent := strings.CutPrefix(text, "!"); strings.Contains(s.Text, text) == absent {
			return false
		}
	}
	return true
}
