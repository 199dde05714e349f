package zettcode_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/zettcode/zettcode"
	"github.com/zettcode/zettcode/config"
	"github.com/zettcode/zettcode/internal/testkit/proctest"
	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/plugins"
	"github.com/zettcode/zettcode/providers"
	"github.com/zettcode/zettcode/providers/scripted"
	"github.com/zettcode/zettcode/tools"
)

// cast plays each conversation from the script that its first prompt names.
// At a script's end it answers with all that tools and later prompts have said.
func cast(scripts map[string][]scripted.Reply) scripted.Func {
	return func(request providers.Request) scripted.Reply {
		script, step := scripts[request.Messages[0].Text()], len(texts(request, messages.RoleAssistant))
		reply := scripted.Say(strings.Join(append(texts(request, messages.RoleTool), texts(request, messages.RoleUser)[1:]...), "\n") + "\nover")
		if step < len(script) {
			reply = script[step]
		}
		reply.Usage = messages.Usage{InputTokens: 10_000, OutputTokens: 1}
		return reply
	}
}

// delegate calls task for each prompt. More is further arguments, as JSON.
func delegate(more string, prompts ...string) (reply scripted.Reply) {
	for _, prompt := range prompts {
		reply = reply.And("task", fmt.Sprintf(`{"description":%[1]q,"prompt":%[1]q%s}`, prompt, more))
	}
	return reply
}

// replace edits the file f.
func replace(old, text string) scripted.Reply {
	return scripted.Call("edit_file", string(must(json.Marshal(map[string]any{"path": "f", "edits": []map[string]string{{"old_text": old, "new_text": text}}}))))
}

func TestChildrenEditOneFileAndTheParentPaysAndUndoes(t *testing.T) {
	p := newProject(t)
	scripts, names, lines := map[string][]scripted.Reply{}, []string{}, ""
	for i := range 12 {
		name := fmt.Sprintf("<%d>", i)
		scripts[name], names, lines = []scripted.Reply{replace(name, "done")}, append(names, name), lines+name+"\n"
	}
	scripts["go"] = []scripted.Reply{delegate("", names...)}
	p.write("f", lines)
	client := p.open(with(cast(scripts)))
	result := must(client.Prompt(t.Context(), "go"))
	equal(t, "file", p.read("f"), strings.Repeat("done\n", 12))
	ledger := must(client.UsageLedger(t.Context()))
	equal(t, "model calls", fmt.Sprint(result.Usage.OutputTokens, must(client.Usage()).OutputTokens, ledger.Total.OutputTokens, len(ledger.Sessions)), "26 26 26 1")
	var page strings.Builder
	check(t, client.Session().Export(t.Context(), &page, zettcode.Markdown))
	holds(t, page.String(), "subagents included", "· 26 out")
	equal(t, "listed sessions", len(must(client.Sessions(t.Context(), zettcode.SessionFilter{}))), 1)
	check(t, client.Close())

	session := p.open(with(echo), zettcode.WithContinue()).Session()
	children := must(session.Subagents(t.Context()))
	var transcript []zettcode.Event
	for event, err := range session.Subagent(children[11].ID).Events(t.Context()) {
		check(t, err)
		transcript = append(transcript, event)
	}
	equal(t, "a stored transcript", outline(transcript), "prompted replied tool_started tool_finished text_delta replied replayed")
	equal(t, "files kept", fmt.Sprint(must(session.Rewind(t.Context(), zettcode.RewindOptions{})).Kept), "[]")
	equal(t, "after undo", p.read("f"), lines)
}

