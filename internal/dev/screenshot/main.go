//go:build unix

// Command screenshot takes the README's picture: the real program, on a pseudo-terminal, with a scripted model.
// With -from it draws the output of "tmux capture-pane -ep" instead.
package main

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"image/color"
	"image/png"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/charmbracelet/x/vt"

	"github.com/zettcode/zettcode/internal/dev/demo"
	"github.com/zettcode/zettcode/internal/testkit/modeltest"
	"github.com/zettcode/zettcode/internal/testkit/termtest"
)

var (
	output = flag.String("o", "docs/images/screen.png", "the picture to write")
	light  = flag.Bool("light", false, "use a terminal with a light background")
	width  = flag.Int("width", 104, "columns")
	height = flag.Int("height", 42, "rows")
	fonts  = flag.String("fonts", "/usr/share/fonts", "the directory that holds truetype/dejavu")
	from   = flag.String("from", "", "a captured screen to draw")
)

func main() {
	flag.Parse()
	if err := shoot(); err != nil {
		log.Fatal(err)
	}
}

func shoot() error {
	foreground, background := color.RGBA{0xdc, 0xdf, 0xe6, 0xff}, color.RGBA{0x14, 0x16, 0x1b, 0xff}
	if *light {
		foreground, background = color.RGBA{0x24, 0x29, 0x2f, 0xff}, color.RGBA{0xfc, 0xfc, 0xfa, 0xff}
	}
	p, err := newPainter(*fonts, foreground, background)
	if err != nil {
		return err
	}
	take := play
	if *from != "" {
		take = replay
	}
	screen, err := take(background)
	if err != nil {
		return err
	}
	var file bytes.Buffer
	if err := (&png.Encoder{CompressionLevel: png.BestCompression}).Encode(&file, p.paint(screen)); err != nil {
		return err
	}
	return os.WriteFile(*output, file.Bytes(), 0o644)
}

func replay(color.Color) (*termtest.Screen, error) {
	captured, err := os.ReadFile(*from)
	if err != nil {
		return nil, err
	}
	emulator := vt.NewEmulator(*width, *height)
	_, err = emulator.WriteString("\x1b[?25l" + strings.ReplaceAll(strings.TrimSuffix(string(captured), "\n"), "\n", "\r\n"))
	return termtest.Capture(emulator), err
}

func play(background color.Color) (*termtest.Screen, error) {
	home, err := os.MkdirTemp("", "zettcode-screenshot")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(home)
	server := modeltest.Serve(demo.Model(60 * time.Millisecond))
	defer server.Close()

	binary, project, settings := filepath.Join(home, "zettcode"), filepath.Join(home, "projects", "api"), filepath.Join(home, "config.toml")
	if printed, err := exec.Command("go", "build", "-o", binary, "./cmd/zettcode").CombinedOutput(); err != nil {
		return nil, fmt.Errorf("%w: %s", err, printed)
	}
	cache, err := exec.Command("go", "env", "GOCACHE").Output()
	entry := fmt.Sprintf("[[models]]\nmodel = \"scripted-demo\"\nbase_url = %q\n", server.Model(modeltest.Chat).BaseURL)
	if err := errors.Join(err, demo.WriteProject(project), os.WriteFile(settings, []byte(entry), 0o600)); err != nil {
		return nil, err
	}
	command := exec.Command(binary, "--config", settings, "--workspace", project, "--effort", "high")
	command.Env = []string{"HOME=" + home, "PATH=" + os.Getenv("PATH"), "GOCACHE=" + strings.TrimSpace(string(cache)), "ZETTCODE_NO_LSP=1", "TERM=xterm-256color", "COLORTERM=truecolor"}
	return converse(command, background)
}

func converse(command *exec.Cmd, background color.Color) (screen *termtest.Screen, err error) {
	terminal, err := termtest.Open(*width, *height, background)
	if err != nil {
		return nil, err
	}
	defer terminal.Close()
	if err := terminal.Start(command); err != nil {
		return nil, err
	}
	defer func() {
		_ = command.Process.Kill()
		_ = command.Wait()
	}()
	for _, step := range [][2]string{
		{"", "ready"},
		{demo.Request + termtest.Enter, "Run this command?"},
		{"y", "ready  " + demo.Title},
		{"Now add a test for an empty list", "empty list"},
	} {
		terminal.Type(step[0])
		if screen, err = terminal.Until(func(s *termtest.Screen) bool { return strings.Contains(s.Text, step[1]) }); err != nil {
			return nil, err
		}
	}
	return screen, nil
}
