package zettcode_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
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

// resultsOf plays one reply, and returns its results in the order of its calls.
func (p project) resultsOf(reply scripted.Reply, options ...zettcode.Option) []string {
	p.Helper()
	model := scripted.New(reply, scripted.Say("ok"))
	noReminder := zettcode.Configure(func(c *config.Config) { c.VerifyReminder = false })
	must(p.open(append(options, with(model), noReminder)...).Prompt(context.Background(), "go"))
	return resultsInOrder(lastRequest(model))
}

func resultsInOrder(request providers.Request) (results []string) {
	for _, reply := range request.Messages {
		for _, call := range reply.Calls() {
			for _, message := range request.Messages {
				if message.Role == messages.RoleTool && message.Result.CallID == call.ID {
					results = append(results, message.Text())
				}
			}
		}
	}
	return results
}

func TestOtherAgentsCallsRun(t *testing.T) {
	cases := [][3]string{
		{"Bash", `{"command":"echo hi","timeout":120000,"description":"Greet"}`, "hi"},
		{"shell", `{"command":["bash","-lc","echo $((1+1))"],"timeout_ms":10000}`, "2"},
		{"shell", `{"command":["echo","$HOME; x"]}`, "$HOME; x"},
		{"exec_command", `{"cmd":"ls","workdir":"src","yield_time_ms":1000}`, "b.py"},
		{"run_shell", `{"command":"touch ran","dry_run":true,"host":"x"}`, "unknown field dry_run; unknown field host\nThe shape is {command: string"},
		{"Bash", `{"command":"echo behind","run_in_background":true}`, "job 1"},
		{"TaskOutput", `{"task_id":"1","block":true,"timeout":30000}`, "job 1 has ended"},
		{"Read", `{"file_path":"a.txt","offset":2,"limit":1}`, "2\ttwo\n["},
		{"view", `{"file_path":"a.txt","offset":2,"limit":1}`, "3\tthree\n"},
		{"LS", `{"path":"src"}`, "b.py"},
		{"functions.grep", `{"pattern":"TWO","-i":true,"head_limit":5}`, "two"},
		{"Grep", `{"pattern":"one","type":"py","-o":true}`, "[Ignored, since grep has no such field: -o]"},
		{"Glob", `{"pattern":"*.py"}`, "src/b.py"},
		{"Write", `{"file_path":"new.txt","content":"a b c d\n"}`, "Created"},
		{"Edit", `{"file_path":"new.txt","old_string":"a","new_string":"A"}`, "Replaced 1"},
		{"MultiEdit", `{"file_path":"new.txt","edits":[{"old_string":"b","new_string":"B"}]}`, "Replaced 1"},
		{"edit_file", `{"path":"new.txt","edits":[{"old_text":"c","new_text":"C","requireUnique":true}]}`, "no such field: requireUnique"},
		{"edit_file", `{"path":"new.txt","old_text":"d","new_text":"D","dry_run":true}`, "unknown field dry_run"},
		{"TodoWrite", `{"todos":[{"content":"a","status":"completed","activeForm":"Doing a"}]}`, "1 of 1 done"},
	}
	var reply scripted.Reply
	for _, c := range cases {
		reply = reply.And(c[0], c[1])
	}
	p := newProject(t)
	p.write("a.txt", "one\ntwo\nthree\n")
	p.write("src/b.py", "one\n")
	model := scripted.New(reply, scripted.Say("ok"))
	must(p.open(with(model), zettcode.Configure(func(c *config.Config) { c.Harness.TodoWrite, c.ParallelToolCall = true, false })).Prompt(t.Context(), "go"))
	request := lastRequest(model)
	for i, result := range resultsInOrder(request) {
		holds(t, result, cases[i][2])
	}
	equal(t, "the edited file", p.read("new.txt"), "A B C d\n")
	for _, message := range request.Messages {
		for i, call := range message.Calls() {
			equal(t, "the call that is replayed", call.Name+string(call.Arguments), cases[i][0]+cases[i][1])
		}
	}
}

