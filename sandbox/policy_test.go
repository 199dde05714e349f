//go:build unix

package sandbox

import (
	"errors"
	"os"
	"os/exec"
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

		m.outside + "/file": {free, outside}, m.workspace + "2/x": {free, outside}, "../notes": {free, outside}, m.home + "/.sshx": {free, outside},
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
		"notes": {}, ".bashrc": {free, guarded}, ".zshrc": {free, guarded}, ".config/fish/config.fish": {free, guarded},
		".zettcode/mcp.json": {free, guarded}, ".ssh/authorized_keys": {credential, credential},
	})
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
	missing := backend{name: "first", prepare: func(*Policy) (confiner, error) { return nil, errors.New("is not installed") }}
	broken := backend{name: "second", prepare: func(*Policy) (confiner, error) {
		return func(cmd *exec.Cmd, _ view) error {
			wrap(cmd, "/bin/sh", []string{"-c", "echo no namespaces >&2; exit 1"})
			return cmd.Start()
		}, nil
	}}
	working := backend{name: "third", prepare: func(*Policy) (confiner, error) { return func(cmd *exec.Cmd, _ view) error { return cmd.Start() }, nil }}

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
	jail := &Jail{policy: m.policy(), backend: "bubblewrap"}
	for _, c := range [][3]string{
		{"touch /x", "touch: cannot touch '/x': Read-only file system", "a write"},
		{"curl x", "curl: (6) Could not resolve host: x", "the network"},
		{"docker ps", "dial unix /made/up.sock: socket: operation not permitted", "unix socket"},
		{"cat ~/.ssh/id_test", "No such file or directory", m.home + "/.ssh"},
		{"x", "open /y: permission denied", "may have blocked"},
		{"cat ~/.kube/config", "No such file or directory", ""},
		{"grep x " + m.home + "/.zettcode/sessions/output/long", "", ""},
		{"go test", "--- FAIL: TestX", ""},
	} {
		if got := jail.explain(c[0], c[1], true); !strings.Contains(got, c[2]) || c[2] == "" && got != "" {
			t.Errorf("%s: got %q, want %q", c[0], got, c[2])
		}
	}
}

func TestSeatbeltProfile(t *testing.T) {
	m := newMachine(t)
	m.workspace = m.home + `/a") (allow default) ("`
	write(t, m.workspace+"/.git/config", "")
	args := seatbeltArgs(m.policy(), m.policy().resolved().view(Limits{}))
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

	options := m.options()
	options.Network = true
	if args := seatbeltArgs(NewPolicy(options), view{}); !strings.Contains(args[len(args)-2], "(allow network-outbound (remote ip)") {
		t.Error("the network stays closed")
	}
}

func TestWithTheNetworkDownloadsGoToCachesOfTheirOwn(t *testing.T) {
	m := newMachine(t)
	options := m.options()
	options.Network = true
	write(t, m.home+"/go.env", "GOPROXY=https://mirror.invalid\n")
	write(t, m.home+"/.cargo/config.toml", "settings")
	write(t, options.Caches+"/made", "")
	env := NewPolicy(options).buildEnvironment([]string{"GOENV=" + m.home + "/go.env", "GOCACHE=/users/own"})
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
