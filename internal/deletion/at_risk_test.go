//go:build unix

package deletion

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/zettcode/zettcode/internal/safefile"
)

func TestWhatAScriptOverwritesIsAtRisk(t *testing.T) {
	t.Parallel()
	dir := safefile.RealPath(t.TempDir())
	for _, name := range []string{"a", "b", "d/a", "d/c", "e/c"} {
		path := filepath.Join(dir, name)
		if os.MkdirAll(filepath.Dir(path), 0o700) != nil || os.WriteFile(path, nil, 0o600) != nil {
			t.Fatal(name)
		}
	}
	if err := os.Symlink("b", filepath.Join(dir, "link")); err != nil {
		t.Fatal(err)
	}
	for script, want := range map[string]string{
		"cat a > link 2> new":           "b",
		"sed s/x/y/ a | tee b":          "b",
		"cd d && sed -i s/x/y/ *":       "d/a d/c",
		"tee d/$x.log; rm d/{c,x}":      "d/c",
		"for f in a b; do : > $f; done": "a b",
		"mv a b":                        "b",
		"cp * d":                        "d/a",
		"cp -r e/. d":                   "d/c",
		"rm d/$x $y":                    "d/a d/c",
		"find d -name '*.o' -delete":    "d",
		"cd e; find -exec rm {} +":      ". e",
		"git -C d reset --hard":         "d",
		"cd d && git checkout -- .":     "d",
		"git checkout -b x; git diff":   "",
		"git commit -m restore; git":    "",
	} {
		var got []string
		for _, path := range AtRisk(dir, script) {
			name, _ := filepath.Rel(dir, path)
			got = append(got, name)
		}
		slices.Sort(got)
		if strings.Join(got, " ") != want {
			t.Errorf("%s: got %q, want %s", script, got, want)
		}
	}
}
