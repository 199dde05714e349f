package zettcode_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/zettcode/zettcode"
	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/providers/scripted"
	"github.com/zettcode/zettcode/tools"
)

// outcomes makes one call in each reply, with nobody to approve, and says of each whether it ran, asked or was denied.
func outcomes(t *testing.T, p project, calls []scripted.Reply, options ...zettcode.Option) (words string, results []string) {
	model := scripted.New(append(slices.Clone(calls), scripted.Say("ok"))...)
	client := p.open(append([]zettcode.Option{with(model)}, options...)...)
	must(client.Prompt(t.Context(), "go"))
	results = texts(lastRequest(model), messages.RoleTool)
	for _, result := range results {
		switch {
		case strings.Contains(result, "needs approval"):
			words += " asks"
		case strings.Contains(result, "denies this"), strings.Contains(result, "is refused"):
			words += " denied"
		default:
			words += " runs"
		}
	}
	return strings.TrimSpace(words), results
}

func shells(commands ...string) (calls []scripted.Reply) {
	for _, command := range commands {
		calls = append(calls, shell(command))
	}
	return calls
}

func write(path string) scripted.Reply {
	return scripted.Call("write_file", fmt.Sprintf(`{"path":%q,"content":"new\n"}`, path))
}

func TestEveryPartOfACommandMustPass(t *testing.T) {
	outsideTemp(t)
	p := newProject(t)
	p.write("sub/f", "")
	got, _ := outcomes(t, p, shells(
		"touch a && cd sub && touch b > log", "for f in 1 2; do echo $f; done",
		"touch a; mkdir d", "echo $(mkdir d)", "echo x > ~/f", "echo x > .zettcode/f", "echo x > $f", "echo < ~/.ssh/id", "touch ~/f", "PATH=.; touch a", "echo $((x))",
		"touch no", "touch ok $(env touch no)", "echo x > a.lock",
	), zettcode.WithPermission(zettcode.Ask), zettcode.WithAllow("Bash(touch *)", "Bash(echo *)"), zettcode.WithDeny("Bash(touch no)", "Edit(**/*.lock)"))
	equal(t, "outcomes", got, "runs runs asks asks asks asks asks asks asks asks asks denied denied denied")
	equal(t, "files", fmt.Sprint(must(filepath.Glob(filepath.Join(p.dir, "*")))), fmt.Sprintf("[%[1]s/a %[1]s/sub]", p.dir))
}

func TestAWildcardCoversNoCredentialAndNoWriteElsewhere(t *testing.T) {
	project{TB: t, dir: outsideTemp(t)}.write(".ssh/id", "classified")
	p := newProject(t)
	p.write("f", "")
	for want, commands := range map[string][]string{
		"asks": {"cat $HOME/.ssh/id", "cat ~/.ssh/{id,x}", "for f in ~/.ssh/*; do cat $f; done", "f=~/.ssh/id; cat $f", "grep -r c ~", "cp -r ~ x", "sort -o ~/x f", "sort --output=$x f"},
		"runs": {"for f in *; do cat $f; done", "grep -R c .", "sort -o x f", "sort -o /dev/null f", "cp f y"},
	} {
		got, _ := outcomes(t, p, shells(commands...), zettcode.WithPermission(zettcode.Ask), zettcode.WithAllow("Bash(cat *)", "Bash(grep *)", "Bash(cp *)", "Bash(sort *)"))
		equal(t, fmt.Sprintf("%q", commands), got+" ", strings.Repeat(want+" ", len(commands)))
	}
}

func TestADeniedPathIsSeenHoweverACommandNamesIt(t *testing.T) {
	p := newProject(t)
	p.write("vault/key", "classified")
	p.write("sub/f", "")
	check(t, os.Symlink("../vault", filepath.Join(p.dir, "sub/link")))
	for want, commands := range map[string][]string{
		"denied": {"cat vault/{key,x}", "cat vault/$x", "for f in vault/*; do cat $f; done", "cd sub && cd .. && cat vault/key", "cd sub && sh -c 'cat link/key'", "sort -o a.lock sub/f"},
		"runs":   {"echo vault >> .gitignore", "grep -r x . --exclude-dir=vault", "grep -r x . --exclude-dir vault"},
	} {
		got, _ := outcomes(t, p, shells(commands...), zettcode.WithDeny("Read(./vault/**)", "Edit(*.lock)"))
		equal(t, fmt.Sprintf("%q", commands), got+" ", strings.Repeat(want+" ", len(commands)))
	}
	got, _ := outcomes(t, p, shells("touch new.lock"), zettcode.WithPermission(zettcode.Safe), zettcode.WithDeny("Edit(*.lock)"))
	equal(t, "a new file at safe", got, "denied")
}

