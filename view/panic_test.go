//go:build unix

package view

import (
	"fmt"
	"image/color"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/zettcode/zettcode"
	"github.com/zettcode/zettcode/config"
	"github.com/zettcode/zettcode/internal/logging"
	"github.com/zettcode/zettcode/internal/testkit/termtest"
)

// checkCrashReport checks that an error names a file with the stack of the calling test's panic.
func checkCrashReport(t *testing.T, err error) {
	t.Helper()
	message, path, _ := strings.Cut(fmt.Sprint(err), "; its stack is in ")
	report, _ := os.ReadFile(path)
	if !strings.HasPrefix(message, "panic: ") || !strings.Contains(string(report), t.Name()) {
		t.Errorf("got %v, and the report:\n%s", err, report)
	}
}

func TestPanicOffTheLoopEndsItAndNamesTheReport(t *testing.T) {
	terminal, err := termtest.Open(40, 10, color.Black)
	check(t, err)
	defer terminal.Close()
	l := newLoop(logging.NewContext(t.Context(), logging.Options{CrashDir: t.TempDir()}))
	check(t, l.open(terminal.Device()))
	l.spawn(func() { panic("boom") })
	setUpModel(l, "")
	l.close()
	checkCrashReport(t, l.wait())
}

func TestPanicOnTheLoopRestoresTheTerminalAndNamesTheReport(t *testing.T) {
	u := prepare(t, "")
	u.must(os.Remove(u.settings))
	terminal, err := termtest.Open(80, 24, color.Black)
	u.must(err)
	defer terminal.Close()
	u.Terminal = terminal
	// After the set-up, the client is opened while the screen has the terminal.
	options := Options{ConfigPath: u.settings}
	options.Open = func(...zettcode.Option) (*zettcode.Client, error) {
		if u.read("../config.toml") != "" {
			panic("boom")
		}
		return nil, config.ErrNoModel
	}
	ctx, ended := logging.NewContext(t.Context(), logging.Options{CrashDir: t.TempDir()}), make(chan error, 1)
	go func() { ended <- run(ctx, options, terminal.Device(), io.Discard) }()
	u.see("Where does your model run?")
	u.press("custom", enter, u.server.URL+"/v1", ctrl('s')).see("Which model?")
	u.press(enter).until(func(*termtest.Screen) bool { return strings.Contains(u.Output(), "\x1b[?1049l") })
	checkCrashReport(t, <-ended)
}
