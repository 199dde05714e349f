package actors

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/zettcode/zettcode/internal/checkpoint"
	"github.com/zettcode/zettcode/internal/testkit/filetest"
	"github.com/zettcode/zettcode/messages"
)

func TestOnlyASlowSnapshotIsExplained(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir, released, events := t.TempDir(), make(chan struct{}), make(chan messages.Event, 10)
		if err := os.WriteFile(filepath.Join(dir, "slow"), nil, 0o600); err != nil {
			t.Fatal(err)
		}
		manager := checkpoint.New(checkpoint.Options{Workspace: dir, Dir: t.TempDir(), Skip: func(string) bool { <-released; return false }})
		defer manager.Close()
		step := func() {
			end, _ := recorder{manager, "s", 1}.begin(t.Context(), checkpoint.Scope{Commands: true}, func(event messages.Event) { events <- event })
			end()
		}
		time.AfterFunc(time.Minute, func() { close(released) })
		step()
		if len(events) != 1 || !strings.Contains((<-events).(messages.Notice).Text, "Waiting for a snapshot") {
			t.Error("the wait was not explained once")
		}
		step()
		time.Sleep(time.Minute) // of fake time
		if len(events) > 0 {
			t.Error(<-events)
		}
	})
}

func TestEveryCommandOfATurnLearnsThatTheSnapshotFailed(t *testing.T) {
	dir := t.TempDir()
	for n := range 130 { // Files without data take no room, and add up to more than a snapshot may copy.
		filetest.Write(t, dir, strconv.Itoa(n), "")
		filetest.Must(t, os.Truncate(filepath.Join(dir, strconv.Itoa(n)), 16<<20))
	}
	manager := checkpoint.New(checkpoint.Options{Workspace: dir, Dir: t.TempDir()})
	defer manager.Close()
	for n := range 3 {
		end, failure := recorder{manager, "s", 1}.begin(t.Context(), checkpoint.Scope{Commands: true}, func(messages.Event) {})
		end()
		if failure == "" {
			t.Errorf("command %d seems to be covered", n)
		}
	}
}
