//go:build unix

package checkpoint

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/zettcode/zettcode/internal/snapshot"
	"github.com/zettcode/zettcode/internal/testkit/filetest"
)

func hangInBatch(workspace string) {
	_, err := New(options(workspace)).Begin(context.Background(), "s", 2, Scope{Commands: true, Paths: []string{filepath.Join(workspace, "ignored")}})
	fmt.Println(err)
	_, _ = io.Copy(io.Discard, os.Stdin)
	os.Exit(1)
}

func TestKilledBatchLosesAndDestroysNothing(t *testing.T) {
	p := newProject(t, "git init -q; echo ignored > .gitignore; for f in deleted changed ignored; do echo old $f > $f; done")
	p.run(1, "echo 1 > earlier")
	child := exec.Command(os.Args[0])
	child.Env = append(os.Environ(), "CHECKPOINT_TEST_WORKSPACE="+p.dir)
	in, _ := child.StdinPipe()
	defer in.Close()
	out, _ := child.StdoutPipe()
	must(t, child.Start())
	if line, _ := bufio.NewReader(out).ReadString('\n'); line != "<nil>\n" {
		t.Error(line)
	}
	p.shell("rm deleted ignored; echo new > changed")
	must(t, child.Process.Kill())
	_ = child.Wait()
	p.shell("echo hand > hand")

	p = p.restart()
	wantContains(t, p.expectPreview(1), "keep changed: it changed during or after a tool call that was cut off")
	notes := p.rewindWith("s", 1, Choice{Force: []string{"changed"}}, "restore changed; create deleted; delete earlier; create ignored; keep hand: it changed during…")
	wantContains(t, notes, "stopped in the middle")
	if got := p.shell("cat deleted ignored changed hand"); got != "old deleted\nold ignored\nold changed\nhand\n" {
		t.Errorf("%q", got)
	}
}

func (p *project) expectPreview(turn int) string {
	preview, err := p.Rewind(p.t.Context(), "s", turn, Choice{Preview: true})
	must(p.t, err)
	return summary(preview)
}

func TestTornJournalAndDamagedContentSpoilNothingElse(t *testing.T) {
	p := newProject(t, "git init -q; echo a > a; echo b > b")
	p.run(1, "echo 1 > a")
	p.shell(`printf '\n{"changes":[{"pa' >> ` + p.storage().journal("s"))
	p.run(1, "echo 1 > b")
	id := snapshot.Hash([]byte("a\n")).String()
	filetest.Write(t, string(p.storage().shared()), "store/objects/"+id[:2]+"/"+id[2:], "")
	p.rewind("s", 1, "restore b; keep a: its copy is missing or damaged")
}

func TestFailedRecordIsReportedOnceAndTheManagerRecovers(t *testing.T) {
	p := newProject(t, "git init -q; echo 0 > a")
	p.run(1, "echo 1 > a; rm -r ../work.checkpoints; touch ../work.checkpoints")
	p.shell("rm ../work.checkpoints")
	if _, err := p.Rewind(t.Context(), "s", 1, Choice{Preview: true}); err == nil {
		t.Fatal("no failure is reported")
	}
	p.run(2, "echo 2 > a")
	p.rewind("s", 2, "restore a")
	if p.shell("cat a") != "1\n" {
		t.Error("a is not restored")
	}
}

func TestHugeWorkspaceIsRefusedBeforeAnythingIsCopied(t *testing.T) {
	p := newProject(t, "git init -q")
	filetest.Fill(t, p.dir, 100, 10, 1000)
	p.limits.entries, p.limits.watched = 50, 50
	wantContains(t, p.Uncovered(t.Context()), "over 50 files")
	end, err := p.Begin(t.Context(), "s", 1, Scope{Commands: true})
	wantContains(t, fmt.Sprint(err), "over 50 files")
	end()
	if snapshot.DiskUse(string(p.storage().shared().store())) > 0 {
		t.Error("files were copied")
	}
	p.run(0, "true") // it is said only once
	p.run(1, "echo 1 > command")
	p.run(1, "echo 1 > edit", "edit")
	wantContains(t, p.rewind("s", 1, "delete edit"), "over 50 files")
}

