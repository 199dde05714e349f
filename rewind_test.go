package zettcode_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/zettcode/zettcode"
	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/providers"
	"github.com/zettcode/zettcode/providers/scripted"
)

// obey runs each prompt as a command, and answers with all the prompts and notes that it sees.
var obey = scripted.Func(func(request providers.Request) scripted.Reply {
	said := texts(request, messages.RoleUser)
	if request.Messages[len(request.Messages)-1].Role == messages.RoleTool || len(request.Tools) == 0 {
		return scripted.Say(strings.Join(said, ";"))
	}
	if last := said[len(said)-1]; !strings.HasPrefix(last, "[") {
		return shell(last)
	}
	return shell(said[len(said)-2])
})

func TestRewindAndRedo(t *testing.T) {
	ctx, p := t.Context(), newProject(t)
	p.repository("a", "0\n")
	client := p.open(with(obey))
	session := client.Session()
	if _, err := session.Rewind(ctx, zettcode.RewindOptions{}); !errors.Is(err, zettcode.ErrNothingToUndo) {
		t.Error(err)
	}
	must(session.Prompt(ctx, "echo 1 > a; echo 1 > b"))
	must(session.Prompt(ctx, "echo 2 > a; echo 2 > c"))
	p.write("c", "by hand\n")
	state := func() string {
		return strings.ReplaceAll(p.read("a")+p.read("b")+p.read("c"), "\n", " ") + fmt.Sprint(len(must(session.History(ctx))))
	}
	holds(t, must(session.Diff(ctx, zettcode.LastTurn)), "-1\n+2")
	holds(t, must(session.Diff(ctx, zettcode.WholeSession)), "-0\n+2")

	preview := must(session.Rewind(ctx, zettcode.RewindOptions{Preview: true}))
	equal(t, "preview", fmt.Sprint(preview.Changed, preview.Kept[0].Path, preview.Messages), "[{a restore true}]c4")
	equal(t, "after the preview", state(), "2 1 by hand 8")

	events := watch(t, session)
	equal(t, "prompt", must(session.Rewind(ctx, zettcode.RewindOptions{})).Prompt.Text(), "echo 2 > a; echo 2 > c")
	equal(t, "after one undo", state(), "1 1 by hand 4")
	_, replayed := until[messages.Replayed](events)
	equal(t, "events", outline(replayed), "rewound prompted replied tool_started tool_finished text_delta replied settings usage")
	must(session.Rewind(ctx, zettcode.RewindOptions{}))
	equal(t, "after two", state(), "0 by hand 0")
	equal(t, "search", len(must(client.Sessions(ctx, zettcode.SessionFilter{Query: "echo"}))), 0)

	check(t, client.Close())
	session = p.open(with(obey), zettcode.WithContinue()).Session()
	must(session.Redo(ctx))
	must(session.Redo(ctx))
	equal(t, "after a resume and two redos", state(), "2 1 by hand 8")

	must(session.Rewind(ctx, zettcode.RewindOptions{KeepFiles: true}))
	equal(t, "what the model sees", must(session.Prompt(ctx, "true")).Text, "echo 1 > a; echo 1 > b;true;[Note from zettcode:\nUncommitted: modified: a; untracked: b c]")
	if _, err := session.Redo(ctx); !errors.Is(err, zettcode.ErrNothingToRedo) {
		t.Error(err)
	}
	must(session.Rewind(ctx, zettcode.RewindOptions{Before: must(session.Turns(ctx))[0].Seq, KeepConversation: true}))
	equal(t, "only the files", state(), "0 by hand 9")
	holds(t, must(session.Prompt(ctx, "true")).Text, "put files back")
	equal(t, "the user's repository", p.git("status", "--porcelain")+p.git("stash", "list"), "?? c\n")
}

func TestFilesCanBeKeptForcedAndRedoneAfterMorePrompts(t *testing.T) {
	ctx, p := t.Context(), newProject(t)
	session := p.open(with(obey)).Session()
	must(session.Prompt(ctx, "echo 1 > a; echo 1 > b"))
	p.write("b", "by hand\n")
	must(session.Rewind(ctx, zettcode.RewindOptions{Keep: []string{"a"}, Force: []string{"b"}}))
	equal(t, "after the undo", p.read("a")+p.read("b"), "1\n")
	must(session.Prompt(ctx, "echo 2 > c"))
	equal(t, "messages", must(session.Redo(ctx)).Messages, 0)
	equal(t, "after the redo", p.read("a")+p.read("b")+p.read("c"), "1\nby hand\n2\n")
}

func TestALateRedoCanBeUndone(t *testing.T) {
	ctx, p := t.Context(), newProject(t)
	p.write("a", "mine\n")
	session := p.open(with(obey)).Session()
	must(session.Prompt(ctx, "echo 1 > a"))
	must(session.Rewind(ctx, zettcode.RewindOptions{}))
	must(session.Prompt(ctx, "true"))
	must(session.Redo(ctx))
	equal(t, "after the redo", p.read("a"), "1\n")
	must(session.Rewind(ctx, zettcode.RewindOptions{}))
	equal(t, "after the undo", p.read("a"), "mine\n")
}

