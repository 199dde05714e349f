package zettcode_test

import (
	"bytes"
	"context"
	"encoding/json"
	"io/fs"
	"iter"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/zettcode/zettcode"
	"github.com/zettcode/zettcode/config"
	"github.com/zettcode/zettcode/internal/gitrepo"
	"github.com/zettcode/zettcode/internal/testkit/lsptest"
	"github.com/zettcode/zettcode/internal/testkit/mcptest"
	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/providers"
	"github.com/zettcode/zettcode/providers/scripted"
)

func TestMain(m *testing.M) {
	lsptest.Main()
	mcptest.Main()
	_, _ = gitrepo.Program() // It is looked up once, and some tests change PATH.
	home, err := os.MkdirTemp("", "zettcode-home")
	if err != nil {
		panic(err)
	}
	os.Setenv("HOME", home)
	os.Setenv("ZETTCODE_NO_LSP", "1")
	for _, name := range []string{"XDG_CACHE_HOME", "CLAUDE_CONFIG_DIR", "ZETTCODE_CONFIG", "OPENAI_API_KEY", "OPENAI_BASE_URL", "ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL"} {
		os.Unsetenv(name)
	}
	goleak.VerifyTestMain(m, goleak.Cleanup(func(code int) {
		os.RemoveAll(home)
		os.Exit(code)
	}))
}

// project is a workspace and a store, which several clients can share.
type project struct {
	testing.TB
	dir, store string
}

func newProject(t testing.TB) project {
	return project{t, must(filepath.EvalSymlinks(t.TempDir())), t.TempDir()}
}

func (p project) try(options ...zettcode.Option) (*zettcode.Client, error) {
	usual := []zettcode.Option{zettcode.WithPermission(zettcode.Full), zettcode.Configure(func(c *config.Config) { c.Store = p.store })}
	client, err := zettcode.New(p.dir, append(usual, options...)...)
	if err == nil {
		p.Cleanup(func() { check(p, client.Close()) })
	}
	return client, err
}

func (p project) open(options ...zettcode.Option) *zettcode.Client {
	p.Helper()
	client, err := p.try(options...)
	check(p, err)
	return client
}

func (p project) write(name, text string) {
	check(p, os.MkdirAll(filepath.Dir(filepath.Join(p.dir, name)), 0o755))
	check(p, os.WriteFile(filepath.Join(p.dir, name), []byte(text), 0o644))
}

// read returns "" for a file that is not there.
func (p project) read(name string) string {
	data, _ := os.ReadFile(filepath.Join(p.dir, name))
	return string(data)
}

func with(provider providers.Provider) zettcode.Option {
	return zettcode.WithProvider(config.Model{Model: "scripted"}, provider)
}

func shell(command string) scripted.Reply { return scripted.Call("run_shell", commandJSON(command)) }

func commandJSON(command string) string {
	return string(must(json.Marshal(map[string]string{"command": command})))
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func holds(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in %q", part, text)
		}
	}
}

func eventually(t testing.TB, what string, condition func() bool) {
	t.Helper()
	for deadline := time.Now().Add(20 * time.Second); !condition(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("waited in vain for: " + what)
		}
	}
}

// texts returns the text of each message of a role.
func texts(request providers.Request, role messages.Role) (found []string) {
	for _, message := range request.Messages {
		if message.Role == role {
			found = append(found, message.Text())
		}
	}
	return found
}

func lastRequest(model *scripted.Model) providers.Request {
	requests := model.Requests()
	return requests[len(requests)-1]
}

// watcher reads a session's events on demand.
type watcher struct {
	testing.TB
	next func() (zettcode.Event, error, bool)
	// past is the events of the replay.
	past []zettcode.Event
}

func watch(t testing.TB, session *zettcode.Session) *watcher {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	next, stop := iter.Pull2(session.Events(ctx))
	t.Cleanup(func() { stop(); cancel() })
	w := &watcher{TB: t, next: next}
	_, w.past = until[messages.Replayed](w)
	return w
}

// until reads up to the next event of a type, and also returns those before it.
func until[E zettcode.Event](w *watcher) (found E, before []zettcode.Event) {
	w.Helper()
	for {
		event, err, more := w.next()
		if err != nil || !more {
			w.Fatalf("the events ended before a %T: %v", found, err)
		}
		if found, ok := event.(E); ok {
			return found, before
		}
		before = append(before, event)
	}
}

// outline names events, and merges runs of deltas.
func outline(events []zettcode.Event) string {
	var names []string
	for _, event := range events {
		if name := event.Type(); len(names) == 0 || names[len(names)-1] != name || !strings.HasSuffix(name, "delta") {
			names = append(names, name)
		}
	}
	return strings.Join(names, " ")
}

func (p project) git(arguments ...string) string {
	p.Helper()
	command := exec.Command("git", append([]string{"-C", p.dir, "-c", "user.name=test", "-c", "user.email=test@example.com"}, arguments...)...)
	printed, err := command.CombinedOutput()
	if err != nil {
		p.Fatalf("git %v: %v: %s", arguments, err, printed)
	}
	return string(printed)
}

// repository makes the workspace a git repository with one committed file.
func (p project) repository(name, text string) {
	p.write(name, text)
	p.git("init", "-q")
	p.git("add", ".")
	p.git("commit", "-qm", "first")
}

// filesWith returns the files below dir that hold a word.
func filesWith(t *testing.T, dir, word string) (found []string) {
	check(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if data, _ := os.ReadFile(path); entry.Type().IsRegular() && bytes.Contains(data, []byte(word)) {
			found = append(found, path)
		}
		return err
	}))
	return found
}
