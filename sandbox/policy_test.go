//go:build unix

package sandbox

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/zettcode/zettcode/internal/safefile"
)

const (
	free       = ""
	credential = "may hold credentials"
	outside    = "is outside the workspace"
	guarded    = "is protected"
)

// expect checks the reasons to ask before a read and before a write of each path.
func expect(t *testing.T, policy *Policy, cases map[string][2]string) {
	t.Helper()
	for path, want := range cases {
		for i, got := range []string{policy.CheckRead(path), policy.CheckWrite(path)} {
			if !strings.Contains(got, want[i]) || want[i] == free && got != free {
				t.Errorf("%s of %s: got %q, want %q", []string{"read", "write"}[i], path, got, want[i])
			}
		}
	}
}

func TestFileToolsAsk(t *testing.T) {
	m := newMachine(t)
	t.Setenv("KUBECONFIG", m.workspace+"/cluster.yaml:/dev/null")
	write(t, m.outside+"/dotfiles/kube/config", secret)
	write(t, m.workspace+"/shared/agents/skill", "")
	for path, target := range map[string]string{
		m.workspace + "/out": m.outside, m.workspace + "/key": "../.ssh/id_test", m.workspace + "/dangling": m.outside + "/new",
		m.workspace + "/inner": "file", m.workspace + "/loop": "loop", m.workspace + "/.agents": "shared/agents",
		m.home + "/.kube": m.outside + "/dotfiles/kube", m.home + "/.ssh/linked": m.outside + "/file", m.outside + "/in": m.workspace + "/file",
		m.workspace + "/.zettcode": m.home + "/.aws/credentials",
	} {
		link(t, target, path)
	}
	expect(t, m.policy(), map[string][2]string{
		"file": {}, "new/dir/file": {}, "inner": {}, ".gitignore": {}, ".github/x": {}, ".bashrc": {}, m.temporary + "/x": {}, "/tmp/x": {},

		m.outside + "/file": {free, outside}, m.workspace + "2/x": {free, outside}, "../notes": {free, outside}, m.home + "/.sshx": {credential, outside},
		"out/file": {free, outside}, "out/../x": {free, outside}, "dangling": {free, outside}, m.outside + "/in": {free, outside},
		m.home + "/.zettcode/sessions/output/long": {free, outside}, m.home + "/.zettcode/caches/x": {free, outside},
		"/dev/null": {free, outside}, "loop": {"unknown", "unknown"},

		".git": {free, guarded}, ".git/hooks/pre-commit": {free, guarded}, "sub/.GIT/config": {free, guarded},
		"sub/.zettcode/mcp.json": {free, guarded}, ".agents/skill": {free, guarded}, "shared/agents/skill": {free, guarded},

		"key": {credential, credential}, "../.ssh": {credential, credential}, "../.gnupg/not-there": {credential, credential},
		"../.aws/credentials": {credential, credential}, "../.ssh/linked": {credential, outside}, "cluster.yaml": {credential, credential},
		"out/dotfiles/kube/config": {credential, credential}, "../.zettcode/config.toml": {credential, credential},
		"../.zettcode/sessions/store": {credential, credential}, "/proc/self/environ": {credential, credential},
	})
}

func TestAddedDirectoriesCountAsTheWorkspace(t *testing.T) {
	m := newMachine(t)
	policy, added := m.policy(), []string{m.outside, m.home, m.home + "/.ssh/sub", m.home + "/.zettcode/sessions/output"}
	for path, want := range map[string]string{
		m.outside + "/new": free, "../notes": free, m.root + "/x": outside, m.outside + "/sub/.git/config": guarded, m.outside + "/.git/HEAD": guarded,
		"../.bashrc": guarded, "../.ssh/sub/x": credential, "../.zettcode/sessions/output/x": outside,
	} {
		if got := policy.CheckWriteIn(added, path); !strings.Contains(got, want) || want == free && got != free {
			t.Errorf("%s: got %q, want %q", path, got, want)
		}
	}
	expect(t, policy, map[string][2]string{m.outside + "/new": {free, outside}})
}

