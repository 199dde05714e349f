//go:build unix

package deletion

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/zettcode/zettcode/internal/bash"
	"github.com/zettcode/zettcode/internal/safefile"
	"github.com/zettcode/zettcode/internal/testkit/filetest"
)

func TestWhatAScriptOverwritesIsAtRisk(t *testing.T) {
	t.Parallel()
	dir := safefile.RealPath(t.TempDir())
	for _, name := range []string{"a", "b", "d/a", "d/c", "d/s/x", "d/s/y", "e/c", "e/s/x", "r/changed", "r/same"} {
		path := filepath.Join(dir, name)
		if os.MkdirAll(filepath.Dir(path), 0o700) != nil || os.WriteFile(path, nil, 0o600) != nil {
			t.Fatal(name)
		}
	}
	if err := os.Symlink("b", filepath.Join(dir, "link")); err != nil {
		t.Fatal(err)
	}
	filetest.Shell(t, dir, "cd r; git init -q; git add .; git commit -qm a; echo x > changed")
	for script, want := range map[string]string{
		"cat a > link 2> new":            "b",
		"sed s/x/y/ a | tee b":           "b",
		"cd d && sed -i s/x/y/ *":        "d/a d/c",
		"tee d/$x.log; rm d/{c,x}":       "d/c",
		"for f in a b; do : > $f; done":  "a b",
		"mv a b":                         "a b",
		"mv d x && rm -rf x":             "d",
		"mv -t d a":                      "a d/a",
		"cp a b d":                       "d/a",
		"cp -n a b":                      "",
		"cp -r e/. d":                    "d/c d/s/x",
		"cp -r e/s d":                    "d/s/x",
		"make new/a && cp new/a d/":      "d/a",
		"make new && cp -r new/s d":      "d/s/x d/s/y",
		"rsync -a e d":                   "",
		"rsync -a e/ d --info=progress2": "d/c d/s/x",
		"rsync -a --delete e/ d/":        "d/a d/c d/s/x d/s/y",
		"rsync -a --delete --exclude a --exclude=/s/y e/ d": "d/c d/s/x",
		"rsync -az --delete -e ssh host:e .":                "e/c e/s",
		`rsync -a --delete "$from/" e`:                      "e/c e/s",
		"rsync -an --delete e/ d; rsync --delete d/ host:d": "",
		"rsync -a --remove-source-files e/ host:":           "e",
		"dd if=a of=b; curl -o d/a u; wget -O d/c u":        "b d/a d/c",
		"rm -r d/$x $y": "d/a d/c d/s",
		"find d -name x -exec sed -i s/x/y/ {} +":                           "d/s/x",
		"find e -name c | xargs perl -pi -e s/x/y/":                         "e/c",
		"git -C r reset --hard":                                             "r/changed",
		"cd r && git checkout changed":                                      "r/changed",
		"rsync -a e/ d --exclude-from a -e ssh":                             "d/c d/s/x",
		"rsync -a --delete --exclude=a/ --exclude s/ e/ d":                  "d/a d/c",
		"rsync -a --include c --exclude '*' e/ d":                           "d/c d/s/x",
		"rsync -aR e/./s/x d":                                               "d/s/x",
		"rsync -a --delete --exclude /y e/s d":                              "d/s/x d/s/y",
		"rsync -a --delete --exclude /s/y e/s d":                            "d/s/x",
		"rsync -a --files-from=a e d":                                       "d/c d/s/x",
		"cd e; cp --parents s/* ../d":                                       "d/s/x",
		"cd r; git diff --name-only | xargs git restore":                    "r/changed",
		"timeout 9 git -C r --no-pager rm -f changed":                       "r/changed",
		"cd r; git rm --cached changed; git reset changed":                  "",
		"cp -rT e d -S .old":                                                "d/c d/s/x",
		"cd r; git checkout -f; git restore -SW ../r":                       "r/changed r/changed",
		"cd r; git restore same; git restore --staged .; git checkout main": "",
		"git checkout -b x; git diff":                                       "",
		"git commit -m restore; git":                                        "",
	} {
		var got []string
		for _, path := range AtRisk(t.Context(), dir, bash.Guess(script)) {
			name, _ := filepath.Rel(dir, path)
			got = append(got, name)
		}
		slices.Sort(got)
		if strings.Join(got, " ") != want {
			t.Errorf("%s: got %q, want %s", script, got, want)
		}
	}
}
