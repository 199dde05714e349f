//go:build unix

package checkpoint

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"github.com/zettcode/zettcode/internal/testkit/filetest"
	"github.com/zettcode/zettcode/messages"
)

func TestMain(m *testing.M) {
	if workspace := os.Getenv("CHECKPOINT_TEST_WORKSPACE"); workspace != "" {
		hangInBatch(workspace)
	}
	_ = flag.Set("rapid.checks", "30")
	goleak.VerifyTestMain(m)
}

var must = filetest.Must

// project is a workspace with a manager.
type project struct {
	*Manager
	t   testing.TB
	dir string
}

func options(workspace string) Options {
	return Options{Workspace: workspace, Dir: workspace + ".checkpoints", Skip: func(path string) bool { return filepath.Base(path) == "secret" }}
}

func newProject(t testing.TB, setup string) *project {
	dir := filepath.Join(filetest.Dir(t), "work")
	must(t, os.Mkdir(dir, 0o755))
	filetest.Shell(t, dir, setup)
	return openProject(t, dir)
}

func openProject(t testing.TB, dir string) *project {
	p := &project{Manager: New(options(dir)), t: t, dir: dir}
	p.limits.watchFrom = -1
	t.Cleanup(func() { must(t, p.Close()) })
	return p
}

func (p *project) restart() *project {
	must(p.t, p.Close())
	return openProject(p.t, p.dir)
}

func (p *project) shell(script string) string {
	p.t.Helper()
	return filetest.Shell(p.t, p.dir, script)
}

func (p *project) read() filetest.Files { return filetest.Read(p.t, p.dir) }

func (p *project) storage() storage {
	w, _ := p.workspace()
	return w.storage
}

// begin opens a batch of commands, or of file tools if there are paths. Its end waits for the record.
func (p *project) begin(session string, turn int, paths ...string) (end func()) {
	p.t.Helper()
	scope := Scope{Commands: len(paths) == 0}
	for _, path := range paths {
		scope.Paths = append(scope.Paths, filepath.Join(p.dir, path))
	}
	finish, err := p.Begin(p.t.Context(), session, turn, scope)
	must(p.t, err)
	return func() {
		finish()
		p.lockAndRecord()
	}
}

// run runs a script as a batch of the session "s".
func (p *project) run(turn int, script string, paths ...string) {
	p.t.Helper()
	defer p.begin("s", turn, paths...)()
	p.shell(script)
}

// rewind checks that the preview tells the truth, and that the result is as summed up in want.
func (p *project) rewind(session string, turn int, want string) (notes string) {
	p.t.Helper()
	return p.rewindWith(session, turn, Choice{}, want)
}

func (p *project) rewindWith(session string, turn int, choice Choice, want string) (notes string) {
	p.t.Helper()
	return p.expect(choice, want, func(c Choice) (messages.FileRewind, error) { return p.Rewind(p.t.Context(), session, turn, c) })
}

// redo is a redo of the session "s" after its conversation has gone on.
func (p *project) redo(choice Choice, want string) {
	p.t.Helper()
	p.expect(choice, want, func(c Choice) (messages.FileRewind, error) { return p.Redo(p.t.Context(), "s", 1, c) })
}

func (p *project) expect(choice Choice, want string, do func(Choice) (messages.FileRewind, error)) (notes string) {
	p.t.Helper()
	preview, err := do(Choice{Keep: choice.Keep, Force: choice.Force, Preview: true})
	must(p.t, err)
	done, err := do(choice)
	must(p.t, err)
	if got := summary(done); !strings.HasPrefix(got, strings.TrimSuffix(want, "…")) || got != want && !strings.HasSuffix(want, "…") || summary(preview) != got {
		p.t.Fatalf("did      %s\nforesaw  %s\nexpected %s", got, summary(preview), want)
	}
	return strings.Join(done.Notes, "\n")
}

func summary(r messages.FileRewind) string {
	var parts []string
	for _, c := range r.Changed {
		parts = append(parts, c.Action+" "+c.Path)
	}
	for _, m := range r.Kept {
		parts = append(parts, fmt.Sprintf("keep %s: %s", m.Path, m.Reason))
	}
	for _, m := range r.Missing {
		parts = append(parts, fmt.Sprintf("missing %s: %s", m.Path, m.Reason))
	}
	return strings.Join(parts, "; ")
}

func wantContains(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in:\n%s", part, text)
		}
	}
}
