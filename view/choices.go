package view

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/zettcode/zettcode"
	"github.com/zettcode/zettcode/internal/plain"
	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/view/internal/panel"
	"github.com/zettcode/zettcode/view/internal/pet"
	"github.com/zettcode/zettcode/view/internal/theme"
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
	// opened is given the list, if one opens.
	opened func(*panel.List)
}

func (c choice[S]) offer(a *app, argument string) error {
	if argument != "" {
		return c.use(S(argument))
	}
	list := &panel.List{Title: c.title}
	items := make([]panel.Item, len(c.values))
	for i, value := range c.values {
		items[i] = panel.Item{Label: string(value), Detail: c.about[value], Current: value == c.current, Pick: func() { a.report(c.use(value)) }}
		if c.preview != nil {
			items[i].Preview, list.Cancel = func() { c.preview(value) }, func() { c.preview(c.current) }
		}
	}
	a.panels.Open(list.With(items))
	if c.opened != nil {
		c.opened(list)
	}
	return nil
}

func (a *app) chooseModel(argument string) error {
	c := choice[string]{title: "Model", current: a.client.Model().Name, about: map[string]string{}, use: func(name string) error {
		_, err := a.client.UseModel(name)
		return err
	}}
	for _, model := range a.client.Models() {
		c.values, c.about[model.Name] = append(c.values, model.Name), describe(model)
	}
	return c.offer(a, argument)
}

func (a *app) chooseEffort(argument string) error {
	return choice[messages.Effort]{
		title: "Reasoning effort", values: a.client.Efforts(), current: a.client.Effort(), use: a.client.UseEffort,
		about: map[messages.Effort]string{
			messages.EffortOff:     "Answer at once",
			messages.EffortMinimal: "A glance",
			messages.EffortLow:     "For small, clear changes",
			messages.EffortMedium:  "For everyday work",
			messages.EffortHigh:    "For hard bugs and design",
			messages.EffortXHigh:   "Slower, and more thorough still",
			messages.EffortMax:     "All that the model can give",
		},
	}.offer(a, argument)
}

func (a *app) choosePermission(argument string) error {
	sandbox := func(then func(why string)) {
		load(a, func(context.Context) (zettcode.SandboxInfo, error) { return a.client.Sandbox() }, func(info zettcode.SandboxInfo) { then(info.Why) })
	}
	safe := "Commands run unasked in a sandbox, with no network"
	if a.settings.Shell.Network {
		safe = "Commands run unasked in a sandbox, with the network"
	}
	return choice[messages.Permission]{
		opened: func(list *panel.List) {
			sandbox(func(why string) {
				list.About = "safe: " + why + " A sandbox hides your credentials, and lets commands write only to the workspace and temporary files."
			})
		},
		title: "Permission", values: a.client.Permissions(), current: a.client.Permission(),
		about: map[messages.Permission]string{
			messages.PermissionDeny: "No command runs",
			messages.PermissionAsk:  "Each command waits for your approval",
			messages.PermissionSafe: safe,
			messages.PermissionFull: "Every command runs, with all your rights",
		},
		use: func(level messages.Permission) error {
			err := a.client.UsePermission(level)
			if err == nil {
				a.flash("permission: " + string(a.client.Permission()))
			}
			if err == nil && a.client.Permission() == messages.PermissionSafe {
				sandbox(func(why string) { a.notice("%s", why) })
			}
			return err
		},
	}.offer(a, argument)
}

func (a *app) themes() theme.Library {
	return theme.Library{Dir: a.settings.ThemesDir, Overlay: a.settings.ThemeFile}
}

func (a *app) showTheme(name string) error {
	t, err := a.themes().Load(name)
	a.terminal.SetTheme(t)
	return err
}

func (a *app) chooseTheme(argument string) error {
	preview := func(name string) { _ = a.showTheme(name) } // A faulty theme is reported once it is picked.
	return choice[string]{
		title: "Theme", values: a.themes().Names(), current: cmp.Or(a.settings.UI.Theme, theme.Auto), preview: preview,
		about: map[string]string{theme.Auto: "Follow the terminal"},
		use: func(name string) error {
			if err := a.showTheme(name); err != nil {
				preview(a.settings.UI.Theme)
				return err
			}
			a.settings.UI.Theme = name
			return save(a, "ui.theme", name)
		},
	}.offer(a, argument)
}

const noPet = "none"

func petNames() []string {
	names := []string{noPet}
	for _, p := range pet.All {
		names = append(names, p.Name)
	}
	return names
}

func checkPet(name string) error {
	if _, found := pet.Find(name); found || name == "" || strings.EqualFold(name, noPet) {
		return nil
	}
	return fmt.Errorf("there is no pet %q. %s", name, plain.Suggest(name, petNames()))
}

func (a *app) choosePet(argument string) error {
	preview := func(name string) { a.settings.UI.Pet = name }
	return choice[string]{
		title: "Pet", values: petNames(), current: cmp.Or(a.settings.UI.Pet, noPet), preview: preview,
		use: func(name string) error {
			if err := checkPet(name); err != nil {
				return err
			}
			chosen, _ := pet.Find(name)
			preview(chosen.Name)
			return save(a, "ui.pet", chosen.Name)
		},
	}.offer(a, argument)
}

func (a *app) chooseStatusParts(string) error {
	list := &panel.List{Title: "Status line", KeepOpen: true}
	var refresh func()
	refresh = func() {
		var items []panel.Item
		for _, part := range statusParts() {
			shown := part.shown(&a.settings.Statusline)
			items = append(items, panel.Item{Label: part.name, Detail: part.help, Current: *shown, Pick: func() {
				*shown = !*shown
				a.report(save(a, "statusline."+part.name, *shown))
				refresh()
			}})
		}
		list.SetItems(items)
	}
	refresh()
	a.panels.Open(list)
	return nil
}
