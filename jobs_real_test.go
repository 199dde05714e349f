//go:build real && linux

package zettcode_test

import (
	"testing"

	"github.com/zettcode/zettcode"
	"github.com/zettcode/zettcode/messages"
)

func TestRealAJobWithMoreRightsIsNoWayRoundTheLevel(t *testing.T) {
	p := newProject(t)
	p.write("vault/key", "hidden")
	client := p.open(obedient())
	session := client.Session()
	answer := func(prompt string) string { return must(session.Prompt(t.Context(), prompt)).Text }
	answer(startShell)
	check(t, session.UsePermission(zettcode.Safe))
	holds(t, answer(typeInto(1, "echo $((6 * 7))")), "needs approval")
	answer(startShell)
	holds(t, answer(typeInto(2, "echo $((6 * 7))")), "42")

	check(t, session.UsePlan(true))
	holds(t, answer(typeInto(2, "touch file")), "Plan mode is on")
	answer(startShell)
	holds(t, answer(typeInto(3, "touch file")), "Read-only file system")
	check(t, session.UsePlan(false))

	check(t, client.AddRule(messages.Rule{Action: messages.RuleDeny, Text: "Read(./vault/**)", Source: messages.FromClient}))
	holds(t, answer(typeInto(2, "grep -r hid .")), "needs approval")
}
