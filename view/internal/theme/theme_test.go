package theme

import (
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gdamore/tcell/v2"
)

func library(t *testing.T, files map[string]string) Library {
	dir := t.TempDir()
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return Library{Dir: dir, Overlay: filepath.Join(dir, "overlay")}
}

func TestFileChangesItsBaseAndTheOverlayGoesOnTop(t *testing.T) {
	l := library(t, map[string]string{
		"Paper.toml": "\ufeffBase = \"Light\"\r\n\r\n[UI]\r\nAccent = \"#F00\"\r\nsurface_side = \"#010203\"\r\n[code]\r\nkeyword = \"teal\"\r\n",
		"overlay":    "[ui]\nsurface_side = \"default\"\n",
	})
	theme, err := l.Load("paper")
	if err != nil {
		t.Fatal(err)
	}
	want := builtIn(true)
	want[Accent], want[SurfaceSide], want[CodeKeyword] = tcell.NewHexColor(0xff0000), tcell.ColorDefault, tcell.ColorTeal
	if got := theme.Palette(tcell.ColorBlack); got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestFaultyThemeNamesTheCause(t *testing.T) {
	for content, want := range map[string]string{
		"[ui]\nacent = \"#fff\"":  `[ui] has no colour "acent". Did you mean accent?`,
		"[ui]\naccent = \"#ffg\"": `accent is "#ffg", but must be`,
		"base = \"dim\"":          "must be auto, dark or light",
		"\n[ui]\naccent = #fff":   "x.toml:3:",
		"\n[colours]\na = \"b\"":  "x.toml:2:",
	} {
		if _, err := library(t, map[string]string{"x.toml": content}).Load("x"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", content, err, want)
		}
	}
	if _, err := library(t, nil).Load("drak"); err == nil || !strings.Contains(err.Error(), "Did you mean dark?") {
		t.Errorf("got %v", err)
	}
}

func TestAutoKeepsTheTerminalsOwnColours(t *testing.T) {
	p := Theme{}.Palette(tcell.NewHexColor(0xfdf6e3))
	if p[Background] != tcell.ColorDefault || p[Text] != tcell.ColorDefault || p[Accent] != builtIn(true)[Accent] {
		t.Errorf("got %v", p)
	}
	if r, _, b := p[Surface].RGB(); r <= b {
		t.Errorf("the surface %v is not as warm as the background", p[Surface].CSS())
	}
}

func TestBuiltInTextIsLegible(t *testing.T) {
	luminance := func(c tcell.Color) float64 {
		r, g, b := c.RGB()
		linear := func(v int32) float64 { return math.Pow((float64(v)/255+0.055)/1.055, 2.4) }
		return 0.2126*linear(r) + 0.7152*linear(g) + 0.0722*linear(b) + 0.05
	}
	for _, light := range []bool{false, true} {
		p := builtIn(light)
		for token := Text; token < tokenCount; token++ {
			if token == Border || token >= Surface && token <= Selection || token == SurfaceAdded || token == SurfaceRemoved {
				continue
			}
			front, behind := luminance(p[token]), luminance(p[Background])
			if contrast := max(front/behind, behind/front); contrast < 4.5 {
				t.Errorf("%s has a contrast of %.1f (light: %v)", tokens[token].name, contrast, light)
			}
		}
	}
}

func TestManualNamesEveryColour(t *testing.T) {
	manual, err := os.ReadFile("../../../docs/screen.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, token := range tokens[Background:] {
		_, row, _ := strings.Cut(string(manual), "| `["+token.section+"]` |")
		row, _, _ = strings.Cut(row, "\n")
		if !strings.Contains(row, "`"+token.name+"`") {
			t.Errorf("docs/screen.md lacks [%s] %s", token.section, token.name)
		}
	}
}

func TestTintsSurviveOn256Colours(t *testing.T) {
	const ubuntu, solarized = 0x300a24, 0x002b36
	for _, background := range []tcell.Color{tcell.ColorDefault, tcell.NewHexColor(ubuntu), tcell.NewHexColor(solarized)} {
		if p := (Theme{}).Palette256(background); p[SurfaceAdded].Hex() != 0x005f00 || p[SurfaceRemoved].Hex() != 0x5f0000 {
			t.Errorf("on %s, got %s and %s", background.CSS(), p[SurfaceAdded].CSS(), p[SurfaceRemoved].CSS())
		}
	}
}
