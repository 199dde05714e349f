package theme

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gdamore/tcell/v2"
	"github.com/pelletier/go-toml/v2"

	"github.com/zettcode/zettcode/internal/plain"
)

// The built-in themes. Auto follows the terminal.
const (
	Auto  = "auto"
	Dark  = "dark"
	Light = "light"
)

const extension = ".toml"

// Theme is a built-in theme with changes on top. Its zero value follows the terminal.
type Theme struct {
	base    string
	changes map[Token]tcell.Color
}

// Palette returns the theme's colours on a terminal with the given background.
func (t Theme) Palette(terminal tcell.Color) Palette {
	p := autoPalette(terminal)
	if t.base == Dark || t.base == Light {
		p = builtIn(t.base == Light)
	}
	for token, colour := range t.changes {
		p[token] = colour
	}
	return p
}

// Library is where the user's themes are.
type Library struct {
	// Dir holds one NAME.toml for each theme.
	Dir string
	// Overlay is a file that goes on top of every theme, if it exists.
	Overlay string
}

// Names returns the built-in themes and then the user's.
func (l Library) Names() []string {
	names := []string{Auto, Dark, Light}
	files, _ := os.ReadDir(l.Dir) // Most users have no such directory.
	for _, file := range files {
		if name, ok := strings.CutSuffix(file.Name(), extension); ok && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// Load returns the named theme under the overlay. With an error it returns as much as could be read.
func (l Library) Load(name string) (Theme, error) {
	t := Theme{base: strings.ToLower(cmp.Or(name, Auto)), changes: map[Token]tcell.Color{}}
	var failure error
	if !isBuiltIn(t.base) {
		names := l.Names()
		if i := slices.IndexFunc(names, func(n string) bool { return strings.EqualFold(n, strings.TrimSuffix(name, extension)) }); i >= 0 {
			t.base = Dark
			failure = t.read(filepath.Join(l.Dir, names[i]+extension))
		} else {
			failure = fmt.Errorf("there is no theme %q. %s", name, plain.Suggest(name, names))
		}
	}
	if err := t.read(l.Overlay); failure == nil && !errors.Is(err, fs.ErrNotExist) {
		failure = err
	}
	return t, failure
}

func isBuiltIn(name string) bool { return name == Auto || name == Dark || name == Light }

func (t *Theme) read(path string) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	var file struct {
		Base            string
		UI, Tools, Code map[string]string
	}
	err = toml.NewDecoder(strings.NewReader(plain.Decode(data))).DisallowUnknownFields().Decode(&file)
	if at, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := at.Position()
		return fmt.Errorf(`%s:%d: %w. A theme has base, and colours such as accent = "#5ed3c0" under [ui], [tools] and [code]`, path, line, at)
	}
	if err == nil {
		err = errors.Join(t.rebase(file.Base), t.change("ui", file.UI), t.change("tools", file.Tools), t.change("code", file.Code))
	}
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

func (t *Theme) rebase(base string) error {
	base = strings.ToLower(strings.TrimSpace(base))
	if base != "" && !isBuiltIn(base) {
		return fmt.Errorf("base is %q, but must be auto, dark or light", base)
	}
	t.base = cmp.Or(base, t.base)
	return nil
}

func (t *Theme) change(section string, colours map[string]string) error {
	known := map[string]Token{}
	for token, about := range tokens {
		if about.section == section {
			known[about.name] = Token(token)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(colours)) {
		token, ok := known[strings.ToLower(name)]
		if !ok {
			return fmt.Errorf("[%s] has no colour %q. %s", section, name, plain.Suggest(name, slices.Sorted(maps.Keys(known))))
		}
		value := strings.ToLower(strings.TrimSpace(colours[name]))
		if len(value) == len("#rgb") && value[0] == '#' {
			value = string([]byte{'#', value[1], value[1], value[2], value[2], value[3], value[3]})
		}
		colour := tcell.GetColor(value)
		if !colour.Valid() && value != "default" {
			return fmt.Errorf(`[%s] %s is %q, but must be "#rrggbb", a CSS colour name or "default"`, section, name, colours[name])
		}
		t.changes[token] = colour
	}
	return nil
}