func TestAtFullNoSearchPrintsADeniedFile(t *testing.T) {
	p := newProject(t)
	p.write("vault/key", "classified")
	p.write("app/.env", "classified")
	p.write("app/f", "")
	p.write("sub/f", "")
	for want, commands := range map[string][]string{
		"denied": {"grep -r c .", "grep -rn c", "cd app && grep -R c", "grep -r c --exclude-dir=vault .", "rg c", "rg --hidden c app", "grep -r --include='.e*' c app", "true | grep -r c",
			"grep -rl c .", "rg --context-separator x c", "grep -r c {app,sub}", "grep -r c $(pwd)", "cat app/.*", ". sub/f; grep -r c ."},
		"runs": {"grep -r c sub", "grep -r c app/*", "grep -r c --exclude-dir=vault --exclude=.env .", "grep -r --include='*.go' c app", "rg c app", "echo | rg c", "grep -r c --exclude={.env,key} app", "for f in sub/*; do cat $f; done"},
	} {
		got, results := outcomes(t, p, shells(commands...), zettcode.WithPermission(zettcode.Full), zettcode.WithDeny("Read(./vault/**)", "Read(.env)", "Read(./sub/absent)"))
		equal(t, fmt.Sprintf("%q", commands), got+" ", strings.Repeat(want+" ", len(commands)))
		equal(t, "printed", strings.Contains(fmt.Sprint(results), "classified"), false)
	}
}

func TestGitGrepPrintsNoDeniedFile(t *testing.T) {
	p := newProject(t)
	p.write("vault/key", "classified")
	p.write("sub/f", "")
	p.write("sub/.env", "classified")
	p.repository(".gitignore", ".env\n")
	searches := shells("git grep c", "git --no-pager grep -n c HEAD", "git grep sub", "git grep --no-exclude-standard --untracked c sub", "git grep c sub", "cd sub && git grep c")
	for level, stopped := range map[zettcode.Permission]string{zettcode.Full: "denied ", zettcode.Ask: "asks "} {
		got, _ := outcomes(t, p, searches, zettcode.WithPermission(level), zettcode.WithAllow("Bash(git *)", "Bash(cd *)"), zettcode.WithDeny("Read(./vault/**)", "Read(.env)"))
		equal(t, string(level), got, strings.Repeat(stopped, 4)+"runs runs")
	}
	got, _ := outcomes(t, p, shells(`git -C "$x" grep c`), zettcode.WithPermission(zettcode.Ask), zettcode.WithAllow("Bash"), zettcode.WithDeny("Read(./vault/**)"))
	equal(t, "in an unknown directory", got, "asks")
}

func TestASearchRunsOnlyIfItLeavesAClosedFileOut(t *testing.T) {
	for _, deny := range [][]string{{"Read(./app/vault/**)", "Read(.env)"}, nil} {
		p := newProject(t)
		p.write("app/vault/key", "classified")
		p.write("app/.env", "classified")
		p.write("src/a.go", "c")
		if deny == nil {
			p.write(".cursorignore", "vault\n.env\n")
		}
		p.repository(".gitignore", ".env\n")
		for want, commands := range map[string][]string{
			"denied": {"rg -A 2 src", "grep -r --context 2 c", "rg c -g '.e*' -g '!vault'", "git grep c -- ':!vault'", "git grep c -- 'app*'", "git grep c -- app '*.go'",
				"cd src && git -C .. grep c", "cd src && git grep c -- :/", "cd src && git grep c -- '../*'"},
			"runs": {"rg --files", "rg -t go c", "rg c -g '!vault'", "grep -r --include='*.go' c .", "git grep c -- '*.go'", "git grep c -- 'src/*'",
				"git grep c -- ':!app/vault'", "git grep c -- . ':(exclude)app'", "git -C src grep c"},
		} {
			got, results := outcomes(t, p, shells(commands...), zettcode.WithPermission(zettcode.Full), zettcode.WithDeny(deny...))
			equal(t, fmt.Sprintf("%s %q", deny, commands), got+" ", strings.Repeat(want+" ", len(commands)))
			equal(t, "printed", strings.Contains(fmt.Sprint(results), "classified"), false)
		}
	}
}

