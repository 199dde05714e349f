package zettcode_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/zettcode/zettcode"
	"github.com/zettcode/zettcode/internal/testkit/seedtest"
	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/plugins"
	"github.com/zettcode/zettcode/providers"
	"github.com/zettcode/zettcode/providers/scripted"
)

// hooked is a plugin that has only hooks.
type hooked plugins.Hooks

func (hooked) Name() string { return "hooked" }

func (h hooked) Load(*plugins.Host) (plugins.Features, error) {
	return plugins.Features{Hooks: plugins.Hooks(h)}, nil
}

// lingering holds the end of the first run until release is called or the run is cancelled.
func lingering() (option zettcode.Option, reached chan struct{}, release func()) {
	reached, released := make(chan struct{}), make(chan struct{})
	var once sync.Once
	return zettcode.WithPlugins(hooked{Stop: func(ctx context.Context, _ messages.Result) error {
		once.Do(func() {
			close(reached)
			select {
			case <-released:
			case <-ctx.Done():
			}
		})
		return nil
	}}), reached, func() { close(released) }
}

func TestMailThatComesAsARunFailsIsKept(t *testing.T) {
	linger, reached, release := lingering()
	client := newProject(t).open(with(scripted.New()), linger)
	receiver, sender := client.Session(), must(client.NewSession())
	events := watch(t, receiver)
	check(t, receiver.Send("fail"))
	<-reached
	check(t, sender.SendMessage(t.Context(), receiver.ID(), "late"))
	release()
	finished, _ := until[messages.Finished](events)
	equal(t, "handed to the user", len(finished.Unread), 0)
	equal(t, "messages and turns", fmt.Sprint(len(must(receiver.History(t.Context()))), len(must(receiver.Turns(t.Context())))), "2 1")
}

func TestUndoCoversARunThatSeveralLateMessagesStarted(t *testing.T) {
	p := newProject(t)
	linger, reached, release := lingering()
	session := p.open(with(scripted.New(scripted.Say("ok"), scripted.Call("write_file", `{"path":"f","content":"x"}`), scripted.Say("ok"))), linger).Session()
	events := watch(t, session)
	check(t, session.Send("first"))
	<-reached
	check(t, errors.Join(session.Send("second"), session.Send("third")))
	release()
	until[messages.Finished](events)
	until[messages.Finished](events)
	must(session.Rewind(t.Context(), zettcode.RewindOptions{}))
	equal(t, "file", p.read("f"), "")
}

func TestASlowReaderMissesNothingAfterARewind(t *testing.T) {
	ctx, session := t.Context(), newProject(t).open(with(echo)).Session()
	must(session.Prompt(ctx, "one"))
	events := watch(t, session)
	must(session.Rewind(ctx, zettcode.RewindOptions{}))
	must(session.Prompt(ctx, "two"))
	session.Close()
	_, before := until[messages.Finished](events)
	equal(t, "events", outline(before), "rewound settings usage replayed run_started prompted text_delta streamed replied usage")
}

func TestALateReaderLearnsWhatTheRunWaitsFor(t *testing.T) {
	p, asked := newProject(t), make(chan struct{})
	session := p.open(with(scripted.New(shell("echo x > f"), scripted.Say("ok"))), zettcode.WithPermission(zettcode.Ask),
		zettcode.WithApprovalHandler(func(ctx context.Context, _ messages.Approval) messages.Decision {
			close(asked)
			<-ctx.Done()
			return messages.Deny
		})).Session()
	check(t, session.Send("go"))
	<-asked
	events := watch(t, session)
	check(t, session.Rename("marker"))
	_, present := until[messages.Titled](events)
	if outline(present) != "run_started approval_requested" {
		t.Fatal(outline(present))
	}
	present[1].(messages.ApprovalRequested).Answer(messages.Allow)
	until[messages.Finished](events)
	equal(t, "file", p.read("f"), "x\n")
}

func TestACancelledReplyIsPaidFor(t *testing.T) {
	client := newProject(t).open(with(scripted.Func(func(providers.Request) scripted.Reply {
		return scripted.Reply{Text: "half", Hold: make(chan struct{}), Usage: messages.Usage{InputTokens: 5000}}
	})))
	// A provider has only a moment to say what it has counted, which a busy machine can miss.
	for range 10 {
		for event := range client.Stream(t.Context(), "go") {
			if _, begun := event.(messages.TextDelta); begun {
				break
			}
		}
		if must(client.Usage()).InputTokens == 5000 {
			return
		}
	}
	t.Error("no usage was recorded")
}

func TestEverythingThatCanFailIsClosedAfterClose(t *testing.T) {
	client := newProject(t).open(with(echo))
	session := must(client.NewSession())
	must(session.Prompt(t.Context(), "hello"))
	session.Close()
	refusesAll(t, session)
	refusesAll(t, session.Subagent(session.ID()))
	check(t, client.Close())
	refusesAll(t, client)
	refusesAll(t, client.Session())
}

