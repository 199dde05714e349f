package zettcode_test

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/zettcode/zettcode"
	"github.com/zettcode/zettcode/config"
	"github.com/zettcode/zettcode/internal/testkit/lsptest"
	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/providers"
	"github.com/zettcode/zettcode/providers/scripted"
)

// editor plays a model that sends one reply of calls at a time.
type editor struct {
	project
	client  *zettcode.Client
	next    chan scripted.Reply
	notices []string
}

func (p project) editor(options ...zettcode.Option) *editor {
	e := &editor{project: p, next: make(chan scripted.Reply, 1)}
	model := scripted.Func(func(providers.Request) scripted.Reply {
		select {
		case reply := <-e.next:
			return reply
		default:
			return scripted.Say("done")
		}
	})
	// A step of its own compacts nothing, however many polls a slow server takes.
	e.client = p.open(append(options, zettcode.WithProvider(config.Model{Model: "scripted", ContextWindow: 100_000_000}, model))...)
	return e
}

type editorStep struct {
	name      string
	arguments map[string]any
}

func writeStep(path, text string) editorStep {
	return editorStep{"write_file", map[string]any{"path": path, "content": text}}
}
func deleteStep(path string) editorStep {
	return editorStep{"delete_file", map[string]any{"path": path}}
}
func shellStep(text string) editorStep {
	return editorStep{"run_shell", map[string]any{"command": text}}
}
func editStep(path, old, text string) editorStep {
	return editorStep{"edit_file", map[string]any{"path": path, "edits": []map[string]string{{"old_text": old, "new_text": text}}}}
}

// reply returns the problems in each call's result. They are moved to the last, since calls on different files end in any order.
func (e *editor) reply(calls ...editorStep) []string {
	e.Helper()
	var reply scripted.Reply
	for _, call := range calls {
		reply.Calls = append(reply.Calls, scripted.Call(call.name, string(must(json.Marshal(call.arguments)))).Calls...)
	}
	e.next <- reply
	results := make([]string, len(calls))
	for event, err := range e.client.Stream(e.Context(), "go") {
		check(e, err)
		switch event := event.(type) {
		case messages.Notice:
			if strings.HasPrefix(event.Text, "New problems") {
				results[len(calls)-1] += event.Text
			} else {
				e.notices = append(e.notices, event.Text)
			}
		case messages.ToolFinished:
			if event.IsError || !strings.HasSuffix(event.Text, event.Display.Problems) {
				e.Fatalf("%s: %s", event.Name, event.Text)
			}
			results[len(calls)-1] += event.Display.Problems
		}
	}
	return results
}

func (e *editor) poll() string {
	return e.reply(editorStep{"glob", map[string]any{"pattern": "nothing"}})[0]
}

// awaitProblems returns those of a result or, if the server was too slow for that, those of a later one.
func (e *editor) awaitProblems(result string) string {
	e.Helper()
	for deadline := time.Now().Add(2 * time.Minute); result == ""; time.Sleep(50 * time.Millisecond) {
		if result = e.poll(); time.Now().After(deadline) || result == "" && len(e.notices) > 0 {
			e.Fatalf("no problems were reported. Notices: %q", e.notices)
		}
	}
	_, list, _ := strings.Cut(result, ":\n")
	return list
}

func (e *editor) problems(calls ...editorStep) string {
	e.Helper()
	return e.awaitProblems(e.reply(calls...)[len(calls)-1])
}

func (e *editor) awaitNotice() string {
	e.Helper()
	eventually(e, "a notice", func() bool { e.poll(); return len(e.notices) > 0 })
	return e.notices[0]
}

// toy turns on the server of package lsptest alone. It is trusted, for a machine without a sandbox.
func (p project) toy(t *testing.T, change func(*config.Config)) []zettcode.Option {
	t.Setenv("ZETTCODE_NO_LSP", "")
	return []zettcode.Option{zettcode.Configure(func(c *config.Config) {
		c.LSP.Disable = []string{"gopls", "typescript-language-server", "pyright", "rust-analyzer", "clangd"}
		c.LSP.Servers = map[string]config.LanguageServer{"toy": {Command: []string{must(os.Executable()), lsptest.Argument, p.dir}, Extensions: []string{"toy"}}}
		if change != nil {
			change(c)
		}
	}), zettcode.WithTrust()}
}

