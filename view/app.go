package view

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/zettcode/zettcode"
	"github.com/zettcode/zettcode/config"
	"github.com/zettcode/zettcode/internal/plain"
	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/view/internal/composer"
	"github.com/zettcode/zettcode/view/internal/keys"
	"github.com/zettcode/zettcode/view/internal/links"
	"github.com/zettcode/zettcode/view/internal/term"
	"github.com/zettcode/zettcode/view/internal/theme"
	"github.com/zettcode/zettcode/view/internal/transcript"
)

// app is the main screen. It wires the parts, routes input and events to them, and composes the frame.
type app struct {
	loop     *loop
	client   *zettcode.Client
	ui       ui
	features features
	commands commandSet
	keymap   keys.Keymap

	chat      chat
	panels    panels
	input     input
	queue     queue
	typeahead typeahead
	mouse     mouse
	status    statusLine
	pet       petOverlay
	layout    layout
}

// features are the parts that commands call and that events reach. None of them knows another.
type features struct {
	sessions     sessions
	rewind       rewinder
	plan         planMode
	requests     requests
	subagents    subagents
	models       modelSettings
	accounts     accountSettings
	permissions  permissions
	themes       themes
	extensions   extensions
	servers      mcpServers
	reports      reports
	reviews      reviews
	conversation conversationCommands
	reader       reader
	notifier     notifier
	exit         exitGuard
}

// wire connects the parts. It calls neither the client nor the terminal.
func (a *app) wire(l *loop, client *zettcode.Client, settings config.Config) error {
	keymap, err := newKeymap(settings)
	if err != nil {
		return err
	}
	a.keymap, a.typeahead.keymap = keymap, keymap
	ui := uiParts{l, &a.panels, &a.chat, &a.status}
	a.loop, a.client, a.ui = l, client, ui
	a.chat = chat{pane: newPane(transcript.New(settings.Transcript.MaxEntries)), subscribe: l.subscribe, onEvent: a.apply}
	a.chat.transcript.Links = links.NewFinder(settings.Workspace)
	a.panels = panels{now: time.Now, draft: &a.input.draft}
	a.commands = commandSet{ui: ui, keymap: keymap, client: client, chat: &a.chat, draft: &a.input, builtIn: a.builtInCommands()}
	a.input = input{ui: ui, client: client, workspace: settings.Workspace, prompts: newPromptHistory(client, settings.Store)}
	a.input.menu = menu{ui: ui, draft: &a.input.draft, commands: &a.commands, mentions: client.Mentions}
	a.queue = queue{ui: ui, chat: &a.chat, input: &a.input, send: a.sendToSession, isCommand: a.commands.isCommand, rewinding: a.features.rewind.isBusy}
	a.mouse = mouse{scrollSpeed: settings.Transcript.MouseScrollSpeed}
	a.status = statusLine{ui: ui, path: settings.Path, shown: settings.Statusline}
	a.pet = petOverlay{ui: ui, path: settings.Path, name: settings.UI.Pet, position: settings.UI.PetPosition}
	a.layout = layout{workspace: settings.Workspace, tips: settings.Transcript.Tips, reducedMotion: settings.ReducedMotion}
	a.features = features{
		sessions:     sessions{ui: ui, client: client, chat: &a.chat, draft: &a.input, typeahead: &a.typeahead, quit: l.quit},
		rewind:       rewinder{ui: ui, chat: &a.chat, draft: &a.input},
		plan:         planMode{ui: ui, chat: &a.chat},
		requests:     requests{ui: ui, ask: a.panels.ask, respond: a.chat.respond, workspace: settings.Workspace},
		subagents:    subagents{ui: ui, keymap: keymap, chat: &a.chat},
		models:       modelSettings{ui: ui, client: client, copy: a.copy},
		accounts:     accountSettings{ui: ui, client: client, copy: a.copy},
		permissions:  permissions{ui: ui, client: client},
		themes:       themes{ui: ui, path: settings.Path, library: theme.Library{Dir: settings.ThemesDir, Overlay: settings.ThemeFile}, current: settings.UI.Theme, set: l.terminal.SetTheme},
		extensions:   extensions{ui: ui, client: client},
		servers:      mcpServers{ui: ui, client: client, copy: a.copy},
		reports:      reports{ui: ui, client: client, chat: &a.chat},
		reviews:      reviews{ui: ui, chat: &a.chat},
		conversation: conversationCommands{ui: ui, chat: &a.chat, workspace: settings.Workspace, copy: a.copy},
		reader:       reader{ui: ui, chat: &a.chat, copy: a.copy},
		notifier:     notifier{send: l.terminal.Notify},
		exit:         exitGuard{ui: ui, chat: &a.chat, key: keymap.First(actionExit), focus: a.panels.focus, quit: l.quit},
	}
	return nil
}

