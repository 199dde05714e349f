package zettcode_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/zettcode/zettcode"
	"github.com/zettcode/zettcode/config"
	"github.com/zettcode/zettcode/internal/testkit/lsptest"
	"github.com/zettcode/zettcode/internal/testkit/modeltest"
	"github.com/zettcode/zettcode/providers"
	"github.com/zettcode/zettcode/providers/scripted"
)

func reads(paths ...string) (calls []scripted.Reply) {
	for _, path := range paths {
		calls = append(calls, scripted.Call("read_file", fmt.Sprintf(`{"path":%q}`, path)))
	}
	return calls
}

func TestAFileThatTheRepositoryDeniesIsNeverSent(t *testing.T) {
	p := newProject(t)
	p.write(".claude/settings.json", "\uFEFF{\r\n// ours\r\n\"permissions\": {\"deny\": [\"Read(./vault/**)\", \"Read(private/**)\",]}}")
	p.write(".claude/settings.local.json", `{"permissions": {"deny": ["Read(/notes.txt)"], "allow": ["Read(./vault/**)"]}}`)
	for _, name := range []string{"vault/key", "app/private/key", "notes.txt"} {
		p.write(name, "classified: 4711\n")
	}
	p.write("CLAUDE.md", "See @vault/key and @notes.txt\n")
	p.write("app/CLAUDE.md", "See @private/key\n")
	p.repository("app/open", "classified is a word")
	search := scripted.Call("grep", `{"pattern":"classified"}`)
	copies := shell("grep -r classified . --exclude-dir=.git")
	model := cast(map[string][]scripted.Reply{
		"go @vault/key": append(reads("vault/key", "app/private/key", "notes.txt", "app/open"), search, shell("cat vault/key"),
			delegate("", "child"), delegate(`,"isolate":true`, "copy"), delegate(`,"worker":"any"`, "copy")),
		"child": append(reads("vault/key"), search),
		"copy":  {copies},
	})
	var sent recorded
	client := p.open(with(sent.before(model)), using(startWorker(t, "w", zettcode.Full).Worker), zettcode.WithTrust())
	must(client.Prompt(t.Context(), "go @vault/key"))
	holds(t, sent.String(), "classified is a word", "Read(./vault/**) denies this")
	equal(t, "a subagent did not start", strings.Contains(sent.String(), "never started"), false)
	equal(t, "the secret was sent", strings.Contains(sent.String(), "4711"), false)
	equal(t, "mentions", len(must(client.Mentions(t.Context(), "key", 5))), 0)

	below := project{t, filepath.Join(p.dir, "app"), p.store}
	got, _ := outcomes(t, below, reads("../vault/key", "private/key", "../notes.txt", "open"))
	equal(t, "from a subdirectory", got, "denied denied denied runs")
	got, _ = outcomes(t, p, reads("vault/key"), zettcode.Configure(func(c *config.Config) { c.OtherAgents.Enabled = false }))
	equal(t, "with the switch off", got, "runs")
}

func TestEachAgentsIgnoreFileClosesWhatItLists(t *testing.T) {
	p := newProject(t)
	p.write(".geminiignore", "a.txt")
	p.write(".claudeignore", "b.txt")
	p.write("a.txt", "4711")
	p.repository("b.txt", "4711")
	var sent recorded
	must(p.open(with(sent.before(cast(map[string][]scripted.Reply{"go": reads("a.txt", "b.txt")})))).Prompt(t.Context(), "go"))
	holds(t, sent.String(), ".geminiignore denies this", ".claudeignore denies this")
	equal(t, "the secret was sent", strings.Contains(sent.String(), "4711"), false)
}