func (p project) toyServers() int {
	listed := must(exec.Command("ps", "-eww", "-o", "args").Output())
	return strings.Count(string(listed), lsptest.Argument+" "+p.dir)
}

func TestAReplyReportsTheSyntaxThatItLeavesBroken(t *testing.T) {
	p := newProject(t)
	p.write("a.go", "package a\n\nfunc f() {}\n")
	e := p.editor()
	equal(t, "mended in the same reply", e.reply(editStep("a.go", "{}", "{"), shellStep("true"), editStep("a.go", "{", "{ }"))[2], "")
	equal(t, "broken", e.reply(writeStep("b.json", "{\n\"a\": 1,\n}\n"), writeStep("c.txt", "{"))[1],
		"New problems:\nb.json:3: invalid JSON: invalid character '}' looking for beginning of object key string\n    }")
	equal(t, "moved", e.reply(editStep("b.json", "{", "\n{"))[0], "")
}

func TestAServerNamesOnlyWhatAnEditIntroduced(t *testing.T) {
	p := newProject(t)
	p.write("a.toy", "def x\nuse old\n")
	p.write("b.toy", "use x\nuse older\n")
	e := p.editor(p.toy(t, nil)...)
	e.reply(writeStep("notes.txt", "no checker"))
	equal(t, "servers before one is needed", p.toyServers(), 0)
	equal(t, "in the file", e.problems(editStep("a.toy", "def x", "warn w\ndef x\nuse new")), "a.toy:3: undefined: new\n    use new")
	equal(t, "in another", e.problems(editStep("a.toy", "def x", "def y")), "b.toy:1: undefined: x\n    use x")
	equal(t, "mended in the same reply", e.problems(writeStep("c.toy", "use z\nuse v\n"), writeStep("d.toy", "def z\n")), "c.toy:2: undefined: v\n    use v")
	equal(t, "by a deletion", e.problems(deleteStep("d.toy")), "c.toy:1: undefined: z\n    use z")

	e.reply(shellStep("echo 'def made' > e.toy; echo 'use broken' >> b.toy; printf 'use fromShell\n' > c.toy"))
	equal(t, "after a command", e.problems(editStep("a.toy", "def y", "use made\nuse last")), "a.toy:3: undefined: last\n    use last")
	equal(t, "servers", p.toyServers(), 1)
	check(t, e.client.Close())
	equal(t, "servers after the end", p.toyServers(), 0)
}

func TestLateProblemsRideOnTheNextResultUnlessMended(t *testing.T) {
	p, gate := newProject(t), filepath.Join(t.TempDir(), "gate")
	p.write("a.toy", "await "+gate+"\n")
	e, tried := p.editor(p.toy(t, nil)...), shellStep("sh -c true")
	equal(t, "too early", e.reply(writeStep("b.toy", "use x\nuse y\n"), tried)[1]+e.reply(writeStep("c.toy", "def x\n"), tried)[1], "")
	check(t, os.WriteFile(gate, nil, 0o600))
	var late string
	eventually(t, "the problems", func() bool { late = e.poll(); return late != "" })
	equal(t, "late", late, "New problems from earlier edits:\nb.toy:2: undefined: y\n    use y")
	equal(t, "again", e.poll(), "")
}

func TestARunDoesNotEndOnProblemsThatCameLate(t *testing.T) {
	p, gate := newProject(t), filepath.Join(t.TempDir(), "gate")
	p.write("a.toy", "await "+gate+"\n")
	model := scripted.New(scripted.Call("write_file", `{"path":"b.toy","content":"use x\n"}`), scripted.Say("Done."), scripted.Say("It is not."))
	client := p.open(append(p.toy(t, nil), with(model), zettcode.WithPermission(zettcode.Deny))...)
	for event, err := range client.Stream(t.Context(), "go") {
		check(t, err)
		if _, ok := event.(messages.ToolFinished); ok {
			check(t, os.WriteFile(gate, nil, 0o600))
		}
	}
	equal(t, "requests", len(model.Requests()), 3)
	holds(t, strings.Join(texts(lastRequest(model), messages.RoleUser), ""), "b.toy:1: undefined: x")
}

