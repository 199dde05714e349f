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

// allowingTheRun answers with "a" where that is offered, and denies the rest.
func allowingTheRun(reasons *[]string) zettcode.Option {
	return zettcode.WithApprovalHandler(func(_ context.Context, approval messages.Approval) messages.Decision {
		if approval.Repeatable {
			return messages.AllowRun
		}
		*reasons = append(*reasons, approval.Reason)
		return messages.Deny
	})
}

func TestWhatUndoCannotBringBackAsksEachTime(t *testing.T) {
	p := newProject(t)
	p.write("data/app.db", "mine")
	p.write("node_modules/a/index.js", "")
	p.repository(".gitignore", "data\nnode_modules\n")
	check(t, os.Truncate(filepath.Join(p.dir, "data/app.db"), 17<<20))
	var reasons []string
	calls := append(shells("rm -r node_modules", "rm -r data", "mv data x && rm -r x", "cp .gitignore data/app.db"), scripted.Call("delete_file", `{"path":"data/app.db"}`))
	outcomes(t, p, calls, zettcode.WithPermission(zettcode.Ask), zettcode.WithAllow("Bash(cp *)"), allowingTheRun(&reasons))
	equal(t, "questions", strings.Count(strings.Join(reasons, " "), "undo cannot bring back: data"), 4)
	equal(t, "the file", len(p.read("data/app.db")), 17<<20)

	got, _ := outcomes(t, p, calls[len(calls)-1:], zettcode.WithPermission(zettcode.Deny))
	equal(t, "at the level deny", got, "denied")

	got, _ = outcomes(t, p, shells("rm -r data/app.db && rm -r x", "rm -r data && mkdir data"), zettcode.WithPermission(zettcode.Ask), zettcode.WithAllow("Bash(rm -r data)", "Bash(rm *)", "Bash(mkdir *)"))
	equal(t, "with a rule that names it", got, "asks runs")
}

func TestACommandAsksAfterAllIfItsCheckpointFails(t *testing.T) {
	for level, reason := range map[zettcode.Permission]string{zettcode.Ask: "undo cannot bring back: data/app.db", zettcode.Safe: "cannot be undone here"} {
		p := newProject(t)
		p.write("data/app.db", "mine")
		p.repository(".gitignore", "data\n")
		var reasons []string
		client := p.open(zettcode.WithPermission(level), allowingTheRun(&reasons), with(obey))
		must(client.Prompt(t.Context(), "touch a"))
		must(client.Session().Rewind(t.Context(), zettcode.RewindOptions{Preview: true})) // waits until that is recorded
		// Nothing more can be stored.
		objects := filepath.Join(p.store, "checkpoints", "store", "objects")
		check(t, os.RemoveAll(objects))
		check(t, os.WriteFile(objects, nil, 0o600))
		must(client.Prompt(t.Context(), "echo lost > data/app.db"))
		holds(t, strings.Join(reasons, " "), reason)
		equal(t, "the file", p.read("data/app.db"), "mine")
		asked := 0
		yes := func(context.Context, messages.Approval) messages.Decision { asked++; return messages.Allow }
		if level == zettcode.Safe {
			check(t, client.Session().UseHandlers(zettcode.Handlers{Approval: yes}))
			must(client.Prompt(t.Context(), "echo lost > data/app.db"))
			equal(t, "after a yes", fmt.Sprint(asked, " ", p.read("data/app.db")), "1 lost\n")
			continue
		}
		client = p.open(zettcode.WithPermission(level), zettcode.WithApprovalHandler(yes), with(obey))
		must(client.Prompt(t.Context(), "touch b"))
		equal(t, "questions about a command that asks anyway", asked, 1)
	}
}

func TestUndoRestoresIgnoredDataThatWasMovedOrDiscarded(t *testing.T) {
	p := newProject(t)
	nested := project{t, filepath.Join(p.dir, "nested"), p.store}
	for _, name := range []string{"one/deep/a", "two/a", "three/a", "four/a"} {
		p.write(name, "mine")
	}
	p.write("three/run.log", "not copied")
	p.repository(".gitignore", "one\ntwo\nthree\nfour\nnested\n")
	nested.repository("a", "committed")
	nested.write("a", "mine")
	var reasons []string
	client := p.open(zettcode.WithPermission(zettcode.Ask), allowingTheRun(&reasons), with(scripted.New(append(
		shells("mv one x && rm -r x", "mv two y", "rm -r y", "mv three z", "mv four/* . && rmdir four && rm a", "git -C nested reset --hard"), scripted.Say("ok"))...)))
	all := func() string {
		return p.read("one/deep/a") + p.read("two/a") + p.read("three/a") + p.read("four/a") + nested.read("a")
	}
	must(client.Prompt(t.Context(), "go"))
	equal(t, "before the undo", all()+strings.Join(reasons, ""), "committed")
	must(client.Session().Rewind(t.Context(), zettcode.RewindOptions{}))
	equal(t, "after it", all(), strings.Repeat("mine", 5))
	equal(t, "what was moved and not copied", p.read("z/run.log"), "not copied")
}
