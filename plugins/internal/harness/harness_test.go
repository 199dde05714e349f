package harness_test

import (
	"encoding/json"
	"os"
	"testing"

	"github.com/zettcode/zettcode/internal/testkit/filetest"
	. "github.com/zettcode/zettcode/internal/testkit/plugintest"
	"github.com/zettcode/zettcode/plugins"
	"github.com/zettcode/zettcode/plugins/internal/harness"
	"github.com/zettcode/zettcode/tools"
)

const schema = `{"type":"object","properties":{"text":{"type":"string"}},"required":["text"]}`

func start(w *Fixture) (*harness.Plugin, plugins.Features) {
	w.Config.Harness.JIT = true
	plugin := harness.New(w.Host, func(name string) bool { return name == "grep" })
	return plugin, w.Features(plugin)
}

func definition(name, parameters, script string) string {
	encoded, _ := json.Marshal(map[string]any{"name": name, "description": "Shouts", "parameters": json.RawMessage(parameters), "script": script})
	return string(encoded)
}

func TestADefinedToolIsOfferedAtOnceAndLater(t *testing.T) {
	w := New(t)
	plugin, features := start(w)
	Is(t, w.Tool(features, "define_tool").Effect == tools.Acts, "true")
	Contains(t, w.Call(features, "define_tool", definition("shout", schema, "print(1)")).Text, "Saved")
	Is(t, w.Tool(features, "shout").Effect == tools.Runs, "true")
	w.Call(features, "define_tool", definition("shout", schema, "print(2)"))
	Is(t, plugin.Defined(), "[{shout Shouts "+w.Path("~/.zettcode/harness/shout.py")+"}]")

	plugin, features = start(w)
	call := w.Prepare(features, "shout", `{"text":"hi"}`)
	Is(t, call.Command, "python3 - '{\"text\":\"hi\"}' <<'PYTHON'\nprint(2)\nPYTHON")
	Is(t, call.Action.Line(true), "Ran shout (hi)")
	_, err := w.Tool(features, "shout").Prepare("", []byte(`{"text":1}`))
	Contains(t, err, "invalid arguments", "text")
	plugin.Use(false)
	Is(t, features.Tools(t.Context()), "[]")
}

func TestScriptAndArgumentsReachPythonAsTheyAre(t *testing.T) {
	w := New(t)
	w.Write("~/bin/python3", "#!/bin/sh\nprintf '%s\\n' \"$2\"; cat")
	filetest.Must(t, os.Chmod(w.Path("~/bin/python3"), 0o700))
	t.Setenv("PATH", w.Path("~/bin")+string(os.PathListSeparator)+os.Getenv("PATH"))
	_, features := start(w)
	const script, arguments = "x = '''\nPYTHON\n$(touch a) `touch b` \\\n'''", `{"text":"'; touch c; '$HOME 你好\n"}`
	w.Call(features, "define_tool", definition("shout", schema, script))
	Is(t, w.Call(features, "shout", arguments).Text, arguments+"\n"+script+"\n")
}

func TestBadDefinitionsAreRefused(t *testing.T) {
	w := New(t)
	w.Write("~/.zettcode/harness/mine.py", "print('not a tool')")
	_, features := start(w)
	for arguments, want := range map[string]string{
		definition("../x", schema, "1"):                              "its name must be",
		definition("db__query", schema, "1"):                         "its name must be",
		definition("grep", schema, "1"):                              "cannot replace",
		definition("define_tool", schema, "1"):                       "cannot replace",
		definition("x", schema, "\x00"):                              "NUL",
		definition("x", `{"type":"array"}`, "1"):                     "must be an object",
		definition("x", `{"properties":{"a":{"pattern":"("}}}`, "1"): "not a JSON Schema",
	} {
		_, err := w.Tool(features, "define_tool").Prepare("", []byte(arguments))
		Contains(t, err, want)
	}
	Contains(t, w.Call(features, "define_tool", definition("mine", "null", "1")).Text, "is not a tool")
	Is(t, w.Read("~/.zettcode/harness/mine.py"), "print('not a tool')")
	Contains(t, w.Notices(), "mine.py", "first line")
}
