//go:build unix

package safefile

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// inScratch moves to a new directory that holds the file "old".
func inScratch(t *testing.T) string {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	t.Chdir(dir)
	must(t, os.WriteFile("old", []byte("before"), 0o644))
	return dir
}

func expect(t *testing.T, path, content string, files int) fs.FileInfo {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	entries, err := os.ReadDir(".")
	must(t, err)
	if string(data) != content || len(entries) != files {
		t.Errorf("%s holds %.20q beside %v, want %q in %d files", path, data, entries, content, files)
	}
	info, err := os.Stat(path)
	must(t, err)
	return info
}

func TestModeIsForNewFilesOnly(t *testing.T) {
	inScratch(t)
	must(t, os.Chmod("old", 0o775))
	long := strings.Repeat("n", 255)
	for path, mode := range map[string]fs.FileMode{long: 0o600, "old": 0o775} {
		must(t, Write(long, nil, 0o600))
		must(t, Write(path, []byte("after"), 0o600))
		if got := expect(t, path, "after", 2).Mode(); got != mode {
			t.Errorf("mode is %v, want %v", got, mode)
		}
	}
}

func TestOwnerIsKept(t *testing.T) {
	inScratch(t)
	uid := os.Getuid()
	if uid == 0 {
		uid = 1234
	}
	must(t, os.Chown("old", uid, os.Getgid()))
	must(t, Write("old", []byte("after"), 0o600))
	if got := expect(t, "old", "after", 1).Sys().(*syscall.Stat_t).Uid; int(got) != uid {
		t.Errorf("owner is %d, want %d", got, uid)
	}
}

func TestLinksSurvive(t *testing.T) {
	inScratch(t)
	must(t, errors.Join(os.Symlink("old", "soft"), os.Link("old", "hard"), os.Symlink("new", "dangling")))
	for _, content := range []string{"a longer text", "x", ""} {
		must(t, Write("soft", []byte(content), 0o600))
		expect(t, "hard", content, 4)
	}
	must(t, Write("dangling", []byte("made"), 0o600))
	expect(t, "new", "made", 5)
}

func TestRefusalsChangeNothing(t *testing.T) {
	inScratch(t)
	must(t, errors.Join(os.Chmod("old", 0o444), syscall.Mkfifo("pipe", 0o600), os.Symlink("loop", "loop")))
	for path, cause := range map[string]string{"old": "read-only", "pipe": "not a regular file", ".": "not a regular file", "loop": "links", "no/file": "no such file"} {
		if err := Write(path, []byte("after"), 0o600); err == nil || !strings.Contains(err.Error(), cause) || strings.Contains(err.Error(), ".tmp") {
			t.Errorf("writing %s: %v, want %q", path, err, cause)
		}
	}
	expect(t, "old", "before", 3)
}

func TestFailedWriteLeavesTheOldContent(t *testing.T) {
	inScratch(t)
	// A size limit fails a write halfway, as a full disk does.
	var limit syscall.Rlimit
	must(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &limit))
	must(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 1 << 20, Max: limit.Max}))
	defer func() { must(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &limit)) }()
	fail := func(path string, files int) {
		if err := Write(path, make([]byte, 2<<20), 0o600); !errors.Is(err, syscall.EFBIG) {
			t.Errorf("writing %s: %v", path, err)
		}
		expect(t, "old", "before", files)
	}
	fail("new", 1)
	fail("old", 1)
	must(t, os.Link("old", "hard"))
	fail("hard", 2)
}

func TestResolve(t *testing.T) {
	dir := inScratch(t)
	must(t, errors.Join(os.MkdirAll("a/b", 0o755), os.Symlink("a/b", "deep"), os.Symlink("../gone", "a/b/up"),
		os.Symlink("deep/../x", "twisted"), os.Symlink(dir+"/twisted", "chain"), os.Symlink("gone/../loop", "loop")))
	for path, want := range map[string]string{
		"old": "old", "deep/new/file": "a/b/new/file", "deep/up/f": "a/gone/f", "chain": "a/x",
		"deep/../y": "a/y", "gone/../deep/": "a/b", "old/below": "old/below", "": "",
	} {
		if got, err := Resolve(path); got != filepath.Join(dir, want) || err != nil {
			t.Errorf("Resolve(%q) = %q, %v; want %q", path, got, err, want)
		}
	}
	if got, err := Resolve("loop"); err == nil {
		t.Errorf("a loop resolves to %q", got)
	}
}
