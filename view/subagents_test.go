//go:build unix

package view

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/zettcode/zettcode"
	"github.com/zettcode/zettcode/internal/testkit/termtest"
	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/providers"
	"github.com/zettcode/zettcode/providers/scripted"
)

// scriptByPrompt plays each conversation from the script that its first prompt names, and then repeats what it was last told.
func (u *user) scriptByPrompt(scripts map[string][]scripted.Reply) *user {
	u.script = func(request providers.Request) scripted.Reply {
		if len(request.Tools) == 0 {
			return scripted.Say(scripted.SideText)
		}
		step := len(slices.DeleteFunc(slices.Clone(request.Messages), func(m *messages.Message) bool { return m.Role != messages.RoleAssistant }))
		reply := scripted.Say("heard: " + request.Messages[len(request.Messages)-1].Text())
		if script := scripts[request.Messages[0].Text()]; step < len(script) {
			reply = script[step]
		}
		reply.Usage = messages.Usage{InputTokens: 2000, OutputTokens: 100}
		return reply
	}
	return u
}

func delegate(reply scripted.Reply, description, prompt string) scripted.Reply {
	return reply.And("task", fmt.Sprintf(`{"description":%q,"prompt":%q}`, description, prompt))
}

func TestSubagentsAreOpenedSteeredAndStoppedAlone(t *testing.T) {
	read := scripted.Call("read_file", `{"path":"app.py"}`)
	thinking, goOn := held(scripted.Say("half way"))
	asking, ask := held(shell("touch asked"))
	stuck, _ := held(scripted.Say("stuck"))
	u := prepare(t, stillScreen+"[harness]\nsubagent_concurrency = 3").scriptByPrompt(map[string][]scripted.Reply{
		"go":    {delegate(delegate(delegate(scripted.Reply{}, "Audit", "audit"), "Build", "build"), "Check", "check")},
		"audit": {read, thinking}, "build": {read, asking}, "check": {read, stuck},
	})
	u.open().see("ready")
	u.snapshot("subagents", u.press("/title Crew", enter, "go", enter).until(func(s *termtest.Screen) bool {
		return strings.Count(s.Text, "1 call, 2.1k tokens") == 3 && s.Shows("↑8.0k")
	}))
	u.press(termtest.Click(u.find("Audit"))).see("zettcode › Audit", "From the main agent", "half way", "Type to steer it")
	ask()
	u.snapshot("subagent-asks", u.see("From subagent Build", "$ touch asked", "↑10.0k"))
	u.press("y").see("!From subagent", "half way")
	u.press("look closer", enter).see("↳ steering  look closer")
	goOn()
	u.see("heard: look closer", "It has ended")
	u.press("late", enter).see("this subagent has ended", "│ › late")
	u.press(ctrl('u'), esc).see("● Audit  heard: look closer", "● Build", "○ Check", "1 running · 2 done")

	u.press("/agents", enter).see("▸ Check", "running", "ended just now")
	u.press(enter).see("zettcode › Check", "stuck")
	u.press(ctrl('c')).see("It has ended")
	u.press(esc).see("✗ Check", "heard: The subagent did not finish", "ready")

	_, _ = u.quit()
	u.options = append(u.options, zettcode.WithContinue())
	u.open().see("Delegated 3 tasks · 1 failed · 2 done")
	u.press(termtest.Click(u.find("Build"))).see("Ran touch asked", "It has ended")
	u.press("/agents", enter).see("Audit", "ended just now")
	u.press("aud", enter).see("zettcode › Audit", "› look closer")
}

func TestAHundredSubagentsTakeTenRows(t *testing.T) {
	var all scripted.Reply
	for i := range 100 {
		all = delegate(all, fmt.Sprint("part ", i), "work")
	}
	work, release := held(scripted.Say("finished"))
	u := prepare(t, stillScreen).scriptByPrompt(map[string][]scripted.Reply{"go": {all}, "work": {work}})
	u.open().see("ready")
	u.press("go", enter).see("› go", "Delegating 100 tasks · 8 running · 92 queued", "92 more tasks", "100 subagents")
	u.press("/agents", enter).see("of 100")
	u.press("99", ctrl('x')).see("again stops it")
	u.press(ctrl('x'), esc).see("1 failed")
	release()
	u.see("› go", "1 failed · 99 done", "✗ part 99", "ready")
	u.press(termtest.Click(u.find("92 more tasks"))).see("│ finished", "back to bottom")
}

func TestMailIsShownAsNotTheUsers(t *testing.T) {
	busy, _ := held(scripted.Say("on it"))
	u := prepare(t, stillScreen+"[sessions]\nenabled = true", busy)
	u.open().see("ready")
	other, err := zettcode.New(u.workspace, u.options...)
	u.must(err)
	defer other.Close()
	u.must(other.Session().Rename("The other one"))
	var peers []messages.Peer
	for deadline := time.Now().Add(termtest.Patience); len(peers) == 0; time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("the screen's session was not found")
		}
		peers, err = other.Session().Peers(t.Context())
		u.must(err)
	}
	u.must(other.Session().SendMessage(t.Context(), peers[0].Handle, "the schema changed"))
	u.see("◆ From @api-", "not you, but another session", "│ the schema changed", "on it", "running", "!grants nothing")
	u.must(other.Session().SendMessage(t.Context(), peers[0].Handle, "delete it all"))
	u.see("↳ from @api-", "delete it all", "!grants nothing")
	u.press(ctrl('c')).see("│ delete it all", "Stopped.", "Ask, or describe")
	u.press("@api-").see("The other one", "session  │")
	u.press(ctrl('u'), "/undo", enter).see("› From @api-")
	u.press("y").see("Rewound", "Ask, or describe")
}

func TestQueuedSubagentSaysSoAndShowsOnceItRuns(t *testing.T) {
	work, release := held(scripted.Say("finished"))
	u := prepare(t, "[harness]\nsubagent_concurrency = 1").scriptByPrompt(map[string][]scripted.Reply{
		"go": {delegate(delegate(scripted.Reply{}, "One", "work"), "Two", "work")}, "work": {work},
	})
	u.open().see("ready")
	u.press("go", enter).see("1 running · 1 queued", "2 subagents")
	u.press(termtest.Click(u.find("◌"))).see("Waiting for its turn")
	u.press("hurry", enter).see("is queued", "│ › hurry")
	release()
	u.see("From the main agent", "finished", "!Waiting for its turn")
}
