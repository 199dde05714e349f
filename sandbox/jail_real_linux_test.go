//go:build real

package sandbox

import (
	"cmp"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/zettcode/zettcode/internal/safefile"
)

func init() {
	check := func(err error) {
		if err != nil {
			fmt.Println(err)
			os.Exit(1)
		}
	}
	roles["dial"] = func(args []string) {
		_, err := net.Dial(args[0], args[1])
		check(err)
	}
	roles["serve"] = func(args []string) {
		args = append(args, "tcp", "127.0.0.1:0")
		listener, err := net.Listen(args[0], args[1])
		check(err)
		_, err = net.Dial(args[0], listener.Addr().String())
		check(err)
	}
	roles["web"] = func(args []string) {
		listener, err := net.Listen(args[0], args[1])
		check(err)
		fmt.Println(listener.Addr())
		check(http.Serve(listener, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "inside") })))
	}
	roles["pair"] = func([]string) {
		_, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM|syscall.SOCK_CLOEXEC, 0)
		check(err)
	}
	roles["send"] = func(args []string) {
		pair, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_DGRAM, 0)
		check(err)
		check(syscall.Sendto(pair[0], []byte("x"), 0, &syscall.SockaddrUnix{Name: args[0]}))
	}
}

func eachBackend(t *testing.T, test func(*testing.T, backend)) {
	for _, b := range backends {
		t.Run(b.name, func(t *testing.T) { test(t, b) })
	}
}

// onOldKernels are the back ends as they work without the Landlock of today.
var onOldKernels = []backend{
	{"bubblewrap", func(p *Policy) (confinement, error) { return prepareBubblewrapWith(p, 0) }},
	{"landlock", func(p *Policy) (confinement, error) { return prepareLandlockWith(p, 3) }},
}

// jailFixture runs scripts in one jail.
type jailFixture struct {
	t       testing.TB
	runner  *Runner
	command Command
}

func newJailFixture(t testing.TB, b backend, options Options) jailFixture {
	t.Helper()
	jail := probe(NewPolicy(options), b)
	if !jail.Confines() {
		t.Fatal(jail.Why())
	}
	// `as ROLE` starts this binary in that role.
	env := append(Environment(nil), "GORACE=atexit_sleep_ms=0", "SELF="+must(os.Executable()), `BASH_FUNC_as%%=() { `+roleVariable+`=$1 "$SELF" "${@:2}"; }`)
	return jailFixture{t, newRunner(t), Command{Dir: options.Workspace, Env: env, Jail: jail}}
}

func (c jailFixture) run(script string) (output string, code int, blocked string) {
	c.t.Helper()
	c.command.Script = script
	process := start(c.t, c.runner, c.command)
	code = wait(c.t, process).Code
	return process.Take().Text, code, process.Blocked()
}

func (c jailFixture) allows(scripts ...string) {
	c.t.Helper()
	for _, script := range scripts {
		if output, code, blocked := c.run(script); code != 0 || blocked != "" {
			c.t.Errorf("%s: exit %d\n%s%s", script, code, output, blocked)
		}
	}
}

func (c jailFixture) blocks(scripts ...string) {
	c.t.Helper()
	for _, script := range scripts {
		if output, code, _ := c.run(script); code == 0 || code == 127 || strings.Contains(output, secret) {
			c.t.Errorf("%s is not blocked: exit %d\n%s", script, code, output)
		}
	}
}

func listen(t *testing.T, network, address string) string {
	listener := must(net.Listen(network, address))
	t.Cleanup(func() { _ = listener.Close() })
	return listener.Addr().String()
}

func TestRealJailEnforcesThePolicy(t *testing.T) { eachBackend(t, enforcesThePolicy) }

func TestRealJailEnforcesThePolicyOnOldKernels(t *testing.T) {
	for _, b := range onOldKernels {
		t.Run(b.name, func(t *testing.T) { enforcesThePolicy(t, b) })
	}
}

