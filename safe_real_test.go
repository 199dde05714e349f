//go:build real

package zettcode_test

import (
	"context"
	"fmt"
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
