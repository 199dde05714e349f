package view

import (
	"github.com/zettcode/zettcode/view/internal/panel"
)

// choice is a setting with a few values, to be named behind its command or picked from a list.
type choice[S ~string] struct {
	title   string
	values  []S
	current S
	about   map[S]string
	use     func(S) error
	// preview tries a value while the list is open.
	preview func(S)
}

// run uses the argument, or opens the list if there is none.
func (c choice[S]) run(ui ui, argument string) error {
	if argument != "" {
		return c.use(S(argument))
	}
	list := &panel.List{Title: c.title}
	items := make([]panel.Item, len(c.values))
	for i, value := range c.values {
		items[i] = panel.Item{Label: string(value), Detail: c.about[value], Current: value == c.current, Pick: func() { ui.report(c.use(value)) }}
		if c.preview != nil {
			items[i].Preview, list.Cancel = func() { c.preview(value) }, func() { c.preview(c.current) }
		}
	}
	ui.openPanel(list.With(items))
	return nil
}