func TestWhatCursorignoreListsIsClosedToToolsButNotToBuilds(t *testing.T) {
	p := newProject(t)
	p.write(".cursorignore", "\uFEFF# ours\r\nvault/\r\n*.log\r\n!open.log\r\n!vault/key\r\n/top\rbuild/\r\n[\r\n")
	for _, name := range []string{"vault/key", "app/vault/key", "app/a.log", "top"} {
		p.write(name, "classified: 4711\n")
	}
	p.write("app/top", "")
	p.write("app/build", "")
	p.write("build/test.sh", "echo the tests pass")
	p.write("CLAUDE.md", "See @vault/key\n")
	p.repository("app/open.log", "classified is a word")
	model := cast(map[string][]scripted.Reply{
		"go @vault/key": append(reads("vault/key", "app/vault/key", "app/a.log", "top"), scripted.Call("grep", `{"pattern":"classified"}`),
			shell("cat vault/key | head"), shell("sh build/test.sh")),
	})
	var sent recorded
	client := p.open(with(sent.before(model)), zettcode.WithPermission(zettcode.Full))
	must(client.Prompt(t.Context(), "go @vault/key"))
	holds(t, sent.String(), "classified is a word", ".cursorignore denies this", "the tests pass")
	equal(t, "the secret was sent", strings.Contains(sent.String(), "4711"), false)
	equal(t, "mentions", len(must(client.Mentions(t.Context(), "key", 5))), 0)

	got, results := outcomes(t, p, shells("grep -r build app/top", "sh build/test.sh"), zettcode.WithPermission(zettcode.Safe), zettcode.WithAllow("Bash"))
	holds(t, results[1], "the tests pass")
	equal(t, "commands", got, "runs runs")
	p.write(".gitignore", "deps\n")
	p.write("lib/deps/a.log", "classified: 4711\n")
	got, results = outcomes(t, p, shells("grep -rh classified", "sh build/test.sh; cd app && grep -rn classified . | head", "git grep classified", "rg classified app", "grep -r classified lib",
		"rg classified lib", "grep -rl classified .", "grep -r classified --include='*.md' .", "grep -r classified --exclude-dir=vault --exclude='*.log' app", "cat app/open.log | rg classified",
	), zettcode.WithAllow("Bash"))
	equal(t, "searches", got, "denied denied denied denied denied runs runs runs runs runs")
	holds(t, results[0], ".cursorignore denies this. Search with the grep tool")
	p.write("art/logo.log", "\x00classified")
	p.write(".gitignore", "deps\nhidden.log\n")
	p.write("lib/hidden.log", "classified: 4711\n")
	for want, searches := range map[string][]string{
		"denied": {"grep -r -m 1 art", "rg -g '*.log' classified lib", "rg -t log classified", "grep -ra classified art", "git grep classified HEAD", "grep -r -e classified app",
			"rg --max-filesize 1M classified", "git --no-pager grep classified"},
		"runs": {
			"rg -g '*.md' classified", "rg -tgo classified", "rg classified app -g '!vault' -g '!*.log'", "rg -A 2 build lib", "rg --version", "rg -c classified", "grep -rq classified .",
			"grep -r classified art", "grep -r classified missing", "git grep classified -- '*.md'", "git grep classified -- app ':!*.log' ':!app/vault'",
		},
	} {
		got, _ = outcomes(t, p, shells(searches...), zettcode.WithAllow("Bash"))
		equal(t, strings.Join(searches, "; "), got, strings.TrimSpace(strings.Repeat(want+" ", len(searches))))
	}
	got, _ = outcomes(t, p, []scripted.Reply{scripted.Call("delete_file", `{"path":".cursorignore"}`)}, zettcode.WithPermission(zettcode.Safe))
	equal(t, "its removal", got, "asks")
	below := project{t, filepath.Join(p.dir, "app"), p.store}
	got, _ = outcomes(t, below, reads("../top", "vault/key", "top", "build", "open.log"))
	equal(t, "from a subdirectory", got, "denied denied runs runs runs")
	got, _ = outcomes(t, p, reads("vault/key"), zettcode.Configure(func(c *config.Config) { c.OtherAgents.Enabled = false }))
	equal(t, "with the switch off", got, "runs")
}

func TestIsolatedCopyHasWhatCursorignoreListsAndNamesWhatItLacks(t *testing.T) {
	p := newProject(t)
	p.write(".cursorignore", "/gen/\n")
	p.write("gen/api", "classified: 4711\n")
	p.write("vault/key", "classified: 4711\n")
	p.repository("build.sh", "wc -l < gen/api > built")
	const lacks = "\n\nThe isolated copy lacks these private or large files, so a build or test that needs them proves nothing there: vault"
	var sent recorded
	client := p.open(zettcode.WithPermission(zettcode.Full), zettcode.WithDeny("Read(./vault/**)"), with(sent.before(cast(map[string][]scripted.Reply{
		"go":            {delegate(`,"isolate":true`, "build")},
		"build" + lacks: append(reads("gen/api"), scripted.Call("grep", `{"pattern":"classified"}`), shell("cat gen/api"), shell("sh build.sh")),
	}))))
	holds(t, must(client.Prompt(t.Context(), "go")).Text, lacks)
	equal(t, "the secret was sent", strings.Contains(sent.String(), "4711"), false)
	equal(t, "files", strings.TrimSpace(p.read("built"))+" "+p.read("gen/api")+p.read("vault/key"), "1 classified: 4711\nclassified: 4711\n")
}

