package folder_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"github.com/zettcode/zettcode/internal/testkit/filetest"
	. "github.com/zettcode/zettcode/internal/testkit/plugintest"
	"github.com/zettcode/zettcode/internal/testkit/proctest"
	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/plugins"
	"github.com/zettcode/zettcode/plugins/internal/folder"
	"github.com/zettcode/zettcode/plugins/internal/source"
	"github.com/zettcode/zettcode/tools"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const manifest = "~/.zettcode/plugins/demo/plugin.toml"

func find(w *Fixture) ([]*folder.Folder, []error) {
	return folder.Find(source.NewFinder(&w.Config), nil, func(string) bool { return false })
}

func load(t *testing.T, w *Fixture) plugins.Features {
	t.Helper()
	folders, problems := find(w)
	if len(folders) != 1 {
		t.Fatal(problems)
	}
	return w.Features(folders[0])
}

func hook(event, command string) string {
	return fmt.Sprintf("[[hooks]]\nevent = %q\ncommand = %q\n", event, command)
}

func TestCommandsComeFromTheManifest(t *testing.T) {
	w := New(t)
	w.Write(manifest, AsOnWindows("[[commands]]\nname = 'fix'\nprompt = '''\n修复 $ARGUMENTS\nnow'''\n"))
	features := load(t, w)
	prompt, err := w.Expand(features, "fix", "it")
	filetest.Must(t, err)
	Is(t, prompt, "修复 it\nnow")
	Is(t, features.Hooks.BeforeTool == nil, "true")
}

func TestABadManifestNamesLineAndFix(t *testing.T) {
	for text, want := range map[string]string{
		"\n[[hook]]":              "line 2: hook: unknown key. Did you mean hooks?",
		hook("aftertool", "true"): "line 2: hooks.0.event: unknown event. Did you mean after_tool?",
		hook("stop", ""):          "line 3: hooks.0.command: is missing",
		hook("before_tool", "x") + "tools = ['Edit|Write']": "line 4: hooks.0.tools: must be a list of names",
		"[[commands]]\nname = 'x'":                          "line 1: commands.0: needs a name and a prompt",
		"[servers.DB]\nargs = ['x']":                        "line 1: servers.db: it needs either a command or a url",
	} {
		w := New(t)
		w.Write(manifest, text)
		w.Write("~/.zettcode/plugins/good/plugin.toml", "")
		w.Write("~/.zettcode/plugins/notes.txt", "")
		folders, problems := find(w)
		Is(t, []int{len(folders), len(problems)}, "[1 1]")
		Contains(t, problems, "plugin demo", "plugin.toml", want)
	}
}

func TestHooksReadTheirEventAndSettings(t *testing.T) {
	w := New(t)
	w.Config.Plugins.Settings = map[string]map[string]any{"demo": {"level": 2}, "other": {"secret": 1}}
	w.Write(manifest, hook("session_start", "cat")+hook("Prompt", "cat; env")+hook("after_tool", "cat")+"tools = ['*_file', 'Bash']\n"+hook("stop", "cat >stopped"))
	hooks := load(t, w).Hooks

	text, err := hooks.SessionStart(t.Context(), "s1")
	filetest.Must(t, err)
	Is(t, text, fmt.Sprintf("<hook plugin=\"demo\">\n"+`{"event":"session_start","session":"s1","workspace":%q,"settings":{"level":2}}`+"\n</hook>", w.Workspace))
	text, err = hooks.Prompt(t.Context(), "s1", "a && $(b)")
	filetest.Must(t, err)
	Contains(t, text, `"prompt":"a && $(b)"`, "ZETTCODE_PLUGIN_DIR="+w.Path("~/.zettcode/plugins/demo"))
	Omits(t, text, "MODEL_KEY", "COPIED_KEY")

	result := tools.Result{Text: "done"}
	filetest.Must(t, hooks.AfterTool(t.Context(), w.Use("grep", "x"), &result))
	Is(t, result.Text, "done")
	filetest.Must(t, hooks.AfterTool(t.Context(), w.Use("edit_file", "x"), &result))
	Contains(t, result.Text, "done\n\n", `"tool":"edit_file","arguments":{"path":"x"}`, w.Path("x"), `"text":"done"`)

	filetest.Must(t, hooks.AfterTool(t.Context(), w.Use("run_shell", ""), &result))
	Contains(t, result.Text, `"tool":"run_shell"`)

	filetest.Must(t, hooks.Stop(t.Context(), messages.Result{Text: "bye", Stop: messages.StopDone}))
	Contains(t, w.Read("stopped"), `"text":"bye","stop":"done"`)
}

