package view

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"slices"
	"time"

	"github.com/zettcode/zettcode"
	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/view/internal/transcript"
)

// chat is what the screen knows of a session or a subagent. All of it comes from events.
type chat struct {
	// session is nil for a subagent.
	session    *zettcode.Session
	transcript *transcript.Transcript
	unwatch    context.CancelFunc

	// replays counts the replays that have ended. Each rewind brings one more.
	replays int
	// afterReplay waits for the end of the next replay.
	afterReplay func()

	used       bool
	title      string
	usage      messages.UsageUpdated
	todos      []messages.Todo
	lastAnswer string
	// steering and asides wait for the run to take them, or to end.
	steering []*messages.Message
	asides   []string
	// planned means that a run has ended well since plan mode began.
	plan, planned bool
	rewinding     bool

	run  *runState
	runs int
	// stop is how the last run ended.
	stop messages.Stop
}

// runState is the state of a run.
type runState struct {
	kind    messages.RunKind
	started time.Time
	doing   string
	calls   []*messages.ToolCall
	// subagents are the subagents that have not ended, by the id of their call.
	subagents map[string]messages.SubagentUpdated
	retry     messages.Retrying
	retryAt   time.Time
	// auto means that the user has let all its commands run.
	auto bool
}

func (c *chat) name() string { return cmp.Or(c.title, "New session") }

// watch shows a session from its beginning.
func (a *app) watch(session *zettcode.Session) {
	a.chat = &chat{session: session}
	if info, err := session.Info(); err == nil { // A session that fails here fails its events too.
		a.chat.title = info.Title
	}
	a.follow(a.chat, session.Events, a.apply, func() {})
}

// follow gives a chat its transcript, and has the loop apply its events until it is unwatched.
func (a *app) follow(c *chat, events func(context.Context) iter.Seq2[messages.Event, error], apply func(messages.Event), ended func()) {
	ctx, cancel := context.WithCancel(a.ctx)
	c.transcript, c.unwatch = transcript.New(a.settings.Transcript.MaxEntries), cancel
	watched := func(work func()) func() {
		return func() {
			if ctx.Err() == nil {
				work()
			}
		}
	}
	a.spawn(func() {
		defer a.post(watched(ended))
		replayed := false
		for event, err := range events(ctx) {
			if err != nil {
				a.post(watched(func() { c.transcript.Fail(err) }))
				return
			}
			post := a.post
			switch event.(type) {
			case messages.TextDelta, messages.ReasoningDelta, messages.ToolProgress, messages.SubagentUpdated:
				post = a.postPaced
			case messages.Replayed:
				replayed = true
			case messages.Rewound:
				replayed = false
			}
			if !replayed {
				post = a.postPaced
			}
			post(watched(func() { apply(event) }))
		}
	})
}

// switchTo leaves the session for another, if that could be opened.
func (a *app) switchTo(session *zettcode.Session, err error) error {
	if err != nil || session == a.chat.session {
		return err
	}
	if err := a.client.UseSession(session); err != nil {
		return err
	}
	left := a.chat
	left.unwatch()
	a.withdrawOffer()
	a.watch(session)
	left.session.Close()
	return nil
}

// apply takes an event of the main session.
func (a *app) apply(event messages.Event) {
	c, run := a.chat, a.chat.run
	if _, rewound := event.(messages.Rewound); rewound {
		a.closeSubagent()
		c.transcript = transcript.New(a.settings.Transcript.MaxEntries)
		c.todos, c.lastAnswer, c.stop, c.planned = nil, "", "", false
	}
	c.apply(event)
	switch event := event.(type) {
	case messages.RunStarted:
		a.withdrawOffer()
	case messages.Finished:
		a.finish(event)
		if run != nil && run.kind == messages.RunPrompt {
			c.planned = c.plan && event.Stop == messages.StopDone
		}
		if c.planned {
			a.offerPlan()
		}
	}
}

func (c *chat) apply(event messages.Event) {
	c.transcript.Apply(event)
	if c.run != nil {
		c.run.apply(event)
	}
	switch event := event.(type) {
	case messages.Replayed:
		c.replays++
		if c.afterReplay != nil {
			c.afterReplay()
			c.afterReplay = nil
		}
	case messages.RunStarted:
		c.run = &runState{kind: event.Kind, started: time.Now(), doing: "Working", subagents: map[string]messages.SubagentUpdated{}}
		c.runs++
		if event.Kind == messages.RunAside && len(c.asides) > 0 {
			c.asides = c.asides[1:]
		}
	case messages.Prompted, messages.ToolStarted:
		c.used = true
	case messages.Replied:
		c.lastAnswer = cmp.Or(event.Message.Text(), c.lastAnswer)
	case messages.ToolFinished:
		if event.Display.Todos != nil {
			c.todos = *event.Display.Todos
		}
	case messages.SteeringQueued:
		c.steering = append(c.steering, event.Message)
	case messages.SteeringTaken:
		c.steering = c.steering[min(event.Count, len(c.steering)):]
	case messages.UsageUpdated:
		c.usage = event
	case messages.Titled:
		c.title = event.Title
	case messages.PlanChanged:
		c.plan, c.planned = event.On, false
	case messages.Finished:
		c.run, c.steering, c.stop = nil, nil, event.Stop
		if event.Stop == messages.StopCancelled {
			c.transcript.Notice("Stopped.")
		} else if event.Err != nil {
			c.transcript.Fail(event.Err)
		}
	}
}

func (r *runState) apply(event messages.Event) {
	switch event := event.(type) {
	case messages.ReasoningDelta:
		r.doing = "Thinking"
	case messages.TextDelta:
		r.doing = "Writing"
	case messages.Compacting:
		r.doing = "Compacting"
	case messages.Replied, messages.Compacted:
		r.doing = "Working"
	case messages.Retrying:
		r.doing, r.retry, r.retryAt = "Working", event, time.Now().Add(event.Wait)
	case messages.ToolStarted:
		r.calls = append(r.calls, event.Call)
	case messages.SubagentUpdated:
		r.subagents[event.CallID] = event
	case messages.ToolFinished:
		r.calls = slices.DeleteFunc(r.calls, func(call *messages.ToolCall) bool { return call.ID == event.CallID })
		delete(r.subagents, event.CallID)
	}
}

func (a *app) finish(event messages.Finished) {
	c := a.chat
	var unread []*messages.Message
	for _, message := range event.Unread {
		switch at := slices.Index(c.asides, message.Text()); {
		case message.From != nil: // In the draft it would pass for the user's own words.
			a.notice("The model did not read this message from @%s: %s", message.From.Handle, message.Said())
		case at >= 0:
			unread, c.asides = append(unread, messages.User(messages.Text("/btw "+message.Text()))), slices.Delete(c.asides, at, at+1)
		default:
			unread = append(unread, message)
		}
	}
	if len(unread) > 0 {
		a.draft.Restore(unread)
	}
	switch {
	case event.Stop == messages.StopCancelled:
	case event.Err != nil:
		a.notify(fmt.Sprintf("%s: %v", c.name(), event.Err))
	default:
		a.notify(c.name() + ": done")
	}
}
