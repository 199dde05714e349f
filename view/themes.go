package view

import (
	"cmp"

	"github.com/zettcode/zettcode/view/internal/theme"
)

// themes is /theme.
type themes struct {
	ui ui
	// path is the config file, which remembers the current one.
	path    string
	library theme.Library
	current string
	set     func(theme.Theme)
}

func (t *themes) show(name string) error {
	loaded, err := t.library.Load(name)
	t.set(loaded)
	return err
}

func (t *themes) choose(argument string) error {
	preview := func(name string) { _ = t.show(name) } // A faulty theme is reported once it is picked.
	return choice[string]{
		title: "Theme", values: t.library.Names(), current: cmp.Or(t.current, theme.Auto), preview: preview,
		about: map[string]string{theme.Auto: "Follow the terminal"},
		use: func(name string) error {
			if err := t.show(name); err != nil {
				preview(t.current)
				return err
			}
			t.current = name
			return save(t.path, "ui.theme", name)
		},
	}.run(t.ui, argument)
}
