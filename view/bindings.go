package view

import (
	"time"

	"github.com/zettcode/zettcode/view/internal/keys"
	"github.com/zettcode/zettcode/view/internal/panel"
)

type binding = keys.Binding[*app]

// globalKeys are the keys that also work while a panel is open.
func globalKeys() []binding {
	return []binding{
		{Keys: "ctrl+c", Help: "Copy the selection, else stop the run, else clear the draft", Do: (*app).interrupt},
		{Keys: "ctrl+d", Help: "Exit; in the middle of the draft, delete forward", Do: (*app).exitOrDelete},
		{Keys: "ctrl+t", Help: "Open or fold the latest thinking", Do: func(a *app) { a.shown().transcript.ToggleThinking() }},
		{Keys: "ctrl+o", Help: "Open or fold the latest tool output", Do: func(a *app) { a.shown().transcript.ToggleOutput() }},
		{Keys: "ctrl+l", Help: "Repaint the screen", Do: func(a *app) { a.terminal.Redraw() }},
		{Keys: "ctrl+z", Help: "Suspend; fg resumes", Do: func(a *app) { a.report(a.terminal.Suspend()) }},
	}
}

// draftKeys are the keys of the draft, besides the editor's own.
func draftKeys() []binding {
	return []binding{
		{Keys: "enter", Help: "Send; during a run, steer it", Do: (*app).submit},
		{Keys: "alt+enter shift+enter ctrl+j", Help: "New line", Do: func(a *app) { a.draft.Insert("\n") }},
		{Keys: "up ctrl+p", Help: "Up a line, or an earlier prompt", Do: func(a *app) { a.moveOrRecall(-1) }},
		{Keys: "down ctrl+n", Help: "Down a line, or a later prompt", Do: func(a *app) { a.moveOrRecall(1) }},
		{Keys: "ctrl+r", Help: "Search earlier prompts", Do: (*app).searchPrompts},
		{Keys: "ctrl+v", Help: "Paste the clipboard's image", Do: (*app).pasteImage},
		{Keys: "ctrl+g", Help: "Edit the draft in $VISUAL or $EDITOR", Do: func(a *app) { a.report(a.editExternally()) }},
		{Keys: "tab", Help: "Fill in from the menu, or go to a waiting approval or question", Do: func(a *app) { a.pending.focused = a.pending.panel != nil }},
		{Keys: "pgup", Help: "Scroll up", Do: func(a *app) { a.shown().transcript.Page(-1) }},
		{Keys: "pgdn", Help: "Scroll down", Do: func(a *app) { a.shown().transcript.Page(1) }},
		{Keys: "ctrl+home", Help: "To the start of the conversation", Do: func(a *app) { a.shown().transcript.Top() }},
		{Keys: "esc ctrl+end", Help: "Back to the bottom, or from a subagent to the conversation", Do: (*app).back},
	}
}

func (a *app) back() {
	if !a.shown().transcript.Scrolled() {
		a.closeSubagent()
	}
	a.shown().transcript.Follow()
}

func (a *app) key(key keys.Key) {
	defer a.deselect()
	if keys.Dispatch(globalKeys(), key, a) {
		return
	}
	if p := a.target(key); p != nil {
		a.press(p, key)
		return
	}
	if key.Text() != "" || key == "backspace" {
		a.pending.typed = time.Now()
	}
	if !a.menuKey(key) && !keys.Dispatch(draftKeys(), key, a) {
		a.draft.Key(key)
	}
}

// target returns the panel that a key is for, or nil if it is for the draft.
func (a *app) target(key keys.Key) panel.Panel {
	a.pending.focused = a.pending.focused && a.pending.seen
	p := a.focus()
	if p == nil && key == "esc" && a.pending.seen && !a.menu.open() {
		return a.pending.panel // Declining needs no focus.
	}
	switch confirm, ok := p.(*panel.Confirm); {
	case !ok || p != a.pending.panel || confirm.Wants(key):
	case key.Text() != "":
		a.pending.focused = false // This is the start of a sentence, whose other letters must not answer.
		return nil
	case key == "pgup" || key == "pgdn":
		return nil // What led to the panel can still be read.
	}
	return p
}

func (a *app) press(p panel.Panel, key keys.Key) {
	if p.Key(key) {
		a.dismiss(p)
	}
}

func (a *app) interrupt() {
	_, approving := a.focus().(*panel.Confirm)
	approving = approving && a.waiting() && a.panels.Top() == nil
	switch {
	case a.selected() != "":
		a.copy(a.selected())
	case a.focus() != nil && !approving:
		a.press(a.focus(), "ctrl+c")
	case a.subagent != nil && !a.subagent.ended:
		a.stopSubagent(a.subagent.agent)
	case a.subagent == nil && a.chat.run != nil:
		a.chat.session.Cancel()
	case !a.draft.Empty():
		a.draft.Set("")
	case a.subagent != nil:
		a.closeSubagent()
	default:
		a.chat.session.Cancel() // A run may have started whose first event is still on its way.
		a.flash("^D exits")
	}
}

func (a *app) exitOrDelete() {
	if a.focus() == nil && !a.draft.AtEnd() {
		a.draft.Key("delete")
		return
	}
	a.prompts.Add(a.draft.Text())
	a.quit()
}
