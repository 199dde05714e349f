package view

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/zettcode/zettcode"
	"github.com/zettcode/zettcode/internal/plain"
	"github.com/zettcode/zettcode/view/internal/keys"
	"github.com/zettcode/zettcode/view/internal/panel"
	"github.com/zettcode/zettcode/view/internal/text"
	"github.com/zettcode/zettcode/view/internal/transcript"
)

// diffPanel shows what the last turn or the whole session has changed.
type diffPanel struct {
	panel.ReadOnly
	ui      ui
	session *zettcode.Session
	scope   zettcode.DiffScope
	// changes is nil while it loads.
	changes *transcript.Changes
	loading latestTask
}

func (r *reports) showDiff(argument string) error {
	p := &diffPanel{ui: r.ui, session: r.chat.session}
	switch strings.ToLower(argument) {
	case "":
		p.show(zettcode.LastTurn)
	case "session":
		p.show(zettcode.WholeSession)
	default:
		return errors.New("/diff shows the last turn, and /diff session the whole session")
	}
	r.ui.openPanel(p)
	return nil
}

func (p *diffPanel) show(scope zettcode.DiffScope) {
	p.scope, p.changes = scope, nil
	p.loading.replace(fetch(p.ui, func(ctx context.Context) (*transcript.Changes, error) {
		unified, err := p.session.Diff(ctx, scope)
		return transcript.NewChanges(unified), err
	}, func(changes *transcript.Changes, err error) {
		p.changes = changes
		if err != nil {
			p.ui.report(err)
			p.ui.closePanel(p)
		}
	}))
}

// View implements [panel.Panel].
func (p *diffPanel) View(width, height int) panel.View {
	view := panel.View{Title: "Last turn", Hint: "tab whole session · esc closes"}
	if p.scope == zettcode.WholeSession {
		view = panel.View{Title: "Whole session", Hint: "tab last turn · esc closes"}
	}
	switch c := p.changes; {
	case c == nil:
		view.Lines = text.Muted.Wrap("Looking…", width)
	case c.Files == 0:
		view.Lines = text.Muted.Wrap("No change to a file is recorded", width)
	default:
		view.Title += fmt.Sprintf(" · %s +%d -%d", plain.Count(c.Files, "file"), c.Added, c.Removed)
		view.Lines = c.View(width, height)
		if len(view.Lines) == height && width >= roomyWidth {
			number, path := c.File()
			view.Title += fmt.Sprintf(" · %d/%d %s", number, c.Files, path)
			view.Hint = "↑↓ scroll · ←→ files · " + view.Hint
		}
	}
	return view
}

// Key implements [panel.Panel].
func (p *diffPanel) Key(key keys.Key) bool {
	type changes = *transcript.Changes
	switch {
	case key == "tab" && p.scope == zettcode.LastTurn:
		p.show(zettcode.WholeSession)
	case key == "tab":
		p.show(zettcode.LastTurn)
	case p.changes != nil && p.changes.Files > 0:
		keys.Dispatch([]keys.Binding[changes]{
			{Keys: "up ctrl+p", Do: func(c changes) { c.Scroll(-1) }},
			{Keys: "down ctrl+n", Do: func(c changes) { c.Scroll(1) }},
			{Keys: "pgup", Do: func(c changes) { c.Page(-1) }},
			{Keys: "pgdn", Do: func(c changes) { c.Page(1) }},
			{Keys: "left", Do: func(c changes) { c.Skip(-1) }},
			{Keys: "right", Do: func(c changes) { c.Skip(1) }},
			{Keys: "home", Do: changes.Top},
			{Keys: "end", Do: changes.Follow},
		}, key, p.changes)
	}
	return p.Closes(key)
}
