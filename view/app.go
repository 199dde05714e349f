package view

import (
	"context"
	"fmt"
	"path/filepath"
	"time"

	"github.com/zettcode/zettcode"
	"github.com/zettcode/zettcode/config"
	"github.com/zettcode/zettcode/view/internal/composer"
	"github.com/zettcode/zettcode/view/internal/keys"
	"github.com/zettcode/zettcode/view/internal/panel"
	"github.com/zettcode/zettcode/view/internal/term"
)

// app is the main screen. Each of its parts has a file of its own.
type app struct {
	*loop
	client *zettcode.Client
	// settings starts as the client's, and follows what the user changes here.
	settings config.Config

	chat     *chat
	subagent *subagent
	draft    composer.Editor
	prompts  composer.PromptHistory
	menu     menu
	pending  pending
	mouse    mouse
	areas    areas

	// pluginCommands are the commands of plugins and MCP servers.
	pluginCommands []command

	// note stands in the status line for a moment.
	note      string
	noteUntil time.Time
	unfocused bool
}

func (a *app) start() {
	a.settings = a.client.Config()
	a.prompts.Path = filepath.Join(a.settings.Store, "history.jsonl")
	a.watch(a.client.Session())
	a.report(a.showTheme(a.settings.UI.Theme))
	a.report(checkPet(a.settings.UI.Pet))
	if version := a.client.AvailableUpdate(); version != "" {
		a.notice("zettcode %s is available.", version)
	}
	a.offerTrust()
}

func (a *app) handle(event term.Event) {
	switch event := event.(type) {
	case keys.Key:
		a.key(event)
	case term.Paste:
		a.paste(event)
	case term.Mouse:
		a.handleMouse(event)
	case term.Focus:
		a.unfocused = !bool(event)
	}
}

// focus returns the panel that takes the keys, or nil if the draft does.
func (a *app) focus() panel.Panel {
	if top := a.panels.Top(); top != nil || !a.pending.focused {
		return top
	}
	return a.pending.panel
}

// report shows an error, if there is one.
func (a *app) report(err error) {
	if err != nil {
		a.shown().transcript.Fail(err)
		a.shown().transcript.Follow()
	}
}

func (a *app) notice(format string, values ...any) {
	a.chat.transcript.Notice(fmt.Sprintf(format, values...))
}

func (a *app) flash(note string) { a.note, a.noteUntil = note, time.Now().Add(3*time.Second) }

// notify calls back a user who is in another window.
func (a *app) notify(message string) {
	if a.unfocused {
		a.terminal.Notify(message)
	}
}

// load is [fetch] for work whose failure is only reported.
func load[T any](a *app, work func(context.Context) (T, error), then func(T)) (cancelTask func()) {
	return fetch(a.loop, work, func(value T, err error) {
		a.report(err)
		if err == nil {
			then(value)
		}
	})
}

// do is [load] for work without a value.
func do(a *app, work func(context.Context) error, then func()) {
	load(a, func(ctx context.Context) (bool, error) { return true, work(ctx) }, func(bool) { then() })
}

// save writes a setting to the file, if the settings came from one.
func save[V config.Value](a *app, key string, value V) error {
	if a.settings.Path == "" {
		return nil
	}
	return config.Set(a.settings.Path, key, value)
}
