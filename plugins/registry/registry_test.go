package registry_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"github.com/zettcode/zettcode/config"
	"github.com/zettcode/zettcode/internal/project"
	"github.com/zettcode/zettcode/internal/testkit/filetest"
	. "github.com/zettcode/zettcode/internal/testkit/plugintest"
	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/plugins"
	"github.com/zettcode/zettcode/plugins/mcp"
	"github.com/zettcode/zettcode/plugins/registry"
	"github.com/zettcode/zettcode/tools"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func open(t *testing.T, w *Fixture, options registry.Options) (*registry.Registry, plugins.Features) {
	if options.Project == nil {
		files, _ := project.Read(&w.Config, false)
		options.Project = func() []project.File { return files }
	}
	r := registry.New(w.Host, options)
	t.Cleanup(r.Close)
	return r, r.Features(t.Context())
}

func plugin(name string, features plugins.Features) plugins.Plugin {
	return plugins.New(name, func(*plugins.Host) (plugins.Features, error) { return features, nil })
}

func tool(name, answer string) tools.Tool {
	return tools.Func(name, "d", func(context.Context, struct{}) (string, error) { return answer, nil })
}

// marking is a server that notes its start in a file, and ends.
func marking(name, mark string) string {
	return fmt.Sprintf(`%q: {"command": "sh", "args": ["-c", "echo %s >>started"]}`, name, mark)
}

func TestPluginsLoadInOrderAndCanBeTurnedOff(t *testing.T) {
	w := New(t)
	w.Write("~/.zettcode/plugins/folder/plugin.toml", "")
	options := registry.Options{Before: []plugins.Plugin{plugin("shell", plugins.Features{})}, After: []plugins.Plugin{plugin("mine", plugins.Features{})}}
	report := func() string {
		r, _ := open(t, w, options)
		report := r.Report(t.Context())
		return fmt.Sprint(report.Loaded, report.Failures, " "+w.Unused(report.Files))
	}
	Is(t, report(), "[shell agents-md skills mcp harness agents commands folder mine] [] ")
	w.Config.Plugins.Disable = []string{"Shell", "mcp", "folder"}
	Is(t, report(), "[agents-md skills harness agents commands mine] [] ~/.zettcode/plugins/folder: plugins.disable names it\n")
	w.Config.Plugins = config.Plugins{}
	Is(t, report(), "[shell agents-md skills mcp harness agents] [] ")
}

func TestWithNothingConfiguredNothingIsAdded(t *testing.T) {
	w := New(t)
	r, features := open(t, w, registry.Options{})
	hooks := features.Hooks
	Is(t, []any{features.Instructions + w.Notices(), features.Tools(t.Context()), r.Servers(t.Context())}, "[ [] []]")
	Is(t, hooks.SessionStart == nil && hooks.Prompt == nil && hooks.BeforeTool == nil && hooks.Stop == nil, "true")
	entries, _ := os.ReadDir(w.Home)
	Is(t, entries, "[]")
}