func TestDenyBeatsAskBeatsAllowAlsoAtFull(t *testing.T) {
	got, _ := outcomes(t, newProject(t), shells("echo a", "echo ask", "echo ask deny", "echo $x", "true"),
		zettcode.WithAllow("Bash"), zettcode.WithAsk("Bash(echo ask *)"), zettcode.WithDeny("Bash(echo * deny)"))
	equal(t, "outcomes", got, "runs asks denied asks runs")
}

func TestADeniedPathIsClosedToEveryTool(t *testing.T) {
	p := newProject(t)
	p.write("vault/key", "classified")
	p.write("deep/a.pem", "classified")
	p.repository("open", "classified is a word")
	check(t, os.Symlink("vault", filepath.Join(p.dir, "link")))
	deny := zettcode.WithDeny("Read(./vault/**)", "Read(*.pem)")
	got, results := outcomes(t, p, []scripted.Reply{
		scripted.Call("read_file", `{"path":"vault/key"}`), scripted.Call("read_file", `{"path":"link/key"}`), scripted.Call("read_file", `{"path":"deep/a.pem"}`),
		scripted.Call("grep", `{"pattern":"x","path":"vault"}`), write("vault/new"), shell("cat vault/key"), shell("cd deep && cat *.pem"), shell("cp link/key copy"),
		scripted.Call("grep", `{"pattern":"classified"}`), scripted.Call("glob", `{"pattern":"*"}`),
	}, deny)
	equal(t, "outcomes", got, "denied denied denied denied denied denied denied denied runs runs")
	if found := results[8] + results[9]; !strings.Contains(found, "open") || strings.Contains(found, "vault") || strings.Contains(found, "pem") {
		t.Error(found)
	}

	got, _ = outcomes(t, p, shells("grep -r classified .", "git show", "grep classified open"), deny, zettcode.WithPermission(zettcode.Ask), zettcode.WithAllow("Bash(@readonly)"))
	equal(t, "commands that only read", got, "asks asks runs")

	got, _ = outcomes(t, p, shells("grep -r classified deep", "grep b.pem open"), deny, zettcode.WithPermission(zettcode.Ask), zettcode.WithAllow("Bash(@readonly)"))
	equal(t, "with a wildcard", got, "asks runs")

	const lacks = "\n\nThe isolated copy lacks these private or large files, so a build or test that needs them proves nothing there: deep/a.pem, vault"
	model := cast(map[string][]scripted.Reply{"go": {delegate(`,"isolate":true`, "child")}, "child" + lacks: {shell("find . -type f -not -path './.git/*'")}})
	client := p.open(with(model), deny)
	if copied, _, _ := strings.Cut(must(client.Prompt(t.Context(), "go")).Text, lacks); !strings.Contains(copied, "open") || strings.Contains(copied, "key") || strings.Contains(copied, "pem") {
		t.Errorf("an isolated copy has %s", copied)
	}
	equal(t, "mentions", fmt.Sprint(len(must(client.Mentions(t.Context(), "key", 5))), len(must(client.Mentions(t.Context(), "open", 5)))), "0 1")
	check(t, client.AddRule(messages.Rule{Action: messages.RuleDeny, Text: "Read(open)", Source: messages.FromClient}))
	equal(t, "mentions after another rule", len(must(client.Mentions(t.Context(), "open", 5))), 0)
}