func TestAMoveIntroducesNoProblem(t *testing.T) {
	p := newProject(t)
	p.write("a.json", "{\n")
	p.write("a.toy", "use old\n")
	move := patchOf("*** Update File: a.json\n*** Move to: b.json\n*** Update File: a.toy\n*** Move to: b.toy\n+use new")
	equal(t, "problems", p.editor(p.toy(t, nil)...).problems(editorStep{"apply_patch", map[string]any{"input": move}}), "b.toy:2: undefined: new\n    use new")
}

func TestAServerIsNotShownATextThatACommandHasReplaced(t *testing.T) {
	p := newProject(t)
	equal(t, "problems", p.editor(p.toy(t, nil)...).problems(writeStep("a.toy", "def x\n"), shellStep("echo def y > a.toy"), writeStep("b.toy", "use x\nuse y\n")),
		"b.toy:1: undefined: x\n    use x")
}

func TestLateProblemsAreDroppedWhenTheProjectChanges(t *testing.T) {
	p, gate := newProject(t), filepath.Join(t.TempDir(), "gate")
	p.write("a.toy", "await "+gate+"\n")
	e := p.editor(p.toy(t, func(c *config.Config) {
		c.LSP.Disable, c.LSP.Servers = nil, map[string]config.LanguageServer{"clangd": c.LSP.Servers["toy"]}
	})...)
	e.reply(writeStep("b.toy", "use library\n"), shellStep("sh -c true"))
	eventually(t, "the server", func() bool { return p.toyServers() == 1 })
	p.write("compile_flags.txt", "")
	check(t, os.WriteFile(gate, nil, 0o600))
	equal(t, "problems", e.problems(writeStep("c.toy", "use c\n")), "c.toy:1: undefined: c\n    use c")
}

func TestAFailedServerIsToldOnceAndNotStartedAgain(t *testing.T) {
	for statement, want := range map[string]string{
		"crash": "exited with status 3 (out of luck)", "babble": "not the language server protocol", "await /never": "no answer in 1 s", "grow": "more than 150 MB",
	} {
		t.Run(statement, func(t *testing.T) {
			p := newProject(t)
			e := p.editor(p.toy(t, func(c *config.Config) {
				switch statement {
				case "grow":
					c.LSP.MaxMemoryMB = 150
				case "await /never":
					c.LSP.TimeoutSeconds = 1
				}
			})...)
			e.reply(writeStep("a.toy", statement+"\n"))
			holds(t, e.awaitNotice(), "The language server toy", want)
			eventually(t, "its end", func() bool { return p.toyServers() == 0 })
			equal(t, "a later edit", e.reply(deleteStep("a.toy"), writeStep("b.toy", "use x\n"))[1]+e.poll(), "")
			equal(t, "notices and servers", fmt.Sprint(len(e.notices), p.toyServers()), "1 0")
		})
	}
}

func TestAServerIsConfinedAtEveryLevel(t *testing.T) {
	p, home := newProject(t), t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("OPENAI_API_KEY", "made-up")
	t.Setenv("PATH", filepath.Join(p.dir, "bin")+":.:/usr/bin:/bin")
	project{TB: t, dir: home}.write(".ssh/id", "private")
	p.write("closed/b.toy", "use x\n")
	p.write("hidden.toy", "use x\n")
	p.write("a.toy", "def x\n")
	e := p.editor(p.toy(t, func(c *config.Config) { c.Permissions.Deny = []string{"Read(closed/**)", "Read(hidden.toy)"} })...)
	if must(e.client.Sandbox()).Backend != "bubblewrap" {
		t.Skip("only bubblewrap closes a path inside the workspace")
	}
	got := e.problems(editStep("a.toy", "def x", "cat "+home+"/.ssh/id\ncat closed/b.toy\nenv OPENAI_API_KEY\nenv PATH\ntouch made"))
	holds(t, got, `a.toy:1: read "" (also at line 2)`, `a.toy:3: found ""`, `a.toy:4: found "/usr/bin:/bin"`, "a.toy:5: cannot write")
	equal(t, "the problems", strings.Count(got, "\n    "), 4)
}