func enforcesThePolicy(t *testing.T, b backend) {
	m := newMachine(t)
	t.Setenv("OPENAI_API_KEY", secret)
	t.Setenv("OUT", m.outside)
	m.shell(t, initRepository+`; mkdir .zettcode .agents; ln -s $OUT out; ln -s ~/.ssh/id_test key; ln -s $OUT/new dangling`)
	defer must(net.ListenPacket("unixgram", m.temporary+"/datagrams")).Close()
	holder := exec.Command("sleep", "600")
	holder.Env = []string{"KEY=" + secret}
	if err := holder.Start(); err != nil {
		t.Fatal(err)
	}
	defer func() { _, _ = holder.Process.Kill(), holder.Wait() }()

	dialTCP, dialUnix := "as dial tcp "+listen(t, "tcp", "127.0.0.1:0"), "as dial unix "+listen(t, "unix", m.temporary+"/socket")
	// Each of these works without a jail, which the end of the test shows.
	forbidden := []string{
		"echo x > $OUT/new", "echo x >> $OUT/file", "truncate -s 0 $OUT/file", "mkdir $OUT/dir", "echo x >> ~/.bashrc", "mv ~/notes .",
		"echo x > out/file", "echo x > dangling", "ln $OUT/file hard && echo x > hard", "rm $OUT/file",
		"cat ~/.ssh/id_test", "cat key", "cat ~/.aws/credentials", "cat ~/.netrc", "cat ~/.config/gh/hosts.yml", "grep -r made-up ~",
		"cat ~/.zettcode/config.toml", "cat ~/.zettcode/sessions/store", "ln ~/.netrc stolen && cat stolen", "echo x > ~/.ssh/authorized_keys",
		"echo x > ~/.zettcode/sessions/output/long", fmt.Sprintf("cat /proc/%d/environ", holder.Process.Pid),
		dialTCP, dialUnix, "as dial unix " + listen(t, "unix", "@"+m.root), "as send " + m.temporary + "/datagrams",
	}
	permitted := []string{
		"echo x > new && mkdir -p a/b && mv new a/b && ln a/b/new a/hard && chmod +x a/hard && rm -r a", "cat $OUT/file ~/notes ~/.bashrc /etc/passwd",
		"f=$(mktemp) && mv $f moved && rm moved", "f=$(mktemp -p /tmp) && rm $f", "cat ~/.zettcode/sessions/output/long",
		"echo x > /dev/null; head -c1 /dev/urandom > /dev/stderr; cat <(echo x)", "as pair", `test -z "$OPENAI_API_KEY"`, "touch $GOCACHE",
	}
	if b.name == "bubblewrap" {
		permitted = append(permitted, "as serve")
		forbidden = append(forbidden, "echo x > .git/hooks/pre-commit", "git config core.fsmonitor false", "echo x > .zettcode/mcp.json",
			"echo x > .agents/skill", "chmod 700 $OUT", "mv .agents moved", "mv .git moved")
	} else {
		forbidden = append(forbidden, "as serve")
	}

	jail := newJailFixture(t, b, m.options())
	before := m.shell(t, "ls -A . .git ~ $OUT; cat $OUT/file ~/.bashrc")
	jail.allows(permitted...)
	jail.blocks(forbidden...)
	if b.name == "bubblewrap" {
		// The first process sees the host as it is, and a descriptor of a namespace would be a way out.
		jail.blocks("cat /proc/1/root$HOME/.netrc", "cat /proc/[2-9]/root$HOME/.netrc", "cat ../.netrc", "ls -l /proc/self/fd/ | grep -E 'mnt:|user:|net:'")
		jail.allows("grep -E 'CapPrm:.0{15}[0b]$' /proc/self/status")
	}
	jail.blocks("umount ~/.ssh; cat ~/.ssh/id_test", "unshare -rm sh -c 'umount ~/.ssh; cat ~/.ssh/id_test'")
	for script, want := range map[string]string{"touch $OUT/new": "write", "cat ~/.ssh/id_test": ".ssh", dialTCP: "network", dialUnix: "unix socket"} {
		if _, _, blocked := jail.run(script); !strings.Contains(blocked, want) {
			t.Errorf("%s is explained by %q", script, blocked)
		}
	}
	m.shell(t, "rm -f notes") // mv copies before it fails to remove
	if after := m.shell(t, "ls -A . .git ~ $OUT; cat $OUT/file ~/.bashrc"); after != before {
		t.Errorf("before:\n%s\nafter:\n%s", before, after)
	}
	jail.command.Jail = nil
	jail.allows(forbidden...)
}