func TestRulesAndDirectoriesOpenNoCredentialUnlessTheyNameIt(t *testing.T) {
	home := project{TB: t, dir: outsideTemp(t)}
	home.write(".ssh/config", "")
	home.write(".ssh/id", "")
	home.write("added/f", "")
	read := func(path string) scripted.Reply { return scripted.Call("read_file", fmt.Sprintf(`{"path":%q}`, path)) }
	got, _ := outcomes(t, newProject(t), []scripted.Reply{
		write("~/added/new"), write("~/work/new"), read("~/.ssh/config"), write(".zettcode/notes/a"),
		write("~/other/new"), write("~/added/.git/config"), write("~/work/.git/hooks/x"), read("~/.ssh/id"), write(".zettcode/mcp.json"),
	}, zettcode.WithPermission(zettcode.Ask), zettcode.WithDirectories("~/added"),
		zettcode.WithAllow("Edit", "Read", "Read(~/**)", "Edit(~/work/**)", "Read(~/.ssh/config)", "Edit(.zettcode/notes/**)"))
	equal(t, "outcomes", got, "runs runs runs runs asks asks asks asks asks")
}

func TestAskingAboutEditsShowsEachDiffAndPassesOnTheReason(t *testing.T) {
	p := newProject(t)
	p.write("f", "old\n")
	model := scripted.New(replace("old", "edited"), write("g"), scripted.Call("delete_file", `{"path":"f"}`), scripted.Say("ok"))
	session := p.open(with(model), zettcode.WithAsk("Edit")).Session()
	var diffs []string
	for event := range session.Stream(t.Context(), "go") {
		if request, ok := event.(messages.ApprovalRequested); ok {
			diffs = append(diffs, filepath.Base(request.Path)+" "+request.Diff)
			check(t, session.Respond(messages.Response{ID: request.ID, Reason: "use h instead"}))
		}
	}
	holds(t, diffs[0], "f ", "-old\n+edited")
	holds(t, diffs[1], "g ", "+new")
	holds(t, diffs[2], "f ", "-old")
	holds(t, texts(lastRequest(model), messages.RoleTool)[0], "says: use h instead")
	equal(t, "files", p.read("f")+p.read("g"), "old\n")
}

func TestAnOfferedRuleIsSavedForTheWorkspaceAndCanBeRemoved(t *testing.T) {
	outsideTemp(t)
	p := newProject(t)
	calls := append(shells("touch a | cat", "touch b; ls", "rm a"), write("~/notes/a"), write("~/notes/deep/b"))
	var offers []string
	accepting := zettcode.WithApprovalHandler(func(_ context.Context, approval messages.Approval) messages.Decision {
		offers = append(offers, fmt.Sprint(approval.Rules))
		return messages.AllowAlways
	})
	outcomes(t, p, calls, zettcode.WithPermission(zettcode.Ask), accepting)
	equal(t, "offers", strings.Join(offers, " "), "[Bash(touch *) Bash(@readonly)] [] [Edit(~/notes/**)]")

	again, _ := outcomes(t, p, calls, zettcode.WithPermission(zettcode.Ask))
	equal(t, "in a later client", again, "runs runs asks runs runs")
	elsewhere, results := outcomes(t, project{t, t.TempDir(), p.store}, calls[:1], zettcode.WithPermission(zettcode.Ask))
	equal(t, "in another workspace", elsewhere, "asks")
	holds(t, results[0], "--allow 'Bash(touch *)'")

	client := p.open(with(echo))
	equal(t, "the first rule", client.Rules()[0], messages.Rule{Action: messages.RuleAllow, Text: "Bash(touch *)", Source: messages.FromWorkspace})
	check(t, client.RemoveRule(client.Rules()[0]))
	after, _ := outcomes(t, p, calls[:1], zettcode.WithPermission(zettcode.Ask))
	equal(t, "without it", after, "asks")
}