func TestGuardsSeeTheCallThatAnAliasMeans(t *testing.T) {
	var mu sync.Mutex
	var seen []string
	spy := plugins.New("spy", func(*plugins.Host) (plugins.Features, error) {
		return plugins.Features{Hooks: plugins.Hooks{BeforeTool: func(_ context.Context, use plugins.ToolUse) error {
			mu.Lock()
			defer mu.Unlock()
			seen = append(seen, use.Call.Name+string(use.Call.Arguments))
			return nil
		}}}, nil
	})
	p := newProject(t)
	model := scripted.New(scripted.Call("shell", `{"cmd":["bash","-c","true && touch denied"]}`).And("Write", `{"file_path":"a","content":"x"}`), scripted.Say("ok"))
	client := p.open(with(model), zettcode.WithPlugins(spy), zettcode.Configure(func(c *config.Config) { c.Permissions.Deny = []string{"Bash(touch *)"} }))
	must(zettcode.Wait(client.Session().Run(t.Context(), zettcode.Request{Prompt: "go", WithoutTools: []string{"write_file"}})))
	results := resultsInOrder(lastRequest(model))
	holds(t, results[0], "Bash(touch *)")
	holds(t, results[1], `there is no tool "write_file"`)
	equal(t, "what the hook saw", strings.Join(seen, "\n"), `run_shell{"command":"true && touch denied"}`)
}

func TestAnAliasNeverShadowsATool(t *testing.T) {
	type args struct {
		Cmd string `json:"cmd"`
	}
	own := func(name string) tools.Tool {
		return tools.Func(name, "Mine.", func(_ context.Context, a args) (string, error) { return "own " + a.Cmd, nil })
	}
	calls := scripted.Call("bash", `{"cmd":"echo a"}`).And("Bash", `{"cmd":"echo b"}`).And("bash", `{"command":"echo c"}`).
		And("shell", `{"cmd":"echo d"}`).And("run_shell", `{"cmd":"echo e"}`).And("exec", `{"cmd":"echo f"}`)
	model := scripted.New(calls, scripted.Say("ok"))
	client := newProject(t).open(with(model), zettcode.WithTools(own("bash"), own("shell"), own("run_shell")),
		zettcode.Configure(func(c *config.Config) { c.Plugins.Disable = []string{"shell"} }))
	must(zettcode.Wait(client.Session().Run(t.Context(), zettcode.Request{Prompt: "go", WithoutTools: []string{"shell"}})))
	results := resultsInOrder(lastRequest(model))
	for i, want := range []string{"own echo a", "own echo b", "unknown field command", `there is no tool "shell"`, "own echo e", `there is no tool "exec"`} {
		holds(t, results[i], want)
	}
}

func TestACommandIsSkippedAfterAFailedChange(t *testing.T) {
	for name, change := range map[string][2]string{
		"no match":      {"edit_file", `{"path":"a","edits":[{"old_text":"none","new_text":"x"}]}`},
		"bad arguments": {"Edit", `{"file_path":"a"}`},
		"cut off":       {"write_file", `{"path":"a`},
		"denied":        {"write_file", `{"path":"vault","content":"x"}`},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t)
			p.write("a", "text\n")
			reply := shell("echo 1 > before").And(change[0], change[1]).And("run_shell", commandJSON("echo 1 > after")).
				And("run_shell", `{"command":"echo 1 > after","concurrent":true}`).And("run_shell", commandJSON("cat a")).
				And("write_file", `{"path":"other","content":"1"}`).And("run_shell", commandJSON("touch vault"))
			results := p.resultsOf(reply, zettcode.Configure(func(c *config.Config) { c.Permissions.Deny = []string{"Edit(./vault)", "Bash(touch *)"} }))
			holds(t, results[2], "did not run: call 2 of this reply")
			holds(t, results[4], "text")
			holds(t, results[6], "Bash(touch *)")
			equal(t, "the files", p.read("before")+p.read("after")+p.read("other"), "1\n1")
		})
	}
}

func TestAFileIsNotDeletedOnceWrittenUnderALookAlikeName(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.write("it’s", "")
	results := p.resultsOf(scripted.Call("write_file", `{"path":"it's","content":"kept"}`).And("delete_file", `{"path":"it’s"}`).
		And("write_file", `{"path":"temporary","content":"x"}`).And("delete_file", `{"path":"./temporary"}`))
	holds(t, results[1], "this same file under another name")
	holds(t, results[3], "Deleted temporary")
	equal(t, "the file", p.read("it’s"), "kept")
}

func TestLineNumbersAndPlaceholdersAreWrittenOnlyOnDemand(t *testing.T) {
	p := newProject(t)
	p.write("a.py", "import os\n"+strings.Repeat("work()\n", 180))
	const shortened = `{"path":"a.py","content":"import sys\n# ... rest unchanged ...\n"`
	results := p.resultsOf(scripted.Call("read_file", `{"path":"a.py"}`).And("write_file", shortened+`}`).
		And("edit_file", `{"path":"a.py","edits":[{"old_text":"import os","new_text":"1\timport sys"}]}`).And("write_file", shortened+`,"verbatim":true}`))
	holds(t, results[1], "nothing was written", "# ... rest unchanged ...", "set verbatim")
	holds(t, results[2], "nothing was written", "line numbers")
	equal(t, "the file", p.read("a.py"), "import sys\n# ... rest unchanged ...\n")
}

