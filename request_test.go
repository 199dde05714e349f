package zettcode_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/zettcode/zettcode"
	"github.com/zettcode/zettcode/config"
	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/plugins"
	"github.com/zettcode/zettcode/providers"
	"github.com/zettcode/zettcode/providers/scripted"
	"github.com/zettcode/zettcode/tools"
)

func toolNames(request providers.Request) string {
	var names []string
	for _, tool := range request.Tools {
		names = append(names, tool.Name)
	}
	return strings.Join(names, " ")
}

// twoModels has "a" and "b", which accepts only low and high.
func twoModels(a, b providers.Provider) []zettcode.Option {
	return []zettcode.Option{
		zettcode.WithProvider(config.Model{Model: "a"}, a),
		zettcode.WithProvider(config.Model{Model: "b", ReasoningEfforts: []zettcode.Effort{"low", "high"}}, b),
	}
}

func TestARequestsOptionsLastForItsRunAndItsSubagents(t *testing.T) {
	a := scripted.New(scripted.Say("plain"))
	b := scripted.New(delegate("", "child"), shell("echo x > f"), scripted.Say("the child's"), scripted.Call("glob", `{"pattern":"*"}`))
	p := newProject(t)
	session := p.open(twoModels(a, b)...).Session()
	result, _ := zettcode.Wait(session.Run(t.Context(), zettcode.Request{
		Prompt: "go", Model: "b", Effort: "HIGH", Tools: []string{"g*", "task", "run_shell"}, WithoutTools: []string{"*shell*"},
		Instructions: "Answer in French.", MaxIterations: 2,
	}))
	equal(t, "stop", result.Stop, messages.StopMaxIterations)
	for i, tools := range []string{"glob grep task", "glob grep"} {
		request := b.Requests()[i]
		equal(t, "effort and tools", string(request.Effort)+" "+toolNames(request), "high "+tools)
		holds(t, request.System, "Answer in French.")
	}
	equal(t, "a tool that was left out ran", p.read("f"), "")

	must(session.Prompt(t.Context(), "again"))
	next := lastRequest(a)
	holds(t, toolNames(next), "run_shell")
	equal(t, "the next run", fmt.Sprint(next.Effort, strings.Contains(next.System, "French")), fmt.Sprint("medium", false))
}

func TestABadRequestIsRefusedWithItsCause(t *testing.T) {
	session := newProject(t).open(twoModels(echo, echo)...).Session()
	for want, request := range map[string]zettcode.Request{
		"Configured: a, b":        {Model: "c"},
		"Try one of: low, high":   {Model: "b", Effort: "max"},
		"Did you mean run_shell?": {WithoutTools: []string{"run_shel"}},
		"nor a pattern":           {Tools: []string{"[a"}},
		"is negative":             {MaxIterations: -1},
	} {
		request.Prompt = "go"
		_, err := zettcode.Wait(session.Run(t.Context(), request))
		_, isConfig := errors.AsType[*zettcode.ConfigError](err)
		holds(t, fmt.Sprint(isConfig, err), "true", want)
	}
	equal(t, "messages", len(must(session.History(t.Context()))), 0)
}

func TestSessionsOwnTheirSettingsAndTheClientSetsAll(t *testing.T) {
	ctx, p := t.Context(), newProject(t)
	a, b := scripted.New(shell("echo x > a"), scripted.Say("ok")), scripted.New(shell("echo x > b"), scripted.Say("ok"))
	client := p.open(twoModels(a, b)...)
	first, second := client.Session(), must(client.NewSession())
	describe := func(sessions ...*zettcode.Session) (all string) {
		for _, session := range sessions {
			own := must(session.Settings())
			all += fmt.Sprintf("[%s %s %s]", own.Model.Name, own.Effort, own.Permission)
		}
		return all
	}
	must(second.UseModel("b"))
	check(t, second.UsePermission(zettcode.Deny))
	holds(t, fmt.Sprint(second.UseEffort("max")), "does not accept")
	must(first.Prompt(ctx, "go"))
	must(second.Prompt(ctx, "go"))
	equal(t, "files", p.read("a")+","+p.read("b"), "x\n,")
	equal(t, "own, forked and new", describe(first, second, must(second.Fork(ctx)), must(client.NewSession())), "[a medium full][b low deny][b low deny][a medium full]")

	events := watch(t, second)
	check(t, errors.Join(client.UseEffort("max"), client.UsePermission(zettcode.Ask)))
	changed, _ := until[messages.SettingsChanged](events)
	equal(t, "the event", changed.Effort, "high")
	equal(t, "after the client's change", describe(first, second), "[a max ask][b high ask]")
	must(client.UseModel("a"))
	equal(t, "after the client's model", describe(second), "[a high ask]")
}

func TestASubagentFollowsItsParentsLevelUpwards(t *testing.T) {
	p := newProject(t)
	model := cast(map[string][]scripted.Reply{"go": {delegate("", "child")}, "child": {shell("echo x > a"), shell("echo x > b")}})
	session := p.open(with(model), zettcode.WithPermission(zettcode.Ask)).Session()
	for event := range session.Stream(t.Context(), "go") {
		if _, asks := event.(messages.ApprovalRequested); asks {
			check(t, session.UsePermission(zettcode.Full))
		}
	}
	equal(t, "files", p.read("a")+","+p.read("b"), ",x\n")
}