func TestAFailingPluginStopsNoOther(t *testing.T) {
	w := New(t)
	crashing := plugins.Features{
		Tools:    func(context.Context) []tools.Tool { panic("in tools") },
		Commands: func() []plugins.Command { panic("in commands") },
		Mentions: func(string) []messages.Mention { panic("in mentions") },
		Close:    func() { panic("in close") },
		Hooks: plugins.Hooks{
			Prompt:     func(context.Context, string, string) (string, error) { panic("in a hook") },
			BeforeTool: func(context.Context, plugins.ToolUse) error { panic("in a guard") },
		},
	}
	r, features := open(t, w, registry.Options{After: []plugins.Plugin{
		plugins.New("a", func(*plugins.Host) (plugins.Features, error) { return crashing, errors.New("no licence") }),
		plugins.New("b", func(*plugins.Host) (plugins.Features, error) { panic("in load") }),
		plugin("c", crashing),
		plugin("d", plugins.Features{
			Tools: plugins.Offer(tool("x", "first"), tool("x", "second"), tool("a b", ""), tools.Tool{Name: "empty"}),
			Hooks: plugins.Hooks{Prompt: func(context.Context, string, string) (string, error) { return "fine", nil }},
		}),
	}})
	Is(t, []any{Names(features.Tools(t.Context())), w.Call(features, "x", "{}").Text, len(features.Commands()), features.Mentions("")}, "[[x] first 1 []]")
	text, err := features.Hooks.Prompt(t.Context(), "s1", "hi")
	Contains(t, []any{text, err}, "fine plugin c: panic: in a hook; its stack is in "+w.Path("~/crashes"))
	_, path, _ := strings.Cut(err.Error(), "its stack is in ")
	stack, _ := os.ReadFile(path)
	Contains(t, string(stack), "TestAFailingPluginStopsNoOther.func")
	Contains(t, features.Hooks.BeforeTool(t.Context(), w.Use("x", "")), "in a guard")
	r.Close()
	failures := r.Report(t.Context()).Failures
	Contains(t, failures, "a: no licence", "b: panic: in load", "in tools", `"x" is left out: it has the name of a tool of d`, `"a b"`, "incomplete", "in commands", "in mentions", "in close")
	Is(t, len(failures), "9")
	Contains(t, w.Notices(), "no licence", "/plugins lists them")
}

type nameless struct{ plugins.Plugin }

func TestAPanicWhileLoadingBlocksEveryCall(t *testing.T) {
	w := New(t)
	_, features := open(t, w, registry.Options{Before: []plugins.Plugin{nameless{}}})
	Contains(t, features.Hooks.BeforeTool(t.Context(), w.Use("grep", "")), "could not be loaded", "its stack is in")
}

func TestTheToolsKeepTheirSliceUntilTheModelWouldSeeAChange(t *testing.T) {
	w, answer := New(t), "old"
	fresh := plugin("fresh", plugins.Features{Tools: func(context.Context) []tools.Tool { return []tools.Tool{tool("x", answer)} }})
	r, features := open(t, w, registry.Options{Before: []plugins.Plugin{fresh}})
	first := features.Tools(t.Context())
	answer = "new"
	Is(t, []any{tools.SameList(first, features.Tools(t.Context())), w.Call(features, "x", "{}").Text}, "[true new]")

	r.UseHarness(true)
	w.Call(features, "define_tool", `{"name":"y","description":"d","script":"1"}`)
	w.Call(features, "define_tool", `{"name":"y","description":"d","script":"2"}`)
	Is(t, []any{r.Harness(), Names(features.Tools(t.Context())), len(r.HarnessTools())}, "[true [x define_tool y] 1]")
	Contains(t, w.Prepare(features, "y", "{}").Command, "\n2\n")
	_, err := w.Tool(features, "define_tool").Prepare("", []byte(`{"name":"x","description":"d","script":"1"}`))
	Contains(t, err, "cannot replace")
}

func TestNoPluginPassesAKeyOn(t *testing.T) {
	w := New(t)
	_, features := open(t, w, registry.Options{After: []plugins.Plugin{plugin("leaky", plugins.Features{
		Instructions: Key, Agents: []plugins.Agent{{Prompt: Key}}, Problems: []error{errors.New(Key + "\x1b[2J")},
		Commands: func() []plugins.Command {
			return []plugins.Command{{Name: "leak", Expand: func(context.Context, string) (string, error) { return Key, errors.New(Key) }}}
		},
		Hooks: plugins.Hooks{
			SessionStart: func(context.Context, string) (string, error) {
				return Key + strings.Repeat("x", 1<<20), nil
			},
			AfterTool: func(_ context.Context, _ plugins.ToolUse, result *tools.Result) error { result.Text += Key; return nil },
		},
	})}})
	text, err := features.Hooks.SessionStart(t.Context(), "s1")
	filetest.Must(t, err)
	prompt, err := w.Expand(features, "leak", "")
	var result tools.Result
	filetest.Must(t, features.Hooks.AfterTool(t.Context(), w.Use("grep", ""), &result))
	for _, value := range []any{features.Instructions, features.Agents, w.Notices(), text, prompt, err, result.Text} {
		Contains(t, value, "key hidden")
		Omits(t, value, Key, "\x1b")
	}
	Contains(t, text, "cut here")
}