func TestTheHomeDirectoryAsWorkspace(t *testing.T) {
	m := newMachine(t)
	m.workspace = m.home
	expect(t, m.policy(), map[string][2]string{
		"notes": {}, ".bashrc": {credential, guarded}, ".zshrc": {credential, guarded}, ".config/fish/config.fish": {credential, guarded},
		".unknown": {credential, credential}, ".zettcode/mcp.json": {credential, guarded}, ".ssh/authorized_keys": {credential, credential},
	})
}

func TestHiddenFilesOfTheHomeDirectoryAskUnlessHarmless(t *testing.T) {
	m := newMachine(t)
	m.workspace = m.home + "/.config/editor"
	write(t, m.home+"/.config/tool/login", secret)
	link(t, m.home+"/.config/tool/login", m.outside+"/link")
	write(t, m.workspace+"/file", "")
	policy, asks, open := m.policy(), [2]string{credential, outside}, [2]string{free, outside}
	cases := map[string][2]string{"file": {}, ".hidden": {}, m.outside + "/link": asks}
	for _, name := range []string{".gemini/oauth_creds.json", ".s3cfg", ".m2/settings.xml", ".bash_history", ".cargo/credentials.toml"} {
		cases[m.home+"/"+name] = [2]string{credential, credential}
	}
	for _, name := range []string{".never-heard-of", ".config/tool/login", ".cargo/registry-tokens", "Library/Mail/x"} {
		cases[m.home+"/"+name] = asks
	}
	for _, name := range []string{".cargo/registry/src/lib.rs", ".m2/repository/a.pom", ".agents/skills/a/SKILL.md", "other/.env", "go/pkg/mod/x"} {
		cases[m.home+"/"+name] = open
	}
	expect(t, policy, cases)

	tool := []string{m.home + "/.config/tool"}
	login := tool[0] + "/login"
	if reason := policy.CheckReadIn(tool, login) + policy.CheckWriteIn(tool, login); reason != free {
		t.Errorf("in an added directory: %s", reason)
	}
	home := []string{m.home}
	if !policy.Skips(home, home)(login) || policy.Skips(nil, tool)(login) || !policy.Skips(nil, []string{m.home + "/.config"})(m.home+"/.config/gh") {
		t.Error("a search must skip what was not approved by name, and every credential")
	}
	if ReadOnly("cat "+login, policy) || ReadOnly("grep -r x "+tool[0], policy) || !ReadOnly("cat "+m.home+"/.cargo/registry/x", policy) {
		t.Error("commands are judged otherwise than the file tools")
	}
}

func TestAHomeInTheTemporaryDirectoryIsNotTemporary(t *testing.T) {
	m := newMachineIn(t, "/tmp")
	expect(t, m.policy(), map[string][2]string{"file": {}, m.outside + "/file": {}, "../notes": {free, outside}, "../.netrc": {credential, credential}})
}

func TestAWideTMPDIROpensNothing(t *testing.T) {
	m := newMachine(t)
	for _, dir := range []string{"/", m.home, "relative"} {
		t.Setenv("TMPDIR", dir)
		expect(t, m.policy(), map[string][2]string{"../notes": {free, outside}, m.outside: {free, outside}})
	}
}

func TestAWorkspaceInsideOurOwnDirectoryIsWritable(t *testing.T) {
	m := newMachine(t)
	m.workspace = m.home + "/.zettcode/sessions/task"
	expect(t, m.policy(), map[string][2]string{"file": {}, "../store": {credential, credential}})
}

func TestFindRepository(t *testing.T) {
	m := newMachine(t)
	m.shell(t, initRepository+`; git worktree add -q ../linked; mkdir -p sub ../forged ../plain module .git/modules/module
		cp ../linked/.git ../forged/.git; echo "gitdir: ../.git/modules/module" > module/.git
		mkdir ../thief; echo "gitdir: ../project/.git/modules/module" > ../thief/.git; git init -q ..`)
	git := m.workspace + "/.git"
	for workspace, want := range map[string][2]string{
		"project": {git, git}, "project/sub": {git, git}, "linked": {git + "/worktrees/linked", git},
		"project/module": {git + "/modules/module", git + "/modules/module"},
		"plain":          {m.home + "/plain/.git", m.home + "/plain/.git"}, "forged": {}, "thief": {},
	} {
		if got := findRepository(filepath.Join(m.home, workspace), m.home); [2]string{got.GitDir, got.CommonDir} != want {
			t.Errorf("%s: got %+v", workspace, got)
		}
	}
}