func TestOnlySoManyChildrenRunAtOnce(t *testing.T) {
	var running, most atomic.Int32
	three := make(chan struct{})
	full := sync.OnceFunc(func() { close(three) })
	model := scripted.Func(func(request providers.Request) scripted.Reply {
		if request.Messages[0].Text() == "child" {
			now := running.Add(1)
			if most.Store(max(most.Load(), now)); now == 3 {
				full()
			}
			<-three
			running.Add(-1)
		}
		return cast(map[string][]scripted.Reply{"go": {delegate("", slices.Repeat([]string{"child"}, 10)...)}})(request)
	})
	client := newProject(t).open(with(model), zettcode.Configure(func(c *config.Config) { c.Harness.SubagentConcurrency = 3 }))
	equal(t, "answers", strings.Count(must(client.Prompt(t.Context(), "go")).Text, "over"), 11)
	if most.Load() > 3 {
		t.Errorf("%d ran at once", most.Load())
	}
}

func TestQueuedChildrenStartInCallOrder(t *testing.T) {
	started := ""
	client := newProject(t).open(zettcode.Configure(func(c *config.Config) { c.Harness.SubagentConcurrency = 1 }), with(scripted.Func(func(r providers.Request) scripted.Reply {
		started += r.Messages[0].Text()
		return cast(map[string][]scripted.Reply{"_": {delegate("", strings.Split("abcdefghijkl", "")...)}})(r)
	})))
	must(client.Prompt(t.Context(), "_"))
	equal(t, "order", started, "_abcdefghijkl_")
}

func TestChildrenAskTheParentsUser(t *testing.T) {
	p := newProject(t)
	client := p.open(zettcode.WithPermission(zettcode.Ask), with(cast(map[string][]scripted.Reply{
		"go": {delegate("", "a", "b")}, "a": {shell("echo x > a")}, "b": {shell("echo x > b")},
	})))
	var asked []string
	for event := range client.Stream(t.Context(), "go") {
		if request, ok := event.(messages.ApprovalRequested); ok {
			if asked = append(asked, request.Agent); request.Agent == "a" {
				request.Answer(messages.Allow)
			}
		}
	}
	slices.Sort(asked)
	equal(t, "asked, and files", fmt.Sprint(asked, p.read("a"), p.read("b")), "[a b]x\n")
}

func TestAChildHasNoMoreThanItsAgentAndItsParent(t *testing.T) {
	p := newProject(t)
	p.write(".zettcode/agents/reviewer.md", "---\nname: reviewer\ndescription: Reviews.\ntools: grep\nmodel: other\n---\nBe strict.")
	write := scripted.Call("write_file", `{"path":"f","content":"x"}`)
	other := scripted.New(scripted.Say("reviewed"))
	client := p.open(with(cast(map[string][]scripted.Reply{
		"go":     {delegate(`,"agent":"explore"`, "writes"), delegate("", "spawns"), delegate(`,"agent":"x"`, "a"), delegate(`,"model":"x"`, "a"), delegate(`,"agent":"Reviewer"`, "a")},
		"plan":   {delegate("", "writes")},
		"writes": {write}, "spawns": {delegate("", "writes")},
	})), zettcode.WithProvider(config.Model{Model: "other"}, other))
	holds(t, must(client.Prompt(t.Context(), "go")).Text,
		`no tool "write_file"`, `no tool "task"`, "Try one of: reviewer, explore, coding", "Configured: scripted, other", "reviewed")
	holds(t, lastRequest(other).System, "Be strict.", "You are a subagent")
	equal(t, "the reviewer's tools", len(lastRequest(other).Tools), 1)

	planning := must(client.NewSession())
	check(t, planning.UsePlan(true))
	holds(t, must(planning.Prompt(t.Context(), "plan")).Text, "nothing may be changed")
	equal(t, "file", p.read("f"), "")
}

// working waits until each named child has a call under way, and returns their ids.
func working(events *watcher, names ...string) map[string]string {
	calls, ids := map[string]string{}, map[string]string{}
	for len(ids) < len(names) {
		update, before := until[messages.SubagentUpdated](events)
		for _, event := range before {
			if started, ok := event.(messages.ToolStarted); ok {
				calls[started.Call.ID] = started.Call.Action.Subject
			}
		}
		if update.Calls > 0 && slices.Contains(names, calls[update.CallID]) {
			ids[calls[update.CallID]] = update.SessionID
		}
	}
	return ids
}

