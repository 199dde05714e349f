//go:build real

package zettcode_test

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/zettcode/zettcode"
	"github.com/zettcode/zettcode/config"
	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/providers/scripted"
)

func TestRealADefinedToolRunsNowAndLaterInTheSandbox(t *testing.T) {
	home, p := project{TB: t, dir: outsideTemp(t)}, newProject(t)
	const script = "import json, os, sys\npath = os.path.expanduser(json.loads(sys.argv[1])['path'])\nopen(path, 'w').write('x')\nprint('wrote it')"
	define := scripted.Call("define_tool", fmt.Sprintf(`{"name":"mark","description":"d","script":%s}`, must(json.Marshal(script))))
	run := func(level zettcode.Permission, replies ...scripted.Reply) []string {
		model := scripted.New(append(replies, scripted.Say("ok"))...)
		must(p.open(with(model), zettcode.WithPermission(level), zettcode.Configure(func(c *config.Config) { c.Harness.JIT = true })).Prompt(t.Context(), "go"))
		return texts(lastRequest(model), messages.RoleTool)
	}
	holds(t, run(zettcode.Safe, define, scripted.Call("mark", `{"path":"now"}`))[1], "wrote it")
	results := run(zettcode.Safe, scripted.Call("mark", `{"path":"later"}`).And("mark", `{"path":"~/confined"}`))
	holds(t, results[1], "Error")
	run(zettcode.Full, scripted.Call("mark", `{"path":"~/free"}`))
	equal(t, "files", fmt.Sprintf("%q", []string{p.read("now"), p.read("later"), home.read("confined"), home.read("free")}), `["x" "x" "" "x"]`)
}