func (a *app) start(options Options) {
	a.chat.show(a.client.Session())
	a.ui.report(a.features.themes.show(a.features.themes.current))
	a.ui.report(checkPet(a.pet.name))
	if version := a.client.AvailableUpdate(); version != "" {
		a.ui.notice("zettcode %s is available.", version)
	}
	if tree, ok := a.client.Worktree(); ok {
		a.ui.notice("This session works in the worktree %s, on the branch %s.", tree.Name, tree.Branch)
		if len(tree.Omitted) > 0 {
			a.ui.notice("It lacks the files that need a git filter: %s", plain.Line(plain.List(tree.Omitted), 200))
		}
	}
	a.features.servers.announceOffers()
	prompt := messages.User(messages.Text(options.Prompt))
	switch {
	case options.PickSession:
		a.input.draft.Set(options.Prompt)
		a.features.sessions.pick(a.features.extensions.suggestTrust) // Opening a session withdraws every offer.
	case typedText(prompt) != "":
		// A run would withdraw the question, and go without the workspace's servers and hooks.
		a.ui.report(a.queue.add(options.Prompt, prompt.Parts))
		a.features.extensions.askTrust(a.queue.sendNext)
	default:
		a.features.extensions.suggestTrust()
	}
}

// apply passes on an event of the session, which the chat has already taken.
func (a *app) apply(event messages.Event) {
	if _, started := event.(messages.RunStarted); started {
		a.panels.withdrawOffer()
	}
	a.queue.apply(event) // first, so that unread steering goes in front of it in the draft
	a.input.apply(event)
	a.features.requests.apply(event)
	a.features.plan.apply(event)
	a.features.notifier.apply(event, a.chat.Name())
}

func (a *app) handle(event term.Event) {
	key, _ := event.(keys.Key)
	a.typeahead.handle(event, a.panels.focus() == nil && key.Text() != "", a.route)
	if !a.loop.terminal.Pending() {
		a.panels.tick()
	}
	a.queue.update()
	a.input.menu.update()
}

func (a *app) route(event term.Event) {
	switch event := event.(type) {
	case keys.Key:
		a.key(event)
		a.mouse.deselect(a.chat.shown().transcript)
	case term.Paste:
		a.paste(event)
	case term.Mouse:
		a.routeMouse(event)
	case term.Focus:
		a.features.notifier.unfocused = !bool(event)
	}
}

func (a *app) key(key keys.Key) {
	switch action := a.keymap.Action(key); {
	case a.panels.afterLetter(key):
	case key == "ctrl+d" && action == actionExit && a.panels.focus() == nil && !a.input.draft.AtEnd():
		a.input.draft.Key("delete") // as in a shell
	case keys.Run(globalKeys(), action, a):
	case a.panels.key(key, a.input.menu.open()):
	case a.input.menu.key(key):
	case keys.Run(draftKeys(), action, a):
	default:
		a.input.beforeTyping(key.Text())
		if !keys.Run(composer.Bindings, action, &a.input.draft) && key.Text() != "" {
			a.input.draft.Key(key)
		}
	}
}

