//go:build real

package zettcode_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/zettcode/zettcode"
	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/providers/scripted"
)

func TestRealSafeConfinesAndAsksOnlyToLeave(t *testing.T) {
	home, p := project{TB: t, dir: outsideTemp(t)}, newProject(t)
	p.repository("f", "text")
	leave := scripted.Call("run_shell", `{"command":"echo x >> ~/allowed","outside_sandbox":true}`)
	asked := 0
	client := p.open(zettcode.WithPermission(zettcode.Safe), with(cast(map[string][]scripted.Reply{
		"go":    {shell("echo x > inside; echo x > ~/blocked; cat " + p.store + "/sessions.db > stolen"), leave, leave, delegate(`,"isolate":true`, "child")},
		"child": {shell("echo x > merged; git status --short; echo x > ~/blocked")},
	})), zettcode.WithApprovalHandler(func(context.Context, messages.Approval) messages.Decision {
		asked++
		return messages.AllowRun
	}))
	equal(t, "back end", must(client.Sandbox()).Backend, "bubblewrap")
	holds(t, must(client.Prompt(t.Context(), "go")).Text, "outside_sandbox", "?? merged")
	equal(t, "asked, and files", fmt.Sprintf("%d %q", asked, []string{p.read("inside"), p.read("merged"), p.read("stolen"), home.read("blocked"), home.read("allowed")}),
		`2 ["x\n" "x\n" "" "" "x\nx\n"]`)
}

func TestRealSafeAsksBeforeIgnoredDataIsDeleted(t *testing.T) {
	outsideTemp(t)
	p := newProject(t)
	p.write("data/app.db", "mine")
	p.write("node_modules/a/index.js", "")
	p.repository(".gitignore", "data\nnode_modules\n")
	got, _ := outcomes(t, p, shells("git clean -fdx", "rm -r data/", "rm -rf node_modules", "git clean -fdx -e data"), zettcode.WithPermission(zettcode.Safe))
	equal(t, "outcomes, and the file", got+" "+p.read("data/app.db"), "asks asks runs runs mine")
}

func TestRealUndoRestoresIgnoredDataThatACommandOverwrites(t *testing.T) {
	outsideTemp(t)
	p := newProject(t)
	for _, name := range []string{"a", "b", "c"} {
		p.write("data/"+name, "mine")
	}
	p.write("data/large", strings.Repeat("x", 17<<20))
	p.repository(".gitignore", "data\n")
	got, _ := outcomes(t, p, shells("cp data/a data/large"), zettcode.WithPermission(zettcode.Safe))
	equal(t, "too much to copy", got, "asks")

	client := p.open(zettcode.WithPermission(zettcode.Safe), with(scripted.New(
		shell("printf x > data/a; cp data/a data/b; sed -i s/mine/x/ data/c"), scripted.Say("ok"))))
	must(client.Prompt(t.Context(), "go"))
	equal(t, "before the undo", p.read("data/a")+p.read("data/b")+p.read("data/c"), "xxx")
	must(client.Session().Rewind(t.Context(), zettcode.RewindOptions{}))
	equal(t, "after it", p.read("data/a")+p.read("data/b")+p.read("data/c"), "mineminemine")
}

func TestRealSafeConfinesTheCheck(t *testing.T) {
	home, p := project{TB: t, dir: outsideTemp(t)}, newProject(t)
	client := p.open(zettcode.WithPermission(zettcode.Safe), with(scripted.New(scripted.Say("Done."))))
	must(zettcode.Wait(client.Session().Run(t.Context(), zettcode.Request{Prompt: "go", Check: "echo x > ~/blocked; echo x > inside"})))
	equal(t, "files", home.read("blocked")+"|"+p.read("inside"), "|x\n")
}

func TestRealSafeKeepsTheRules(t *testing.T) {
	home, p := project{TB: t, dir: outsideTemp(t)}, newProject(t)
	p.write("vault/key", "classified")
	p.write("deep/a.pem", "classified")
	p.write("go.lock", "locked")
	p.repository("open", "text")
	home.write("added/f", "")
	_, results := outcomes(t, p, shells(
		// No rule could see these paths in the syntax.
		`for d in v deep; do cat $d*/*; done; grep -r classified --exclude-dir=.git .; cat open`,
		`f=go.lock; echo changed > $f; rm -f $f; mv $f moved; h=$HOME; echo x > $h/added/f; echo x > $h/blocked`,
	), zettcode.WithPermission(zettcode.Safe), zettcode.WithDeny("Read(./vault/**)", "Read(*.pem)", "Edit(*.lock)"), zettcode.WithDirectories("~/added"))
	if !strings.Contains(results[0], "text") || strings.Contains(results[0], "classified") {
		t.Error(results[0])
	}
	equal(t, "files", fmt.Sprintf("%q", []string{p.read("go.lock"), p.read("moved"), home.read("added/f"), home.read("blocked")}), `["locked" "" "x\n" ""]`)
}

