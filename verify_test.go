package zettcode_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/zettcode/zettcode"
	"github.com/zettcode/zettcode/messages"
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
