package snapshot

import (
	"os"
	"os/exec"
	"syscall"
	"testing"

	"github.com/zettcode/zettcode/internal/testkit/filetest"
)

func watchingScanner(t *testing.T) *Scanner {
	s := newScanner(t, filetest.Dir(t))
	s.MaxWatched = s.MaxEntries
	t.Cleanup(s.Close)
	filetest.Fill(t, s.Root, 100, 5, 10)
	return s
}

// changed runs a script, and returns the next snapshot and the number of changes, which a new scanner must confirm.
func changed(t *testing.T, s *Scanner, before Snapshot, script string) (Snapshot, int) {
	t.Helper()
	shell(t, s.Root, script)
	after := scan(t, s, before)
	if missed := Compare(s.Root, after.Files, scan(t, newScanner(t, s.Root), Snapshot{}).Files, 0); len(missed) > 0 {
		t.Fatalf("after %s, missed %v", script, missed)
	}
	return after, len(Compare(s.Root, before.Files, after.Files, 0))
}

func TestWatchedScanVisitsOnlyWhatChanged(t *testing.T) {
	s := watchingScanner(t)
	now := scan(t, s, Snapshot{})
	shell(t, s.Root, "echo new > d3/f15.txt")
	// Forgetting the event shows that nothing else would have found the change.
	s.watcher.changes()
	if next := scan(t, s, now); len(Compare(s.Root, now.Files, next.Files, 0)) > 0 {
		t.Error("the scan looked at a file that no event named")
	}
}

func TestWatchFollowsDirectoriesAndSurvivesLostEvents(t *testing.T) {
	s := watchingScanner(t)
	now := scan(t, s, Snapshot{})
	for _, script := range []string{
		"mkdir -p a/b/c; echo 1 > a/b/c/f", "echo 2 > a/b/c/f", "mv a z", "echo 3 > z/b/c/f",
		"mv z ../away; mkdir -p z/b/c; echo 4 > z/b/c/f", "rm -r z; mv ../away z", "echo 5 > z/b/c/f",
		"ln z/b/c/f link; echo 6 > link", `cd ..; mv "$OLDPWD" old; cp -r old "$OLDPWD"; echo 7 > "$OLDPWD/d0/f0.txt"`, "echo 8 > d1/f5.txt",
	} {
		var count int
		now, count = changed(t, s, now, script)
		if count == 0 || !s.Watches() {
			t.Fatal(script, count, s.Watches())
		}
	}
	// While the lock keeps the reader from the queue, that overflows.
	s.watcher.mu.Lock()
	for n := range 20_000 {
		must(t, os.Chmod(s.Root+[]string{"/d0/f0.txt", "/d0/f1.txt"}[n%2], 0o600))
	}
	filetest.Write(t, s.Root, "d9/f45.txt", "after the overflow")
	s.watcher.mu.Unlock()
	changed(t, s, now, "true")
}

func TestExhaustedWatchesFallBackToScanning(t *testing.T) {
	const inside = "SNAPSHOT_TEST_OWN_NAMESPACE"
	if os.Getenv(inside) == "" {
		child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
		child.Env = append(os.Environ(), inside+"=1")
		child.SysProcAttr = &syscall.SysProcAttr{
			Cloneflags:  syscall.CLONE_NEWUSER,
			UidMappings: []syscall.SysProcIDMap{{HostID: os.Geteuid(), Size: 1}}, GidMappings: []syscall.SysProcIDMap{{HostID: os.Getegid(), Size: 1}},
		}
		out, err := child.CombinedOutput()
		if child.Process == nil {
			t.Skip("no user namespace:", err)
		} else if err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
		return
	}
	// This limit is the namespace's own.
	if err := os.WriteFile("/proc/sys/user/max_inotify_watches", []byte("25"), 0); err != nil {
		t.Skip(err)
	}
	s := watchingScanner(t)
	now := scan(t, s, Snapshot{})
	if !s.Watches() {
		t.Fatal("21 directories are not watched")
	}
	now, _ = changed(t, s, now, "mkdir -p 1/2/3/4/5/6/7/8; echo 1 > 1/2/3/4/5/6/7/8/f")
	if _, count := changed(t, s, now, "echo 2 > 1/2/3/4/5/6/7/8/f"); count != 1 || s.Watches() {
		t.Error(count, s.Watches())
	}
}