func (a *app) paste(paste term.Paste) {
	if paste.TooLarge {
		a.panels.letterIsText()
		a.ui.report(fmt.Errorf("a paste must be under %d MB; save it as a file and name that", term.MaxPaste>>20))
	} else if !a.panels.paste(paste.Text) {
		a.input.paste(paste.Text)
	}
}

// send routes a draft to the subagent on the screen, or else to the session.
func (a *app) send(typed string, parts []messages.Part) error {
	if a.chat.subagent != nil && a.commands.isMessage(typed) {
		return a.features.subagents.steer(typed, parts)
	}
	return a.sendToSession(typed, parts)
}

// sendToSession routes a draft to the model, the shell or a command.
func (a *app) sendToSession(typed string, parts []messages.Part) error {
	shell, isShell := strings.CutPrefix(typed, "!")
	switch {
	case a.features.rewind.busy:
		return errors.New("that has to wait for the rewind to end")
	case a.commands.isMessage(typed) && hasImage(parts):
		a.sendWithImages(parts)
		return nil
	case a.commands.isMessage(typed):
		return a.chat.session.Send("", parts...)
	case hasImage(parts):
		return errors.New("an image goes with a message, not with a command")
	}
	a.chat.closeSubagent()
	if isShell {
		return a.chat.session.SendCommand(strings.TrimSpace(shell))
	}
	return a.commands.run(parts[0])
}

// sendWithImages sends off the loop, since a photograph can take a second to decode and scale. Later input waits, to keep its order.
func (a *app) sendWithImages(parts []messages.Part) {
	session := a.chat.session
	a.typeahead.hold("preparing the image", nil)
	fetch(a.ui, func(context.Context) (bool, error) { return true, session.Send("", parts...) }, func(_ bool, err error) {
		if err == nil {
			a.typeahead.release()
			return
		}
		a.queue.restore()
		a.input.restore(messages.User(parts...))
		a.input.refuse(err)
		a.typeahead.abort()
	})
}

func (a *app) routeMouse(event term.Mouse) {
	event.X -= a.layout.margin
	shown := a.chat.shown()
	switch p := a.panels.shown(); {
	case event.Action == term.Press:
		a.mouse.press(event, a.gestureAt(event.Point), shown.transcript)
	case event.Action == term.Drag:
		a.mouse.drag(event.Point)
	case event.Action == term.Release:
		a.mouse.release()
	case p == nil || !a.layout.panel.contains(event.Point):
		shown.transcript.Scroll(a.mouse.wheelLines(event.Action))
	case event.Action == term.WheelUp:
		a.panels.wheel(-1, "up")
	default:
		a.panels.wheel(1, "down")
	}
	if a.chat.shown() != shown {
		a.mouse.forgetClick() // The second half of a double click is not for another transcript.
	}
}

// gestureAt decides what a press means.
func (a *app) gestureAt(at term.Point) gesture {
	t, l := a.chat.shown().transcript, &a.layout
	g := a.mouse.selectOnScreen()
	switch {
	case a.pet.area.contains(at):
		return a.pet.drag(at)
	case l.badge.contains(at):
		g.click = t.Follow
	case l.menu.contains(at):
		g.click = func() { a.input.menu.list.Click(at.Y - l.menu.y - 1) }
	case l.panel.contains(at):
		g.click = func() { a.panels.click(term.Point{X: at.X - 2, Y: at.Y - l.panel.y - 1}) }
	case l.transcript.contains(at):
		g = selectInTranscript(t, l.transcript.y)
		g.click = func() { a.chat.openSubagent(t.Click(at.Y - l.transcript.y)) }
		g.undoClick = func() {
			g.click()
			a.frame(a.loop.terminal.Size())
		}
	}
	g.drop = func() { a.copy(a.mouse.selected(t)) }
	return g
}

func (a *app) copy(s string) {
	if s == "" {
		return
	}
	a.loop.copy(s)
	a.ui.flash("copied " + plain.Count(len([]rune(s)), "character"))
}
