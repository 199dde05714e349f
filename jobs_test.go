//go:build unix

package zettcode_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/zettcode/zettcode"
	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/providers"
	"github.com/zettcode/zettcode/providers/scripted"
)

// obedient makes the call that the last prompt spells as "TOOL ARGUMENTS", and answers with its result.
func obedient() zettcode.Option {
	return with(scripted.Func(func(request providers.Request) scripted.Reply {
		if last := request.Messages[len(request.Messages)-1]; last.Role == messages.RoleTool {
			return scripted.Say(last.Text())
		}
		var tool, arguments string
		for _, text := range texts(request, messages.RoleUser) {
			if strings.HasPrefix(text, "run_shell ") || strings.HasPrefix(text, "shell_job ") {
				tool, arguments, _ = strings.Cut(text, " ")
			}
		}
		return scripted.Call(tool, arguments)
	}))
}

const startShell = `run_shell {"command":"while read -p '> ' line; do eval \"$line\"; done","tty":true}`

func typeInto(job int, input string) string {
	return fmt.Sprintf(`shell_job {"id":%d,"action":"write","input":%q}`, job, input)
}

func TestInputNeedsWhatACommandNeeds(t *testing.T) {
	p, ctx := newProject(t), t.Context()
	var asked []string
	session := p.open(obedient(), zettcode.WithAllow("Bash(touch *)", "Bash(@readonly)"),
		zettcode.WithApprovalHandler(func(_ context.Context, approval messages.Approval) messages.Decision {
			asked = append(asked, fmt.Sprint(approval.Job, " ", approval.Command))
			return messages.AllowCommand
		})).Session()
	answer := func(prompt string) string { return must(session.Prompt(ctx, prompt)).Text }
	holds(t, answer(startShell), "job 1 waits for input")

	// Neither a rule nor a grant for a command covers the same text as input, nor the other way round.
	check(t, session.UsePermission(zettcode.Ask))
	for _, prompt := range []string{typeInto(1, "touch a"), typeInto(1, "ls"), typeInto(1, "mkdir -p b"), `run_shell {"command":"mkdir -p b"}`, typeInto(1, "mkdir -p b")} {
		answer(prompt)
	}
	equal(t, "asked", strings.Join(asked, ", "), "1 touch a, 1 ls, 1 mkdir -p b, 0 mkdir -p b, 1 mkdir -p b")
	holds(t, answer(typeInto(2, "ls")), "there is no job 2", "before a resume")

	check(t, session.UsePermission(zettcode.Deny))
	holds(t, answer(typeInto(1, "ls")), "Commands are switched off")
	check(t, session.UsePermission(zettcode.Full))
	holds(t, must(session.Aside(ctx, typeInto(1, "ls"))).Text, "may only read")
	check(t, session.UsePlan(true))
	holds(t, answer(typeInto(1, "ls")), "Plan mode is on")
	check(t, session.UsePlan(false))

	// Its syntax does not spare it a checkpoint.
	answer(typeInto(1, "pwd() { echo typed > c; }"))
	answer(typeInto(1, "pwd"))
	equal(t, "written", p.read("c"), "typed\n")
	must(session.Rewind(ctx, zettcode.RewindOptions{}))
	equal(t, "undone", p.read("c"), "")
}

func TestDenyRulesHoldForInputAndInAWorkdir(t *testing.T) {
	p := newProject(t)
	p.write("vault/key", "hidden")
	session := p.open(obedient(), zettcode.WithDeny("Bash(rm *)", "Read(./vault/key)")).Session()
	answer := func(prompt string) string { return must(session.Prompt(t.Context(), prompt)).Text }
	holds(t, answer(`run_shell {"command":"cat key","workdir":"vault"}`), "Read(./vault/key) denies")
	holds(t, answer(`run_shell {"command":"cat","tty":true}`), "job 1")
	holds(t, answer(typeInto(1, "print(1)\nrm -r vault")), "Bash(rm *) denies")
	holds(t, answer(typeInto(1, "cat vault/key")), "Read(./vault/key) denies")
	holds(t, answer(typeInto(1, "print(1)")), "print(1)\nprint(1)")
}

func TestUndoCoversAJobThatOutlivesItsCallUntilTheRunEnds(t *testing.T) {
	p := newProject(t)
	const command = "until [ -e .git/go ]; do sleep 0.01; done; echo late > late; sleep 600"
	p.repository("file", "text")
	model := scripted.Func(func(request providers.Request) scripted.Reply {
		if len(texts(request, messages.RoleTool)) == 0 {
			return scripted.Call("run_shell", fmt.Sprintf(`{"command":%q,"tty":true,"timeout_seconds":1}`, command))
		}
		p.write(".git/go", "")
		eventually(t, "the job has written", func() bool { return p.read("late") != "" })
		return scripted.Say("ok")
	})
	session := p.open(with(model)).Session()
	must(session.Prompt(t.Context(), "go"))
	p.write("mine", "the user's")
	rewound := must(session.Rewind(t.Context(), zettcode.RewindOptions{}))
	equal(t, "files", p.read("late")+","+p.read("mine"), ",the user's")
	holds(t, fmt.Sprint(rewound), "went on as a job")
}

func TestOnlyTheModelsCommandIsTakenForAPatch(t *testing.T) {
	const command = "apply_patch <<'EOF'\n*** Begin Patch\n*** Add File: added\n+x\n*** End Patch\nEOF"
	p := newProject(t)
	session := p.open(obedient()).Session()
	must(session.Prompt(t.Context(), `run_shell {"command":"cat > typed","tty":true}`))
	must(session.Prompt(t.Context(), typeInto(1, command)))
	eventually(t, "the job has the input", func() bool { return p.read("typed") == command+"\n" })

	const own = "apply_patch() { cat >> given; }; " + command
	events := watch(t, session)
	check(t, session.SendCommand(own))
	until[messages.Finished](events)
	must(zettcode.Wait(session.Run(t.Context(), zettcode.Request{Prompt: `shell_job {"id":1,"action":"kill"}`, Check: own})))
	equal(t, "patches that the user's function got", strings.Count(p.read("given"), "Begin Patch"), 2)
	equal(t, "added", p.read("added"), "")
}

func TestAnOldIDNamesNoNewJobAfterAResume(t *testing.T) {
	const start = `run_shell {"command":"echo up; sleep 600","until":"up"}`
	p, ctx := newProject(t), t.Context()
	client := p.open(obedient())
	holds(t, must(client.Prompt(ctx, start)).Text, "job 1 is running")
	check(t, client.Close())

	client = p.open(obedient(), zettcode.WithContinue())
	holds(t, must(client.Prompt(ctx, start)).Text, "job 2 is running")
	holds(t, must(client.Prompt(ctx, `shell_job {"id":1,"action":"kill"}`)).Text, "there is no job 1", "before a resume")
	for range 4 {
		must(client.Prompt(ctx, `run_shell {"command":"seq 300"}`))
	}
	check(t, client.Close())
	client = p.open(with(scripted.New(scripted.Say("A summary."))), zettcode.WithContinue())
	check(t, client.Session().Compact(ctx, ""))
	check(t, client.Close())

	holds(t, must(p.open(obedient(), zettcode.WithContinue()).Prompt(ctx, start)).Text, "job 3 is running")
}
