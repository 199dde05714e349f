//go:build unix

package checkpoint

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/zettcode/zettcode/messages"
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
	p.obstruct(func(m *Manager) (messages.FileRewind, error) { return m.Redo(t.Context(), "s", 0, Choice{}) })
	p.redo(Choice{Force: []string{"b"}}, "restore b")
	wantContains(t, p.shell("cat b"), "by hand")
}

func TestWhatARewindFailedToWriteCanStillBeHadBack(t *testing.T) {
	p := newProject(t, "echo 0 > a; echo original > b")
	p.run(1, "echo 1 > a; echo 1 > b")
	notes := p.obstruct(func(m *Manager) (messages.FileRewind, error) { return m.Rewind(t.Context(), "s", 1, Choice{}) })
	wantContains(t, notes, "To try again")
	p.run(2, "echo 2 > c")
	p.redo(Choice{Keep: []string{"b"}}, "restore a; keep b: "+keptSince)
	for range 2 {
		p.redo(Choice{Force: []string{"b"}}, "restore b")
		if p.shell("cat b") == "original\n" {
			return
		}
	}
	t.Error("b did not come back")
}

// obstruct makes a rewind or a redo in a new manager, and makes its write to b fail after that to a.
func (p *project) obstruct(do func(*Manager) (messages.FileRewind, error)) (notes string) {
	opts, was := options(p.dir), p.read()["a"]
	opts.Skip = func(path string) bool {
		if filepath.Base(path) == "b" && p.read()["a"] != was {
			must(p.t, os.WriteFile(path, []byte("in the way\n"), 0o644))
		}
		return false
	}
	m := New(opts)
	done, err := do(m)
	must(p.t, errors.Join(err, m.Close()))
	wantContains(p.t, summary(done), "restore a; keep b: it could not be put back")
	return strings.Join(done.Notes, "\n")
}