func TestEveryFailureOfABeforeHookBlocks(t *testing.T) {
	for command, want := range map[string]string{
		"echo not there >&2; exit 2":    "not there (exit status 2)",
		"no-such-program":               "not found",
		"kill -9 $$":                    "killed",
		"yes":                           "more than 1 MB",
		"sleep 60 & echo $! >pid; wait": "did not end within 2 s",
	} {
		w := New(t)
		w.Write(manifest, hook("before_tool", command)+"timeout_seconds = 2\n"+hook("before_tool", "echo ran >second"))
		Contains(t, load(t, w).Hooks.BeforeTool(t.Context(), w.Use("run_shell", "")), "blocked", want)
		Is(t, w.Read("second"), "")
		if pid := w.Read("pid"); pid != "" {
			Eventually(t, "the hook's child has ended", func() bool { return !proctest.Alive(pid) })
		}
	}
}

func TestHookOutputIsBoundedAndHidesKeys(t *testing.T) {
	w := New(t)
	w.Write("long", strings.Repeat("x", 16<<10-10)+Key+strings.Repeat("y", 100_000))
	w.Write(manifest, hook("prompt", "exit 1")+hook("prompt", "cat long; sleep 60 &"))
	text, err := load(t, w).Hooks.Prompt(t.Context(), "s1", strings.Repeat("unread input ", 100_000))
	Contains(t, err, "prompt hook failed", "exit status 1")
	Contains(t, text, "xxx", "bytes cut here")
	Omits(t, text, Key[:8], "yyy")
}

func TestACancelEndsAHook(t *testing.T) {
	w := New(t)
	w.Write(manifest, hook("before_tool", "echo $$ >pid; sleep 60"))
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	before, ended := load(t, w).Hooks.BeforeTool, make(chan error)
	go func() { ended <- before(ctx, w.Use("grep", "")) }()
	Eventually(t, "the hook runs", func() bool { return w.Read("pid") != "" })
	cancel()
	Contains(t, <-ended, "canceled")
	Is(t, proctest.Alive(w.Read("pid")), "false")
}

func TestTheExampleReportsCompilerErrors(t *testing.T) {
	cache, err := exec.Command("go", "env", "GOCACHE").Output()
	filetest.Must(t, err)
	t.Setenv("GOCACHE", strings.TrimSpace(string(cache)))
	w := New(t)
	// The go command would otherwise write its counters here after the test has ended.
	filetest.Must(t, exec.Command("go", "telemetry", "off").Run())
	filetest.Must(t, os.CopyFS(w.Path("~/.zettcode/plugins/go-errors"), os.DirFS("../../../examples/plugins/go-errors")))
	w.Write("go.mod", "module demo\n")
	after := load(t, w).Hooks.AfterTool
	edit := func(name, text string) string {
		w.Write(name, text)
		result := tools.Result{Text: "Edited."}
		filetest.Must(t, after(t.Context(), w.Use("edit_file", name), &result))
		return result.Text
	}
	Contains(t, edit("a/a.go", "package a\n\nvar x int = missing\n"), "Edited.", "a.go:3:13: undefined: missing")
	Is(t, edit("a/notes.txt", ""), "Edited.")
	Is(t, edit("a/a.go", "package a\n"), "Edited.")
}

func TestAHookRunsForAPartOfAPatchThatConcernsIt(t *testing.T) {
	w := New(t)
	record := func(name, tools string) string {
		return hook("after_tool", `basename "$ZETTCODE_PATH" >>`+name+"; echo "+name) + "tools = [" + tools + "]\n"
	}
	w.Write(manifest, record("edits", "'Edit'")+record("patches", "'apply_patch'")+record("commands", "'run_shell'"))
	after, result := load(t, w).Hooks.AfterTool, tools.Result{}
	for _, use := range []plugins.ToolUse{w.Use("edit_file", "a"), w.Use("edit_file", "b")} {
		use.PartOf = "apply_patch"
		filetest.Must(t, after(t.Context(), use, &result))
	}
	Is(t, w.Read("edits")+"|"+w.Read("patches")+"|"+w.Read("commands"), "a\nb\n|a\nb\n|")
	Is(t, strings.Count(result.Text, "edits"), "1")
}