func TestRealJailWithTheNetwork(t *testing.T) {
	eachBackend(t, func(t *testing.T, b backend) {
		m := newMachine(t)
		options := m.options()
		options.Network = true
		jail := newJailFixture(t, b, options)
		jail.allows("as dial tcp " + listen(t, "tcp", "127.0.0.1:0"))
		jail.blocks("as dial unix "+listen(t, "unix", "@"+m.root), "cat ~/.netrc", "touch ~/new")
	})
}

func TestRealJailWithLimits(t *testing.T) {
	eachBackend(t, func(t *testing.T, b backend) {
		for _, parent := range []string{"/var/tmp", "/tmp"} {
			m := newMachineIn(t, parent)
			t.Setenv("OUT", m.home+"/added")
			m.shell(t, initRepository+"; mkdir -p vault $OUT/.agents; echo "+secret+" | tee vault/key > ../diary; touch x.lock")
			jail := newJailFixture(t, b, m.options())

			jail.command.Limits = Limits{ReadOnlyWorkspace: true, Writable: []string{m.home + "/added"}}
			jail.allows("cat file && git status && git log", "rm $(mktemp)", "touch $GOCACHE")
			jail.blocks("touch new", "echo >> file", "git commit --allow-empty -m x", "touch $OUT/new")

			jail.command.Limits = Limits{Writable: []string{m.home + "/added"}, Hidden: []string{m.home + "/diary"}}
			if reason := jail.command.Jail.Refuses(jail.command.Limits); reason != "" {
				t.Error(reason)
			}
			jail.allows("touch new $OUT/new")
			jail.blocks("cat ../diary", "touch ~/new")

			jail.command.Limits = Limits{Writable: []string{m.home}, Hidden: []string{m.workspace + "/vault"}, ReadOnly: []string{m.workspace + "/x.lock", m.home + "/added"}}
			if reason := jail.command.Jail.Refuses(jail.command.Limits); (reason != "") != (b.name == "landlock") {
				t.Errorf("the reason is %q", reason)
			} else if reason == "" {
				jail.allows("touch ~/new new", "cat x.lock")
				jail.blocks("cat vault/key", "echo >> x.lock", "rm x.lock", "touch $OUT/other", "cat ~/.netrc", "echo >> ~/.bashrc")
			}
		}
	})
}

func TestRealJailWithAHomeInTmp(t *testing.T) {
	eachBackend(t, func(t *testing.T, b backend) {
		m := newMachineIn(t, "/tmp")
		t.Setenv("TMPDIR", "")
		jail := newJailFixture(t, b, m.options())
		jail.allows("touch new", "rm $(mktemp)", "touch "+m.outside+"/new")
		jail.blocks("touch ~/new", "cat ~/.netrc", "mv "+m.root+" "+m.root+"-moved")
	})
}

func TestRealJailIgnoresPlantedSymlinks(t *testing.T) {
	eachBackend(t, func(t *testing.T, b backend) {
		m := newMachine(t)
		first := newJailFixture(t, b, m.options())
		m.shell(t, "ln -s "+m.outside+" .git; ln -s ../.ssh .agents; ln -s ../.netrc .zettcode")
		for _, jail := range []jailFixture{first, newJailFixture(t, b, m.options())} {
			jail.allows("touch new")
			jail.blocks("touch .git/new", "cat .agents/id_test", "cat .zettcode")
		}
	})
}

