// See RACE in the Makefile.
//go:build !race || blindgrpclog

package zettcode_test

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/zettcode/zettcode"
	"github.com/zettcode/zettcode/config"
	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/providers/scripted"
)

const seesLoggerRace = false

func TestATaskOnAWorkerIsLikeOneAtHome(t *testing.T) {
	p, w := newProject(t), startWorker(t, "far", zettcode.Full)
	p.repository("f", "old\n")
	p.write(".gitignore", "secret")
	p.write("secret", "stays at home")
	noise := make([]byte, 600_000)
	must(rand.Read(noise))
	p.write("large", string(noise))
	var approvals []messages.Approval
	client := p.open(using(w.Worker), fill(), zettcode.WithPermission(zettcode.Ask), with(cast(map[string][]scripted.Reply{
		"go":    {delegate(`,"worker":"far"`, "child"), delegate(`,"worker":"nowhere"`, "child")},
		"child": {replace("old", "new").And("run_shell", commandJSON("ls -A; LC_ALL=C tr a b < large > copy")).And("fill", `{"bytes":10}`)},
	})), zettcode.WithApprovalHandler(func(_ context.Context, approval messages.Approval) messages.Decision {
		approvals = append(approvals, approval)
		return messages.Allow
	}))
	answer, where := "", ""
	for event, err := range client.Stream(t.Context(), "go") {
		check(t, err)
		switch event := event.(type) {
		case messages.SubagentUpdated:
			where += event.Worker
		case messages.Finished:
			answer = event.Text
		}
	}
	holds(t, answer+where, ".gitignore\nf\nlarge\n", "some text", "are applied", "Try one of: any, far", "farfar")
	equal(t, "files", fmt.Sprint(p.read("f"), len(p.read("copy")) == len(p.read("large")), strings.Contains(answer, "secret")), "new\ntrue false")
	equal(t, "approvals", len(approvals), 1)
	holds(t, approvals[0].Agent+approvals[0].Reason, "childOn the worker far")
	holds(t, <-w.log+<-w.log, "began", "ended")
}

func TestAWorkerTakesAliasesAndLookAlikesAndRepeatsNoLines(t *testing.T) {
	p := newProject(t)
	p.repository("a\u202fb", longFile(100))
	read := scripted.Call("Read", `{"file_path":"a b"}`)
	model := cast(map[string][]scripted.Reply{"go": {delegate(`,"worker":"any"`, "child")}, "child": {read, read}})
	answer := must(p.open(using(startWorker(t, "w", zettcode.Full).Worker), with(model)).Prompt(t.Context(), "go")).Text
	equal(t, "copies", strings.Count(answer, "100\ta line"), 1)
	holds(t, answer, unchanged, "look-alike")
}

func TestAWorkersLevelIsACeiling(t *testing.T) {
	home := project{TB: t, dir: outsideTemp(t)}
	for level, want := range map[zettcode.Permission]string{zettcode.Deny: "switched off", zettcode.Ask: "nobody is there", "": "only what its sandbox does"} {
		p := newProject(t)
		p.repository("f", "text")
		calls := scripted.Call("run_shell", `{"command":"echo x > ~/escaped","outside_sandbox":true}`).
			And("write_file", `{"path":"~/written","content":"x"}`).And("read_file", `{"path":"~/.zettcode/workers/w.json"}`)
		client := p.open(using(startWorker(t, "w", level).Worker), with(cast(map[string][]scripted.Reply{"go": {delegate(`,"worker":"any"`, "child")}, "child": {calls}})))
		answer := must(client.Prompt(t.Context(), "go")).Text
		holds(t, answer, want)
		equal(t, "beyond the ceiling", fmt.Sprint(home.read("escaped"), home.read("written"), strings.Contains(answer, `"parent"`)), "false")
	}
}

func TestAWorkerThatGoesAwayFailsOnlyItsTasks(t *testing.T) {
	p, lost, kept := newProject(t), startWorker(t, "lost", zettcode.Full), startWorker(t, "kept", zettcode.Full)
	p.repository("f", "text")
	reply := delegate(`,"worker":"lost"`, "a")
	reply.Calls = append(reply.Calls, delegate(`,"worker":"kept"`, "b").Calls...)
	session := p.open(using(lost.Worker, kept.Worker), with(cast(map[string][]scripted.Reply{
		"go": {reply, delegate(`,"worker":"any"`, "c")},
		"a":  {shell(fmt.Sprintf("echo half done > a; echo x >> %s/runs; sleep 600", p.dir))},
		"b":  {shell(fmt.Sprintf("until [ -e %s/go ]; do sleep 0.01; done; echo b > b", p.dir))}, "c": {shell("echo c > c")},
	}))).Session()
	events := watch(t, session)
	check(t, session.Send("go"))
	eventually(t, "the command", func() bool { return p.read("runs") != "" })
	lost.stop()
	p.write("go", "")
	notice, _ := until[messages.Notice](events)
	holds(t, notice.Text, "are not applied. They are kept in "+p.store)
	finished, _ := until[messages.Finished](events)
	holds(t, finished.Text, "the worker lost was stopped", "not repeated", "The patch is kept")
	holds(t, string(must(os.ReadFile(must(filepath.Glob(filepath.Join(p.store, "patches", "*")))[0]))), "+half done")
	equal(t, "files", p.read("runs")+p.read("b")+p.read("c"), "x\nb\nc\n")
}

