package zettcode_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/zettcode/zettcode"
	"github.com/zettcode/zettcode/config"
	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/providers/scripted"
)

func TestWithNobodyToAskNothingRunsOrHangs(t *testing.T) {
	for level, want := range map[zettcode.Permission]string{zettcode.Deny: "switched off", zettcode.Ask: "--permission safe"} {
		p := newProject(t)
		calls := shell("echo x > ran").And("ask_user", `{"question":"which?"}`)
		model := scripted.New(calls, scripted.Say("ok"), calls, scripted.Say("ok"))
		session := p.open(with(model), zettcode.WithPermission(level)).Session()
		must(session.Prompt(t.Context(), "streamed"))
		events := watch(t, session)
		check(t, session.Send("sent"))
		until[messages.Finished](events)
		results := texts(lastRequest(model), messages.RoleTool)
		holds(t, results[0], want)
		holds(t, results[2], want)
		holds(t, results[3], "cancelled")
		equal(t, "ran", p.read("ran"), "")
	}
}

func TestApprovalsComeInCallOrderAndAreRemembered(t *testing.T) {
	p := newProject(t)
	batch := shell("echo >> a").And("run_shell", commandJSON("echo >> b")).And("run_shell", commandJSON("echo >> c")).And("run_shell", commandJSON("echo >> d"))
	client := p.open(with(scripted.New(batch, scripted.Say("ok"), batch, scripted.Say("ok"))), zettcode.WithPermission(zettcode.Ask))
	run := func(decisions ...messages.Decision) (asked string) {
		for event := range client.Stream(t.Context(), "go") {
			if request, ok := event.(messages.ApprovalRequested); ok {
				request.Answer(decisions[len(asked)])
				asked += request.Command[len(request.Command)-1:]
			}
		}
		return asked
	}
	equal(t, "first run", run(messages.AllowCommand, messages.Deny, messages.AllowRun), "abc")
	equal(t, "second run", run(messages.Allow, messages.Deny, messages.Deny), "bcd")
	equal(t, "runs", fmt.Sprint(len(p.read("a")), len(p.read("b")), len(p.read("c")), len(p.read("d"))), "2 1 1 1")
}

func TestALevelAppliesFromTheNextCommand(t *testing.T) {
	p := newProject(t)
	var client *zettcode.Client
	client = p.open(with(scripted.New(shell("echo x > a").And("run_shell", commandJSON("echo x > b")), scripted.Say("ok"))), zettcode.WithPermission(zettcode.Ask),
		zettcode.WithApprovalHandler(func(_ context.Context, approval messages.Approval) messages.Decision {
			equal(t, "asked about", approval.Command, "echo x > a")
			check(t, client.UsePermission("FULL"))
			return messages.Deny
		}))
	must(client.Prompt(t.Context(), "go"))
	equal(t, "files", p.read("a")+","+p.read("b"), ",x\n")
}

func TestACancelWithdrawsTheApproval(t *testing.T) {
	p := newProject(t)
	ctx, cancel := context.WithCancel(t.Context())
	withdrawn := make(chan struct{})
	client := p.open(with(scripted.New(shell("echo x > a"))), zettcode.WithPermission(zettcode.Ask),
		zettcode.WithApprovalHandler(func(ctx context.Context, _ messages.Approval) messages.Decision {
			cancel()
			<-ctx.Done()
			close(withdrawn)
			return messages.Allow
		}))
	result, _ := client.Prompt(ctx, "go")
	<-withdrawn
	equal(t, "stop", result.Stop, messages.StopCancelled)
	equal(t, "file", p.read("a"), "")
}

func TestQuestionsAreAskedOneAtATime(t *testing.T) {
	model := scripted.New(scripted.Call("ask_user", `{"question":"A?","options":["x","y"]}`).And("ask_user", `{"question":"B?"}`), scripted.Say("ok"))
	client := newProject(t).open(with(model), zettcode.WithQuestionHandler(func(_ context.Context, q messages.Question) messages.Answer {
		return messages.Answer{fmt.Sprintf("%s is %d of %d", q.Text, q.Number, q.Total)}
	}))
	must(client.Prompt(t.Context(), "go"))
	holds(t, strings.Join(texts(lastRequest(model), messages.RoleTool), ""), "A? is 1 of 2", "B? is 2 of 2")
}

