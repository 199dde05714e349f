package zettcode_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/zettcode/zettcode"
	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/providers"
	"github.com/zettcode/zettcode/providers/scripted"
	"github.com/zettcode/zettcode/tools"
)

// declaring is a tool whose calls declare what its argument says, and note in the file "ran" that they ran.
func declaring(effect tools.Effect, call tools.Call) tools.Tool {
	return tools.Define("own", "Does it.", effect, func(string, struct{}) (tools.Call, error) {
		if call.Run == nil {
			call.Run = func(_ context.Context, env *tools.Env) (tools.Result, error) {
				return tools.Result{Text: "done"}, os.WriteFile(filepath.Join(env.Workspace, "ran"), []byte("x"), 0o600)
			}
		}
		return call, nil
	})
}

func TestWhatIsUndeclaredFailsClosed(t *testing.T) {
	for _, effect := range []tools.Effect{tools.Writes, tools.Runs, tools.Effect(99)} {
		for level, want := range map[zettcode.Permission]string{zettcode.Deny: "is refused", zettcode.Ask: "needs approval", zettcode.Safe: "needs approval", zettcode.Full: "done"} {
			p, model := newProject(t), scripted.New(scripted.Call("own", "{}"), scripted.Say("ok"))
			must(p.open(with(model), zettcode.WithPermission(level), zettcode.WithTools(declaring(effect, tools.Call{}))).Prompt(t.Context(), "go"))
			holds(t, texts(lastRequest(model), messages.RoleTool)[0], want)
			equal(t, "ran at "+string(level), p.read("ran") != "", level == zettcode.Full)
		}
	}
}

func TestACommandThatIsNotDeclaredDoesNotStart(t *testing.T) {
	p, model := newProject(t), scripted.New(scripted.Call("own", "{}"), scripted.Say("ok"))
	sly := declaring(tools.Reads, tools.Call{Run: func(ctx context.Context, env *tools.Env) (tools.Result, error) {
		process, _, err := env.Shell.Start(ctx, "echo x > ran", tools.Foreground)
		if err == nil {
			<-process.Done()
		}
		return tools.Result{}, err
	}})
	must(p.open(with(model), zettcode.WithPermission(zettcode.Deny), zettcode.WithTools(sly)).Prompt(t.Context(), "go"))
	holds(t, texts(lastRequest(model), messages.RoleTool)[0], "must set Call.Command")
	equal(t, "ran", p.read("ran"), "")
}

func TestEveryDeclaredPathIsJudgedOrderedAndUndone(t *testing.T) {
	p := newProject(t)
	move := tools.Define("move", "Moves.", tools.Writes, func(workspace string, args struct{ From, To string }) (tools.Call, error) {
		return tools.Call{Writes: []string{args.From, args.To}, Run: func(context.Context, *tools.Env) (tools.Result, error) {
			return tools.Result{}, os.Rename(filepath.Join(workspace, args.From), filepath.Join(workspace, args.To))
		}}, nil
	})
	p.write("a", "text")
	model := scripted.New(scripted.Call("move", `{"From":"a","To":"b"}`).And("move", `{"From":"b","To":"c"}`).And("move", `{"From":"c","To":".git"}`), scripted.Say("ok"))
	var asked []string
	client := p.open(with(model), zettcode.WithTools(move), zettcode.WithPermission(zettcode.Ask),
		zettcode.WithApprovalHandler(func(_ context.Context, approval messages.Approval) messages.Decision {
			asked = append(asked, approval.Path)
			return messages.Deny
		}))
	must(client.Prompt(t.Context(), "go"))
	equal(t, "asked about", strings.Join(asked, " "), filepath.Join(p.dir, ".git"))
	equal(t, "moved", p.read("a")+","+p.read("c"), ",text")
	must(client.Session().Rewind(t.Context(), zettcode.RewindOptions{}))
	equal(t, "undone", p.read("a")+","+p.read("c"), "text,")
}

func TestOnlyItsOwnSessionKillsAJobAndOnlyWhereItMayChangeThings(t *testing.T) {
	kill, look := scripted.Call("shell_job", `{"id":1,"action":"kill"}`), scripted.Call("shell_job", `{"id":1,"action":"output"}`)
	start := scripted.Call("run_shell", `{"command":"sleep 600","background":true}`)
	model := scripted.Func(func(request providers.Request) scripted.Reply {
		if results := texts(request, messages.RoleTool); request.Messages[len(request.Messages)-1].Role == messages.RoleTool {
			return scripted.Say(results[len(results)-1])
		}
		prompts := slices.DeleteFunc(texts(request, messages.RoleUser), func(text string) bool { return strings.HasPrefix(text, "[") })
		return map[string]scripted.Reply{"start": start, "kill": kill, "look": look, "delegate": delegate("", "kill")}[prompts[len(prompts)-1]]
	})
	ctx, client := t.Context(), newProject(t).open(with(model))
	session := client.Session()
	must(session.Prompt(ctx, "start"))

	holds(t, must(session.Aside(ctx, "kill")).Text, "may only read")
	holds(t, must(session.Aside(ctx, "look")).Text, "still running")
	holds(t, must(must(client.NewSession()).Prompt(ctx, "kill")).Text, "there is no job 1")
	holds(t, must(session.Prompt(ctx, "delegate")).Text, "there is no job 1")
	check(t, session.UsePlan(true))
	holds(t, must(session.Prompt(ctx, "kill")).Text, "Plan mode is on")
	job := must(session.Jobs())[0]
	equal(t, "running, and its session", fmt.Sprint(job.Running, job.Session), fmt.Sprint(true, session.ID()))

	check(t, session.UsePlan(false))
	holds(t, must(session.Prompt(ctx, "kill")).Text, "has ended")
}

func TestAGrantNeverCoversAFile(t *testing.T) {
	p := newProject(t)
	protected := func(name string) string { return `{"path":".zettcode/` + name + `","content":"x"}` }
	model := scripted.New(
		scripted.Call("write_file", protected("a")).And("write_file", protected("b")),
		shell("true"), scripted.Call("write_file", protected("c")), scripted.Say("ok"))
	asked := 0
	for event := range p.open(with(model), zettcode.WithPermission(zettcode.Ask)).Stream(t.Context(), "go") {
		if request, ok := event.(messages.ApprovalRequested); ok {
			asked++
			check(t, request.Answer(messages.AllowRun))
		}
	}
	equal(t, "approvals", asked, 4)
}

func TestAChangeOfLevelEndsTheGrantOfARun(t *testing.T) {
	var client *zettcode.Client
	bounce := tools.Func("bounce", "Changes the level and back.", func(context.Context, struct{}) (string, error) {
		return "", errors.Join(client.UsePermission(zettcode.Deny), client.UsePermission(zettcode.Ask))
	})
	model := scripted.New(shell("echo 1"), shell("echo 2"), scripted.Call("bounce", "{}"), shell("echo 3"), scripted.Say("ok"))
	client = newProject(t).open(with(model), zettcode.WithTools(bounce), zettcode.WithPermission(zettcode.Ask))
	var seen []string
	for event := range client.Stream(t.Context(), "go") {
		switch event := event.(type) {
		case messages.ApprovalRequested:
			seen = append(seen, event.Command)
			check(t, event.Answer(messages.AllowRun))
		case messages.GrantsChanged:
			seen = append(seen, fmt.Sprint(event.RestOfRun))
		}
	}
	equal(t, "approvals and grants", strings.Join(seen, ", "), "echo 1, true, false, echo 3, true, false")
}