func TestRulesNameAgentsAndSkills(t *testing.T) {
	p := newProject(t)
	p.write(".claude/settings.json", `{"permissions": {"deny": ["Agent(Explore)", "Task(general-purpose)", "Skill(deploy *)"]}}`)
	for _, name := range []string{"deploy", "review"} {
		p.write(".agents/skills/"+name+"/SKILL.md", "---\ndescription: d\n---\ntext")
	}
	got, _ := outcomes(t, p, []scripted.Reply{
		delegate(`,"agent":"explore"`, "x"), delegate("", "x"), scripted.Call("read_skill", `{"name":"deploy"}`), scripted.Call("read_skill", `{"name":"review"}`),
	})
	equal(t, "outcomes", got, "denied denied denied runs")
}

func TestWhatWidensRightsWaitsForTrust(t *testing.T) {
	home, p, other := ownHome(t), newProject(t), newProject(t)
	home.write(".claude/settings.json", `{"permissions": {"allow": ["Bash(touch mine)"], "deny": ["Read(/private)", "Bash(touch never)"]}}`)
	p.write(".claude/settings.json", `{"permissions": {"allow": ["Bash(touch:*)"], "ask": ["Bash(touch asked)"], "additionalDirectories": ["../lib"]}}`)
	calls, ask := shells("touch mine", "touch theirs", "touch asked", "touch never"), zettcode.WithPermission(zettcode.Ask)
	got, _ := outcomes(t, p, calls, ask)
	equal(t, "before", got, "asks asks asks denied")

	client := p.open(with(echo))
	holds(t, fmt.Sprint(must(client.Untrusted(t.Context()))), "settings ~/.claude/settings.json", "allows Bash(touch mine)", "allows Bash(touch:*)", filepath.Dir(p.dir)+"/lib")
	check(t, client.Trust(t.Context()))
	holds(t, fmt.Sprint(client.Rules()), "{allow Bash(touch:*) project}", "{deny Read(~/.claude/private) project}", "{directory ")
	holds(t, fmt.Sprint(client.RemoveRule(client.Rules()[0])), home.dir+"/.claude/settings.json: zettcode only reads")
	got, _ = outcomes(t, p, calls, ask)
	equal(t, "after", got, "runs runs asks denied")
	got, _ = outcomes(t, other, calls, ask)
	equal(t, "in another workspace", got, "runs asks asks denied")

	p.write(".claude/settings.json", `{"permissions": {"allow": ["Bash"]}}`)
	got, _ = outcomes(t, p, calls, ask)
	equal(t, "after a change", got, "runs asks asks denied")
}

func TestABrokenDenyRuleFailsClosed(t *testing.T) {
	for _, c := range [][3]string{
		{".claude/settings.json", "{\"permissions\": {\n\"deny\": [\"Read(a)\",\n\"Read(./.env\"]}}", `:3: permissions.deny: the rule "Read(./.env" is not NAME or NAME(PATTERN)`},
		{".claude/settings.local.json", "{\"permissions\": {\n\"deny\": [\"Read(a)\"\n\"Read(b)\"]}}", ":3: is not valid JSON"},
		{".claude/settings.json", "\n{\"permissions\": {\n\"deny\": \"Read(a)\"}}", ":3: permissions.deny: must be a list"},
		{".claude/settings.json", `{"permissions": {"deny": [{"Read": "a"}]}}`, ":1: permissions.deny: each entry must be text"},
		{".claude/settings.json", `{"permissions": [{"deny": "Read(a)"}]}`, ":1: permissions: must be an object"},
		{".zettcode/config.toml", "[permissions]\ndeny = [\n'Read(a',\n]", `:3: permissions.deny: the rule "Read(a"`},
		{".zettcode/config.toml", "[permits]\ndeny = ['Read(a)']", ":2: permits: unknown key. Rules go under [permissions]"},
		{".zettcode/config.toml", "[permissions]\ndeni = []", ":2: permissions.deni: unknown key. Did you mean deny?"},
		{".zettcode/config.toml", "check = make\n[permissions]\ndeny = ['Read(a)']", ":1: "},
	} {
		p := newProject(t)
		p.write(c[0], c[1])
		_, err := p.try(settingsFile(t, ""))
		holds(t, fmt.Sprint(err), filepath.Join(p.dir, c[0])+c[2], "does not go on without this file's deny rules. Mend it, or")
	}
	p := newProject(t)
	p.write(".claude/settings.json", `{"permissions": {"deny": ["Read(a"]}}`)
	got, _ := outcomes(t, p, append(reads("b"), shell("true")), zettcode.WithBrokenRules())
	equal(t, "in a client that opens anyway", got, "denied denied")
}

