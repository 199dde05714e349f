// See RACE in the Makefile.
//go:build !race || blindgrpclog

package remote

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/zettcode/zettcode/actors"
	"github.com/zettcode/zettcode/config"
	"github.com/zettcode/zettcode/internal/secrets"
	"github.com/zettcode/zettcode/internal/store"
	"github.com/zettcode/zettcode/internal/worktree"
)

func TestAWorkerKeepsTheChangesThatNoParentFetches(t *testing.T) {
	t.Parallel()
	w, l := connected(t)
	source, log := t.TempDir(), make(chan string, 10)
	w.Patches, w.Log = t.TempDir(), func(text string) { log <- text }
	w.Workspace = func(dir string) actors.Options {
		return actors.Options{Dir: dir, Store: store.New(t.TempDir()), Checkpoints: t.TempDir(), Secrets: secrets.New()}
	}
	if err := exec.Command("git", "init", "-q", source).Run(); err != nil {
		t.Fatal(err)
	}
	env, err := openEnv(t.Context(), l, actors.CheckoutOptions{Source: worktree.Options{Workspace: source, Dir: t.TempDir()}, Lost: func(error) {}, Notify: func(string) {}}, func() {})
	if err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(env.Location().Dir, "a"), []byte("half done"), 0o600); err != nil {
		t.Fatal(err)
	}
	l.close()
	w.Close()
	<-log // that the task began
	for len(log) > 0 {
		if _, file, found := strings.Cut(<-log, "They are kept in "); found {
			if patch, err := os.ReadFile(file); !strings.Contains(string(patch), "+half done") {
				t.Errorf("the patch is %q, %v", patch, err)
			}
			return
		}
	}
	t.Error("the log names no patch")
}

func TestAWorkerThatIsStoppingIsNotChosen(t *testing.T) {
	t.Parallel()
	w, _ := connected(t)
	w.handOver()
	pool := NewPool([]config.Worker{w.Invitation})
	defer pool.Close()
	pool.Check(t.Context(), func(_ string, ok bool, detail string) {
		if ok || !strings.Contains(detail, "is stopping") {
			t.Error(detail)
		}
	})
}

func TestAWorkerStopsWaitingForASilentParent(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		open := &task{life: t.Context(), parent: &peer{lastHeard: start}}
		open.unfetched.Store(true)
		w := &Worker{WorkerOptions: WorkerOptions{Log: func(string) {}}, tasks: map[string]*task{"id": open}}
		w.handOver()
		if waited := time.Since(start); waited != 3*time.Second { // of fake time
			t.Errorf("it waited %v", waited)
		}
	})
}
