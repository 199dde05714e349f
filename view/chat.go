package view

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/zettcode/zettcode"
	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/view/transcript"
)

// chat is what the screen knows of the session that it shows. All of it comes from events.
type chat struct {
	session    *zettcode.Session
	transcript *transcript.Transcript
	unwatch    context.CancelFunc

	replayed   bool
	used       bool
	title      string
	usage      messages.UsageUpdated
	todos      []messages.Todo
	lastAnswer string
	// steering and asides wait for the run to take them, or to end.
	steering []*messages.Message
	asides   []string

	run  *running
	runs int
	// stop is how the last run ended.
	stop messages.Stop
}

// running is the state of a run.
type running struct {
	started time.Time
	doing   string
	calls   []*messages.ToolCall
	retry   messages.Retrying
	retryAt time.Time
	// auto means that the user has let all its commands run.
	auto bool
}

func (c *chat) name() string { return cmp.Or(c.title, "New session") }

// watch shows a session from its beginning.
func (a *app) watch(session *zettcode.Session) {
	ctx, cancel := context.WithCancel(a.ctx)
	c := &chat{session: session, transcript: transcript.New(a.settings.Transcript.MaxEntries), unwatch: cancel}
	if info, err := session.Info(); err == nil { // A session that fails here fails its events too.
		c.title = info.Title
	}
	a.chat = c
	a.spawn(func() {
		replayed := false
		for event, err := range session.Events(ctx) {
			if err != nil {
				if ctx.Err() == nil {
					a.post(func() { a.report(err) })
				}
				return
			}
			post := a.post
			switch event.(type) {
			case messages.TextDelta, messages.ReasoningDelta, messages.ToolProgress:
				post = a.postPaced
			case messages.Replayed:
				replayed = true
			}
			if !replayed {
				post = a.postPaced
			}
			post(func() {
				if a.chat == c {
					a.apply(event)
				}
			})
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
	a.watch(session)
	left.session.Close()
	return nil
}

func (a *app) apply(event messages.Event) {
	c := a.chat
	c.transcript.Apply(event)
	if c.run != nil {
		c.run.apply(event)
	}
	switch event := event.(type) {
	case messages.Replayed:
		c.replayed = true
	case messages.RunStarted:
		c.run, c.runs = &running{started: time.Now(), doing: "Working"}, c.runs+1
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
	case messages.Finished:
		a.finish(event)
	}
}

func (r *running) apply(event messages.Event) {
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
	case messages.ToolFinished:
		r.calls = slices.DeleteFunc(r.calls, func(call *messages.ToolCall) bool { return call.ID == event.CallID })
	}
}

func (a *app) finish(event messages.Finished) {
	c := a.chat
	c.run, c.steering, c.stop = nil, nil, event.Stop
	unread := slices.Clone(event.Unread)
	for i, message := range unread {
		if at := slices.Index(c.asides, message.Text()); at >= 0 {
			unread[i], c.asides = messages.User(messages.Text("/btw "+message.Text())), slices.Delete(c.asides, at, at+1)
		}
	}
	if len(unread) > 0 {
		a.draft.Restore(unread)
	}
	switch {
	case event.Stop == messages.StopCancelled:
		a.notice("Stopped.")
	case event.Err != nil:
		c.transcript.Fail(event.Err)
		a.alert(fmt.Sprintf("%s: %v", c.name(), event.Err))
	default:
		a.alert(c.name() + ": done")
	}
}