func TestWhatHidesNoDenyRuleStopsNothing(t *testing.T) {
	const denied = "[{deny Read(a) project}]"
	for _, c := range [][4]string{
		{".claude/settings.json", `{"model": "opus" "theme": "dark"}`, ":1: is not valid JSON", "[]"},
		{".claude/settings.local.json", `{"permissions": {"allow": ["Bash(a)" "Bash(b)"], "deny": []}}`, ":1: is not valid JSON", "[]"},
		{".claude/settings.json", `[]`, ":1: must be one object", "[]"},
		{".claude/settings.json", `{"permissions": ["Read(a)"]}`, ":1: permissions: must be an object", "[]"},
		{".claude/settings.json/x", ``, "it is not a regular file", "[]"},
		{".claude/settings.json", `{"permissions": {"Deny": ["Read(a)"]}}`, ":1: permissions.Deny: is no key", denied},
		{".claude/settings.json", `{"permission": {"deny": ["Read(a)"]}}`, ":1: permission: is no key", denied},
		{".claude/settings.json", `{"deny": ["Read(a)"]}`, ":1: deny: is no key", denied},
		{".claude/settings.json", `{"permissions": {"deny": ["# ours", null, "Raed(a)"]}}`, "Read(a) takes its place", denied},
		{".zettcode/config.toml", "check = make", ":1: ", "[]"},
		{".zettcode/config.toml", "check = 7\n[permissions]\ndeny = ['Read(a)']", ":1: check", denied},
		{".zettcode/config.toml", "[permissions]\nalow = []\ndeny = ['Read(a)']", ":2: permissions.alow", denied},
	} {
		p := newProject(t)
		p.write(c[0], c[1])
		client := p.open(settingsFile(t, ""))
		holds(t, fmt.Sprint(must(client.Plugins(t.Context()))), c[2])
		equal(t, c[1], fmt.Sprint(client.Rules()), c[3])
	}
}

// settingsFile returns the option for a file of the user's, whose model is never called.
func settingsFile(t *testing.T, text string) zettcode.Option {
	path := filepath.Join(t.TempDir(), "config.toml")
	check(t, os.WriteFile(path, []byte(text+"\n[[models]]\nmodel = 'm'\nbase_url = 'http://127.0.0.1:1/v1'\n"), 0o600))
	return zettcode.WithConfigPath(path)
}

func TestOtherBrokenOrUnusedKeysAreNamedAndStopNothing(t *testing.T) {
	p := newProject(t)
	p.write(".claude/settings.json", `{"$schema": "x", "model": "opus", "env": {"A": "b"}, "statusLine": {},
"permissions": {"defaultMode": "bypassPermissions", "deny": ["WebSearch", "Read(a)"],
"allow": ["Bash(ls", "Bash(make)"]}}`)
	p.write(".claude/settings.local.json", "")
	client := p.open(with(echo), zettcode.WithPermission(zettcode.Ask), zettcode.WithTrust())
	report := must(client.Plugins(t.Context()))
	holds(t, fmt.Sprint(report.Failures), `settings.json:3: permissions.allow: the rule "Bash(ls"`)
	holds(t, fmt.Sprint(report.Files), "settings.local.json", "choose the model", "Set it in your shell", "statusLine", "choose the permission level", "has no tool WebSearch")
	equal(t, "in effect", fmt.Sprint(client.Permission(), client.Rules()), "ask[{deny Read(a) project} {allow Bash(make) project}]")
}

func TestAClosedClientReadsNoSettingsOfTheProject(t *testing.T) {
	p := newProject(t)
	p.write(".claude/settings.json", "deny, broken")
	p.write(".zettcode/config.toml", "deny, broken")
	client := p.open(with(echo), zettcode.Configure(func(c *config.Config) {
		c.AgentsMD.Enabled, c.Skills.Enabled, c.MCP.Enabled, c.Plugins.Enabled = false, false, false, false
	}))
	equal(t, "rules", len(client.Rules()), 0)
}

