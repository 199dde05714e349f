package zettcode_test

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/zettcode/zettcode"
	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/providers"
	"github.com/zettcode/zettcode/providers/scripted"
	"github.com/zettcode/zettcode/tools"
)

func TestEventsCarryTheirSessionRunAndNumberAlsoAfterAResume(t *testing.T) {
	ctx, p := t.Context(), newProject(t)
	model := scripted.New(shell("true"), scripted.Say("one"), scripted.Say("two"))
	session := p.open(with(model)).Session()
	var runs []string
	for _, prompt := range []string{"first", "second"} {
		seq := 0
		for event := range session.Stream(ctx, prompt) {
			if _, starts := event.(messages.RunStarted); starts {
				runs = append(runs, event.Metadata().Run)
			}
			seq++
			equal(t, event.Type(), event.Metadata(), messages.Meta{Session: session.ID(), Run: runs[len(runs)-1], Seq: seq})
		}
	}
	if runs[0] == "" || runs[0] == runs[1] {
		t.Errorf("the runs are %q", runs)
	}
	session.Close()

	var got []string
	for i, event := range watch(t, p.open(with(model), zettcode.WithResume(session.ID())).Session()).past {
		meta := event.Metadata()
		equal(t, "session and number", fmt.Sprint(meta.Session, meta.Seq), fmt.Sprint(session.ID(), i+1))
		got = append(got, fmt.Sprint(slices.Index(runs, meta.Run)))
	}
	equal(t, "the run of each", strings.Join(got, " "), "0 0 0 0 0 0 1 1 1 -1 -1")
}

func TestAReaderOfTheSessionCanAnswer(t *testing.T) {
	starts := map[string]func(*zettcode.Session){
		"Send":   func(s *zettcode.Session) { check(t, s.Send("go")) },
		"Prompt": func(s *zettcode.Session) { must(s.Prompt(t.Context(), "go")) },
	}
	for name, start := range starts {
		p := newProject(t)
		model := scripted.New(shell("echo x > f"), scripted.Call("ask_user", `{"question":"which?"}`), scripted.Say("ok"))
		session := p.open(with(model), zettcode.WithPermission(zettcode.Ask)).Session()
		var running sync.WaitGroup
		var resolved []string
		for event, err := range session.Events(t.Context()) {
			check(t, err)
			switch event := event.(type) {
			case messages.Replayed:
				running.Go(func() { start(session) })
			case messages.ApprovalRequested:
				check(t, event.Answer(messages.Allow))
			case messages.QuestionAsked:
				check(t, event.Answer(messages.Answer{"this"}))
			case messages.RequestResolved:
				resolved = append(resolved, fmt.Sprint(event.Resolution, " ", event.Decision, event.Answer))
			case messages.Finished:
				session.Close()
			}
		}
		running.Wait()
		equal(t, name, fmt.Sprint(p.read("f"), resolved), "x\n[answered 1 [] answered 0 [this]]")
	}
}

func TestAReaderThatHasStalledDoesNotHoldUpADenial(t *testing.T) {
	model := scripted.New(shell("true"), scripted.Say("ok"))
	session := newProject(t).open(with(model), zettcode.WithPermission(zettcode.Ask)).Session()
	watch(t, session)
	must(session.Prompt(t.Context(), "go"))
	holds(t, texts(lastRequest(model), messages.RoleTool)[0], "nobody is there")
}

func TestARequestIsAnsweredLaterByItsIdAndOnlyOnce(t *testing.T) {
	p := newProject(t)
	model := scripted.New(shell("echo x > a"), shell("echo x > b"), shell("echo x > c"))
	session := p.open(with(model), zettcode.WithPermission(zettcode.Ask), zettcode.WithManualAnswers()).Session()
	events := watch(t, session)
	check(t, session.Send("go"))
	// next reads past the request, which would deny it if answers were not manual.
	next := func() messages.ApprovalRequested {
		request, _ := until[messages.ApprovalRequested](events)
		check(t, session.Rename(request.ID))
		until[messages.Titled](events)
		return must(messages.UnmarshalEvent(must(messages.MarshalEvent(request)))).(messages.ApprovalRequested)
	}

	first := messages.Response{ID: next().ID, Decision: messages.Allow}
	equal(t, "a wrong id", session.Respond(messages.Response{ID: "other", Decision: messages.Allow}), zettcode.ErrNoRequest)
	check(t, session.Respond(first))
	second := next()
	equal(t, "the same answer again", session.Respond(first), zettcode.ErrNoRequest)
	check(t, session.Respond(messages.Response{ID: second.ID, Decision: 9}))
	third := next()
	session.Cancel()
	resolved, _ := until[messages.RequestResolved](events)
	equal(t, "after a cancel", fmt.Sprint(resolved.ID, resolved.Resolution), fmt.Sprint(third.ID, messages.Withdrawn))
	until[messages.Finished](events)
	equal(t, "files", p.read("a")+","+p.read("b")+","+p.read("c"), "x\n,,")
}