func TestProbeSaysWhy(t *testing.T) {
	policy := newMachine(t).policy()
	missing := backend{"first", func(*Policy) (confinement, error) { return confinement{}, errors.New("is not installed") }}
	broken := backend{"second", func(*Policy) (confinement, error) {
		return confinement{start: func(l launch) error {
			wrap(l.cmd, "/bin/sh", []string{"-c", "echo no namespaces >&2; exit 1"})
			return l.cmd.Start()
		}}, nil
	}}
	working := backend{"third", func(*Policy) (confinement, error) {
		return confinement{start: func(l launch) error { return l.cmd.Start() }}, nil
	}}

	const reasons = "since first is not installed and second does not work here (no namespaces)"
	if jail := probe(policy, missing, broken, working); !jail.Confines() || jail.Backend() != "third" || !strings.Contains(jail.Why(), reasons) {
		t.Errorf("%s: %s", jail.Backend(), jail.Why())
	}
	if jail := probe(policy, missing, broken); jail.Confines() || jail.Backend() != "none" || !strings.Contains(jail.Why(), reasons) {
		t.Errorf("%s: %s", jail.Backend(), jail.Why())
	}
}

func TestBlockedCommandsAreExplained(t *testing.T) {
	m := newMachine(t)
	jail := &Jail{policy: m.policy(), backend: "bubblewrap", confinement: confinement{loopback: true, proxy: true}}
	for _, c := range [][3]string{
		{"touch /x", "touch: cannot touch '/x': Read-only file system", "a write"},
		{"curl x", "curl: (6) Could not resolve host: x", "the network"},
		{"curl localhost:1", "Connection refused", "private network"},
		{"docker ps", "dial unix /made/up.sock: socket: operation not permitted", "unix socket"},
		{"cat ~/.ssh/id_test", "No such file or directory", m.home + "/.ssh"},
		{"x", "open /y: permission denied", "may have blocked"},
		{"cat ~/.kube/config", "No such file or directory", ""},
		{"grep x " + m.home + "/.zettcode/sessions/output/long", "", ""},
		{"go test", "--- FAIL: TestX", ""},
	} {
		if got := jail.explain(c[0], c[1], true, Limits{}); !strings.Contains(got, c[2]) || c[2] == "" && got != "" {
			t.Errorf("%s: got %q, want %q", c[0], got, c[2])
		}
	}
}

func TestSeatbeltProfile(t *testing.T) {
	m := newMachine(t)
	m.workspace = m.home + `/a") (allow default) ("`
	write(t, m.workspace+"/.git/config", "")
	args := seatbeltArgs(m.policy().resolved().view(Limits{}), "")
	profile := args[len(args)-2]
	if strings.Contains(profile, "allow default") || strings.Contains(profile, "network") || strings.Count(profile, "(") != strings.Count(profile, ")") {
		t.Fatal(profile)
	}
	for _, parameter := range slices.DeleteFunc(args[:len(args)-3], func(arg string) bool { return arg == "-D" }) {
		name, path, _ := strings.Cut(parameter, "=")
		profile = strings.ReplaceAll(profile, `(param "`+name+`")`, path)
	}
	for _, inOrder := range [][]string{
		{"(deny default)", "(allow file-read* file-write* (subpath " + m.workspace + "))", "(deny file-write* (subpath " + m.workspace + "/.git/commondir))"},
		{"(allow file-read*)", "(deny file-read* file-write* (subpath " + m.home + "/.ssh))"},
		{"(deny file-read* file-write* (subpath " + m.home + "/.zettcode/sessions))", "(allow file-read* (subpath " + m.home + "/.zettcode/sessions/output))"},
		{"(subpath " + m.workspace + "/.git))", "(deny file-write-unlink (literal " + m.workspace + "/.git))"},
	} {
		rest := profile
		for _, rule := range inOrder {
			var found bool
			_, rest, found = strings.Cut(rest, rule)
			if !found {
				t.Fatalf("%s is missing or too early in\n%s", rule, profile)
			}
		}
	}
}