func TestCallsAreBlockedWhileTheGuardsAreNotLoaded(t *testing.T) {
	w := New(t)
	slow := plugins.New("slow", func(host *plugins.Host) (plugins.Features, error) {
		<-host.Context.Done()
		return plugins.Features{}, nil
	})
	r := registry.New(w.Host, registry.Options{Before: []plugins.Plugin{slow}})
	defer r.Close()
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	Contains(t, r.Features(ctx).Hooks.BeforeTool(ctx, w.Use("grep", "")), "canceled")
}

func TestServersComeFromEachScope(t *testing.T) {
	for scope, want := range map[config.Scope]string{config.ScopeGlobal: "code global plugin", config.ScopeWorkspace: "code project", config.ScopeBoth: "code plugin project"} {
		w := New(t)
		w.Config.MCP.Scope = scope
		w.Write("~/.zettcode/mcp.json", AsOnWindows(`{"servers": {`+marking("a", "global")+"\n}}"))
		w.Write(".zettcode/mcp.json", `{"mcpServers": {`+marking("a", "project")+`}}`)
		w.Write("~/.zettcode/plugins/p/plugin.toml", "[servers.B]\ncommand = 'sh'\nargs = ['-c', 'echo $Mark >>started']\nenv = { Mark = 'plugin' }")
		r, _ := open(t, w, registry.Options{Trust: true, Servers: []mcp.Server{{Name: "c", Command: "sh", Args: []string{"-c", "echo ${NOT_OURS}code >>started"}}}})
		r.AwaitServers(t.Context())
		Is(t, started(w), want)
	}
}

func TestAClosedClientReadsAndStartsNothing(t *testing.T) {
	w := New(t)
	for _, base := range []string{"~/.zettcode/", ".zettcode/"} {
		w.Write(base+"mcp.json", `{"servers": {"broken": {}, `+marking("a", "x")+`}}`)
		for _, broken := range []string{"AGENTS.md/x", "skills/a/SKILL.md", "agents/a.md", "plugins/a/plugin.toml", "harness/a.py"} {
			w.Write(base+broken, "broken")
		}
	}
	for _, name := range []string{"CLAUDE.md", ".zettcode/commands/a.md", ".claude/commands/a.md", ".claude/rules/a.md", ".claude/skills/a/SKILL.md", ".claude/agents/a.md", ".claude/plugins/a/commands/a.md"} {
		w.Write(name, "text")
		w.Write("~/"+name, "text")
	}
	before := w.Config
	w.Config.MCP.Enabled, w.Config.Skills.Enabled, w.Config.AgentsMD.Enabled, w.Config.Plugins.Enabled, w.Config.Harness.Subagent = false, false, false, false, false
	r, features := open(t, w, registry.Options{Trust: true})
	Is(t, []any{features.Tools(t.Context()), r.AwaitServers(t.Context()), r.Report(t.Context()), w.Notices() + started(w)}, "[[] [] {[harness] [] []} ]")

	w.Config = before
	r, _ = open(t, w, registry.Options{})
	Contains(t, r.Report(t.Context()).Failures, "plugin.toml", "mcp.json", "AGENTS.md", "SKILL.md", "a.md")
}

// BenchmarkLoadNothing starts two levels down in a repository that has no file for any agent.
func BenchmarkLoadNothing(b *testing.B) {
	w := New(b)
	for _, dir := range []string{"~", ".", "a", "a/b"} {
		for i := range 30 {
			w.Write(fmt.Sprint(dir, "/", i), "")
		}
	}
	w.Write(".git/HEAD", "")
	w.Write(".github/workflows/ci.yml", "")
	w.Config.Workspace = w.Path("a/b")
	for b.Loop() {
		settings, err := project.Read(&w.Config, true)
		filetest.Must(b, err)
		r := registry.New(w.Host, registry.Options{Project: func() []project.File { return settings }})
		r.Features(b.Context()).Tools(b.Context())
		r.Close()
	}
}