// stalled returns a manager whose baseline waits in the middle until release is called.
func stalled(t *testing.T) (p *project, reached chan struct{}, release func()) {
	p = newProject(t, "git init -q; echo 0 > slow")
	reached, released := make(chan struct{}), make(chan struct{})
	opts, wait := options(p.dir), sync.OnceFunc(func() { close(reached); <-released })
	opts.Skip = func(string) bool { wait(); return false }
	p.Manager = New(opts)
	p.limits.warmDelay = 0
	return p, reached, func() { close(released) }
}

func TestCommandWaitsForASlowBaselineUntilItIsCancelled(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p, _, release := stalled(t)
		p.limits.watched = 0 // fake time stands still beside a watcher
		ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
		defer cancel()
		if _, err := p.Begin(ctx, "s", 1, Scope{Commands: true}); !errors.Is(err, context.DeadlineExceeded) {
			t.Error(err)
		}
		time.AfterFunc(time.Hour, release)
		p.run(1, "rm slow")
		p.rewind("s", 1, "create slow")
	})
}

func TestJobIsCoveredUntilItsTurnEnds(t *testing.T) {
	p := newProject(t, "echo old > a")
	turnEnded, endCall := make(chan struct{}), p.begin("s", 1)
	_, err := p.Begin(t.Context(), "s", 1, Scope{Commands: true, Until: turnEnded})
	must(t, err)
	endCall()
	p.shell("rm a")
	p.run(1, "echo 1 > edit", "edit")
	p.shell("echo 1 > late")
	close(turnEnded)
	must(t, p.Settle(t.Context()))
	p.shell("echo 1 > hand")
	wantContains(t, p.rewind("s", 1, "create a; delete edit; delete late"), noteJob)
}

func TestJobDoesNotWaitForASlowBaseline(t *testing.T) {
	p, _, release := stalled(t)
	defer release()
	end, err := p.Begin(t.Context(), "s", 1, Scope{Commands: true, Until: t.Context().Done()})
	wantContains(t, fmt.Sprint(err), "not ready")
	end()
}

func TestCloseCancelsWarming(t *testing.T) {
	p, reached, release := stalled(t)
	p.Warm()
	<-reached
	context.AfterFunc(p.lifetime, release)
	must(t, p.Close())
	if !errors.Is(p.baseline.copy.err, context.Canceled) {
		t.Error(p.baseline.copy.err)
	}
}

func TestManagerThatRunsNoToolWritesNothing(t *testing.T) {
	p := newProject(t, "git init -q; echo a > a")
	p.limits.warmDelay = time.Hour
	p.Warm()
	_, err := p.Rewind(t.Context(), "s", 0, Choice{Preview: true})
	must(t, errors.Join(err, p.Forget("s"), p.Copy("s", "t"), p.Close()))
	p.shell("test ! -e ../work.checkpoints")
}

func TestCloseRecordsAnOpenBatch(t *testing.T) {
	p := newProject(t, "git init -q")
	end := p.begin("s", 1)
	p.shell("echo 1 > a")
	next := p.restart()
	end()
	next.rewind("s", 1, "delete a")
}

func TestManySessionsAtOnce(t *testing.T) {
	p := newProject(t, "git init -q")
	managers := []*Manager{p.Manager, openProject(t, p.dir).Manager}
	var sessions sync.WaitGroup
	for n := range 6 {
		sessions.Go(func() {
			m, name := managers[n%2], fmt.Sprint("f", n)
			path := filepath.Join(p.dir, name)
			for turn := range 10 {
				m.Warm()
				end, err := m.Begin(t.Context(), name, turn, Scope{Commands: turn%2 == 0, Paths: []string{path}})
				if err = errors.Join(err, os.WriteFile(path, fmt.Append(nil, turn), 0o644)); err != nil {
					t.Error(err)
				}
				end()
			}
		})
	}
	sessions.Wait()
	for n := range 6 {
		_, err := managers[n%2].Rewind(t.Context(), fmt.Sprint("f", n), 5, Choice{})
		must(t, err)
		for other := range 6 {
			if got, want := p.read()[fmt.Sprint("f", other)], map[bool]string{true: "4", false: "9"}[other <= n]; got[len(got)-1:] != want {
				t.Fatalf("after rewinding %d, f%d is %q", n, other, got)
			}
		}
	}
}