func TestKeysReachNeitherCommandsNorResults(t *testing.T) {
	for _, name := range []string{"OPENAI_API_KEY", "ANTHROPIC_API_KEY", "OTHER_KEY"} {
		t.Setenv(name, "made-up-secret-"+name)
	}
	p := newProject(t)
	p.write("notes", "made-up-secret-OTHER_KEY made-up-secret-in-the-file")
	model := scripted.New(shell("env > seen; cat notes").And("read_file", `{"path":"notes"}`), scripted.Say("ok"))
	others := zettcode.WithModels(config.Model{Model: "b", TokenEnv: "OTHER_KEY"}, config.Model{Model: "c", Token: "made-up-secret-in-the-file"})
	must(p.open(with(model), others).Prompt(t.Context(), "go"))
	leaked := p.read("seen") + strings.Join(texts(lastRequest(model), messages.RoleTool), "")
	if holds(t, leaked, "PATH=", "hidden"); strings.Contains(leaked, "made-up-secret") {
		t.Error("a key leaked")
	}
}

// outsideTemp returns a made-up home that is not under a temporary directory, where anything may be written.
func outsideTemp(t *testing.T) string {
	home := must(filepath.EvalSymlinks(must(os.MkdirTemp("/var/tmp", "zettcode-test")))) //nolint:usetesting // see above
	t.Cleanup(func() { os.RemoveAll(home) })
	t.Setenv("HOME", home)
	return home
}

func TestFileToolsAskBeyondTheWorkspace(t *testing.T) {
	for level, want := range map[zettcode.Permission]string{zettcode.Deny: "0 0", zettcode.Ask: "7 0", zettcode.Safe: "7 0", zettcode.Full: "0 7"} {
		home, p := project{TB: t, dir: outsideTemp(t)}, newProject(t)
		home.write(".ssh/id", "made-up credential")
		home.write(".zettcode/config.toml", "# made-up credential")
		p.write("inside", "x")
		check(t, os.Symlink(filepath.Join(home.dir, ".ssh", "id"), filepath.Join(p.dir, "key")))
		check(t, os.Symlink(home.dir, filepath.Join(p.dir, "out")))
		check(t, os.Symlink(filepath.Join(p.dir, "inside"), filepath.Join(home.dir, "link")))
		model := scripted.New(scripted.Call("read_file", `{"path":"key"}`).And("read_file", `{"path":"~/.zettcode/config.toml"}`).
			And("delete_file", `{"path":"~/link"}`).
			And("write_file", `{"path":"out/new","content":""}`).And("write_file", `{"path":"~/.bashrc","content":""}`).
			And("write_file", `{"path":".git/hooks/pre-commit","content":""}`).And("write_file", `{"path":".zettcode/mcp.json","content":""}`).
			And("write_file", `{"path":"fine","content":"x"}`).And("grep", `{"pattern":"credential","path":"~"}`).
			And("read_file", fmt.Sprintf(`{"path":%q}`, filepath.Join(p.store, "sessions.db-shm"))), scripted.Say("ok"), scripted.Say("reminded"))
		asked, ran := 0, 0
		must(p.open(with(model), zettcode.WithPermission(level), zettcode.WithApprovalHandler(func(_ context.Context, approval messages.Approval) messages.Decision {
			asked++
			equal(t, "repeatable", approval.Repeatable, false)
			return messages.Deny
		})).Prompt(t.Context(), "go"))
		results := lastRequest(model).Messages[2:]
		for _, result := range results[:7] {
			if !result.Result.IsError {
				ran++
			}
		}
		equal(t, "asked and ran at "+string(level), fmt.Sprint(asked, ran), want)
		equal(t, "an ordinary file", p.read("fine"), "x")
		equal(t, "a search shows credentials", strings.Contains(results[8].Text(), "made-up"), level == zettcode.Full)
		holds(t, results[9].Text(), "live session store")
	}
}