func TestRulesOfTheSettingsFile(t *testing.T) {
	p, path := newProject(t), filepath.Join(t.TempDir(), "config.toml")
	const model = "[[models]]\nmodel = 'm'\nbase_url = 'http://127.0.0.1:1/v1'\n"
	check(t, os.WriteFile(path, []byte(model+"[permissions]\ndeny = [\n  'Read(a)', # why\n  'Bash(rm',\n]\n"), 0o600))
	_, err := p.try(zettcode.WithConfigPath(path))
	holds(t, fmt.Sprint(err), path+`:7: permissions.deny: the rule "Bash(rm"`)
	_, err = p.try(with(echo), zettcode.WithDeny("Bsh(rm *)"))
	holds(t, fmt.Sprint(err), "Did you mean Bash?")

	check(t, os.WriteFile(path, []byte(model+"[permissions]\ndeny = [\n  'Read(a)', # why\n  'Read(b)',\n]\ndirectories = ['beside']\n"), 0o600))
	client := p.open(zettcode.WithConfigPath(path), zettcode.WithAllow("Bash(ls)"))
	equal(t, "rules", fmt.Sprint(client.Rules()), "[{deny Read(a) settings} {deny Read(b) settings} {allow Bash(ls) client} {directory "+filepath.Dir(path)+"/beside settings}]")
	rules := client.Rules()
	check(t, errors.Join(client.RemoveRule(rules[1]), client.RemoveRule(rules[2]), client.RemoveRule(rules[3]),
		client.AddRule(messages.Rule{Action: messages.RuleAsk, Text: "Edit", Source: messages.FromSettings})))
	equal(t, "the file", string(must(os.ReadFile(path))), model+"[permissions]\ndeny = [\n  'Read(a)', # why\n]\ndirectories = []\nask = ['Edit']\n")
	equal(t, "rules", fmt.Sprint(client.Rules()), "[{deny Read(a) settings} {ask Edit settings}]")
	holds(t, fmt.Sprint(client.RemoveRule(rules[1]), client.AddRule(messages.Rule{Action: "allow", Text: "Bash(", Source: "workspace"})), "There is no rule", "NAME(PATTERN)")
}

func TestADestructiveToolAsksUnlessARuleAllowsIt(t *testing.T) {
	tool := zettcode.WithTools(declaring(tools.Acts, tools.Call{Destructive: true}))
	var got []string
	for _, options := range [][]zettcode.Option{
		{zettcode.WithPermission(zettcode.Deny)}, {zettcode.WithPermission(zettcode.Safe)}, {},
		{zettcode.WithPermission(zettcode.Ask), zettcode.WithAllow("own")}, {zettcode.WithDeny("own")},
	} {
		word, _ := outcomes(t, newProject(t), []scripted.Reply{scripted.Call("own", "{}")}, append(options, tool)...)
		got = append(got, word)
	}
	equal(t, "outcomes", strings.Join(got, " "), "denied asks runs runs denied")
}

func TestAHostIsAskedAboutOnceAndRulesDecideWithoutAsking(t *testing.T) {
	fetch := tools.Define("fetch", "Connects.", tools.Reads, func(_ string, args struct{ Host string }) (tools.Call, error) {
		return tools.Call{Hosts: []string{args.Host}, Run: func(context.Context, *tools.Env) (tools.Result, error) { return tools.Result{Text: "reached"}, nil }}, nil
	})
	var calls []scripted.Reply
	for host := range strings.FieldsSeq("yes.test yes.test no.test no.test a.ruled.test bad.ruled.test") {
		calls = append(calls, scripted.Call("fetch", `{"Host":"`+host+`"}`))
	}
	var asked []string
	_, results := outcomes(t, newProject(t), calls, zettcode.WithTools(fetch), zettcode.WithPermission(zettcode.Safe),
		zettcode.WithAllow("Network(*.ruled.test)"), zettcode.WithDeny("Network(bad.ruled.test)"),
		zettcode.WithApprovalHandler(func(_ context.Context, approval messages.Approval) messages.Decision {
			asked = append(asked, approval.Rules...)
			return map[string]messages.Decision{"yes.test": messages.Allow}[approval.Host]
		}))
	equal(t, "asked", strings.Join(asked, " "), "Network(yes.test) Network(no.test)")
	for i, want := range []string{"reached", "reached", "did not approve", "did not approve", "reached", "denies this"} {
		holds(t, results[i], want)
	}
}

func TestAYesCoversOnlyWhatTheUserWasTold(t *testing.T) {
	p := newProject(t)
	link := filepath.Join(p.dir, "link")
	p.write(".git/info/keep", "")
	p.write(".git/hooks/keep", "")
	check(t, os.Symlink(".git/info", link))
	asked := 0
	outcomes(t, p, []scripted.Reply{write("link/f")}, zettcode.WithPermission(zettcode.Ask),
		zettcode.WithApprovalHandler(func(_ context.Context, approval messages.Approval) messages.Decision {
			if asked++; strings.Contains(approval.Reason, "hooks") {
				return messages.Deny
			}
			check(t, errors.Join(os.Remove(link), os.Symlink(".git/hooks", link)))
			return messages.Allow
		}))
	equal(t, "approvals, and the hook", fmt.Sprint(asked, p.read(".git/hooks/f")), "2")
}