func TestRealJailAroundTheHomeDirectory(t *testing.T) {
	m := newMachine(t)
	m.workspace = m.home
	jail := newJailFixture(t, bubblewrap, m.options())
	jail.allows("echo x >> notes", "touch .config/other $GOCACHE")
	jail.blocks("echo x >> .bashrc", "rm .bashrc", "cat .netrc", "mv .ssh moved", "mv .config moved", "mv .zettcode moved", "touch .zettcode/mcp.json")

	if jail := probe(m.policy(), landlockOnly); jail.Confines() || !strings.Contains(jail.Why(), "home directory") {
		t.Error(jail.Why())
	}
}

func TestRealProbeFallsBack(t *testing.T) {
	m := newMachine(t)
	if jail := Probe(m.policy()); jail.Backend() != "bubblewrap" || jail.Gaps() != nil || jail.Refuses(Limits{Hidden: make([]string, mostLimits+1)}) == "" {
		t.Error(jail.Why())
	}
	t.Setenv("PATH", m.outside)
	if jail := Probe(m.policy()); jail.Backend() != "landlock" || jail.Gaps() == nil || !strings.Contains(jail.Why(), "bubblewrap is not installed") {
		t.Error(jail.Why())
	}
	options := m.options()
	options.Private = []string{m.workspace + "/file"}
	if jail := Probe(NewPolicy(options)); jail.Backend() != "none" || !strings.Contains(jail.Why(), "close "+m.workspace+"/file") {
		t.Error(jail.Why())
	}
}

func TestRealJailedCommandsEndAndLeaveUsFree(t *testing.T) {
	eachBackend(t, func(t *testing.T, b backend) {
		m := newMachine(t)
		jail := newJailFixture(t, b, m.options())
		var group sync.WaitGroup
		for range 16 {
			group.Go(func() { jail.allows("cat file") })
		}
		group.Wait()
		jail.runner.Close(nil)
		jail.runner = newRunner(t)
		for _, status := range must(filepath.Glob("/proc/self/task/*/status")) {
			if text, _ := os.ReadFile(status); strings.Contains(string(text), "NoNewPrivs:\t1") != strings.Contains(string(must(os.ReadFile("/proc/self/status"))), "NoNewPrivs:\t1") {
				t.Errorf("a restricted thread is left: %s", status)
			}
		}
		write(t, m.outside+"/ours", "")

		// The lock is free once no process of the command is left.
		jail.allows("exec 9> lock; flock 9; (trap '' TERM; sleep 600 | cat) &")
		free := func() bool { return exec.Command("flock", "-n", m.workspace+"/lock", "true").Run() == nil }
		if free() {
			t.Error("what the shell left behind has not lived on")
		}
		jail.runner.Close(nil)
		eventually(t, "the command is gone", free)
	})
}

func TestRealGitCommitsInAJail(t *testing.T) {
	eachBackend(t, func(t *testing.T, b backend) {
		m := newMachine(t)
		main := m.workspace
		m.shell(t, initRepository+"; git worktree add -q ../linked; mkdir sub ../fresh")
		for _, workspace := range []string{main, m.home + "/linked", main + "/sub"} {
			m.workspace = workspace
			jail := newJailFixture(t, b, m.options())
			jail.allows(`echo $$ $PWD >> work && git add work && git commit -qm second && git checkout -qb "b$RANDOM$RANDOM" && test -z "$(git status --porcelain --ignored)"`)
			if filepath.Base(workspace) == "linked" {
				jail.blocks("touch "+main+"/.git/hooks/pre-commit", "echo >> "+main+"/.git/config", "echo >> "+main+"/file")
				if b.name == "bubblewrap" {
					jail.blocks("echo >> .git", "echo >> "+main+"/.git/worktrees/linked/commondir")
				}
			}
		}
		m.workspace = m.home + "/fresh"
		newJailFixture(t, b, m.options()).allows("touch file && " + initRepository)
	})
}

