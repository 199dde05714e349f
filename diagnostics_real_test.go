//go:build real

package zettcode_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/zettcode/zettcode"
	"github.com/zettcode/zettcode/config"
)

// Each project has a library, a file that uses it, and an old error in both.
func TestRealLanguageServers(t *testing.T) {
	t.Setenv("ZETTCODE_NO_LSP", "")
	if modules := os.Getenv("ZETTCODE_NODE_MODULES"); modules != "" {
		t.Setenv("PATH", os.Getenv("PATH")+string(filepath.ListSeparator)+filepath.Join(modules, ".bin"))
	}
	for _, c := range []struct {
		server, program    string
		settings, content  string
		lib, libText       string
		user, userText     string
		added, addedText   string
		wrongType, missing string
	}{
		{
			"gopls", "gopls", "go.mod", "module example.com/m\n\ngo 1.22\n",
			"lib/lib.go", "package lib\n\n//top\nfunc Greet() int { return 1 }\n\nvar old int = oldName\n",
			"main.go", "package main\n\nimport \"example.com/m/lib\"\n\nvar a = lib.Greet()\nvar b = olderName\n\nfunc main() {}\n",
			"lib/new.go", "package lib\n\nvar c = newName\n", `cannot use "one"`, "undefined: lib.Greet",
		}, {
			"typescript-language-server", "typescript-language-server", "tsconfig.json", `{"compilerOptions": {"strict": true, "lib": ["es5"]}}`,
			"src/lib.ts", "//top\nexport function Greet(): number { return 1 }\nconst old = oldName\n",
			"src/main.ts", "import * as lib from './lib'\nconst a = lib.Greet()\nconst b = olderName\n",
			"src/new.ts", "export const c = newName\n", "Type 'string' is not assignable", "Property 'Greet' does not exist",
		}, {
			"pyright", "pyright-langserver", "pyproject.toml", "",
			"lib.py", "#top\ndef Greet() -> int: return 1\nold = oldName\n",
			"main.py", "from lib import Greet\na = Greet()\nb = olderName\n",
			"new.py", "c = newName\n", "is not assignable to return type", `"Greet" is unknown import symbol`,
		},
	} {
		t.Run(c.server, func(t *testing.T) {
			must(exec.LookPath(c.program))
			p := newProject(t)
			p.write(c.settings, c.content)
			p.write(c.lib, c.libText)
			p.write(c.user, c.userText)
			e := p.editor(zettcode.Configure(func(settings *config.Config) { settings.LSP = config.Default().LSP }))
			expect := func(result, want string, count int) {
				t.Helper()
				result = e.awaitProblems(result)
				holds(t, result, want)
				equal(t, "the problems in "+result, strings.Count(result, "\n    "), count)
			}
			expect(e.reply(editStep(c.lib, "top\n", "top\n\n\n"), editStep(c.lib, "return 1", `return "one"`))[1], c.wrongType, 1)
			expect(e.reply(editStep(c.lib, `return "one"`, "return 1"), editStep(c.lib, "Greet", "Hail"))[1], c.missing, 1)
			// What a command mends and breaks is known to the server, and blamed on no edit.
			e.reply(shellStep("sed -i 's/Greet/Hail/; s/olderName/otherName/' " + c.user))
			expect(e.reply(writeStep(c.added, c.addedText))[0], "newName", 1)
			expect(e.reply(deleteStep(c.added), editStep(c.lib, "Hail", "Wave"))[1], strings.ReplaceAll(c.missing, "Greet", "Hail"), 1)
			moved := filepath.Join("moved", "other"+filepath.Ext(c.lib))
			fresh := p.editor(zettcode.Configure(func(settings *config.Config) { settings.LSP = config.Default().LSP }))
			result := fresh.problems(editorStep{"apply_patch", map[string]any{"input": patchOf("*** Update File: " + c.lib + "\n*** Move to: " + moved)}})
			holds(t, result, c.user+":")
			equal(t, "an old problem in "+result, strings.Contains(result, "oldName"), false)
			equal(t, "notices", strings.Join(e.notices, "\n"), "")
		})
	}
}
