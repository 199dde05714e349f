package view

import (
	"context"
	"errors"
	"time"

	"github.com/zettcode/zettcode"
	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/view/internal/panel"
	"github.com/zettcode/zettcode/view/internal/theme"
	"github.com/zettcode/zettcode/view/internal/transcript"
)

// subagent is the subagent whose transcript is on the screen.
type subagent struct {
	chat
	agent zettcode.Subagent
	ended bool
}

// shown returns the chat that the screen shows.
func (a *app) shown() *chat {
	if a.subagent != nil {
		return &a.subagent.chat
	}
	return a.chat
}

func (a *app) openSubagent(which transcript.Subagent) {
	if which.ID == "" {
		return
	}
	a.closeSubagent()
	c := &subagent{chat: chat{title: which.Name}, agent: a.chat.session.Subagent(which.ID)}
	a.follow(&c.chat, c.agent.Events, c.apply, func() { c.ended, c.run, c.steering = true, nil, nil })
	c.transcript.IsSubagent = true
	a.subagent, a.mouse.pressedAt = c, time.Time{} // The second half of a double click is not for this transcript.
}

func (a *app) closeSubagent() {
	if a.subagent != nil {
		a.subagent.unwatch()
		a.subagent = nil
	}
}

// placeholder stands in the empty draft.
func (c *subagent) placeholder() string {
	switch {
	case c.ended:
		return "It has ended · Esc returns"
	case c.run == nil:
		return "Queued · ^C stops it · Esc returns"
	}
	return "Type to steer it · Esc returns"
}

func (a *app) steerSubagent(typed string) error {
	if len(a.draft.Images()) > 0 {
		return errors.New("a subagent can be steered only with text")
	}
	err := a.subagent.agent.Steer(typed)
	switch {
	case !errors.Is(err, zettcode.ErrIdle):
		return err
	case a.subagent.runs == 0 && !a.subagent.ended:
		return errors.New("this subagent is queued, and can be steered once it runs")
	}
	return errors.New("this subagent has ended; Esc returns to the conversation")
}

func (a *app) stopSubagent(agent zettcode.Subagent) {
	do(a, func(context.Context) error {
		if err := agent.Stop(); !errors.Is(err, zettcode.ErrIdle) { // It may have ended by itself.
			return err
		}
		return nil
	}, func() { a.flash("stopped the subagent") })
}

// subagentRow is a row of /agents. Only one that was under way when the list opened has a call.
type subagentRow struct {
	transcript.Subagent
	callID  string
	updated time.Time
}

func (a *app) showAgents(string) error {
	c := a.chat
	var subagents []subagentRow
	listed := map[string]bool{}
	if c.run != nil {
		for _, call := range c.run.calls {
			if status, found := c.run.subagents[call.ID]; found {
				subagents = append(subagents, subagentRow{Subagent: transcript.Subagent{ID: status.SessionID, Name: call.Action.Subject}, callID: call.ID})
				listed[status.SessionID] = true
			}
		}
	}
	// The rows keep their order, so that a key never stops another subagent than it was meant for.
	list := &panel.List{Title: "Subagents", Empty: "Looking…", PickVerb: "opens", RemoveVerb: "stops", Live: func() []panel.Item {
		items := make([]panel.Item, len(subagents))
		for i, subagent := range subagents {
			items[i] = a.subagentItem(subagent)
		}
		return items
	}}
	load(a, c.session.Subagents, func(stored []messages.SessionInfo) {
		list.Empty = "The model has started none in this session"
		for _, info := range stored {
			if !listed[info.ID] {
				subagents = append(subagents, subagentRow{Subagent: transcript.Subagent{ID: info.ID, Name: info.Name()}, updated: info.Updated})
			}
		}
	})
	a.panels.Open(list.With(list.Live()))
	return nil
}

func (a *app) subagentItem(subagent subagentRow) panel.Item {
	item := panel.Item{Label: subagent.Name, Note: "ended", Pick: func() { a.openSubagent(subagent.Subagent) }}
	if subagent.callID == "" {
		item.Note += " " + age(time.Since(subagent.updated))
	} else if run := a.chat.run; run != nil && run.subagents[subagent.callID].SessionID == subagent.ID {
		status := run.subagents[subagent.callID]
		item.Detail, item.Note, item.Tone = status.Activity, "running", theme.ToolRunning
		if status.Queued {
			item.Note, item.Tone = "queued", theme.Muted
		}
		item.Remove = func() { a.stopSubagent(a.chat.session.Subagent(subagent.ID)) }
	}
	return item
}
