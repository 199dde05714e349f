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

// child is the subagent whose transcript is on the screen.
type child struct {
	chat
	agent zettcode.Subagent
	ended bool
}

// shown returns the chat that the screen shows.
func (a *app) shown() *chat {
	if a.child != nil {
		return &a.child.chat
	}
	return a.chat
}

func (a *app) openChild(which transcript.Child) {
	if which.ID == "" {
		return
	}
	a.closeChild()
	c := &child{chat: chat{title: which.Name}, agent: a.chat.session.Subagent(which.ID)}
	a.follow(&c.chat, c.agent.Events, c.apply, func() { c.ended, c.run, c.steering = true, nil, nil })
	c.transcript.Delegated = true
	a.child, a.mouse.pressedAt = c, time.Time{} // The second half of a double click is not for this transcript.
}

func (a *app) closeChild() {
	if a.child != nil {
		a.child.unwatch()
		a.child = nil
	}
}

// invitation stands in the empty draft.
func (c *child) invitation() string {
	switch {
	case c.ended:
		return "It has ended · Esc returns"
	case c.run == nil:
		return "Queued · ^C stops it · Esc returns"
	}
	return "Type to steer it · Esc returns"
}

func (a *app) steerChild(typed string) error {
	if len(a.draft.Images()) > 0 {
		return errors.New("a subagent can be steered only with text")
	}
	err := a.child.agent.Steer(typed)
	switch {
	case !errors.Is(err, zettcode.ErrIdle):
		return err
	case a.child.runs == 0 && !a.child.ended:
		return errors.New("this subagent is queued, and can be steered once it runs")
	}
	return errors.New("this subagent has ended; Esc returns to the conversation")
}

func (a *app) stopChild(agent zettcode.Subagent) {
	do(a, func(context.Context) error {
		if err := agent.Stop(); !errors.Is(err, zettcode.ErrIdle) { // It may have ended by itself.
			return err
		}
		return nil
	}, func() { a.flash("stopped the subagent") })
}

// listedChild is a row of /agents. Only one that was under way when the list opened has a call.
type listedChild struct {
	transcript.Child
	callID  string
	updated time.Time
}

func (a *app) showAgents(string) error {
	c := a.chat
	var children []listedChild
	listed := map[string]bool{}
	if c.run != nil {
		for _, call := range c.run.calls {
			if status, found := c.run.children[call.ID]; found {
				children = append(children, listedChild{Child: transcript.Child{ID: status.SessionID, Name: call.Action.Subject}, callID: call.ID})
				listed[status.SessionID] = true
			}
		}
	}
	// The rows keep their order, so that a key never stops another subagent than it was meant for.
	list := &panel.List{Title: "Subagents", Empty: "Looking…", Picks: "opens", Removes: "stops", Live: func() []panel.Item {
		items := make([]panel.Item, len(children))
		for i, child := range children {
			items[i] = a.childItem(child)
		}
		return items
	}}
	load(a, c.session.Subagents, func(stored []messages.SessionInfo) {
		list.Empty = "The model has started none in this session"
		for _, info := range stored {
			if !listed[info.ID] {
				children = append(children, listedChild{Child: transcript.Child{ID: info.ID, Name: info.Name()}, updated: info.Updated})
			}
		}
	})
	a.panels.Open(list.With(list.Live()))
	return nil
}

func (a *app) childItem(child listedChild) panel.Item {
	item := panel.Item{Label: child.Name, Note: "ended", Pick: func() { a.openChild(child.Child) }}
	if child.callID == "" {
		item.Note += " " + age(time.Since(child.updated))
	} else if run := a.chat.run; run != nil && run.children[child.callID].SessionID == child.ID {
		status := run.children[child.callID]
		item.Detail, item.Note, item.Tone = status.Activity, "running", theme.ToolRunning
		if status.Queued {
			item.Note, item.Tone = "queued", theme.Muted
		}
		item.Remove = func() { a.stopChild(a.chat.session.Subagent(child.ID)) }
	}
	return item
}