func TestOneHandlerRunsAtATime(t *testing.T) {
	var running, overlaps atomic.Int32
	release := make(chan struct{})
	session := newProject(t).open(with(scripted.New(shell("true"), shell("false"), scripted.Say("ok"))), zettcode.WithPermission(zettcode.Ask),
		zettcode.WithApprovalHandler(func(context.Context, messages.Approval) messages.Decision {
			overlaps.Add(running.Add(1) - 1)
			defer running.Add(-1)
			<-release
			return messages.Allow
		})).Session()
	for event := range session.Stream(t.Context(), "go") {
		switch request, _ := event.(messages.ApprovalRequested); request.Command {
		case "true":
			eventually(t, "the first handler", func() bool { return running.Load() == 1 })
			check(t, request.Answer(messages.Allow))
		case "false":
			// A write to the store gives a second handler the time to start, if it would.
			check(t, session.Rename("a moment"))
			close(release)
		}
	}
	equal(t, "overlaps", overlaps.Load(), 0)
}

func TestTheCommandsOfAReplyRunInOrder(t *testing.T) {
	p := newProject(t)
	p.write("f", "one\n")
	// The first waits a moment for the last, which must not come.
	reply := shell("for i in $(seq 30); do test -e last || sleep 0.01; done; sed -i s/one/two/ f").
		And("grep", `{"pattern":"two"}`).And("run_shell", commandJSON("cat f")).And("run_shell", commandJSON("sed -i s/two/three/ f; touch last"))
	_, results := outcomes(t, p, []scripted.Reply{reply})
	holds(t, results[1], "two")
	equal(t, "read and written", results[2]+p.read("f"), "two\nthree\n")
}

func TestCommandsThatOnlyReadOrSaySoRunAtOnce(t *testing.T) {
	p := newProject(t)
	check(t, exec.Command("mkfifo", filepath.Join(p.dir, "pipe")).Run())
	// The first ends only once the second has, and the third has written to it.
	reply := shell("cat pipe").And("run_shell", commandJSON("sleep 0; echo early")).
		And("run_shell", `{"command":"until test -e go; do sleep 0.01; done; echo met > pipe","concurrent":true}`)
	model := scripted.New(reply, scripted.Say("ok"))
	for event := range p.open(with(model)).Stream(t.Context(), "go") {
		if result, ok := event.(messages.ToolFinished); ok && result.Text == "early\n" {
			p.write("go", "")
		}
	}
	equal(t, "the first", texts(lastRequest(model), messages.RoleTool)[0], "met\n")
}

func TestHiddenDirectoriesOfTheHomeOpenOnlyByName(t *testing.T) {
	home := project{TB: t, dir: outsideTemp(t)}
	for _, name := range []string{".added/f", ".config/app/f", ".config/gh/hosts.yml", ".unknown/f", ".bashrc"} {
		home.write(name, "needle\n")
	}
	read := func(path string) scripted.Reply { return scripted.Call("read_file", fmt.Sprintf(`{"path":%q}`, path)) }
	got, results := outcomes(t, newProject(t), []scripted.Reply{
		scripted.Call("grep", `{"pattern":"needle","path":"~/.config"}`), scripted.Call("grep", `{"pattern":"needle","path":"~/.added"}`),
		read("~/.added/f"), read("~/.config/app/f"), read("~/.bashrc"), write("~/.bashrc"),
		read("~/.unknown/f"), read("~/.config/gh/hosts.yml"), write("~/.config/git/config"),
	}, zettcode.WithPermission(zettcode.Ask), zettcode.WithDirectories("~/.added"), zettcode.WithAllow("Read(~/**)", "Edit(~/.config/**)", "Edit(~/.bashrc)"))
	equal(t, "outcomes", got, "runs runs runs runs runs runs asks asks asks")
	if !strings.Contains(results[0], "app") || strings.Contains(results[0], "hosts.yml") || !strings.Contains(results[1], "needle") {
		t.Error(results[:2])
	}
}