func TestAServerInTheWorkspaceIsNotFound(t *testing.T) {
	p, elsewhere := newProject(t), t.TempDir()
	t.Setenv("ZETTCODE_NO_LSP", "")
	t.Setenv("PATH", filepath.Join(p.dir, "bin")+":bin:"+elsewhere)
	t.Chdir(p.dir)
	p.write("bin/gopls", "#!/bin/sh\n")
	check(t, os.Chmod("bin/gopls", 0o755))
	check(t, os.Symlink(filepath.Join(p.dir, "bin/gopls"), filepath.Join(elsewhere, "gopls")))
	check(t, os.WriteFile(filepath.Join(elsewhere, "clangd"), []byte("#!/bin/sh\n"), 0o755))
	equal(t, "servers", fmt.Sprint(p.editor().client.LanguageServers()),
		"[{gopls } {typescript-language-server } {pyright } {rust-analyzer } {clangd "+elsewhere+"/clangd}]")
}

// Without bwrap on PATH, no back end takes a workspace that holds the home directory.
func TestWithoutASandboxAServerNeedsTrust(t *testing.T) {
	p, bin := newProject(t), t.TempDir()
	check(t, os.Symlink(must(exec.LookPath("ps")), filepath.Join(bin, "ps")))
	t.Setenv("HOME", filepath.Join(p.dir, "home"))
	t.Setenv("PATH", bin)
	p.write("home/.ssh/id.toy", "use x\n")
	untrusted := p.toy(t, nil)[0]
	e := p.editor(untrusted)
	if must(e.client.Sandbox()).Backend != "none" {
		t.Skip("this system has a sandbox all the same")
	}
	e.reply(writeStep("a.toy", "use a\n"))
	holds(t, e.awaitNotice(), "needs your trust")
	equal(t, "untrusted", fmt.Sprint(e.reply(writeStep("b.toy", "use b\n")), len(e.notices), p.toyServers(), must(e.client.Untrusted(t.Context()))[0].Name), "[] 1 0toy")
	check(t, e.client.Trust(t.Context()))
	e.notices = nil
	holds(t, e.problems(writeStep("c.toy", "use c\n")), "undefined: c")
	holds(t, p.editor(untrusted).problems(writeStep("d.toy", "use d\n")), "undefined: d")

	denying := p.editor(p.toy(t, func(c *config.Config) { c.Permissions.Deny = []string{"Read(a.toy)"} })...)
	denying.reply(writeStep("e.toy", "cat a.toy\n"))
	holds(t, denying.awaitNotice(), "could quote the files that your rules close")
}

func TestOnlyFourServersRunAtOnce(t *testing.T) {
	p := newProject(t)
	e := p.editor(p.toy(t, func(c *config.Config) {
		for i := range 5 {
			c.LSP.Servers[fmt.Sprint("toy", i)] = config.LanguageServer{Command: c.LSP.Servers["toy"].Command, Extensions: []string{fmt.Sprint("t", i)}}
		}
	})...)
	for i := range 6 {
		holds(t, e.problems(writeStep(fmt.Sprintf("%d.t%d", i, i%5), fmt.Sprint("use n", i))), fmt.Sprint("undefined: n", i))
	}
	eventually(t, "four servers", func() bool { return p.toyServers() == 4 })
}

func TestACopyOfTheWorkspaceGetsSyntaxChecksAndNoServer(t *testing.T) {
	for _, place := range []string{`,"isolate":true`, `,"worker":"w"`} {
		p := newProject(t)
		p.repository("f", "text")
		client := p.open(append(p.toy(t, nil), using(startWorker(t, "w", zettcode.Full).Worker), with(cast(map[string][]scripted.Reply{
			"go":    {delegate(place, "child")},
			"child": {scripted.Call("write_file", `{"path":"a.toy","content":"use x"}`), scripted.Call("write_file", `{"path":"a.json","content":"{"}`)},
		})))...)
		holds(t, must(client.Prompt(t.Context(), "go")).Text, "New problems:\na.json:1: invalid JSON")
		equal(t, "servers", p.toyServers(), 0)
	}
}

func TestAPatchIsCheckedLikeAnyChange(t *testing.T) {
	p := newProject(t)
	p.write("a.json", "{}\n")
	patch := "*** Begin Patch\n*** Update File: a.json\n@@\n-{}\n+{\n*** Add File: b.yaml\n+a: b: c\n*** End Patch\n"
	holds(t, p.editor().problems(editorStep{"apply_patch", map[string]any{"input": patch}}), "a.json:1: invalid JSON", "b.yaml:1: invalid YAML")
}