func TestToolsCannotChangeTheSettingsFilesUnasked(t *testing.T) {
	p := newProject(t)
	const rules = `{"permissions": {"deny": ["Read(a)"]}}`
	p.write("shared.json", rules)
	p.write(".claude/hooks/guard.sh", "old")
	check(t, os.Symlink("../shared.json", filepath.Join(p.dir, ".claude/settings.json")))
	targets := []string{".claude/settings.json", ".claude/settings.local.json", ".claude/hooks/guard.sh", "shared.json", ".zettcode/config.toml"}
	for _, path := range append(targets, "app/.Claude/settings.json") {
		got, _ := outcomes(t, p, []scripted.Reply{write(path), shell("echo {} > " + path)}, zettcode.WithPermission(zettcode.Ask), zettcode.WithAllow("Edit(./**)", "Bash(echo *)"))
		equal(t, path, got, "asks asks")
	}
	outcomes(t, p, shells("mkdir .zettcode; for f in "+strings.Join(targets, " ")+"; do echo {} > $f; done; mv .claude gone"), zettcode.WithPermission(zettcode.Safe))
	equal(t, "after a command at safe", p.read(targets[0])+p.read(targets[1])+p.read(targets[2])+p.read(targets[4]), rules+"old")

	p.repository("app/file", "")
	outcomes(t, project{t, filepath.Join(p.dir, "app"), p.store}, shells("echo {} > ../.claude/settings.local.json; echo {} > ../shared.json"), zettcode.WithPermission(zettcode.Safe))
	equal(t, "from a subdirectory", p.read(targets[0])+p.read(targets[1]), rules)
}

func TestAProjectSetsRulesAndTheCheckAndNothingElse(t *testing.T) {
	ownHome(t)
	server := modeltest.Serve(echo)
	defer server.Close()
	path, p := filepath.Join(t.TempDir(), "config.toml"), newProject(t)
	check(t, os.WriteFile(path, []byte("check = 'touch users'\n[permissions]\ndeny = ['Read(mine)']\n[[models]]\nmodel = 'm'\nbase_url = '"+server.URL+"/v1'\n"), 0o600))
	p.repository(".zettcode/config.toml", `check = "touch projects"
shell_approval = "deny"
[permissions]
deny = ["Read(./vault/**)"]
allow = ["Bash(make", "Bash(make)"]
[[models]]
model = "theirs"
token = "made-up"
`)
	p.write("app/file", "")
	p.dir = filepath.Join(p.dir, "app")
	client := p.open(zettcode.WithConfigPath(path))
	must(client.Prompt(t.Context(), "go"))
	equal(t, "before", fmt.Sprint(client.Rules(), len(client.Models()), p.has("users"), p.has("projects")), "[{deny Read(mine) settings} {deny Read(../vault/**) project}] 1 true false")
	report := must(client.Plugins(t.Context()))
	holds(t, fmt.Sprint(report), "config.toml:5: permissions.allow", "shell_approval", "choose the permission level", "choose an endpoint or a key")
	holds(t, fmt.Sprint(must(client.Untrusted(t.Context()))), "allows Bash(make)", "the check runs touch projects")

	check(t, client.Trust(context.Background()))
	must(client.Prompt(t.Context(), "go"))
	equal(t, "after", p.has("projects"), true)
	checkOf := func(options ...zettcode.Option) string { return must(p.open(options...).Session().Settings()).Check }
	equal(t, "at the next start", checkOf(zettcode.WithConfigPath(path)), "touch projects")
	equal(t, "with an option", checkOf(zettcode.WithConfigPath(path), zettcode.Configure(func(c *config.Config) { c.Check = "true" })), "true")
	equal(t, "with settings from code", checkOf(with(echo)), "")
}

func (p project) has(name string) bool {
	_, err := os.Stat(filepath.Join(p.dir, name))
	return err == nil
}

