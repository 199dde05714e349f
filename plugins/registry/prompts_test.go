package registry_test

import (
	"fmt"
	"testing"

	"github.com/zettcode/zettcode/internal/testkit/filetest"
	. "github.com/zettcode/zettcode/internal/testkit/plugintest"
	"github.com/zettcode/zettcode/plugins/registry"
)

func expand(t *testing.T, w *Fixture, r *registry.Registry, name, arguments string) string {
	t.Helper()
	text, err := w.Expand(r.Features(t.Context()), name, arguments)
	filetest.Must(t, err)
	return text
}

func TestCommandsSkillsAndAgentsOfClaudeCodeWork(t *testing.T) {
	w := New(t)
	w.Write(".git/HEAD", "")
	w.Write(".zettcode/commands/fix.md", AsOnWindows("---\ndescription: Fix: it\nargument-hint: [issue] [branch]\nallowed-tools: Bash(git:*)\n---\nFix $1."))
	w.Write(".claude/commands/Fix.md", "shadowed")
	w.Write(".claude/commands/web/new page.md", "# Make a page\n\nIn ${CLAUDE_PROJECT_DIR}.")
	w.Write("~/.claude/commands/broken.md", "---\ndescription: d\nuser-invocable: [1]\n---\n")
	w.Write("~/.zettcode/plugins/demo/plugin.toml", "")
	w.Write("~/.zettcode/plugins/demo/commands/rich.md", "---\nargument-hint: [file]\n---\nBody")
	w.Write(".claude/skills/pdf/SKILL.md", "Fill in forms.\n\nRun ${CLAUDE_SKILL_DIR}/fill $ARGUMENTS")
	w.Write(".claude/skills/lore/SKILL.md", "---\ndescription: Lore\nwhen_to_use: For history\nuser-invocable: no\n---\n")
	w.Write(".claude/agents/team/reviewer.md", "---\ndescription: Reviews\nmodel: claude-huge\ncolor: red\n---\nBe strict.")
	w.Write(".claude/agents/notes.md", "Notes")
	w.Write(".gemini/settings.json", "{}")
	w.Write("sub/x", "")
	w.Config.Workspace = w.Path("sub")
	r, features := open(t, w, registry.Options{})
	var listed []string
	for _, c := range features.Commands()[1:] {
		listed = append(listed, fmt.Sprintf("/%s %s: %s", c.Name, c.Hint, c.Description))
	}
	Is(t, listed, "[/pdf : Fill in forms. /fix [issue] [branch]: Fix: it /web:new-page : Make a page /rich [file]: Body]")
	Is(t, expand(t, w, r, "fix", "7"), "Fix 7.")
	Is(t, expand(t, w, r, "rich", "it"), "Body\n\nit")
	Contains(t, expand(t, w, r, "web:new-page", ""), "In "+w.Workspace+".")
	Contains(t, expand(t, w, r, "pdf", "a.pdf"), "Run "+w.Path(".claude/skills/pdf/fill")+" a.pdf")
	Contains(t, features.Instructions, "lore: Lore For history")
	Is(t, features.Agents, "[{reviewer Reviews Be strict. [] [] false }]")
	report := r.Report(t.Context())
	Is(t, len(report.Failures), "1")
	Contains(t, report.Failures, "broken.md", "line 3")
	Contains(t, w.Unused(report.Files), "notes.md: it has no front matter", "reviewer.md model: no configured model", "reviewer.md color: zettcode has no such key",
		"Fix.md /Fix: .zettcode/commands/fix.md has a command of that name", "settings.json: of other agents, only Claude Code's", "fix.md allowed-tools: a prompt grants no rights")
}

func TestInlineCommandsWaitForTrust(t *testing.T) {
	const text = "---\ndescription: d\n---\nGot !`echo x >>started; echo output`"
	for file, needsTrust := range map[string]bool{
		".claude/commands/c.md": true, ".zettcode/commands/c.md": true, ".agents/skills/c/SKILL.md": true, "~/.claude/commands/c.md": true, "~/.zettcode/commands/c.md": false,
	} {
		w := New(t)
		w.Write(file, text)
		r, _ := open(t, w, registry.Options{})
		if needsTrust {
			Contains(t, r.Untrusted(t.Context()), "prompt /c", "runs echo x >>started; echo output")
			Contains(t, expand(t, w, r, "c", ""), "Got [not run: `echo x")
			Is(t, w.Read("started"), "")
			Contains(t, w.Notices(), "/c are not run until you trust them")
			filetest.Must(t, r.Trust(t.Context()))
		}
		Contains(t, expand(t, w, r, "c", ""), "Got output")
		r, _ = open(t, w, registry.Options{})
		Contains(t, expand(t, w, r, "c", ""), "Got output")
	}
}

func TestASkillRunsOnlyWhatWasTrustedAndOnlyForTheUser(t *testing.T) {
	w := New(t)
	w.Write(".claude/skills/c/SKILL.md", "Go\n\n!`echo x >>started`")
	r, features := open(t, w, registry.Options{})
	filetest.Must(t, r.Trust(t.Context()))
	Contains(t, w.Call(features, "read_skill", `{"name":"c"}`).Text, "have not been run")
	w.Write(".claude/skills/c/SKILL.md", "Go\n\n!`echo y >>started`")
	Contains(t, expand(t, w, r, "c", ""), "not run")
	Contains(t, r.Untrusted(t.Context()), "echo y")

	w.Config.Plugins.Enabled = false
	r, _ = open(t, w, registry.Options{Trust: true})
	Contains(t, expand(t, w, r, "c", ""), "not run")
	Is(t, w.Read("started"), "")
}
