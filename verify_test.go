package zettcode_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/zettcode/zettcode"
	"github.com/zettcode/zettcode/config"
	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/providers"
	"github.com/zettcode/zettcode/providers/scripted"
)

func create(path string) scripted.Reply {
	return scripted.Call("write_file", `{"path":"`+path+`","content":"x\n"}`)
}

func TestAFailedCheckGoesBackToTheModel(t *testing.T) {
	p := newProject(t)
	model := scripted.New(scripted.Say("Done."), create("fixed.go"), scripted.Say("Now it is."), scripted.Say("Hello."))
	client := p.open(with(model), zettcode.WithPermission(zettcode.Ask))
	const command = "test -e fixed.go || { echo it is missing; exit 3; }"
	result, err := zettcode.Wait(client.Session().Run(t.Context(), zettcode.Request{Prompt: "fix it", Check: command}))
	check(t, err)
	equal(t, "the answer", result.Text, "Now it is.")
	holds(t, model.Requests()[0].System, "When you answer, `"+command+"` is run")
	equal(t, "unverified", result.Unverified, false)
	holds(t, texts(model.Requests()[1], messages.RoleUser)[1], command, "failed", "it is missing", "exit status 3")

	must(client.Prompt(t.Context(), "hello"))
	equal(t, "checks, of which the second run has none", strings.Count(outline(watch(t, client.Session()).past), "tool_finished")-1, 2)
}

func TestACheckThatKeepsFailingEndsTheRun(t *testing.T) {
	p := newProject(t)
	model := scripted.New(scripted.Say("1"), scripted.Say("2"), scripted.Say("3"), scripted.Say("4"), scripted.Say("a plan"), scripted.Say("unchecked"))
	client := p.open(with(model))
	session := client.Session()
	check(t, session.UseCheck("echo >> runs; false"))
	result, err := client.Prompt(t.Context(), "fix it")
	if failure, ok := errors.AsType[*zettcode.RunError](err); !ok || failure.Stop != messages.StopCheckFailed {
		t.Fatal(err)
	}
	equal(t, "the answer", result.Text, "4")

	check(t, session.UsePlan(true))
	must(client.Prompt(t.Context(), "plan it"))
	check(t, session.UsePlan(false))
	check(t, session.UseCheck(""))
	must(client.Prompt(t.Context(), "go on"))
	equal(t, "runs of the check", p.read("runs"), "\n\n\n\n")
	equal(t, "promises to run it again", strings.Count(strings.Join(texts(lastRequest(model), messages.RoleUser), ""), "It runs again"), 3)
}

func TestALateReaderSeesTheCheckThatIsRunning(t *testing.T) {
	t.Parallel()
	session := newProject(t).open(with(scripted.New(create("a.go"), scripted.Say("Done.")))).Session()
	for event := range session.Run(t.Context(), zettcode.Request{Prompt: "go", Check: "sleep 600"}) {
		if started, ok := event.(messages.ToolStarted); ok && started.Call.Name != "write_file" {
			late := watch(t, session)
			session.Cancel()
			_, live := until[messages.Finished](late)
			holds(t, outline(live), "tool_started", "tool_finished")
			return
		}
	}
	t.Error("the check did not start")
}