func TestARewindGoesBackThroughACompaction(t *testing.T) {
	ctx, session := t.Context(), newProject(t).open(with(obey)).Session()
	for i := range 4 {
		must(session.Prompt(ctx, fmt.Sprint("true ", i)))
	}
	check(t, session.Compact(ctx, ""))
	must(session.Rewind(ctx, zettcode.RewindOptions{Before: must(session.Turns(ctx))[1].Seq}))
	equal(t, "what the model sees", must(session.Prompt(ctx, "true")).Text, "true 0;true")
}

func TestAnEditDuringAnApprovalIsTheUsers(t *testing.T) {
	p := newProject(t)
	p.repository("a", "0")
	session := p.open(with(obey), zettcode.WithPermission(zettcode.Ask), zettcode.WithApprovalHandler(func(context.Context, messages.Approval) messages.Decision {
		p.write("a", "by hand")
		return messages.Allow
	})).Session()
	must(session.Prompt(t.Context(), "echo x > b"))
	must(session.Rewind(t.Context(), zettcode.RewindOptions{}))
	equal(t, "files", p.read("a")+p.read("b"), "by hand")
}

func TestAFailedCheckpointIsReportedAndTheRunGoesOn(t *testing.T) {
	p := newProject(t)
	p.repository("a", "0")
	check(t, os.WriteFile(filepath.Join(p.store, "checkpoints"), nil, 0o600))
	notices := ""
	for event, err := range p.open(with(obey)).Stream(t.Context(), "echo 1 > a") {
		check(t, err)
		if notice, ok := event.(messages.Notice); ok {
			notices += notice.Text
		}
	}
	holds(t, notices, "A checkpoint failed")
	equal(t, "file", p.read("a"), "1\n")
}

func TestPlanModeRefusesChangesUntilThePlanIsAccepted(t *testing.T) {
	p := newProject(t)
	p.write("f", "text")
	changes := scripted.Call("write_file", `{"path":"a","content":"x"}`).And("run_shell", commandJSON("echo y > b")).And("fill", `{"bytes":10}`).And("run_shell", commandJSON("cat f"))
	model := scripted.New(changes, scripted.Say("the plan"), changes, scripted.Say("done"))
	first := p.open(with(model), fill())
	check(t, first.Session().UsePlan(true))
	must(first.Prompt(t.Context(), "go"))
	for i, result := range texts(lastRequest(model), messages.RoleTool) {
		equal(t, "refused", strings.Contains(result, "Plan mode"), i < 3)
	}
	holds(t, wholeText(lastRequest(model)), "present a concrete plan")
	equal(t, "files", p.read("a")+p.read("b"), "")
	check(t, first.Close())

	session := p.open(with(model), fill(), zettcode.WithContinue()).Session()
	events := watch(t, session)
	holds(t, outline(events.past), "plan")
	check(t, session.AcceptPlan())
	until[messages.Finished](events)
	equal(t, "files", p.read("a")+p.read("b"), "xy\n")
	holds(t, spell(lastRequest(model)), spell(model.Requests()[1]))
}

func TestUndoingTheAcceptanceOfAPlanReturnsToPlanMode(t *testing.T) {
	ctx, client := t.Context(), newProject(t).open(with(echo))
	session := client.Session()
	state := func() string {
		listed := must(client.Sessions(ctx, zettcode.SessionFilter{}))[0]
		return fmt.Sprint(must(session.Info()).Plan, listed.Plan, listed.Messages, " ", listed.Opening)
	}
	check(t, session.UsePlan(true))
	must(session.Prompt(ctx, "plan it"))
	events := watch(t, session)
	check(t, session.AcceptPlan())
	until[messages.Finished](events)
	must(session.Rewind(ctx, zettcode.RewindOptions{}))
	equal(t, "after undo", state(), "true true 3 plan it")
	must(session.Redo(ctx))
	equal(t, "after redo", state(), "false false 5 plan it")
	must(session.Rewind(ctx, zettcode.RewindOptions{Before: 1}))
	must(session.Prompt(ctx, "afresh"))
	equal(t, "after a new start", state(), "true true 3 afresh")
}

func TestSafeAsksOnceWhereCommandsCannotBeUndone(t *testing.T) {
	p := newProject(t)
	// Files without data take no room, and add up to more than a snapshot may copy.
	for n := range 130 {
		p.write(fmt.Sprint(n), "")
		check(t, os.Truncate(filepath.Join(p.dir, fmt.Sprint(n)), 16<<20))
	}
	elsewhere := project{TB: t, dir: t.TempDir()}
	elsewhere.write("notes", "mine")
	warnings := 0
	session := p.open(with(obey), zettcode.WithPermission(zettcode.Safe), zettcode.WithApprovalHandler(func(_ context.Context, approval messages.Approval) messages.Decision {
		warnings++
		holds(t, approval.Reason, "cannot be undone here: the workspace has over")
		return messages.Allow
	})).Session()
	must(session.Prompt(t.Context(), "echo 1 > a"))
	must(session.Prompt(t.Context(), "echo 2 >> a"))
	must(session.Prompt(t.Context(), "echo 3 > "+filepath.Join(elsewhere.dir, "notes")))
	must(session.Rewind(t.Context(), zettcode.RewindOptions{}))
	equal(t, "warnings and files", fmt.Sprint(warnings, " ", p.read("a"), elsewhere.read("notes")), "1 1\n2\nmine")
}
