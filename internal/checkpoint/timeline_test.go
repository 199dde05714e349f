//go:build unix

package checkpoint

import (
	"context"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"testing"
)

// cutOff makes a rewind or a redo in a new manager, and stops it dead once it has changed the file a and comes to b.
func (p *project) cutOff(do func(*Manager)) {
	opts := options(p.dir)
	was := p.read()["a"]
	opts.Skip = func(path string) bool {
		if filepath.Base(path) == "b" && p.read()["a"] != was {
			runtime.Goexit()
		}
		return false
	}
	m := New(opts)
	var work sync.WaitGroup
	work.Go(func() {
		do(m)
		p.t.Error("it was not cut off")
	})
	work.Wait()
	must(p.t, m.Close())
}

func TestRewindThatWasCutOffIsFinishedByTheNext(t *testing.T) {
	p := newProject(t, "echo 0 > a; echo 0 > b")
	before := p.read()
	p.run(1, "echo 1 > a; echo 1 > b")
	after := p.read()
	p.cutOff(func(m *Manager) { _, _ = m.Rewind(context.Background(), "s", 1, Choice{}) })
	p.rewind("s", 1, "restore b")
	before.Expect(t, p.dir)
	p.redo(Choice{}, "restore a; restore b")
	after.Expect(t, p.dir)
}

func TestRedoThatWasCutOffIsFinishedByTheNext(t *testing.T) {
	for _, lateTurn := range []int{0, 1} {
		p := newProject(t, "echo 0 > a; echo 0 > b")
		before := p.read()
		p.run(1, "echo 1 > a; echo 1 > b")
		after := p.read()
		p.rewind("s", 1, "restore a; restore b")
		p.cutOff(func(m *Manager) { _, _ = m.Redo(context.Background(), "s", lateTurn, Choice{}) })
		_, err := p.Redo(t.Context(), "s", lateTurn, Choice{})
		must(t, err)
		after.Expect(t, p.dir)
		p.rewind("s", 1, "restore a; restore b")
		before.Expect(t, p.dir)
	}
}

func TestWhatARedoFailedToWriteCanStillBeHadBack(t *testing.T) {
	p := newProject(t, "echo 0 > a; echo 0 > b")
	p.run(1, "echo 1 > a; echo 1 > b")
	p.shell("echo by hand > b")
	p.rewindWith("s", 1, Choice{Force: []string{"b"}}, "restore a; restore b")
	opts, b := options(p.dir), filepath.Join(p.dir, "b")
	was := p.read()["a"]
	opts.Skip = func(path string) bool {
		if path == b && p.read()["a"] != was {
			must(t, os.WriteFile(b, []byte("in the way\n"), 0o644))
		}
		return false
	}
	m := New(opts)
	done, err := m.Redo(t.Context(), "s", 0, Choice{})
	must(t, err)
	must(t, m.Close())
	wantContains(t, summary(done), "restore a; keep b: it could not be put back")
	p.redo(Choice{Force: []string{"b"}}, "restore b")
	wantContains(t, p.shell("cat b"), "by hand")
}
