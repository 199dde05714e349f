package walk

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/bmatcuk/doublestar/v4"
	"go.uber.org/goleak"
)

// TestMain keeps the user's own ignore file out.
func TestMain(m *testing.M) {
	os.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	os.Setenv("XDG_CONFIG_HOME", os.DevNull)
	os.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	os.Unsetenv("GIT_CONFIG_COUNT")
	goleak.VerifyTestMain(m)
}

// tree makes files from "path" or "path=content".
func tree(t testing.TB, files ...string) string {
	root := t.TempDir()
	for _, file := range files {
		name, content, _ := strings.Cut(file, "=")
		path := filepath.Join(root, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o644)); err != nil {
			t.Fatal(err)
		}
	}
	return root
}

func listed(t *testing.T, root string) string {
	var mu sync.Mutex
	var files []string
	_, err := Tree(t.Context(), root, func(entry Entry) bool {
		mu.Lock()
		defer mu.Unlock()
		if !entry.Type.IsDir() {
			files = append(files, entry.Rel)
		}
		return true
	})
	if err != nil {
		t.Fatal(err)
	}
	slices.Sort(files)
	return strings.Join(files, "|")
}

func git(t testing.TB, dir string, args ...string) string {
	command := exec.Command("git", append([]string{"-C", dir}, args...)...)
	command.Env = []string{"HOME=" + t.TempDir(), "GIT_CONFIG_NOSYSTEM=1"}
	output, err := command.Output()
	if err != nil {
		t.Fatal(err)
	}
	return string(output)
}

func filesOfGit(t *testing.T, dir string) string {
	files := strings.Split(git(t, dir, "ls-files", "-z", "--cached", "--others", "--exclude-standard"), "\x00")
	slices.Sort(files)
	return strings.Join(files[1:], "|")
}

func TestIgnoresWhatGitIgnores(t *testing.T) {
	root := tree(t,
		".gitignore=\uFEFF*.log\r\n!keep.log\r\n\r\n# note\r\n/top\r\nbuild/\r\ndoc/*.html  \r\n**/gen/x\r\nall/**\r\n!all/but\r\n"+
			"\\#hash\n\\!bang\nspace\\ \n{a,b}\n[0-9].txt\n[!k]z\n[broken\n[[:digit:]].gen\na/**/z\nshut/\n!shut/in\n/\n!\n",
		"sub/.gitignore=!*.log\n/local\n", "sub/a.log", "sub/local", "sub/deep/local", "sub/top", "sub/build/x", "sub/doc/a.html",
		"a.log", "keep.log", "top", "local", "build", "doc/a.html", "doc/more/a.html", "gen/x", "sub/gen/x", "all/one", "all/but", "# note",
		"#hash", "!bang", "space ", "space", "{a,b}", "b", "1.txt", "11.txt", "kz", "jz", "a/z", "a/b/c/z", "a/y", "shut/in",
		".github/ci.yml", "private", "sub/private", "中文/文件.log", "中文/文件.go", "sub/build/tracked", "tracked.log", "1.gen", "x.gen")
	git(t, root, "init")
	git(t, root, "add", "--force", "sub/build/tracked", "tracked.log")
	exclude := filepath.Join(root, ".git", "info", "exclude")
	if err := errors.Join(os.MkdirAll(filepath.Dir(exclude), 0o755), os.WriteFile(exclude, []byte("private\nkeep.log"), 0o644)); err != nil {
		t.Fatal(err)
	}
	for _, dir := range []string{"", "sub", "sub/deep", "doc"} {
		dir = filepath.Join(root, dir)
		if got, want := listed(t, dir), filesOfGit(t, dir); got != want {
			t.Errorf("in %s:\n got %s\nwant %s", dir, got, want)
		}
	}
}

func TestTheUsersIgnoreFileCounts(t *testing.T) {
	for name, files := range map[string][]string{
		"usual":    {".config/git/ignore=.env\n*.log"},
		"named":    {".gitconfig=[Core]\r\n\texcludesFile = ~/mine # note\r\n[other]\nexcludesfile = no", "mine=.env\n*.log", ".config/git/ignore=a"},
		"included": {".config/git/config=[include]\npath = more", `.config/git/more=[core] excludesfile = "~/my #1"`, "my #1=.env\n*.log"},
	} {
		home, root := tree(t, files...), tree(t, "a", ".env", "sub/.env", "sub/.gitignore=!b.log", "sub/b.log", "sub/c.log")
		t.Setenv("HOME", home)
		t.Setenv("XDG_CONFIG_HOME", "")
		t.Setenv("GIT_CONFIG_GLOBAL", "")
		git(t, root, "init")
		for dir, want := range map[string]string{"": "a|sub/.gitignore|sub/b.log", "sub": ".gitignore|b.log"} {
			if got := listed(t, filepath.Join(root, dir)); got != want {
				t.Errorf("%s, in %q: %s, want %s", name, dir, got, want)
			}
		}
	}
}

func TestRulesEndAtTheirRepository(t *testing.T) {
	root := tree(t, ".gitignore=*.log", "loose/a.log", "repo/.git/info/exclude=*.tmp", "repo/a.log", "repo/a.tmp",
		"repo/.git/worktrees/w/commondir=../..\n", "linked/.git=gitdir: ../repo/.git/worktrees/w\n", "linked/b.tmp", "linked/b.log")
	for dir, want := range map[string]string{"": ".gitignore|linked/b.log|repo/a.log", "repo": "a.log", "linked": "b.log", "loose": "a.log"} {
		if got := listed(t, filepath.Join(root, dir)); got != want {
			t.Errorf("in %q: %s, want %s", dir, got, want)
		}
	}
}

func TestLinksAreListedButNotFollowed(t *testing.T) {
	root := tree(t, "a/file")
	if err := os.Symlink(root, filepath.Join(root, "a", "loop")); err != nil {
		t.Fatal(err)
	}
	if got := listed(t, root); got != "a/file|a/loop" {
		t.Error(got)
	}
}

func TestCancelStopsTheWalk(t *testing.T) {
	var files []string
	for i := range 200 {
		files = append(files, fmt.Sprint(i))
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var visits atomic.Int64
	_, err := Tree(ctx, tree(t, files...), func(Entry) bool {
		cancel()
		visits.Add(1)
		return true
	})
	if !errors.Is(err, context.Canceled) || visits.Load() > int64(runtime.GOMAXPROCS(0)) {
		t.Errorf("%d visits, %v", visits.Load(), err)
	}
}

func FuzzShortcutsLoseNoMatch(f *testing.F) {
	f.Add("a/**/b.go", "a/b.go")
	f.Add("/{a,b/c}/*", "b/c/d")
	f.Add("**/x", "x")
	f.Add(`a\*/[b]c`, "a*/bc")
	f.Fuzz(func(t *testing.T, glob, path string) {
		p, err := Compile(glob)
		if err != nil || !p.anchored || len(glob) > 20 || !filepath.IsLocal(path) || filepath.Clean(path) != path || strings.ContainsRune(glob+" "+path, '\uFFFD') {
			return
		}
		// doublestar lets "a/**/" match "a" itself.
		want := doublestar.MatchUnvalidated(p.glob, path) && !strings.HasPrefix(p.prefix, path+"/")
		if p.Match(path) != want {
			t.Errorf("Match is not %v", want)
		}
		for i := range len(path) {
			if path[i] == '/' && want && !p.MayMatchBelow(path[:i+1]) {
				t.Errorf("%s is not entered", path[:i+1])
			}
		}
	})
}