// A stand-in for sandbox-exec prints its profile, and confines nothing.
func TestSeatbeltAllowsOnlyThePortOfTheProxy(t *testing.T) {
	m := newMachine(t)
	program := m.outside + "/sandbox-exec"
	write(t, program, `#!/bin/sh
while [ "$1" != -p ]; do shift; done; echo "$2" | grep -E 'network|trustd|grade'; shift 3; exec "$@"`)
	_ = os.Chmod(program, 0o755)
	profileAnd := func(options Options, script string) string {
		policy := NewPolicy(options)
		output, _ := run(t, newRunner(t), Command{Script: script, Dir: m.workspace, Jail: &Jail{policy: policy, confinement: seatbeltWith(program, policy)}})
		return output
	}
	output := profileAnd(m.options(), `port=${HTTPS_PROXY##*:}; echo "port $port"; exec 3<>/dev/tcp/127.0.0.1/$port; printf 'CONNECT a.test:443 HTTP/1.0\r\n\r\n' >&3; cat <&3`)
	_, port, _ := strings.Cut(output, "port ")
	port, _, _ = strings.Cut(port, "\n")
	for _, want := range []string{`(allow network-outbound (remote tcp "localhost:` + port + `"))`, "com.apple.trustd.agent", "kern.grade_cputype", "403", "Network(a.test)"} {
		if !strings.Contains(output, want) || strings.Count(output, "(allow network") != 1 {
			t.Errorf("%s is missing in\n%s", want, output)
		}
	}
	options := m.options()
	options.Network = true
	if !strings.Contains(profileAnd(options, "true"), "(allow network-outbound (remote ip)") {
		t.Error("the network stays closed")
	}
}

func TestNpmGetsTheRegistriesAndNoToken(t *testing.T) {
	m := newMachine(t)
	write(t, m.home+"/.npmrc", "registry = https://a.test/\n//a.test/:_authToken="+secret+"\n@b:registry=https://b.test\n@c:registry=https://me:"+secret+"@c.test\n")
	write(t, m.options().Caches+"/made", "")
	env := m.policy().resolved().buildEnvironment(nil, true)
	if got := string(must(os.ReadFile(lookup(env, "NPM_CONFIG_USERCONFIG")))); got != "registry=https://a.test/\n@b:registry=https://b.test\n" {
		t.Errorf("got %q", got)
	}
}

func TestWithTheNetworkDownloadsGoToCachesOfTheirOwn(t *testing.T) {
	m := newMachine(t)
	options := m.options()
	options.Network = true
	write(t, m.home+"/go.env", "GOPROXY=https://mirror.invalid\n")
	write(t, m.home+"/.cargo/config.toml", "settings")
	write(t, options.Caches+"/made", "")
	env := NewPolicy(options).resolved().buildEnvironment([]string{"GOENV=" + m.home + "/go.env", "GOCACHE=/users/own"}, true)
	if lookup(env, "GOPROXY") != "file://"+m.home+"/go/pkg/mod/cache/download,https://mirror.invalid" || !safefile.Within(lookup(env, "GOMODCACHE"), options.Caches) ||
		!safefile.Within(lookup(env, "GOCACHE"), options.Caches) || string(must(os.ReadFile(lookup(env, "CARGO_HOME")+"/config.toml"))) != "settings" {
		t.Errorf("got %q", env)
	}
}

func BenchmarkIsCredential(b *testing.B) {
	m := newMachine(b)
	policy, path := m.policy(), m.workspace+"/internal/store/testdata/file.go"
	for b.Loop() {
		policy.IsCredential(path)
	}
}

func BenchmarkFirstCheck(b *testing.B) {
	m := newMachine(b)
	for b.Loop() {
		m.policy().CheckRead("file")
	}
}

func TestGoDownloadsFollowTheToolchainsDefault(t *testing.T) {
	root := t.TempDir()
	write(t, root+"/go.env", "# defaults\nGOPROXY=https://default.invalid\n")
	env := (&resolvedPolicy{}).goDownloads([]string{"GOROOT=" + root, "GOENV=" + root + "/none"})
	if !strings.HasSuffix(lookup(env, "GOPROXY"), ",https://default.invalid") {
		t.Error(env)
	}
}