func TestAHandlerThatPanicsDeniesAndIsReported(t *testing.T) {
	p := newProject(t)
	session := p.open(with(scripted.New(shell("echo x > f"), scripted.Say("ok"))), zettcode.WithPermission(zettcode.Ask)).Session()
	check(t, session.UseHandlers(zettcode.Handlers{Approval: func(context.Context, messages.Approval) messages.Decision { panic("in the handler") }}))
	events := watch(t, session)
	check(t, session.Send("go"))
	notice, _ := until[messages.Notice](events)
	until[messages.Finished](events)
	holds(t, notice.Text, "in the handler", filepath.Join(p.store, "crashes"))
	equal(t, "file", p.read("f"), "")
}

func TestALateReaderLearnsTheSettingsTheGrantsAndTheQueue(t *testing.T) {
	model := scripted.New(shell("true"), shell("false"))
	session := newProject(t).open(with(model), zettcode.WithPermission(zettcode.Ask), zettcode.WithManualAnswers()).Session()
	early := watch(t, session)
	check(t, errors.Join(session.Rename("Named"), session.UseEffort("high"), session.Send("go")))
	request, _ := until[messages.ApprovalRequested](early)
	check(t, request.Answer(messages.AllowCommand))
	until[messages.ApprovalRequested](early)
	check(t, errors.Join(session.SendAside("why?"), session.Steer("faster")))

	late := watch(t, session)
	holds(t, outline(late.past), "titled settings usage")
	equal(t, "effort", late.past[len(late.past)-2].(messages.SettingsChanged).Effort, "high")
	_, present := until[messages.ApprovalRequested](late)
	equal(t, "the present", outline(present), "run_started steering_queued asides grants")
	session.Cancel()
	finished, _ := until[messages.Finished](late)
	equal(t, "handed back", fmt.Sprint(finished.Unread[0].Aside, finished.Unread[1].Aside), "false true")
}

func TestTheOutputOfAStepThatIsOverIsDropped(t *testing.T) {
	var progress func(string)
	early := tools.Define("early", "Keeps its way to report.", tools.Reads, func(string, struct{}) (tools.Call, error) {
		return tools.Call{Run: func(_ context.Context, env *tools.Env) (tools.Result, error) {
			progress = env.Progress
			progress("in time")
			return tools.Result{}, nil
		}}, nil
	})
	script := scripted.New(scripted.Call("early", "{}"), scripted.Say("one"), scripted.Say("two"))
	client := newProject(t).open(zettcode.WithTools(early), with(scripted.Func(func(request providers.Request) scripted.Reply {
		if len(request.Messages) > 1 {
			progress("too late")
		}
		return script.Next(request)
	})))
	var tails []string
	for _, prompt := range []string{"in the next step", "in the next run"} {
		for event := range client.Stream(t.Context(), prompt) {
			if event, ok := event.(messages.ToolProgress); ok {
				tails = append(tails, event.Tail)
			}
		}
	}
	equal(t, "live output", strings.Join(tails, ", "), "in time")
}

func TestTheReplayAfterARewindHasTheGrants(t *testing.T) {
	always := func(context.Context, messages.Approval) messages.Decision { return messages.AllowCommand }
	model := scripted.New(shell("true"), scripted.Say("ok"))
	session := newProject(t).open(with(model), zettcode.WithPermission(zettcode.Ask), zettcode.WithApprovalHandler(always)).Session()
	must(session.Prompt(t.Context(), "go"))
	w := watch(t, session)
	must(session.Rewind(t.Context(), zettcode.RewindOptions{}))
	check(t, session.Rename("The end"))
	until[messages.Rewound](w)
	_, after := until[messages.Titled](w)
	holds(t, outline(after), "replayed grants")
}

func TestALateReaderLearnsOfASummaryUnderWay(t *testing.T) {
	neverSummarises := scripted.Func(func(request providers.Request) scripted.Reply {
		if len(request.Tools) == 0 {
			return scripted.Reply{Hold: make(chan struct{})}
		}
		return scripted.Say(strings.Repeat("word ", 2000))
	})
	session := newProject(t).open(with(neverSummarises)).Session()
	must(session.Prompt(t.Context(), "one"))
	must(session.Prompt(t.Context(), "two"))
	early := watch(t, session)
	go func() { _ = session.Compact(t.Context(), "") }()
	until[messages.Compacting](early)
	late := watch(t, session)
	session.Cancel()
	_, present := until[messages.Finished](late)
	equal(t, "the present", outline(present), "run_started compacting")
}
