package view

import (
	"context"
	"fmt"
	"iter"
	"time"

	"github.com/zettcode/zettcode"
	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/view/internal/conversation"
	"github.com/zettcode/zettcode/view/internal/transcript"
)

// pane is one stream of events as the screen shows it: a session's or a subagent's.
type pane struct {
	conversation.State
	transcript  *transcript.Transcript
	unsubscribe context.CancelFunc
	// afterReplay runs once, at the end of the next replay.
	afterReplay func()
}

func newPane(empty *transcript.Transcript) pane {
	return pane{transcript: empty, unsubscribe: func() {}}
}

func (p *pane) apply(event messages.Event) {
	p.Apply(event, time.Now())
	p.transcript.Apply(event)
	switch event.(type) {
	case messages.Rewound:
		p.transcript = p.transcript.Fresh()
	case messages.Replayed:
		p.endReplay()
	}
}

func (p *pane) endReplay() {
	if then := p.afterReplay; then != nil {
		p.afterReplay = nil
		then()
	}
}

func (p *pane) end(err error) {
	if err != nil {
		p.transcript.Fail(err)
	}
	p.End()
	p.endReplay()
}

// subagentPane is a subagent's transcript, which stands in for the session's.
type subagentPane struct {
	pane
	name  string
	agent zettcode.Subagent
}

// queued reports whether the subagent has yet to start.
func (p *subagentPane) queued() bool { return p.Runs == 0 && !p.Ended }

// eventStream is the events of a session or a subagent.
type eventStream = func(context.Context) iter.Seq2[messages.Event, error]

// chat is the open session with its pane, and the subagent that the user has opened, if any.
type chat struct {
	pane
	session  *zettcode.Session
	subagent *subagentPane

	// subscribe brings events to the loop.
	subscribe func(events eventStream, apply func(messages.Event), end func(error)) context.CancelFunc
	// onEvent gets each event of the session, once the pane has it.
	onEvent func(messages.Event)
}

// show starts over with a session, from its beginning.
func (c *chat) show(session *zettcode.Session) {
	c.closeSubagent()
	c.unsubscribe()
	next := newPane(c.transcript.Fresh())
	next.Settings = c.Settings // Or the header would be blank until the replay has them.
	c.session, c.pane = session, next
	c.unsubscribe = c.subscribe(session.Follow, c.apply, c.end)
}

func (c *chat) apply(event messages.Event) {
	if _, rewound := event.(messages.Rewound); rewound {
		c.closeSubagent()
	}
	c.pane.apply(event)
	c.onEvent(event)
}

func (c *chat) respond(response messages.Response) error { return c.session.Respond(response) }

// shown returns the pane on the screen.
func (c *chat) shown() *pane {
	if c.subagent != nil {
		return &c.subagent.pane
	}
	return &c.pane
}

func (c *chat) openSubagent(which transcript.Subagent) {
	if which.ID == "" {
		return
	}
	c.closeSubagent()
	p := &subagentPane{newPane(c.transcript.Fresh()), which.Name, c.session.Subagent(which.ID)}
	p.transcript.IsSubagent = true
	p.unsubscribe = c.subscribe(p.agent.Events, p.apply, p.end)
	c.subagent = p
}

func (c *chat) closeSubagent() {
	if c.subagent != nil {
		c.subagent.unsubscribe()
		c.subagent = nil
	}
}

// back goes to the bottom of the transcript, and from there out of a subagent's.
func (c *chat) back() {
	if !c.shown().transcript.Scrolled() {
		c.closeSubagent()
	}
	c.shown().transcript.Follow()
}

func (c *chat) notice(format string, values ...any) {
	c.transcript.Notice(fmt.Sprintf(format, values...))
}

func (c *chat) report(err error) {
	if err != nil {
		c.shown().transcript.Fail(err)
		c.shown().transcript.Follow()
	}
}