func TestASessionsOwnCheckLastsThroughAResume(t *testing.T) {
	t.Parallel()
	const secret = "zq7madeup-0123456789"
	p := newProject(t)
	p.write(".env", "TOKEN="+secret)
	model := with(scripted.Func(func(providers.Request) scripted.Reply { return scripted.Say("Done.") }))
	option := zettcode.Configure(func(c *config.Config) { c.Check = "true option" })
	ranWith := func(own string, options ...zettcode.Option) string {
		client := p.open(append(options, model)...)
		defer client.Close()
		if own != "" {
			check(t, client.Session().UseCheck(own))
		}
		return must(client.Prompt(t.Context(), "go")).SessionID
	}
	resumed := func(in project, id string, options ...zettcode.Option) string {
		client := in.open(append(options, model)...)
		defer client.Close()
		return must(must(client.OpenSession(t.Context(), id)).Settings()).Check
	}
	id, elsewhere := ranWith("true own"), newProject(t)
	elsewhere.store = p.store
	equal(t, "its own", resumed(p, id), "true own")
	equal(t, "with an option", resumed(p, id, option), "true option")
	equal(t, "with an option for none", resumed(p, id, zettcode.WithCheck("")), "")
	equal(t, "at a lower level", resumed(p, id, zettcode.WithPermission(zettcode.Deny)), "")
	moved := must(elsewhere.open(model).OpenSession(t.Context(), id))
	notice, _ := until[messages.Notice](watch(t, moved))
	holds(t, notice.Text, "without its check, which was set in another workspace: true own")
	check(t, moved.Rename("moved")) // which stores its new workspace
	moved.Close()
	equal(t, "in another workspace", resumed(elsewhere, id), "")
	equal(t, "an earlier option's", resumed(p, ranWith("", option)), "")
	equal(t, "one with a secret", resumed(p, ranWith("true "+secret)), "")
	equal(t, "files with the secret", len(filesWith(t, p.store, secret)), 0)
}

func TestAPassedCheckVerifiesAndLeavesLittleInTheContext(t *testing.T) {
	p := newProject(t)
	p.write("long", strings.Repeat("a line\n", 1500)+"the verdict\n")
	model := scripted.New(create("a.go"), scripted.Say("Done."), scripted.Say("Hello."))
	client := p.open(with(model))
	result := must(zettcode.Wait(client.Session().Run(t.Context(), zettcode.Request{Prompt: "go", Check: "cat long"})))
	equal(t, "unverified after a check that only reads", result.Unverified, false)
	must(client.Prompt(t.Context(), "hello"))
	told := texts(lastRequest(model), messages.RoleUser)[1]
	holds(t, told, "passed", "the verdict")
	equal(t, "short", len(told) < 1000, true)
}

func TestARefusedCheckDoesNotGoBackToTheModel(t *testing.T) {
	model := scripted.New(create("a.go"), scripted.Say("Done."))
	client := newProject(t).open(with(model), zettcode.WithPermission(zettcode.Safe), zettcode.WithDeny("Bash(make *)"))
	result, err := zettcode.Wait(client.Session().Run(t.Context(), zettcode.Request{Prompt: "go", Check: "make test"}))
	holds(t, fmt.Sprint(result.Stop, " ", result.Unverified, " ", err), "check_failed true", "not allowed to run: make test")
	equal(t, "requests", len(model.Requests()), 2)
}

func TestSteeringGivesTheCheckItsRetriesAgain(t *testing.T) {
	p := newProject(t)
	var session *zettcode.Session
	session = p.open(with(scripted.Func(func(request providers.Request) scripted.Reply {
		if len(texts(request, messages.RoleAssistant)) == 3 {
			check(t, session.Steer("try another way"))
		}
		return scripted.Say("Done.")
	}))).Session()
	result, _ := zettcode.Wait(session.Run(t.Context(), zettcode.Request{Prompt: "go", Check: "printf x >> runs; false"}))
	equal(t, "the end", fmt.Sprint(result.Stop, " ", p.read("runs")), "check_failed xxxxxxx")
}

func TestTheCheckFollowsPlanModeDuringARun(t *testing.T) {
	for plan, want := range map[bool]string{true: "", false: "x"} {
		p := newProject(t)
		var session *zettcode.Session
		session = p.open(with(scripted.Func(func(providers.Request) scripted.Reply {
			check(t, session.UsePlan(plan))
			return scripted.Say("Done.")
		}))).Session()
		check(t, session.UsePlan(!plan))
		must(zettcode.Wait(session.Run(t.Context(), zettcode.Request{Prompt: "go", Check: "printf x >> runs"})))
		equal(t, "runs", p.read("runs"), want)
	}
}

