//go:build unix

package sandbox

import (
	"os"
	"strings"
	"testing"

	"mvdan.cc/sh/v3/syntax"
)

var harmless = []string{
	"git diff | grep a", "ls -la", "cat file && echo done; pwd", "git status --short", "git log --oneline -5 HEAD~1", "git --no-pager show --stat",
	"git branch -a", "git blame -L1,2 file", `grep -rn "a\|b$" . --include='*.go' 2>/dev/null`, "rg -n -A3 foo sub", "find . -name '*.go' -type f -mtime -7",
	"sed -n '10,20p' file", "wc -l sub/*.txt", "sort -k2 -n file | uniq -c | head -n 3", "cd sub && ls", "(cat file; { ls; }) 2>&1 | tail -5",
	"tr a b < file", "cat ../notes # a comment", "cd sub && git log", `l\s`, "sleep 0.5; echo done", "date +%F", "sed 's/a/b/g' file", "",
}

var doubtful = []string{
	"ls && touch x", "cat $(echo file)", "find -delete", "git -c core.pager=x log", "sort -o x file",
	// Syntax.
	"ls 'unclosed", "ls > x", "ls >> x", "ls &> x", "ls >& x", "ls <> x", "ls {x}>/dev/null", "ls &", "cat `ls`", "cat <(ls)", "echo $HOME", `echo "$x"`, "echo $((x))", `echo "$[x]"`,
	"PATH=. ls", "x=1", "ls() { :; }; ls", "for x in a; do ls; done", "cat <<E\n$(touch x)\nE", "./ls", "ls # \\\ntouch x", "ls\rtouch x", "> x",
	`sort $'\x2do' x`, `sort "-"o x`, `sort \-o x`, "sort {-o,x}", "cat < /dev/tcp/host.invalid/1", strings.Repeat("ls;", 5000),
	// Programs.
	"sort -no x", "sort --out=x", "sort --compress-program=x", "uniq file x", "uniq - x", "uniq -- -c -d", "uniq sub/*", "sed -i s/a/b/ file", "sed -n 'w x' file",
	"sed -n 1p -i file", "find . -exec ls ;", "find . -fprint x", "rg --pre x a", "rg -z a", "git diff --output=x", "git branch x", "git branch -d x", "git stash",
	"git -C sub log", "git blame -nS../.netrc file", "cd nested && git log", "cd .. && git log", "date 01010000", "date -s now", "sed s/a/b/e file", "sed -e p -e 'w x' file", "env touch x", "printf -v PATH .", "test -v 'a[$(touch x)]'", "cd flags && sort *",
	// Credentials.
	"cat ~/.netrc", "cat ../.ssh/id_test", "cat key", "cat k*", "cat ke?", "cat k[e]y", "cat ../.n*", "cat .*/.netrc", "tr a b < key", "cd up && cat .netrc", "cd ..", "cd", "cd -",
	"grep -r a ..", "grep -R a .", "cd up; grep -r a", "cd up && grep -r -A 3 a", "cd up && rg --glob x a", "rg a /", "grep -f../.netrc file", "wc --files0-from=key", "git diff ../.netrc file", "git diff .. sub",
	"cat /proc/self/environ", "cat /proc/self/cwd/key", "cat /dev/fd/../cwd/key",
}

func readOnlyMachine(t testing.TB) machine {
	m := newMachine(t)
	t.Setenv("CDPATH", "")
	for _, name := range []string{"sub/a.txt", "sub/b.txt", "flags/-ox", "nested/.git/config"} {
		write(t, m.workspace+"/"+name, "a\n")
	}
	link(t, "../.ssh/id_test", m.workspace+"/key")
	link(t, "..", m.workspace+"/up")
	return m
}

func TestReadOnly(t *testing.T) {
	policy := readOnlyMachine(t).policy()
	for _, script := range harmless {
		if !ReadOnly(script, policy) {
			t.Errorf("%q asks", script)
		}
	}
	for _, script := range doubtful {
		if ReadOnly(script, policy) {
			t.Errorf("%.80q runs", script)
		}
	}
}

func TestReadOnlyDistrustsWhatTheModelCanWrite(t *testing.T) {
	m := readOnlyMachine(t)
	write(t, m.workspace+"/HEAD", "ref: refs/heads/main\n")
	write(t, m.workspace+"/bin/ls", "")
	_ = os.Chmod(m.workspace+"/bin/ls", 0o755)
	t.Setenv("PATH", m.workspace+"/bin:"+os.Getenv("PATH"))
	for script, want := range map[string]bool{"git log": false, "ls": false, "cat file": true} {
		if ReadOnly(script, m.policy()) != want {
			t.Errorf("%q: want %v", script, want)
		}
	}
}

func TestGitInADotfilesRepositoryIsNotReadOnly(t *testing.T) {
	m := newMachine(t)
	m.shell(t, "git init -q ..")
	if ReadOnly("git log -p", m.policy()) {
		t.Error("git may print the credentials that the home directory's repository tracks")
	}
}

func FuzzReadOnly(f *testing.F) {
	for _, script := range append(harmless, doubtful...) {
		f.Add(script)
	}
	policy := readOnlyMachine(f).policy()
	f.Fuzz(func(t *testing.T, script string) {
		if !ReadOnly(script, policy) {
			return
		}
		if ReadOnly(script+"\ntouch x", policy) {
			t.Errorf("%q hides a command after it", script)
		}
		syntax.Walk(must(syntax.NewParser().Parse(strings.NewReader(script), "")), func(node syntax.Node) bool {
			switch node := node.(type) {
			case *syntax.CmdSubst, *syntax.ProcSubst, *syntax.ParamExp, *syntax.ArithmExp, *syntax.Assign, *syntax.FuncDecl:
				t.Errorf("%q holds a %T", script, node)
			case *syntax.CallExpr:
				if _, known := programNamed(strings.NewReplacer(`\`, "", `"`, "", "'", "").Replace(script[node.Args[0].Pos().Offset():node.Args[0].End().Offset()])); !known {
					t.Errorf("%q runs another program", script)
				}
			}
			return true
		})
	})
}