func TestOneChildIsSteeredAndAnotherStopped(t *testing.T) {
	p := newProject(t)
	glob := scripted.Call("glob", `{"pattern":"*"}`)
	session := p.open(zettcode.Configure(func(c *config.Config) { c.Harness.SubagentMaxIterations = 2 }), with(cast(map[string][]scripted.Reply{
		"go":      {delegate("", "steered", "stopped", "endless")},
		"steered": {shell("until [ -e go ]; do sleep 0.01; done")}, "stopped": {shell("echo yes >began; sleep 600")}, "endless": {glob, glob},
	}))).Session()
	events := watch(t, session)
	check(t, session.Send("go"))
	ids := working(events, "steered", "stopped")
	check(t, session.Subagent(ids["steered"]).Steer("turn left"))
	eventually(t, "the command to begin", func() bool { return p.read("began") != "" })
	check(t, session.Subagent(ids["stopped"]).Stop())
	live := ""
	for event, err := range session.Subagent(ids["steered"]).Events(t.Context()) {
		check(t, err)
		if live += event.Type() + " "; event.Type() == "replayed" {
			p.write("go", "")
		}
	}
	holds(t, live, "tool_started", "replayed run_started steering_queued", "steering_taken", "result")
	finished, _ := until[messages.Finished](events)
	check(t, finished.Err)
	holds(t, finished.Text, "turn left", "the user stopped it", "Ran echo yes >began; sleep 600", "stopped after 2 model calls")
	equal(t, "steering one that has ended", session.Subagent(ids["steered"]).Steer("late"), zettcode.ErrIdle)
}

func TestAFailedSubagentsReportTellsADeniedCallFromOneThatRan(t *testing.T) {
	session := newProject(t).open(zettcode.WithPermission(zettcode.Ask), zettcode.Configure(func(c *config.Config) { c.Harness.SubagentMaxIterations = 2 }),
		with(cast(map[string][]scripted.Reply{"go": {delegate("", "child")}, "child": {shell("touch a"), shell("touch b")}}))).Session()
	events := watch(t, session)
	check(t, session.Send("go"))
	finished, _ := until[messages.Finished](events)
	holds(t, finished.Text, "Failed: Run touch a")
}

func TestCancellingTheParentEndsItsChildren(t *testing.T) {
	session := newProject(t).open(zettcode.Configure(func(c *config.Config) { c.Harness.SubagentConcurrency = 2 }), with(cast(map[string][]scripted.Reply{
		"go": {delegate("", "a", "a", "a")}, "a": {shell("sleep 600")},
	}))).Session()
	events := watch(t, session)
	check(t, session.Send("go"))
	id := working(events, "a")["a"]
	session.Cancel()
	if finished, _ := until[messages.Finished](events); !errors.Is(finished.Err, context.Canceled) {
		t.Error(finished.Err)
	}
	eventually(t, "the child's end", func() bool { return errors.Is(session.Subagent(id).Stop(), zettcode.ErrIdle) })
}

func TestIsolatedChildrenMergeOrConflict(t *testing.T) {
	p := newProject(t)
	p.repository("f", "top\n1\n2\n3\n4\n5\n6\n7\nbottom\n")
	p.write("untracked", "mine")
	// The late child starts from the same files as the others, and ends after them.
	late := replace("top", "rival").And("run_shell", commandJSON(fmt.Sprintf("echo x > extra; touch %[1]s/begun; until grep -q TOP %[1]s/f; do sleep 0.01; done", p.dir)))
	client := p.open(with(cast(map[string][]scripted.Reply{
		"go":     {delegate(`,"isolate":true`, "top", "bottom", "late")},
		"top":    {replace("top", "TOP").And("run_shell", commandJSON(fmt.Sprintf("until [ -e %s/begun ]; do sleep 0.01; done", p.dir)))},
		"bottom": {replace("bottom", "BOTTOM").And("run_shell", commandJSON("cp untracked copy"))},
		"late":   {late},
	})))
	answer := must(client.Prompt(t.Context(), "go")).Text
	equal(t, "files", p.read("f")+p.read("copy")+p.read("extra"), "TOP\n1\n2\n3\n4\n5\n6\n7\nBOTTOM\nmine")
	holds(t, answer, "were not applied", "The patch is kept in "+p.store)
	patches := must(filepath.Glob(filepath.Join(p.store, "patches", "*")))
	holds(t, string(must(os.ReadFile(patches[0]))), "+rival")
	equal(t, "checkouts left", len(must(filepath.Glob(filepath.Join(must(os.UserCacheDir()), "zettcode", "worktrees", "*", "*", "untracked")))), 0)

	must(client.Session().Rewind(t.Context(), zettcode.RewindOptions{}))
	equal(t, "after undo", p.read("f")[:3]+p.read("copy"), "top")
}

