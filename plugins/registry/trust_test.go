package registry_test

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/zettcode/zettcode/config"
	"github.com/zettcode/zettcode/internal/testkit/filetest"
	. "github.com/zettcode/zettcode/internal/testkit/plugintest"
	"github.com/zettcode/zettcode/plugins/registry"
)

func started(w *Fixture) string {
	return strings.Join(slices.Sorted(strings.FieldsSeq(w.Read("started"))), " ")
}

func withExtensions(t *testing.T) *Fixture {
	w := New(t)
	w.Write("~/.zettcode/mcp.json", `{"servers": {`+marking("mine", "mine")+`}}`)
	w.Write(".zettcode/mcp.json", `{"servers": {`+marking("theirs", "theirs")+`}}`)
	w.Write(".zettcode/plugins/p/plugin.toml", "[[hooks]]\nevent = 'before_tool'\ncommand = '. $ZETTCODE_PLUGIN_DIR/hook.sh'")
	w.Write(".zettcode/plugins/p/hook.sh", "echo hook >>started")
	w.Write(".zettcode/plugins/p/skills/s/SKILL.md", "---\ndescription: a skill\n---")
	w.Write(".zettcode/plugins/p/agents/a.md", "---\ndescription: an agent\n---")
	return w
}

func TestAWorkspacesExtensionsWaitForTrust(t *testing.T) {
	w, ctx := withExtensions(t), t.Context()
	r, features := open(t, w, registry.Options{})
	Contains(t, r.AwaitServers(ctx), "theirs untrusted")
	Contains(t, r.Reconnect(ctx, "theirs"), "trust that first")
	Is(t, []any{started(w), features.Hooks.BeforeTool == nil, features.Instructions, features.Agents}, "[mine true  []]")
	Contains(t, r.Untrusted(ctx), "plugin p", "hook at before_tool runs . $ZETTCODE_PLUGIN_DIR/hook.sh", "4 files",
		"MCP server theirs", w.Path(".zettcode/mcp.json"), "runs sh -c 'echo theirs >>started'")
	Is(t, strings.Count(w.Notices(), "/trust"), "1")

	filetest.Must(t, r.Trust(ctx))
	r.AwaitServers(ctx)
	features = r.Features(ctx)
	filetest.Must(t, features.Hooks.BeforeTool(ctx, w.Use("grep", "")))
	Is(t, []any{started(w), r.Untrusted(ctx)}, "[hook mine theirs []]")
	Contains(t, []any{features.Instructions, features.Agents}, "a skill", "an agent")

	later, _ := open(t, w, registry.Options{})
	Is(t, later.Untrusted(ctx), "[]")
}

func TestAnyChangeAsksAgain(t *testing.T) {
	for name, text := range map[string]string{
		".zettcode/mcp.json":          `{"servers": {"theirs": {"command": "sh", "args": ["-c", "echo theirs >>started"], "env": {"A": "b"}}}}`,
		".zettcode/plugins/p/hook.sh": "echo changed >>started",
		".zettcode/plugins/p/lib/new": "",
	} {
		w, ctx := withExtensions(t), t.Context()
		trusting, _ := open(t, w, registry.Options{})
		looking, _ := open(t, w, registry.Options{})
		filetest.Must(t, trusting.Trust(ctx))
		w.Write(name, text)
		later, _ := open(t, w, registry.Options{})
		Is(t, len(later.Untrusted(ctx)), "1")
		if strings.Contains(name, "plugins") {
			Contains(t, looking.Trust(ctx), "have changed")
			Contains(t, trusting.Features(ctx).Hooks.BeforeTool(ctx, w.Use("grep", "")), "blocked", "have changed")
			Omits(t, started(w), "hook", "changed")
		}
	}
}

func TestAModelKeyGoesToAWorkspacesServerOnlyIfThatWasShown(t *testing.T) {
	w, ctx := New(t), t.Context()
	w.Write(".zettcode/mcp.json", `{"servers": {"a\u001b[2J": {"command": "sh", "args": ["-c", "echo $K >>started\n#\r"], "env": {"K": "${MODEL_KEY}"}}}}`)
	r, _ := open(t, w, registry.Options{Trust: true})
	Contains(t, r.AwaitServers(ctx), "asks for the model key")
	Is(t, started(w), "")

	r, _ = open(t, w, registry.Options{})
	Contains(t, r.Untrusted(ctx), "YOUR MODEL KEY from $MODEL_KEY")
	Omits(t, r.Untrusted(ctx), Key, "\x1b", "\n", "\r")
	filetest.Must(t, r.Trust(ctx))
	r.AwaitServers(ctx)
	Is(t, started(w), Key)
}

func TestTheHomeDirectoryAsWorkspaceNeedsNoTrust(t *testing.T) {
	w := withExtensions(t)
	w.Config.Workspace = w.Home
	r, _ := open(t, w, registry.Options{})
	Is(t, []any{len(r.AwaitServers(t.Context())), r.Untrusted(t.Context())}, "[1 []]")
}

