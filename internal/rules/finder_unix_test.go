//go:build unix

package rules

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/zettcode/zettcode/internal/safefile"
)

func TestAFinderReadsOnlyWhatHasChanged(t *testing.T) {
	dir := safefile.RealPath(t.TempDir())
	create := func(name string) {
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, nil, 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	var finder Finder
	patterns := list(t, "Edit(**/*.lock)").Forbidding(dir)
	expect := func(now time.Time, want string) {
		t.Helper()
		var got []string
		for _, m := range finder.search(patterns, now) {
			got = append(got, m.path[len(dir)+1:])
		}
		if strings.Join(got, " ") != want {
			t.Fatalf("got %v, want %s", got, want)
		}
	}
	// forget shows whether a directory is read again.
	forget := func(child int) { finder.trees[fmt.Sprint(patterns)].children[child].matches = nil }

	create("a/1.lock")
	create("b/deep/other")
	made, later := time.Unix(0, stampOf(dir).changed), time.Now().Add(time.Hour)
	expect(made, "a/1.lock")
	forget(0)
	expect(later, "a/1.lock") // It was too new to trust.
	forget(0)
	expect(later, "")

	// A time of modification that is set back hides nothing.
	deep := filepath.Join(dir, "b/deep")
	info, _ := os.Stat(deep)
	before := stampOf(deep)
	create("b/deep/2.lock")
	for again := true; again; again = stampOf(deep) == before {
		if err := os.Chtimes(deep, info.ModTime(), info.ModTime()); err != nil {
			t.Fatal(err)
		}
	}
	expect(later, "b/deep/2.lock")
	if err := os.Rename(filepath.Join(dir, "b"), filepath.Join(dir, "c")); err != nil {
		t.Fatal(err)
	}
	expect(later, "c/deep/2.lock")
}