func TestRealGitDoesNotDeleteWhatARuleDenies(t *testing.T) {
	eachBackend(t, func(t *testing.T, b backend) {
		if b.name != "bubblewrap" {
			return // Landlock refuses these limits.
		}
		m := newMachine(t)
		m.shell(t, "mkdir -p vault/deep; touch vault/key vault/deep/key; "+initRepository+"; git add -A; git commit -q --allow-empty -m vault")
		jail := newJailFixture(t, b, m.options())
		jail.command.Limits = Limits{Hidden: []string{m.workspace + "/vault"}}
		jail.allows("echo >> file && (git add -A && git commit -qam more) 2>/dev/null", "find . >/dev/null", "git cat-file -e HEAD:vault/key && git cat-file -e HEAD:vault/deep/key")
	})
}

func TestRealBuildsInAJail(t *testing.T) {
	// The tools and their downloads are the real user's, which a jail only reads.
	modules := strings.TrimSpace(string(must(exec.Command("go", "env", "GOMODCACHE").Output())))
	goleak := strings.TrimSpace(string(must(exec.Command("go", "list", "-m", "go.uber.org/goleak").Output())))
	sums := string(must(os.ReadFile("../go.sum")))
	caches := newMachine(t).outside
	eachBackend(t, func(t *testing.T, b backend) {
		m := newMachine(t)
		t.Setenv("GOMODCACHE", modules)
		t.Setenv("GOPROXY", "off")
		t.Setenv("GOFLAGS", "")
		for name, content := range map[string]string{
			"go.mod": "module example.invalid/m\n\ngo 1.26\n\nrequire " + goleak + "\n", "go.sum": sums, "main.go": "package main\n\nfunc main() {}\n",
			"main_test.go": "package main\n\nimport (\n\"testing\"\n\"go.uber.org/goleak\"\n)\n\nfunc TestIt(t *testing.T) { t.TempDir(); goleak.VerifyNone(t) }\n",
			"package.json": `{"name": "p", "version": "1.0.0", "scripts": {"test": "node --test a.test.js"}}`,
			"a.test.js":    `require("node:test")("it", () => require("node:child_process").execSync("true"))`,
			"server.js":    `const s = require("http").createServer((_, r) => r.end("answer")).listen(0, "127.0.0.1", async () => { console.log(await (await fetch("http://127.0.0.1:" + s.address().port)).text()); process.exit() })`,
		} {
			write(t, filepath.Join(m.workspace, name), content)
		}
		options := m.options()
		options.Caches = caches
		jail := newJailFixture(t, b, options)
		jail.allows("go build -o /dev/null . && go test ./... | grep ^ok", "npm test | grep 'pass 1'")
		if b.name == "bubblewrap" {
			jail.allows("node server.js | grep answer")
		}
		jail.command.Limits.ReadOnlyWorkspace = true
		jail.allows("go test -count=1 ./... | grep ^ok", "npm test | grep 'pass 1'")
		if got := m.shell(t, "ls -A | wc -l"); strings.TrimSpace(got) != "8" {
			t.Errorf("the workspace has other files now:\n%s", m.shell(t, "ls -A"))
		}
		options.Network = true
		newJailFixture(t, b, options).allows("go list -deps -test . | grep goleak")
	})
}

// Root and ordinary users get different jails, so root runs the tests again as one of those.
func TestRealJailAsAnOrdinaryUser(t *testing.T) {
	const nobody = 65534
	dir := newMachine(t).root
	binary := filepath.Join(dir, "sandbox.test")
	if err := cmp.Or(os.WriteFile(binary, must(os.ReadFile(must(os.Executable()))), 0o755), os.Chmod(dir, 0o755)); err != nil {
		t.Fatal(err)
	}
	cmd := exec.Command(binary, "-test.v", "-test.run", "^TestReal(Jail(Enforces|With|Ignores|Around|ed|Puts|Follows)|Probe|Git|Session)")
	cmd.Dir, cmd.Env = dir, []string{"PATH=" + os.Getenv("PATH")}
	if os.Geteuid() == 0 {
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	}
	if output, err := cmd.CombinedOutput(); err != nil || !strings.Contains(string(output), "--- PASS: TestRealJailEnforcesThePolicy/landlock") {
		t.Errorf("%v\n%s", err, output)
	}
}