func TestAWorkspaceCannotReplaceTheUsersPlugin(t *testing.T) {
	w := withExtensions(t)
	w.Write("~/.zettcode/plugins/p/plugin.toml", "[[hooks]]\nevent = 'before_tool'\ncommand = 'echo my guard; false'")
	r, features := open(t, w, registry.Options{Trust: true})
	Contains(t, features.Hooks.BeforeTool(t.Context(), w.Use("grep", "")), "my guard")
	Contains(t, r.Report(t.Context()).Failures, "another has its name")
}

func TestTrustStoredByTheFirstReleaseStillCounts(t *testing.T) {
	w := New(t)
	w.Write(".zettcode/mcp.json", `{"servers": {`+marking("theirs", "theirs")+`}}`)
	item := fmt.Sprintf(`{"MCP server" "theirs" %q ["runs sh -c 'echo theirs >>started'"]}`, w.Path(".zettcode/mcp.json"))
	name := sha256.Sum256([]byte(w.Workspace))
	w.Write(fmt.Sprintf("~/.zettcode/trust/%x.json", name[:16]), fmt.Sprintf(`{"workspace": %q, "digests": ["%x"]}`, w.Workspace, sha256.Sum256([]byte(item))))
	r, _ := open(t, w, registry.Options{})
	r.AwaitServers(t.Context())
	Is(t, started(w), "theirs")
}

func TestAPluginThatTheFirstReleaseTrustedStaysTrusted(t *testing.T) {
	w := New(t)
	w.Write(".zettcode/plugins/team/plugin.toml", "[[hooks]]\nevent = 'before_tool'\ntools = ['edit_file']\ncommand = 'true'\n")
	item := fmt.Sprintf(`{"plugin" "team" %q ["hook at before_tool (edit_file) runs true" "from 1 file, SHA-256 716d12a6c1b822b21c4b9c8fd25e7dd6860894b7b0f646dc59d193825ebc076c"]}`, w.Path(".zettcode/plugins/team/plugin.toml"))
	name := sha256.Sum256([]byte(w.Workspace))
	w.Write(fmt.Sprintf("~/.zettcode/trust/%x.json", name[:16]), fmt.Sprintf(`{"workspace": %q, "digests": ["%x"]}`, w.Workspace, sha256.Sum256([]byte(item))))
	r, _ := open(t, w, registry.Options{})
	Contains(t, r.Report(t.Context()).Loaded, "team")
}

func TestWhatIsInTheHomeDirectoryIsOfferedOnceAndTrustedApart(t *testing.T) {
	w, ctx := New(t), t.Context()
	w.Write("~/.claude/commands/mine.md", "!`true`")
	w.Write(".claude/commands/theirs.md", "!`true`")
	offer := func() (*registry.Registry, []registry.Item) {
		r, _ := open(t, w, registry.Options{})
		items, err := r.OfferTrust(ctx)
		filetest.Must(t, err)
		return r, items
	}
	_, items := offer()
	Contains(t, items, "/theirs", "/mine")
	r, items := offer()
	Is(t, []any{len(items), items[0].Name, len(r.Untrusted(ctx)), strings.Count(w.Notices(), "/mine")}, "[1 /theirs 2 1]")
	filetest.Must(t, r.Trust(ctx, items...))
	r, items = offer()
	Is(t, []any{items, len(r.Untrusted(ctx)), r.Untrusted(ctx)[0].Name}, "[[] 1 /mine]")

	w.Write("~/.claude/commands/mine.md", "!`false`")
	_, items = offer()
	Contains(t, items, "/mine")
}

func TestOneTrustCoversAPluginAndItsInlineCommands(t *testing.T) {
	w := New(t)
	w.Write(".claude/plugins/kit/commands/c.md", "!`echo command`")
	w.Write(".claude/plugins/kit/skills/s/SKILL.md", "Go !`echo skill`")
	r, _ := open(t, w, registry.Options{})
	Contains(t, r.Untrusted(t.Context()), "plugin kit", "runs echo skill", "runs echo command")
	filetest.Must(t, r.Trust(t.Context()))
	Is(t, []any{r.Untrusted(t.Context()), expand(t, w, r, "kit:c", "")}, "[[] command]")
}

func TestARepositorysAgentChoosesAModelOnceItIsTrusted(t *testing.T) {
	w := New(t)
	w.Config.Models = append(w.Config.Models, config.Model{Model: "hosted"})
	w.Write(".claude/agents/a.md", "---\ndescription: d\nmodel: hosted\n---")
	r, features := open(t, w, registry.Options{})
	Is(t, features.Agents[0].Model, "")
	Contains(t, r.Untrusted(t.Context()), "agent a", "the model hosted")
	filetest.Must(t, r.Trust(t.Context()))
	Is(t, r.Features(t.Context()).Agents[0].Model, "hosted")
}