func TestACheckIsUndoneAndReplayedWithoutItsSecret(t *testing.T) {
	const secret = "made-up-0123456789abcdef"
	t.Setenv("SERVICE_TOKEN", secret)
	p, model := newProject(t), scripted.New(scripted.Say("Done."))
	client := p.open(with(model))
	must(zettcode.Wait(client.Session().Run(t.Context(), zettcode.Request{Prompt: "go", Check: "echo " + secret + " | tee made"})))
	equal(t, "what ran", p.read("made"), secret+"\n")
	check(t, client.Close())

	session := p.open(with(model), zettcode.WithContinue()).Session()
	past := string(must(json.Marshal(watch(t, session).past)))
	holds(t, past, "Checked with", "SERVICE_TOKEN hidden")
	equal(t, "the secret is shown", strings.Contains(past, secret), false)
	must(session.Rewind(t.Context(), zettcode.RewindOptions{}))
	equal(t, "after undo", p.read("made"), "")
}

func TestACancelStopsTheCheck(t *testing.T) {
	client := newProject(t).open(with(scripted.New(scripted.Say("Done."))))
	var stop messages.Stop
	for event := range client.Session().Run(t.Context(), zettcode.Request{Prompt: "go", Check: "echo started; sleep 600"}) {
		switch event := event.(type) {
		case messages.ToolProgress:
			client.Session().Cancel()
		case messages.Finished:
			stop = event.Stop
		}
	}
	equal(t, "the stop", stop, messages.StopCancelled)
}

func TestAModelThatRanNothingAfterItsChangeIsRemindedOnce(t *testing.T) {
	ask, done := zettcode.WithPermission(zettcode.Ask), scripted.Say("Done.")
	for name, c := range map[string]struct {
		options              []zettcode.Option
		replies              []scripted.Reply
		reminded, unverified bool
	}{
		"it runs nothing":        {nil, []scripted.Reply{create("a.go"), done, done}, true, true},
		"it then tests":          {nil, []scripted.Reply{create("a.go"), done, shell("sh -c true"), done}, true, false},
		"it only looks":          {nil, []scripted.Reply{create("a.go"), shell("cat a.go"), done, done}, true, true},
		"it tested before":       {nil, []scripted.Reply{shell("sh -c true"), create("a.go"), done, done}, true, true},
		"it tested after":        {nil, []scripted.Reply{create("a.go"), shell("sh -c true"), done}, false, false},
		"it changed prose":       {nil, []scripted.Reply{create("README.md"), done}, false, false},
		"its change failed":      {nil, []scripted.Reply{create("."), done}, false, false},
		"commands are off":       {[]zettcode.Option{zettcode.WithPermission(zettcode.Deny)}, []scripted.Reply{create("a.go"), done}, false, true},
		"nobody would approve":   {[]zettcode.Option{ask}, []scripted.Reply{create("a.go"), done}, false, true},
		"a rule allows the test": {[]zettcode.Option{ask, zettcode.WithAllow("Bash(go test *)")}, []scripted.Reply{create("a.go"), done, done}, true, true},
		"one model call is left": {
			[]zettcode.Option{zettcode.Configure(func(c *config.Config) { c.MaxIterations = 3 })}, []scripted.Reply{create("a.go"), done}, false, true,
		},
		"its subagent ran nothing": {
			nil, []scripted.Reply{scripted.Call("task", `{"description":"d","prompt":"p"}`), create("a.go"), done, done, done, done}, true, true,
		},
	} {
		t.Run(name, func(t *testing.T) {
			model := scripted.New(c.replies...)
			result := must(newProject(t).open(append(c.options, with(model))...).Prompt(t.Context(), "go"))
			equal(t, "requests", len(model.Requests()), len(c.replies))
			equal(t, "reminded", strings.Contains(strings.Join(texts(lastRequest(model), messages.RoleUser), ""), "run nothing since"), c.reminded)
			equal(t, "unverified", result.Unverified, c.unverified)
		})
	}
}