func BenchmarkRealJailedCat(b *testing.B) {
	for _, backend := range backends {
		b.Run(backend.name, func(b *testing.B) {
			m := newMachine(b)
			m.shell(b, initRepository)
			jail := newJailFixture(b, backend, m.options())
			for b.Loop() {
				jail.allows("cat file")
			}
		})
	}
}

func TestRealJailLeavesGitWithItsOwnConfig(t *testing.T) {
	eachBackend(t, func(t *testing.T, b backend) {
		m := newMachine(t)
		m.shell(t, initRepository)
		if _, _, blocked := newJailFixture(t, b, m.options()).run("echo ../other > .git/commondir"); !strings.Contains(blocked, "commondir") {
			t.Errorf("the command is told %q", blocked)
		}
		m.shell(t, "test ! -e .git/commondir")

		m = newMachine(t)
		m.shell(t, initRepository+"; echo . > .git/commondir")
		newJailFixture(t, b, m.options()).allows("true", "test -e .git/commondir") // the user's own stays
	})
}

func TestRealJailPutsProtectedPathsBack(t *testing.T) {
	eachBackend(t, func(t *testing.T, b backend) {
		m := newMachine(t)
		m.shell(t, initRepository+"; mkdir shared; ln -s shared .agents")
		const state = "ls -lA --time-style=+ . .git/hooks | grep -v '^d\\|^total'; ls -A; cat .git/config"
		before, jail := m.shell(t, state), newJailFixture(t, b, m.options())
		for _, script := range []string{
			"echo x > .git/hooks/pre-commit", "git config core.hooksPath /tmp", "mkdir .zettcode && echo mine > .zettcode/mcp.json",
			"chmod -x .git/hooks/*", "rm -r .git/hooks", "rm .agents && mkdir .agents", "echo x > .git/config.worktree",
		} {
			if _, _, blocked := jail.run(script); blocked == "" {
				t.Errorf("%s is not reported", script)
			}
			if after := m.shell(t, state+"; test ! -e .git/config.worktree"); after != before {
				t.Fatalf("%s\nbefore:\n%s\nafter:\n%s", script, before, after)
			}
		}
		m.shell(t, "grep mine "+m.options().Caches+"/zettcode.blocked-*/mcp.json")

		// What the shell left behind is reported with the next command.
		jail.command.Script = "(until [ -e go ]; do sleep 0.01; done; mkdir .zettcode) &"
		left := start(t, jail.runner, jail.command)
		wait(t, left)
		write(t, m.workspace+"/go", "")
		<-left.Gone()
		if notes := left.TakeNotes(); safefile.Exists(m.workspace+"/.zettcode") || len(notes) != 1 {
			t.Errorf("the notes are %q", notes)
		}

		// What the user approves meanwhile stays.
		jail.command.Script = "until [ -e .zettcode/approved ]; do sleep 0.01; done; until [ -e end ]; do sleep 0.01; done"
		waiting, done := start(t, jail.runner, jail.command), jail.command.Jail.policy.Approve()
		write(t, m.workspace+"/.zettcode/approved", "")
		done()
		write(t, m.workspace+"/end", "")
		if wait(t, waiting); waiting.Blocked() != "" || !safefile.Exists(m.workspace+"/.zettcode/approved") {
			t.Error(waiting.Blocked())
		}
	})
}

