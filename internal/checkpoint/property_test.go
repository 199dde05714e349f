//go:build unix

package checkpoint

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/zettcode/zettcode/internal/testkit/filetest"
)

func oddNames() []string {
	names := []string{"a", "b.txt", "d", "d/a", "d/e", "d/e/f", "d-", "-n", "sp ace", "new\nline", `q"\*`, "分页"}
	if runtime.GOOS == "linux" {
		names = append(names, "not\xffutf8", "A")
	}
	return names
}

// randomChanges does what commands and people do to files.
func randomChanges(t *rapid.T, dir string, most int) {
	for range rapid.IntRange(0, most).Draw(t, "changes") {
		name := rapid.SampledFrom(oddNames()).Draw(t, "name")
		path := filepath.Join(dir, name)
		for parent := filepath.Dir(path); parent != dir; parent = filepath.Dir(parent) {
			if info, err := os.Lstat(parent); err == nil && !info.IsDir() {
				must(t, os.Remove(parent))
			}
		}
		must(t, os.MkdirAll(filepath.Dir(path), 0o755))
		info, err := os.Lstat(path)
		isFile := err == nil && info.Mode().IsRegular()
		switch action := rapid.SampledFrom([]string{"write", "write", "chmod", "remove", "link", "mkdir", "rename"}).Draw(t, "action"); {
		case action == "write":
			if !isFile || info.Mode()&0o200 == 0 {
				must(t, os.RemoveAll(path))
			}
			// Equal sizes and restored times leave only the change time to tell.
			filetest.Write(t, dir, name, rapid.SampledFrom([]string{"", "ab\r\n", "ab\n\n", "a\x00\xff\n", "$Id$", "a\r\nb\n"}).Draw(t, "content"))
			if isFile {
				must(t, os.Chtimes(path, info.ModTime(), info.ModTime()))
			}
		case action == "chmod" && isFile:
			must(t, os.Chmod(path, rapid.SampledFrom([]fs.FileMode{0o600, 0o755, 0o444, 0o666, 0o750 | fs.ModeSetuid}).Draw(t, "mode")))
		case action == "rename":
			_ = os.Rename(path, filepath.Join(dir, rapid.SampledFrom([]string{"a", "d", "d-"}).Draw(t, "to")))
		case action != "chmod":
			must(t, os.RemoveAll(path))
			switch action {
			case "mkdir":
				must(t, os.Mkdir(path, 0o710))
			case "link":
				must(t, os.Symlink(rapid.SampledFrom([]string{"a", "d", "..", "nowhere"}).Draw(t, "target"), path))
			}
		}
	}
}

// span is the files before and after one batch.
type span struct {
	turn          int
	before, after filetest.Files
}

// expectRewound checks the files after a rewind of batches against those before it.
func expectRewound(t *rapid.T, batches []span, was, now filetest.Files) {
	var byHand []string
	first, last, mixed := filetest.Files{}, filetest.Files{}, map[string]bool{}
	for i, b := range batches {
		for _, path := range b.before.Differences(b.after) {
			if left, ok := last[path]; !ok {
				first[path] = b.before[path]
			} else if left != b.before[path] {
				mixed[path] = true
			}
			last[path] = b.after[path]
		}
		next := was
		if i+1 < len(batches) {
			next = batches[i+1].before
		}
		byHand = append(byHand, b.after.Differences(next)...)
	}
	for _, path := range was.Differences(now) {
		if left, ok := last[path]; !ok || left != was[path] || mixed[path] || now[path] != first[path] {
			t.Fatalf("%q went from %q to %q", path, was[path], now[path])
		}
	}
	for path, want := range first {
		top, _, _ := strings.Cut(path, "/")
		near := slices.ContainsFunc(byHand, func(other string) bool { return strings.HasPrefix(other+"/", top+"/") })
		if !near && now[path] != want {
			t.Fatalf("%q is %q, not %q", path, now[path], want)
		}
	}
}

func TestUndoAndRedoAreExactAndLoseNoHandEdit(t *testing.T) {
	template := filetest.Dir(t)
	filetest.Shell(t, template, "git init -q --template="+filetest.Traps)
	ctx, base, runs := t.Context(), filetest.Dir(t), 0
	rapid.Check(t, func(t *rapid.T) {
		runs++
		dir := filepath.Join(base, fmt.Sprint(runs))
		must(t, os.CopyFS(dir, os.DirFS(template)))
		randomChanges(t, dir, 8)
		m := New(options(dir))
		defer func() { must(t, m.Close()) }()
		var batches []span
		for turn := range rapid.IntRange(1, 5).Draw(t, "turns") {
			for range rapid.IntRange(1, 2).Draw(t, "batches") {
				end, err := m.Begin(ctx, "s", turn, Scope{Commands: true})
				must(t, err)
				before := filetest.Read(t, dir)
				randomChanges(t, dir, 5)
				end()
				batches = append(batches, span{turn, before, filetest.Read(t, dir)})
			}
			m.lockAndRecord()
			if rapid.Bool().Draw(t, "restart") {
				must(t, m.Close())
				m = New(options(dir))
			}
			randomChanges(t, dir, 2)

			to := rapid.IntRange(0, turn+1).Draw(t, "rewind to")
			from := slices.IndexFunc(batches, func(b span) bool { return b.turn >= to })
			if from < 0 {
				continue
			}
			was := filetest.Read(t, dir)
			preview, err := m.Preview(ctx, "s", to)
			must(t, err)
			was.Expect(t, dir)
			done, err := m.Rewind(ctx, "s", to)
			must(t, err)
			if summary(preview) != summary(done) {
				t.Fatalf("foresaw %q, did %q", summary(preview), summary(done))
			}
			expectRewound(t, batches[from:], was, filetest.Read(t, dir))
			if !rapid.Bool().Draw(t, "redo") {
				batches = batches[:from]
				continue
			}
			_, err = m.Redo(ctx, "s")
			must(t, err)
			was.Expect(t, dir)
		}
	})
	filetest.Shell(t, template, "test ! -e .git/sprung")
}