func TestPruningDropsTheOldestFirstAndSaysSo(t *testing.T) {
	p := newProject(t, "git init -q --template=; echo stays > stays")
	filetest.Fill(t, p.dir, 200, 200, 10_000)
	p.run(1, "rm -r d0; echo 1 > a")
	p.run(2, "head -c 50000 /dev/zero > b")
	p.run(3, "rm b stays")
	limits := p.limits
	limits.history = 12_000
	p.storage().shared().prune(t.Context(), limits, time.Now().Add(time.Hour))
	if size := snapshot.DiskUse(string(p.storage().shared().store())); size > 60_000 {
		t.Error(size, "bytes are left")
	}
	p.rewind("s", 3, "create b; create stays")
	wantContains(t, p.rewind("s", 1, "keep a: "+keptPruned+"…"), notePruned)
}

func TestPruningByAgeAndTotalSizeSkipsLeasedStorage(t *testing.T) {
	for name, tune := range map[string]func(*limits) time.Duration{
		"age":  func(*limits) time.Duration { return maxAge + time.Hour },
		"size": func(l *limits) time.Duration { l.disk = 1; return 0 },
	} {
		t.Run(name, func(t *testing.T) {
			base := filetest.Dir(t)
			open := func(name string) *project {
				p := &project{t: t, dir: filepath.Join(base, name)}
				filetest.Shell(t, base, "git init -q "+name)
				p.Manager = New(Options{Workspace: p.dir, Dir: filepath.Join(base, "checkpoints")})
				t.Cleanup(func() { must(t, p.Close()) })
				return p
			}
			idle, busy, own := open("idle"), open("busy"), open("own")
			for _, p := range []*project{idle, busy, own} {
				p.run(1, "pwd > a")
			}
			must(t, idle.Close())
			limits := own.limits
			ahead := tune(&limits)
			own.storage().shared().prune(t.Context(), limits, time.Now().Add(ahead))
			_, err := busy.storage().reader().Get(t.Context(), snapshot.Hash([]byte(busy.dir+"\n")))
			must(t, err)
			idle = open("idle")
			if _, err := idle.storage().reader().Get(t.Context(), snapshot.Hash([]byte(idle.dir+"\n"))); err == nil {
				t.Error("the contents are still there")
			}
			idle.rewind("s", 1, "keep a: "+keptPruned)
		})
	}
}

func TestPruningStartsAutomatically(t *testing.T) {
	p := newProject(t, "git init -q")
	p.limits.pruneDelay = 0
	shared := p.storage().shared()
	garbage := []byte("garbage")
	_, err := shared.store().Put(snapshot.Hash(garbage), garbage)
	must(t, errors.Join(err, setTime(shared.path("pruned"), time.Now().Add(-time.Hour))))
	p.run(1, "echo 1 > a")
	p.background.Wait()
	if _, err := p.storage().reader().Get(t.Context(), snapshot.Hash(garbage)); err == nil {
		t.Error("nothing was freed")
	}
	p.rewind("s", 1, "delete a")
}

func TestAnotherSessionsChangeBeforeALateRecordIsLeftAlone(t *testing.T) {
	p := newProject(t, "echo old > a")
	end, err := p.Begin(t.Context(), "late", 1, Scope{Commands: true})
	must(t, err)
	p.busy <- struct{}{} // delays the record
	end()
	openProject(t, p.dir).run(1, "rm a", "a")
	<-p.busy
	done, err := p.Rewind(t.Context(), "late", 1, Choice{})
	if err != nil || len(done.Changed) > 0 {
		t.Error(summary(done), err)
	}
}