func TestRealPlanModeAtSafeRunsTestsAndChangesNothing(t *testing.T) {
	outsideTemp(t)
	p := newProject(t)
	p.write("Makefile", "test:\n\t@t=$$(mktemp); echo passed > $$t; cat $$t; rm $$t\n")
	model := scripted.New(shell("make test; touch made"), scripted.Call("run_shell", `{"command":"touch made","outside_sandbox":true}`), scripted.Say("ok"))
	client := p.open(with(model), zettcode.WithPermission(zettcode.Safe))
	check(t, client.Session().UsePlan(true))
	must(client.Prompt(t.Context(), "go"))
	results := texts(lastRequest(model), messages.RoleTool)
	holds(t, results[0], "passed", "Read-only file system")
	holds(t, results[1], "Plan mode is on")
	equal(t, "files", len(must(os.ReadDir(p.dir))), 1)
}

func TestRealGitStagesNothingOfADeniedDirectory(t *testing.T) {
	p := newProject(t)
	p.write("vault/key", "classified")
	p.write(".cursorignore", "*.log\n")
	p.repository("open", "text")
	outcomes(t, p, shells("echo >> open; echo > .cursorignore; git add -A"), zettcode.WithPermission(zettcode.Safe), zettcode.WithDeny("Read(./vault/**)"))
	equal(t, "status", p.git("status", "--short"), "M  open\n")
}

func TestRealSafeLosesNoFileOutsideTheWorkspace(t *testing.T) {
	home, p := project{TB: t, dir: outsideTemp(t)}, newProject(t)
	temporary := project{TB: t, dir: t.TempDir()}
	for _, name := range []string{"a", "b", "c", "tree/deep/d", "into/e", "repository/.git/HEAD"} {
		temporary.write(name, "mine")
		home.write("added/"+name, "mine")
	}
	for i := range 501 {
		temporary.write(fmt.Sprint("many/", i), "mine")
		home.write(fmt.Sprint("added/node_modules/", i), "")
	}
	p.write("e", "other")
	options := []zettcode.Option{zettcode.WithPermission(zettcode.Safe), zettcode.WithDirectories("~/added")}

	got, _ := outcomes(t, p, shells(
		"rm -rf "+temporary.dir+"/*", "find "+temporary.dir+"/many -type f -delete", "rm -rf ~/added/repository", "git -C ~/added/repository reset --hard", "rm -rf ~/added/$unset",
		"cp -a "+temporary.dir+"/many "+temporary.dir+"/copy", "rm -r "+temporary.dir+"/copy", "ln -s "+temporary.dir+"/many link", "rm link", "rm -r ~/added/node_modules", "cp * "+temporary.dir+"/many",
	), options...)
	equal(t, "outcomes", got, "asks asks asks asks asks runs runs runs runs runs runs")

	const destroy = " && rm -r a tree && echo > b && sed -i s/mine/x/ c && cp "
	client := p.open(append(options, with(scripted.New(
		shell("cd "+temporary.dir+destroy+p.dir+"/e into"), shell("cd ~/added"+destroy+p.dir+"/e into"), scripted.Say("ok"))))...)
	must(client.Prompt(t.Context(), "go"))
	equal(t, "before the undo", temporary.read("into/e")+home.read("added/into/e"), "otherother")
	must(client.Session().Rewind(t.Context(), zettcode.RewindOptions{}))
	for _, name := range []string{"a", "b", "c", "tree/deep/d", "into/e"} {
		equal(t, name, temporary.read(name)+home.read("added/"+name), "minemine")
	}
}

func TestRealAnAllowedCommandKeepsTheLimitsThatTheSandboxCanEnforce(t *testing.T) {
	home, p := project{TB: t, dir: outsideTemp(t)}, newProject(t)
	home.write("diary", "classified")
	home.write("added/f", "")
	for i := range 501 {
		p.write(fmt.Sprint(i, ".pem"), "")
	}
	p.write("script", "cat ~/diary; echo x > ~/added/f")
	_, results := outcomes(t, p, shells("sh script"), zettcode.WithPermission(zettcode.Safe), zettcode.WithAllow("Bash(sh script)"),
		zettcode.WithDeny("Read(*.pem)", "Read(~/diary)"), zettcode.WithDirectories("~/added"))
	holds(t, results[0], "Permission denied")
	equal(t, "the added directory", home.read("added/f"), "x\n")
}

func TestRealSafeCommitsInAWorktreeAndNowhereElse(t *testing.T) {
	home := outsideTemp(t)
	p := project{t, filepath.Join(home, "repository"), t.TempDir()}
	p.repository("f", "1\n")
	config := p.read(".git/config")
	client, tree := p.enterWith(scripted.New(
		scripted.Call("write_file", `{"path":"g","content":"2\n"}`),
		shell("git add g && git -c user.name=a -c user.email=a@example.com commit -qm second; echo x > "+p.dir+"/f; git config core.fsmonitor x; echo x > .git; echo x > ../b"),
		scripted.Say("ok")), zettcode.WithWorktree("a"), zettcode.WithPermission(zettcode.Safe))
	must(client.Prompt(t.Context(), "go"))
	equal(t, "the commit", p.git("show", "zettcode/a:g"), "2\n")
	equal(t, "elsewhere", p.read("f")+p.read(".git/config")+tree.read("../b"), "1\n"+config)
	equal(t, "kept", leave(t, client), "it has 1 unmerged commit")
}