func TestChecksSayWhatIsWrongWithAWorker(t *testing.T) {
	good, other := startWorker(t, "good", zettcode.Deny), startWorker(t, "other", zettcode.Deny)
	again := startWorker(t, "good", zettcode.Deny)
	equal(t, "the identity is kept", again.Token+again.PublicKey, good.Token+good.PublicKey)
	again.stop()
	entries := []config.Worker{good.Worker, good.Worker, good.Worker, again.Worker, good.Worker}
	entries[1].Token, entries[2].PublicKey, entries[4].ParentAddress = other.Token, other.PublicKey, other.Address
	for i := range entries {
		entries[i].Name = fmt.Sprint("w", i)
	}
	for i, row := range must(newProject(t).open(with(echo), using(entries...)).CheckWorkers(t.Context())) {
		equal(t, row.Detail, row.OK, i == 0)
		holds(t, row.Detail, []string{"at most deny", "refuses our certificate", "not the one in the invitation", "cannot be reached", "cannot listen"}[i])
	}

	settings := filepath.Join(t.TempDir(), "config.toml")
	check(t, os.WriteFile(settings, []byte("# mine"), 0o600))
	check(t, os.WriteFile(settings+"2", []byte("\n[[workers]]\nname = 'w'\n[shell]\n"), 0o600))
	for want, options := range map[string]zettcode.WorkerOptions{
		"address already in use": {Name: "w", Listen: good.Address}, "Write HOST:PORT": {Name: "w", Listen: "7700"},
		"letters, digits": {Name: "../w"}, "holds something else": {Name: "w", Listen: "127.0.0.1:0", Invite: settings},
		"would be lost": {Name: "w", Listen: "127.0.0.1:0", Invite: settings + "2"},
	} {
		holds(t, fmt.Sprint(zettcode.ServeWorker(t.Context(), options)), want)
	}
}

func BenchmarkATaskInALargeRepository(b *testing.B) {
	p := newProject(b)
	for i := range 10_000 {
		p.write(fmt.Sprintf("dir%d/file%d", i%100, i), rand.Text())
	}
	p.git("init", "-q")
	for name, arguments := range map[string]string{"here": `,"isolate":true`, "on a worker": `,"worker":"w"`} {
		b.Run(name, func(b *testing.B) {
			client := p.open(using(startWorker(b, "w", zettcode.Full).Worker), with(cast(map[string][]scripted.Reply{"go": {delegate(arguments, "child")}, "child": {shell("true")}})))
			task := func() { holds(b, must(must(client.NewSession()).Prompt(b.Context(), "go")).Text, "changed no file") }
			task()
			for b.Loop() {
				task()
			}
		})
	}
}

func BenchmarkManyTasksOnAWorker(b *testing.B) {
	const tasks, calls = 200, 50
	p := newProject(b)
	p.repository("f", strings.Repeat("a line of text\n", 270))
	var reads []scripted.Reply
	for i := range calls {
		reads = append(reads, scripted.Call("read_file", fmt.Sprintf(`{"path":"f","start_line":%d}`, calls-i)))
	}
	client := p.open(using(startWorker(b, "w", zettcode.Full).Worker), zettcode.Configure(func(c *config.Config) { c.Harness.SubagentConcurrency = tasks }),
		with(cast(map[string][]scripted.Reply{
			"go":    {delegate(`,"worker":"w"`, slices.Repeat([]string{"child"}, tasks)...)},
			"child": append(reads, scripted.Say("done")),
		})))
	for b.Loop() {
		equal(b, "tasks", strings.Count(must(must(client.NewSession()).Prompt(b.Context(), "go")).Text, "changed no file"), tasks)
	}
	b.ReportMetric(float64(b.N*tasks*calls)/b.Elapsed().Seconds(), "calls/s")
	b.ReportMetric(megabytes(), "MB")
}

func TestAWorkersJobTakesInputAndItsFetchRunsAtHome(t *testing.T) {
	p, w := newProject(t), startWorker(t, "far", zettcode.Full)
	p.repository("f", "text")
	port, _ := ownSite(t)
	var asked []string
	client := p.open(using(w.Worker), zettcode.WithPermission(zettcode.Ask), with(cast(map[string][]scripted.Reply{
		"go": {delegate(`,"worker":"far"`, "child")},
		"child": {
			scripted.Call("run_shell", `{"command":"read -p 'Name: ' name; echo $name > made","tty":true}`),
			scripted.Call("shell_job", `{"id":1,"action":"write","input":"typed"}`), webFetch("127.0.0.1" + port),
		},
	})), zettcode.WithApprovalHandler(func(_ context.Context, approval messages.Approval) messages.Decision {
		asked = append(asked, fmt.Sprintf("%d %s %v", approval.Job, approval.Host, strings.HasPrefix(approval.Reason, "On the worker")))
		return messages.Allow
	}))
	holds(t, must(client.Prompt(t.Context(), "go")).Text, "job 1 waits for input", "job 1 has ended", "# Own site")
	equal(t, "made", p.read("made"), "typed\n")
	equal(t, "asked", strings.Join(asked, ", "), "0  true, 1  true, 0 127.0.0.1 false")
}