// looping answers each request with the next of the replies, for ever.
func looping(requests *atomic.Int64, replies ...scripted.Reply) scripted.Func {
	return func(providers.Request) scripted.Reply { return replies[int(requests.Add(1)-1)%len(replies)] }
}

func TestALoopGetsANoteAndThenStops(t *testing.T) {
	read, list := scripted.Call("read_file", `{"path":"a"}`), scripted.Call("glob", `{"pattern":"*"}`)
	edit := func(from, to string) scripted.Reply {
		return scripted.Call("edit_file", fmt.Sprintf(`{"path":"a","edits":[{"old_text":%q,"new_text":%q}]}`, from, to))
	}
	for name, replies := range map[string][]scripted.Reply{
		"one call":     {read},
		"two calls":    {read, list},
		"batches":      {read.And("glob", `{"pattern":"*"}`), shell("false"), scripted.Call("nothing", `{}`)},
		"to and fro":   {edit("one", "two"), shell("cat a"), edit("two", "one"), shell("cat a")},
		"only timings": {shell(`echo "FAIL pkg 0.$RANDOM""s"; exit 1`)},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t)
			p.write("a", "one\n")
			var requests atomic.Int64
			var told int
			model := scripted.Func(func(request providers.Request) scripted.Reply {
				told = strings.Count(strings.Join(texts(request, messages.RoleUser), ""), "the same calls three times")
				return looping(&requests, replies...)(request)
			})
			_, err := p.open(with(model)).Prompt(t.Context(), "go")
			if failure, ok := errors.AsType[*messages.RunError](err); !ok || failure.Stop != messages.StopLoop || requests.Load() > 20 {
				t.Errorf("after %d requests: %v", requests.Load(), err)
			}
			equal(t, "notes", told, 1)
		})
	}
}

func TestASubagentsLoopStops(t *testing.T) {
	var requests atomic.Int64
	var report string
	model := scripted.Func(func(request providers.Request) scripted.Reply {
		results := texts(request, messages.RoleTool)
		switch {
		case strings.Contains(strings.Join(texts(request, messages.RoleUser), ""), "go round"):
			return looping(&requests, scripted.Call("glob", `{"pattern":"*"}`))(request)
		case len(results) == 0:
			return scripted.Call("Task", `{"description":"Loop","prompt":"go round","subagent_type":"general-purpose"}`)
		}
		report = results[0]
		return scripted.Say("ok")
	})
	must(newProject(t).open(with(model)).Prompt(t.Context(), "delegate"))
	holds(t, report, "did not finish", "same calls")
	equal(t, "the subagent's requests", requests.Load(), 9)
}

func TestWaitingAndPollingAreNoLoop(t *testing.T) {
	t.Parallel()
	const ticks = `{"command":"while read -u 3; do echo tick; echo >&4; done 3<>next 4<>ticked","background":true}`
	for name, round := range map[string][]scripted.Reply{
		"new output":           {shell("echo x >> log; wc -l log")},
		"a job's output":       {shell("echo > next; read < ticked"), scripted.Call("shell_job", `{"id":1,"action":"output"}`)},
		"a silent job":         {scripted.Call("shell_job", `{"id":1,"action":"wait","timeout_seconds":1}`)},
		"a pause between each": {shell("true || sleep 30; echo pending")},
	} {
		t.Run(name, func(t *testing.T) {
			replies := []scripted.Reply{shell("mkfifo next ticked"), scripted.Call("run_shell", ticks)}
			for range 4 {
				replies = append(replies, round...)
			}
			model := scripted.New(append(replies, scripted.Say("ok"))...)
			must(newProject(t).open(with(model)).Prompt(t.Context(), "go"))
			equal(t, "notes", strings.Count(strings.Join(texts(lastRequest(model), messages.RoleUser), ""), "the same calls"), 0)
		})
	}
}

func TestAMoveThatWentWrongKeepsTheOldFile(t *testing.T) {
	const old = "a\u202fb.txt"
	for name, c := range map[string]struct{ to, want string }{
		"the write fails":           {"file/new.txt", "text\n"},
		"both names are one file":   {"a b.txt", "text\n"},
		"the write goes as planned": {"new.txt", ""},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t)
			p.write(old, "text\n")
			p.write("file", "")
			model := scripted.New(scripted.Call("read_file", `{"path":"`+old+`"}`),
				scripted.Call("write_file", `{"path":"`+c.to+`","content":"text\n"}`).And("delete_file", `{"path":"`+old+`"}`), scripted.Say("Moved."))
			must(p.open(with(model)).Prompt(t.Context(), "move it"))
			equal(t, "the old file", p.read(old), c.want)
		})
	}
}