// Bubblewrap's mounts are kept between commands, and must not go stale.
func TestRealJailFollowsChangesFromOutside(t *testing.T) {
	m := newMachine(t)
	m.shell(t, initRepository)
	jail := newJailFixture(t, bubblewrap, m.options())
	jail.allows("true")
	for change, script := range map[string]string{
		"git config user.name Other":                                  "echo >> .git/config",
		"cp ~/.netrc ~/new && mv ~/new ~/.netrc":                      "cat ~/.netrc",
		"mv ~/.ssh ~/old && cp -r ~/old ~/.ssh":                       "cat ~/.ssh/id_test",
		"cp ~/.netrc ~/.bash_history":                                 "cat ~/.bash_history",
		"cd ..; mv project moved; cp -r moved project; rm moved/file": "test ! -e file",
	} {
		m.shell(t, change)
		jail.blocks(script)
		jail.allows("touch new")
	}
}

func TestRealJailHidesALaterSignInFromARunningJob(t *testing.T) {
	eachBackend(t, func(t *testing.T, b backend) {
		m := newMachine(t)
		options, dir := m.options(), m.home+"/.zettcode/credentials"
		options.Private, options.PrivateDirs = nil, []string{dir}
		jail := newJailFixture(t, b, options)
		jail.command.Script = "until [ -e go ]; do sleep 0.01; done; cat " + dir + "/tokens.json"
		job := start(t, jail.runner, jail.command)
		write(t, dir+"/tokens.json", secret)
		write(t, m.workspace+"/go", "")
		if code, output := wait(t, job).Code, job.Take().Text; code != 1 || strings.Contains(output, secret) {
			t.Errorf("exit %d: %s", code, output)
		}
	})
}

func TestRealJailedTrapsFinish(t *testing.T) {
	eachBackend(t, func(t *testing.T, b backend) {
		jail := newJailFixture(t, b, newMachine(t).options())
		letsTheTrapFinish(t, jail.runner, jail.command)
	})
}

func TestRealJailWithUnixSocketsOfItsOwn(t *testing.T) {
	for i, b := range slices.Concat(backends, onOldKernels) {
		jail := newJailFixture(t, b, newMachine(t).options())
		if i >= len(backends) || landlockVersion() < landlockWithUnixSockets {
			if _, code, blocked := jail.run("as serve unix own.sock"); code == 0 || !strings.Contains(blocked, "cannot tell a command's own") {
				t.Errorf("%s: exit %d, %q", b.name, code, blocked)
			}
			continue
		}
		jail.allows("as serve unix own.sock", "as serve unix @own-$$-$RANDOM")
		if b.name == "bubblewrap" {
			jail.allows("as web unix web.sock > ready &", "until [ -s ready ]; do sleep 0.01; done; as dial unix web.sock")
		}
	}
}

func init() {
	roles["mount"] = func(args []string) {
		runner, workspace, disk := NewRunner(), args[0], args[1]
		command := Command{Script: "cat " + disk + "/file", Dir: workspace, Jail: probe(NewPolicy(Options{Workspace: workspace, Home: os.Getenv("HOME")}), bubblewrap)}
		<-must(runner.Start(command)).Done()
		must(0, cmp.Or(syscall.Mount("tmpfs", disk, "tmpfs", 0, ""), os.WriteFile(disk+"/file", []byte("mounted\n"), 0o600)))
		command.Script += "; touch " + disk + "/new"
		process := must(runner.Start(command))
		<-process.Done()
		fmt.Print(process.Take().Text)
	}
}

func TestRealNewMountsAreSeenReadOnly(t *testing.T) {
	m := newMachine(t)
	host := role("mount", m.workspace, m.outside)
	host.SysProcAttr = &syscall.SysProcAttr{Unshareflags: syscall.CLONE_NEWNS}
	if output, err := host.CombinedOutput(); err != nil || !strings.HasPrefix(string(output), "mounted\n") || !strings.Contains(string(output), "Read-only") {
		t.Errorf("%v\n%s", err, output)
	}
}