// refusesAll calls each method with harmless arguments, and wants ErrClosed of all that give an error.
func refusesAll(t *testing.T, closed any) {
	for method, call := range reflect.ValueOf(closed).Methods() {
		if method.Name == "Format" {
			continue
		}
		var arguments []reflect.Value
		for kind := range call.Type().Ins() {
			switch {
			case kind == reflect.TypeFor[context.Context]():
				arguments = append(arguments, reflect.ValueOf(t.Context()))
			case kind.Kind() == reflect.String:
				arguments = append(arguments, reflect.ValueOf("word").Convert(kind))
			case kind.Kind() != reflect.Slice:
				arguments = append(arguments, reflect.Zero(kind))
			}
		}
		for _, result := range call.Call(arguments) {
			if result.Kind() == reflect.Func {
				for _, result = range result.Seq2() {
				}
			}
			if err, _ := result.Interface().(error); result.Type() == reflect.TypeFor[error]() && !errors.Is(err, zettcode.ErrClosed) && method.Name != "Close" {
				t.Errorf("%T.%s: %v", closed, method.Name, err)
			}
		}
	}
}

// transcript is what a reader makes of events, in so far as they are stored.
type transcript struct {
	lines      []string
	runs, open int
}

func (r *transcript) take(t *testing.T, event zettcode.Event) {
	switch event := event.(type) {
	case messages.Rewound:
		r.lines = nil
	case messages.RunStarted:
		r.runs++
	case messages.Finished:
		r.runs--
		equal(t, "calls open at the end of a run", r.open, 0)
	case messages.Prompted:
		r.lines = append(r.lines, "> "+event.Message.Text())
	case messages.Replied:
		r.lines = append(r.lines, "< "+event.Message.Text())
	case messages.Compacted:
		r.lines = append(r.lines, event.Summary)
	case messages.ToolStarted:
		r.open++
	case messages.ToolFinished:
		r.open--
		r.lines = append(r.lines, event.CallID+event.Text)
	}
	if r.runs < 0 || r.runs > 1 {
		t.Errorf("%d runs at once", r.runs)
	}
}

func TestAnyCallsAtAnyMomentLeaveWhatAReaderSaw(t *testing.T) {
	model := scripted.Func(func(request providers.Request) scripted.Reply {
		reply := scripted.Reply{Text: "ok", Pace: 200 * time.Microsecond}
		if len(request.Tools) > 0 && request.Messages[len(request.Messages)-1].Role == messages.RoleUser {
			reply = reply.And("glob", `{"pattern":"*"}`).And("write_file", `{"path":"f","content":"x"}`).And("task", `{"description":"d","prompt":"p"}`)
		}
		return reply
	})
	seed := seedtest.Seed(t)
	for round := range uint64(6) {
		ctx, p := t.Context(), newProject(t)
		client := p.open(with(model), zettcode.WithTitles())
		session, other := client.Session(), must(client.NewSession())
		must(session.Prompt(ctx, "first"))
		calls := []func(){
			func() { _ = session.Send("sent") }, func() { _ = session.Steer("steered") }, session.Cancel,
			func() { _, _ = session.Prompt(ctx, "prompted") }, func() { _, _ = session.Aside(ctx, "aside") },
			func() { _ = session.Compact(ctx, "") }, func() { _ = session.SendCommand("true") },
			func() { _, _ = session.Rewind(ctx, zettcode.RewindOptions{}) }, func() { _, _ = session.Redo(ctx) },
			func() { _ = session.Rename("named") }, func() { _ = session.UsePlan(true) }, func() { _ = session.AcceptPlan() },
			func() { _ = other.SendMessage(ctx, session.ID(), "mail") },
		}
		var live, replayed transcript
		var all sync.WaitGroup
		events := watch(t, session)
		for caller := range uint64(3) {
			all.Go(func() {
				random := rand.New(rand.NewPCG(seed+round, caller))
				for range 40 {
					calls[random.IntN(len(calls))]()
					time.Sleep(time.Duration(random.IntN(2000)) * time.Microsecond)
				}
				session.Close()
			})
		}
		all.Wait()
		for _, event := range events.past {
			live.take(t, event)
		}
		for event, err, more := events.next(); more; event, err, more = events.next() {
			check(t, err)
			live.take(t, event)
		}
		for _, event := range watch(t, p.open(with(model), zettcode.WithResume(session.ID())).Session()).past {
			replayed.take(t, event)
		}
		equal(t, "runs left open", live.runs, 0)
		equal(t, "the replay", strings.Join(replayed.lines, "\n"), strings.Join(live.lines, "\n"))
	}
}