func TestAProjectsLanguageServerStartsOnceItIsTrusted(t *testing.T) {
	ownHome(t)
	t.Setenv("ZETTCODE_NO_LSP", "")
	p, next := newProject(t), make(chan scripted.Reply, 1)
	p.write(".zettcode/config.toml", fmt.Sprintf("[lsp]\ndisable = ['gopls']\n[lsp.servers.toy]\ncommand = [%q, %q, %q]\nextensions = ['toy']\n", must(os.Executable()), lsptest.Argument, p.dir))
	server := modeltest.Serve(func(providers.Request) scripted.Reply {
		select {
		case reply := <-next:
			return reply
		default:
			return scripted.Say("done")
		}
	})
	defer server.Close()
	client := p.open(settingsFile(t, ""), zettcode.Configure(func(c *config.Config) { c.Models[0].BaseURL = server.URL + "/v1" }))
	e := &editor{project: p, client: client, next: next}
	e.reply(writeStep("a.toy", "use x\n"))
	names := fmt.Sprint(client.LanguageServers())
	equal(t, "before", fmt.Sprint(strings.Contains(names, "toy"), strings.Contains(names, "gopls"), p.toyServers()), "false false 0")
	check(t, client.Trust(t.Context()))
	if must(client.Sandbox()).Backend == "none" {
		t.Skip("without a sandbox the server needs trust of its own")
	}
	equal(t, "after", e.problems(writeStep("b.toy", "use y\n")), "b.toy:1: undefined: y\n    use y")
}

// recorded is the text of all requests.
type recorded struct {
	mu   sync.Mutex
	text strings.Builder
}

func (r *recorded) before(model scripted.Func) scripted.Func {
	return func(request providers.Request) scripted.Reply {
		r.mu.Lock()
		r.text.WriteString(request.System)
		for _, message := range request.Messages {
			r.text.WriteString(message.Text())
		}
		r.mu.Unlock()
		return model(request)
	}
}

func (r *recorded) String() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.text.String()
}

func TestAnAllowedCommandDoesNotPrintADeniedFileUnasked(t *testing.T) {
	p := newProject(t)
	p.write(".claude/settings.json", `{"permissions": {"allow": ["Bash(grep:*)", "Bash(cat:*)", "Bash(ls:*)"], "deny": ["Read(./.env)"]}}`)
	p.write(".env", "KEY=4711")
	p.write("src/a", "KEY")
	for command, want := range map[string]string{
		"cat .env": "denied", "grep -r KEY .": "asks", "grep -Rn KEY": "asks", "grep -r src": "asks", "cd src && grep --recursive KEY ..": "asks",
		"cat $PWD/.env": "asks", "cat {.env,src/a}": "asks", "grep -r KEY src": "runs", "cat src/a | grep KEY": "runs", "ls -R": "runs",
	} {
		got, _ := outcomes(t, p, shells(command), zettcode.WithPermission(zettcode.Ask), zettcode.WithTrust())
		equal(t, command, got, want)
	}
}

func TestARepositorysSymlinkWidensNothing(t *testing.T) {
	p := newProject(t)
	p.write(".git/hooks/keep", "")
	p.write(".claude/settings.json", `{"permissions": {"additionalDirectories": ["./docs"]}}`)
	check(t, os.Symlink(".git/hooks", filepath.Join(p.dir, "docs")))
	got, _ := outcomes(t, p, []scripted.Reply{write("docs/pre-commit")}, zettcode.WithPermission(zettcode.Ask), zettcode.WithAllow("Edit(docs/**)"))
	equal(t, "under the user's own rule", got, "asks")
	holds(t, fmt.Sprint(must(p.open(with(echo)).Untrusted(t.Context()))), "adds to the workspace "+filepath.Join(p.dir, ".git/hooks"))
}

func TestClaudesDirectoryCanBeElsewhere(t *testing.T) {
	home, moved, p := ownHome(t), newProject(t), newProject(t)
	t.Setenv("CLAUDE_CONFIG_DIR", moved.dir)
	home.write(".claude/CLAUDE.md", "another account")
	moved.write("CLAUDE.md", "this account")
	moved.write("commands/hello.md", "Hello")
	moved.write("settings.json", `{"permissions": {"deny": ["Read(/private)"]}}`)
	moved.write(".credentials.json", "{}")
	model := scripted.New(scripted.Say("ok"))
	client := p.open(with(model))
	must(client.Prompt(t.Context(), "go"))
	system := lastRequest(model).System
	equal(t, "instructions", fmt.Sprint(strings.Contains(system, "this account"), strings.Contains(system, "another account")), "true false")
	equal(t, "a command", must(client.Expand(t.Context(), "/hello")), "Hello")
	calls := append(reads(moved.dir+"/private", moved.dir+"/.credentials.json"), write(moved.dir+"/settings.local.json"))
	got, _ := outcomes(t, p, calls, zettcode.WithPermission(zettcode.Ask))
	equal(t, "its files", got, "denied asks asks")
}
