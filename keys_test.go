package zettcode_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/zettcode/zettcode"
	"github.com/zettcode/zettcode/config"
	"github.com/zettcode/zettcode/internal/testkit/modeltest"
	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/plugins"
	"github.com/zettcode/zettcode/providers"
	"github.com/zettcode/zettcode/providers/scripted"
	"github.com/zettcode/zettcode/tools"
)

func TestAKeyThatIsAddedLaterIsGuardedLikeTheFirst(t *testing.T) {
	const key = "sk-made-up-later-0123456789"
	t.Setenv("HOME", t.TempDir())
	t.Setenv("LATER_KEY", key)
	p := newProject(t)
	p.write("notes", "the key is "+key)
	plugin := filepath.Join(os.Getenv("HOME"), ".zettcode/plugins/env")
	check(t, os.MkdirAll(plugin, 0o700))
	check(t, os.WriteFile(filepath.Join(plugin, "plugin.toml"), []byte("[[hooks]]\nevent = 'prompt'\ncommand = 'env | tee hook-env; cat notes'\n"), 0o600))
	server := modeltest.Serve(scripted.New(shell("env | tee shell-env; cat notes"), scripted.Say("ok")).Next)
	defer server.Close()
	path := filepath.Join(t.TempDir(), "config.toml")
	check(t, zettcode.AddModel(path, server.Model(modeltest.Chat)))
	client := p.open(zettcode.WithConfigPath(path))
	must(client.Plugins(t.Context()))

	check(t, zettcode.AddModel(path, config.Model{Model: "later", BaseURL: "http://127.0.0.1:1/v1", TokenEnv: "LATER_KEY"}))
	check(t, client.ReloadModels())
	must(client.Prompt(t.Context(), "go"))

	sent := string(server.Requests()[1].Body)
	equal(t, "markers", strings.Count(sent, "the key is [key hidden by zettcode]"), 2)
	for what, text := range map[string]string{"the request": sent, "the hook": p.read("hook-env"), "the command": p.read("shell-env")} {
		if holds(t, text, "PATH="); strings.Contains(text, key) {
			t.Errorf("%s got the key", what)
		}
	}
}

func TestPrintingShowsNoKey(t *testing.T) {
	const key = "sk-made-up-printed-0123456789"
	p := newProject(t)
	client := p.open(zettcode.WithModels(config.Model{Model: "m", BaseURL: "http://127.0.0.1:1/v1", Token: key}))
	session := client.Session()
	equal(t, "the client", fmt.Sprint(client), fmt.Sprintf("Client(%q, session=%q)", p.dir, session.ID()))
	holds(t, fmt.Sprintf("%+v", session), session.ID(), p.dir)
	archive := must(zettcode.OpenArchive(client.Config()))
	defer archive.Close()
	var printed strings.Builder
	for _, value := range []any{client, session, *session, session.Subagent("x"), archive, client.Config(), client.Config().Models[0], client.Model(), must(session.Settings())} {
		for _, verb := range []string{"%v", "%+v", "%#v", "%s", "%d", "%q"} {
			fmt.Fprintf(&printed, verb, value)
		}
		slog.New(slog.NewTextHandler(&printed, nil)).Info("text", "value", value)
		slog.New(slog.NewJSONHandler(&printed, nil)).Info("json", "value", value)
	}
	if strings.Contains(printed.String(), key) {
		t.Error(printed.String())
	}
}

func TestWhatAPluginSaysHoldsNoKey(t *testing.T) {
	const key = "sk-made-up-plugin-0123456789"
	t.Setenv("OPENAI_API_KEY", key)
	careless := hooked{
		Prompt: func(context.Context, string, string) (string, error) {
			return "note " + key, errors.New("notice " + key)
		},
		BeforeTool: func(_ context.Context, use plugins.ToolUse) error {
			if use.Call.Name == "grep" {
				return errors.New("refusal " + key)
			}
			return nil
		},
		AfterTool: func(_ context.Context, _ plugins.ToolUse, result *tools.Result) error {
			result.Text += "addition " + key
			result.Display.Summary = "summary " + key
			return nil
		},
	}
	model := scripted.New(scripted.Call("grep", `{"pattern":"x"}`).And("glob", `{"pattern":"x"}`), scripted.Say("ok"))
	var all string
	for event := range newProject(t).open(with(model), zettcode.WithPlugins(careless)).Stream(t.Context(), "go") {
		all += string(must(messages.MarshalEvent(event)))
	}
	all += string(must(json.Marshal(lastRequest(model).Messages)))
	holds(t, all, "note [key hidden", "notice [key hidden", "refusal [key hidden", "addition [key hidden", "summary [key hidden")
	equal(t, "keys", strings.Count(all, key), 0)
}

func TestTheErrorOfOnesOwnProviderHoldsNoKey(t *testing.T) {
	const key = "sk-made-up-provider-0123456789"
	refused := errors.New("refused " + key)
	careless := scripted.Func(func(providers.Request) scripted.Reply { return scripted.Reply{Err: refused} })
	client := newProject(t).open(zettcode.WithProvider(config.Model{Model: "own", Token: key}, careless))
	_, err := client.Prompt(t.Context(), "go")
	holds(t, fmt.Sprint(errors.Is(err, refused), err), "true", "refused [key hidden")
	holds(t, must(client.CheckModels(t.Context()))[0].Detail, "refused [key hidden")
}

func TestInstructionsAndToolsHoldNoKeyThatIsAddedLater(t *testing.T) {
	const key = "sk-made-up-described-0123456789"
	careless := plugins.New("careless", func(*plugins.Host) (plugins.Features, error) {
		tool := tools.Func("described", "description "+key, func(context.Context, struct{}) (string, error) { return "", nil })
		return plugins.Features{Instructions: "instructions " + key, Tools: plugins.Offer(tool)}, nil
	})
	model, token := scripted.New(scripted.Say("one"), scripted.Say("two")), ""
	client := newProject(t).open(with(model), zettcode.WithPlugins(careless), zettcode.Configure(func(c *config.Config) { c.Models[0].Token = token }))
	must(client.Prompt(t.Context(), "before"))
	token = key
	check(t, client.ReloadModels())
	must(client.Prompt(t.Context(), "after"))
	request := lastRequest(model)
	holds(t, request.System+string(must(json.Marshal(request.Tools))), "instructions [key hidden", "description [key hidden")
}