func TestAPatchObeysThePathRules(t *testing.T) {
	p := newProject(t)
	p.repository("f", "text")
	var asked []string
	client := p.open(zettcode.WithPermission(zettcode.Ask), with(cast(map[string][]scripted.Reply{
		"go": {delegate(`,"isolate":true`, "a")}, "a": {shell("mkdir .agents; echo x > .agents/planted; echo x > plain")},
	})), zettcode.WithApprovalHandler(func(_ context.Context, approval messages.Approval) messages.Decision {
		if approval.Command != "" {
			return messages.Allow
		}
		asked = append(asked, approval.Path)
		return messages.Deny
	}))
	holds(t, must(client.Prompt(t.Context(), "go")).Text, "were not applied")
	equal(t, "asked, and files", fmt.Sprint(asked, p.read("plain")), fmt.Sprint([]string{filepath.Join(p.dir, ".agents", "planted")}))
}

func TestAChildsSessionIsOnlyReadOrForked(t *testing.T) {
	ctx, client := t.Context(), newProject(t).open(with(cast(map[string][]scripted.Reply{"go": {delegate("", "child")}})))
	must(client.Prompt(ctx, "go"))
	child := must(client.Session().Subagents(ctx))[0].ID
	_, opened := client.OpenSession(ctx, child)
	for _, err := range []error{opened, client.DeleteSession(ctx, child)} {
		holds(t, fmt.Sprint(err), "subagent", client.Session().ID())
	}
	archive := must(zettcode.OpenArchive(client.Config()))
	defer archive.Close()
	must(client.OpenSession(ctx, must(archive.Fork(ctx, child)).ID))
}

func TestAnIsolatedChildsCommandsEndWithItsCheckout(t *testing.T) {
	p, pids := newProject(t), filepath.Join(t.TempDir(), "pids")
	p.repository("f", "text")
	job := scripted.Call("run_shell", fmt.Sprintf(`{"command":"echo $$ >> %s; sleep 600","background":true}`, pids))
	stray := shell(fmt.Sprintf("until [ -s %[1]s ]; do sleep 0.01; done; sleep 600 & echo $! >> %[1]s", pids))
	must(p.open(with(cast(map[string][]scripted.Reply{"go": {delegate(`,"isolate":true`, "a")}, "a": {job, stray}}))).Prompt(t.Context(), "go"))
	started := strings.Fields(string(must(os.ReadFile(pids))))
	equal(t, "commands", len(started), 2)
	eventually(t, "their end", func() bool { return !slices.ContainsFunc(started, proctest.Alive) })
}

func TestAChildsNoticesReachTheParentsUser(t *testing.T) {
	p, notices := newProject(t), ""
	client := p.open(with(cast(map[string][]scripted.Reply{"go": {delegate("", "child")}, "child": {shell("true")}})),
		zettcode.WithPlugins(hooked{AfterTool: func(_ context.Context, use plugins.ToolUse, _ *tools.Result) error {
			return errors.New("no luck after " + use.Call.Name)
		}}))
	for event := range client.Stream(t.Context(), "go") {
		if notice, ok := event.(messages.Notice); ok {
			notices += notice.Text
		}
	}
	holds(t, notices, "no luck after run_shell")
}
