//go:build unix

package walk

import (
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// sh runs a script with a home of its own.
func sh(t *testing.T, home, dir, script string) string {
	command := exec.Command("sh", "-ec", script)
	command.Dir, command.Env = dir, []string{"HOME=" + home, "GIT_CONFIG_NOSYSTEM=1", "PATH=" + os.Getenv("PATH")}
	output, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v: %s", script, err, output)
	}
	return string(output)
}

func TestFollowsGitsConfig(t *testing.T) {
	const include = `git config -f ~/more core.excludesFile '~/rules'; git config --global `
	for name, c := range map[string]struct {
		script  string
		ignores bool
	}{
		"repository":     {`git config core.excludesFile ~/rules`, true},
		"relative":       {`git config core.excludesFile ../../rules`, true},
		"overridden":     {`git config --global core.excludesFile ~/rules; git config core.excludesFile ""`, false},
		"worktree":       {`git config extensions.worktreeConfig true; git config --worktree core.excludesFile ~/rules`, true},
		"syntax":         {`printf '[CORE] ; note\n\tbare = false\n\tExcludesFile = "~/ru"\\\nles  # note\n' >> .git/config`, true},
		"gitdir":         {include + `'includeIf.gitdir:~/work/.path' more`, true},
		"gitdir, inside": {include + `'includeIf.gitdir:wor[k]/repo/.path' more`, true},
		"gitdir, beside": {include + `'includeIf.gitdir:./work/.path' '~/more'`, true},
		"gitdir, other":  {include + `'includeIf.gitdir:~/WORK/.path' more`, false},
		"gitdir/i":       {include + `'includeIf.gitdir/i:~/WORK/.path' more`, true},
		"branch":         {include + `includeIf.onbranch:topic/.path more; git checkout -qb topic/a`, true},
		"other branch":   {include + `includeIf.onbranch:topic/.path more`, false},
		"remote":         {include + `'includeIf.hasconfig:remote.*.url:https://git.invalid/**.path' more; git remote add o https://git.invalid/a/b`, true},
		"other remote":   {include + `'includeIf.hasconfig:remote.*.url:https://git.invalid/**.path' more`, false},
		"linked exclude": {`mkdir -p .git/info; ln -sf ~/rules .git/info/exclude`, true},
		"linked file":    {`ln -s ~/rules ~/link; git config core.excludesFile ~/link`, true},
		"case":           {`printf '*.LOG\n/Sub/[A-C].TXT\n' > .gitignore; git config core.ignorecase true`, true},
		"exact case":     {`echo '*.LOG' > .gitignore; git config core.ignorecase false`, false},
	} {
		home := tree(t, "rules=*.log", "work/repo/a.log", "work/repo/b", "work/repo/sub/c.log", "work/repo/sub/b.txt", "work/repo/sub/d")
		t.Setenv("HOME", home)
		t.Setenv("GIT_CONFIG_GLOBAL", "")
		root := filepath.Join(home, "work", "repo")
		sh(t, home, root, "git init -q; "+c.script)
		for _, dir := range []string{root, filepath.Join(root, "sub")} {
			want := strings.Fields(sh(t, home, dir, "git ls-files --cached --others --exclude-standard"))
			slices.Sort(want)
			if got := listed(t, dir); got != strings.Join(want, "|") || strings.Contains(got, ".log") == c.ignores {
				t.Errorf("%s: got %s, git has %s", name, got, want)
			}
		}
	}
}

func TestASubmoduleHasItsOwnIndexAndRules(t *testing.T) {
	root := tree(t, ".gitignore=lib/\n*.txt", "lib/junk", "lib/mod/.gitignore=*.log\nbuild/", "lib/mod/a.txt", "lib/mod/forced.log", "lib/mod/other.log",
		"lib/mod/build/forced", "lib/mod/build/other")
	home := t.TempDir()
	want := sh(t, home, root, `git init -q; cd lib/mod; git init -q; git add -f .gitignore a.txt forced.log build/forced
		git -c user.name=test -c user.email=test@example.com commit -qm first; cd ../..; git add .gitignore
		git submodule -q add -f ./lib/mod lib/mod >/dev/null; git ls-files --recurse-submodules`)
	if got := listed(t, root); got != strings.Join(strings.Fields(want), "|") || !strings.Contains(got, "forced.log") {
		t.Errorf("got %s, git has %s", got, want)
	}
}

func TestAHostileConfigNeitherRunsNorHangs(t *testing.T) {
	root := tree(t, "a")
	sh(t, t.TempDir(), root, `git init -q; mkfifo .git/pipe
		printf '[core]\nfsmonitor = touch ran\nexcludesFile = .git/pipe\n[include]\npath = config\npath = config\npath = pipe\n[broken "' >> .git/config`)
	if got := listed(t, root) + "|" + listed(t, root); got != "a|a" {
		t.Error(got)
	}
}

func FuzzConfigValueIsReadAsItWasQuoted(f *testing.F) {
	f.Add("[a \"b]\"]\nc = \"d # e\\\n", " my \"#1\"\n\\")
	f.Fuzz(func(t *testing.T, garbage, want string) {
		for name, value := range settingsIn(garbage) {
			if len(value) > max(len(garbage), len("true")) {
				t.Errorf("%s is %q", name, value)
			}
		}
		quoted := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace(want)
		if got := maps.Collect(settingsIn("[Core]\nKey = \"" + quoted + "\" # note\n")); len(got) != 1 || got["core.key"] != want {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}
