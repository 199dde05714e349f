package sandbox

import (
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/zettcode/zettcode/internal/safefile"
)

// roles are what the test binary does in place of its tests, when a test starts it as another program.
var roles = map[string]func(args []string){}

const roleVariable = "SANDBOX_TEST_ROLE"

func TestMain(m *testing.M) {
	if role := roles[os.Getenv(roleVariable)]; role != nil {
		role(os.Args[1:])
		os.Exit(0)
	}
	goleak.VerifyTestMain(m, goleak.IgnoreAnyFunction("os/signal.loop"))
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newRunner(t testing.TB) *Runner {
	runner := NewRunner()
	t.Cleanup(func() { runner.Close(nil) })
	return runner
}

func start(t testing.TB, runner *Runner, command Command) *Process {
	t.Helper()
	process, err := runner.Start(command)
	if err != nil {
		t.Fatal(err)
	}
	return process
}

func wait(t testing.TB, process *Process) Status {
	t.Helper()
	select {
	case <-process.Done():
	case <-time.After(3 * time.Minute):
		t.Fatalf("%.100q does not end; its output: %q", process.Script(), process.Tail(1000))
	}
	status, _ := process.Status()
	return status
}

func run(t testing.TB, runner *Runner, command Command) (string, Status) {
	t.Helper()
	process := start(t, runner, command)
	status := wait(t, process)
	return process.Take().Text, status
}

func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(20 * time.Second); !holds(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("timed out waiting until " + what)
		}
	}
}

// running counts a zombie as ended: whether an orphan is reaped is up to the machine's init.
func running(pid int) bool {
	if stat, err := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat"); err == nil {
		return !strings.Contains(string(stat), ") Z ")
	}
	state, _ := exec.Command("ps", "-o", "stat=", "-p", strconv.Itoa(pid)).Output()
	return len(state) > 0 && !strings.Contains(string(state), "Z")
}

func write(t testing.TB, path, content string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
		t.Fatal(err)
	}
}

func link(t testing.TB, target, path string) {
	t.Helper()
	if err := os.Symlink(target, path); err != nil {
		t.Fatal(err)
	}
}

// secret is the content of every made-up credential.
const secret = "made-up-secret-value"

// machine is a made-up home, a workspace in it, and a directory beside them.
type machine struct{ root, home, workspace, outside, temporary string }

func newMachine(t testing.TB) machine { return newMachineIn(t, "/var/tmp") }

func newMachineIn(t testing.TB, parent string) machine {
	root := safefile.RealPath(must(os.MkdirTemp(parent, "sandbox-test-"))) //nolint:usetesting // it must not always lie in the writable /tmp
	t.Cleanup(func() {
		_ = exec.Command("chmod", "-R", "u+w", root).Run() // a module cache is read-only
		_ = os.RemoveAll(root)
	})
	m := machine{root, root + "/home", root + "/home/project", root + "/outside", root + "/temporary"}
	for _, name := range []string{".ssh/id_test", ".aws/credentials", ".netrc", ".npmrc", ".config/gh/hosts.yml", ".zettcode/config.toml", ".zettcode/sessions/store"} {
		write(t, filepath.Join(m.home, name), secret)
	}
	for _, path := range []string{m.workspace + "/file", m.outside + "/file", m.temporary + "/file", m.home + "/.bashrc", m.home + "/notes", m.home + "/.zettcode/sessions/output/long"} {
		write(t, path, "plain\n")
	}
	t.Setenv("HOME", m.home)
	t.Setenv("TMPDIR", m.temporary)
	t.Setenv("XDG_CONFIG_HOME", "")
	for _, setting := range os.Environ() {
		name, _, _ := strings.Cut(setting, "=")
		if upper := strings.ToUpper(name); strings.HasSuffix(upper, "_PROXY") || strings.Contains(upper, "REGISTRY") || strings.Contains(upper, "INDEX_URL") {
			t.Setenv(name, "")
			_ = os.Unsetenv(name)
		}
	}
	for _, moved := range movedCredentials {
		t.Setenv(moved[0], "")
		_ = os.Unsetenv(moved[0])
	}
	return m
}

func (m machine) options() Options {
	own := m.home + "/.zettcode"
	return Options{
		Workspace: m.workspace, Home: m.home, Caches: own + "/caches",
		Private: []string{own + "/config.toml", own + "/sessions"}, Readable: []string{own + "/sessions/output"},
	}
}

func (m machine) policy() *Policy { return NewPolicy(m.options()) }

// shell runs a script unconfined, to set a test up.
func (m machine) shell(t testing.TB, script string) string {
	t.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir = m.workspace
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, output)
	}
	return string(output)
}

const initRepository = `git init -q . && git config user.name Test && git config user.email test@example.invalid && git add . && git commit -qm first`