func TestAPluginMayCallTheSessionAtAnyMoment(t *testing.T) {
	var session atomic.Pointer[zettcode.Session]
	curious := plugins.New("curious", func(*plugins.Host) (plugins.Features, error) {
		return plugins.Features{Tools: func(context.Context) []tools.Tool {
			must(session.Load().Info())
			return nil
		}}, nil
	})
	linger, reached, release := lingering()
	session.Store(newProject(t).open(with(echo), linger, zettcode.WithPlugins(curious)).Session())
	events := watch(t, session.Load())
	check(t, session.Load().Send("first"))
	<-reached
	check(t, errors.Join(session.Load().Send("during the stop hook"), session.Load().SendAside("aside")))
	release()
	for range 3 {
		finished, _ := until[messages.Finished](events)
		check(t, finished.Err)
	}
}

func TestOnesOwnToolTakesTheNameOfADisabledOne(t *testing.T) {
	own := tools.Func("read_file", "Mine.", func(context.Context, struct{}) (string, error) { return "my own", nil })
	model := scripted.New(scripted.Call("read_file", "{}"), scripted.Say("ok"))
	must(newProject(t).open(with(model), zettcode.WithTools(own), zettcode.Configure(func(c *config.Config) { c.Plugins.Disable = []string{"Coding"} })).Prompt(t.Context(), "go"))
	equal(t, "result", texts(lastRequest(model), messages.RoleTool)[0], "my own")
}

func TestASessionReachesOnlyItsOwnSubagents(t *testing.T) {
	ctx, client := t.Context(), newProject(t).open(with(cast(map[string][]scripted.Reply{"go": {delegate("", "child")}})))
	a, b := client.Session(), must(client.NewSession())
	must(a.Prompt(ctx, "go"))
	child := must(a.Subagents(ctx))[0].ID
	for _, id := range []string{a.ID(), child} {
		_, err := zettcode.Wait(b.Subagent(id).Events(ctx))
		equal(t, "not found", errors.Is(err, zettcode.ErrSessionNotFound), true)
	}
	must(zettcode.Wait(a.Subagent(child).Events(ctx)))
}

func TestAPromptAfterDeletingTheCurrentSessionStartsANewOne(t *testing.T) {
	ctx, client := t.Context(), newProject(t).open(with(echo))
	deleted := must(client.Prompt(ctx, "one")).SessionID
	check(t, client.DeleteSession(ctx, deleted))
	next := must(client.Prompt(ctx, "two")).SessionID
	stored := must(client.Sessions(ctx, zettcode.SessionFilter{}))
	if next == deleted || len(stored) != 1 || stored[0].Opening != "two" {
		t.Errorf("%+v", stored)
	}
}

func TestAForkDoesNotKeepALevelThatTheClientHasLeft(t *testing.T) {
	client := newProject(t).open(with(echo))
	must(client.Prompt(t.Context(), "go"))
	for range 30 {
		check(t, client.UsePermission(zettcode.Full))
		forked := make(chan *zettcode.Session)
		go func() { forked <- must(client.Session().Fork(t.Context())) }()
		// A query takes about as long as the fork needs to begin.
		must(client.Sessions(t.Context(), zettcode.SessionFilter{}))
		check(t, client.UsePermission(zettcode.Deny))
		equal(t, "the fork's level", must((<-forked).Settings()).Permission, zettcode.Deny)
	}
}

func TestARequestCanLeaveOutTheMailToolsBeforeTheyAreOffered(t *testing.T) {
	var client *zettcode.Client
	open := tools.Func("open", "Opens a session.", func(context.Context, struct{}) (string, error) {
		_, err := client.NewSession()
		return "open", err
	})
	model := scripted.New(scripted.Call("open", "{}"), scripted.Say("ok"))
	client = newProject(t).open(with(model), zettcode.WithTools(open), zettcode.Configure(func(c *config.Config) { c.Sessions.Enabled = new(true) }))
	_, err := zettcode.Wait(client.Session().Run(t.Context(), zettcode.Request{Prompt: "go", Tools: []string{"open", "*_sessions", "send_*"}, WithoutTools: []string{"send_message"}}))
	check(t, err)
	equal(t, "tools", toolNames(lastRequest(model)), "list_sessions open")
}

func TestACancelEndsTheWaitForTheToolsThatARequestNames(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	slow := plugins.New("slow", func(*plugins.Host) (plugins.Features, error) {
		return plugins.Features{Tools: func(waiting context.Context) []tools.Tool {
			cancel()
			if waiting.Err() == nil {
				t.Error("the wait for tools outlasts the request's context")
			}
			return nil
		}}, nil
	})
	session := newProject(t).open(with(echo), zettcode.WithPlugins(slow)).Session()
	_, err := zettcode.Wait(session.Run(ctx, zettcode.Request{Prompt: "go", Tools: []string{"not_there_yet"}}))
	equal(t, "cancelled", errors.Is(err, context.Canceled), true)
}
