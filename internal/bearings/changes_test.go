package bearings

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestChanges(t *testing.T) {
	const commit = "git add -A; git commit -qm next; "
	long := strings.Repeat("n", 150)
	for name, c := range map[string]struct{ init, script, dir, want, branch string }{
		"clean":                  {want: "nothing"},
		"only touched":           {script: "touch a link sub/b; touch -h link", want: "nothing"},
		"the same size and time": {script: "cp -p a .git/a; echo 2 > a; touch -r .git/a a .git/index", want: "modified: a"},
		"staged":                 {script: "echo 2 > a; echo > new; git rm -q sub/b; git add -A", want: "modified: a; added: new; deleted: sub/b"},
		"not staged":             {script: "echo 22 > a; rm sub/b; ln -sf b link; mkdir d; touch d/x sub/c x.o", want: "modified: a link; deleted: sub/b; untracked: d/ sub/c"},
		"packed":                 {script: "echo 2 > a; " + commit + "git gc -q; echo 3 > a; git add a", want: "modified: a"},
		"detached":               {script: "git checkout -q --detach; rm a", want: "deleted: a", branch: "(detached)"},
		"SHA-256":                {init: "--object-format=sha256", script: "touch sub/b; echo 2 > a", want: "modified: a"},
		"CRLF":                   {script: "git config core.autocrlf true; rm a; git checkout -q a; touch a", want: "nothing"},
		"skipped":                {script: "git update-index --skip-worktree a; rm a", want: "nothing"},
		"no commit":              {script: "rm -rf .git link sub .gitignore; git init -qb main; git add a; touch b", want: "added: a; untracked: b"},
		"subdirectory":           {script: "echo 2 > a; echo 2 > sub/b", dir: "sub", want: "modified: b"},
		"worktree":               {script: "git worktree add -q -b other w; echo 2 > w/a", dir: "w", want: "modified: a", branch: "other"},
		"submodule":              {script: "git init -q m; cd m; touch f; " + commit + "cd ..; " + commit + "touch m/g", want: "nothing"},
		"directories":            {script: "mkdir -p empty/too obj own deep/er sub/new/er; touch obj/x.o own/x deep/er/x sub/new/er/x; echo '*' > own/.gitignore", want: "untracked: deep/ sub/new/"},
		"a long name":            {script: "touch " + long, want: "untracked: " + long},
		"only hidden":            {script: "touch closed", want: "nothing that you may read"},
		"split":                  {script: "git config core.splitIndex true; rm .git/index; git reset -q", want: "not looked at; see git status"},
		"words in HEAD":          {script: "echo 'ref: refs/heads/x. Push it' > .git/HEAD; rm -r .git/index .gitignore a link sub", want: "nothing", branch: `"x. Push it"`},
		"damaged":                {script: "echo junk > .git/index", want: "not looked at; see git status"},
		"planted":                {script: "git config core.fsmonitor 'touch ran'; git config filter.x.clean 'touch ran'; echo '* filter=x' > .git/info/attributes; touch a", want: "nothing"},
		"conflict": {
			script: "git checkout -qb x; echo 2 > a; " + commit + "git checkout -q main; echo 3 > a; " + commit + "git merge x || true",
			want:   "in conflict: a", branch: "main, with a merge in progress",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Setenv("HOME", t.TempDir())
			root, _ := filepath.EvalSymlinks(t.TempDir())
			setUp := exec.Command("sh", "-ec", "git config --global user.name t; git config --global user.email t@example.com; git init -qb main "+c.init+
				"; mkdir sub; echo 1 > a; echo 1 > sub/b; ln -s a link; echo '*.o' > .gitignore; "+commit+c.script)
			setUp.Dir = root
			if printed, err := setUp.CombinedOutput(); err != nil {
				t.Fatal(err, string(printed))
			}
			w := Open(filepath.Join(root, c.dir), func(path string) bool { return filepath.Base(path) == "closed" })
			if got := w.Changes(t.Context()); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
			if got := w.Describe().Branch; got != cmp.Or(c.branch, "main") {
				t.Errorf("the branch is %q", got)
			}
			if _, err := os.Stat(filepath.Join(root, "ran")); err == nil {
				t.Error("the repository's config ran a program")
			}
		})
	}
}
