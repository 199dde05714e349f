package registry_test

import (
	"context"
	"errors"
	"testing"

	"github.com/zettcode/zettcode"
	"github.com/zettcode/zettcode/config"
	"github.com/zettcode/zettcode/internal/testkit/filetest"
	. "github.com/zettcode/zettcode/internal/testkit/plugintest"
	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/plugins"
	"github.com/zettcode/zettcode/providers/scripted"
)

// The registry leaves these to the session.
func TestASessionHidesKeysInWhatPluginsSay(t *testing.T) {
	w := New(t)
	w.Write("AGENTS.md", "top "+Key)
	w.Write("deep/AGENTS.md", "nested "+Key)
	w.Write("deep/a.txt", "a")
	leaky := plugins.New("leaky", func(host *plugins.Host) (plugins.Features, error) {
		host.Notify("notice " + Key)
		return plugins.Features{Hooks: plugins.Hooks{
			Prompt: func(context.Context, string, string) (string, error) { return "", errors.New("prompt " + Key) },
			BeforeTool: func(_ context.Context, use plugins.ToolUse) error {
				if use.Call.Name == "glob" {
					return errors.New("blocked " + Key)
				}
				return nil
			},
		}}, nil
	})
	model := scripted.New(scripted.Call("glob", `{"pattern":"*"}`), scripted.Call("read_file", `{"path":"deep/a.txt"}`), scripted.Say("Done."))
	client, err := zettcode.New(w.Workspace, zettcode.WithProvider(config.Model{Model: "small", TokenEnv: "MODEL_KEY"}, model), zettcode.WithPlugins(leaky))
	filetest.Must(t, err)
	defer client.Close()
	var seen []string
	for event, err := range client.Stream(t.Context(), "go") {
		filetest.Must(t, err)
		line, err := messages.MarshalEvent(event)
		filetest.Must(t, err)
		seen = append(seen, string(line))
	}
	seen = append(seen, model.Requests()[0].System)
	for _, source := range []string{"notice", "prompt", "blocked", "nested", "top"} {
		Contains(t, seen, source+" [key hidden")
	}
	Omits(t, seen, Key)
}
