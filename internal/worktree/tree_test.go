//go:build unix

package worktree

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/zettcode/zettcode/internal/gitrepo"
	"github.com/zettcode/zettcode/internal/snapshot"
	"github.com/zettcode/zettcode/internal/testkit/filetest"
)

var must, shell = filetest.Must, filetest.Shell

func TestMain(m *testing.M) {
	if workspace := os.Getenv("WORKTREE_TEST_WORKSPACE"); workspace != "" {
		tree, _ := Create(context.Background(), options(workspace))
		fmt.Println(tree.Dir())
		_, _ = io.Copy(io.Discard, os.Stdin)
		os.Exit(len(tree.Dir()))
	}
	home, _ := os.MkdirTemp("", "home")
	for _, name := range []string{"HOME", "XDG_CONFIG_HOME", "XDG_CACHE_HOME"} {
		_ = os.Setenv(name, home)
	}
	goleak.VerifyTestMain(m, goleak.Cleanup(func(code int) {
		_ = os.RemoveAll(home)
		os.Exit(code)
	}))
}

func options(workspace string) Options {
	return Options{Workspace: workspace, Dir: workspace + ".trees", Skip: func(path string) bool { return filepath.Base(path) == "secret" }}
}

func repository(t testing.TB, setup string) string {
	base := filetest.Dir(t)
	shell(t, base, "git init -q work; cd work\n"+setup)
	return filepath.Join(base, "work")
}

func create(t testing.TB, opts Options) *Tree {
	t.Helper()
	tree, err := Create(t.Context(), opts)
	must(t, err)
	t.Cleanup(func() { must(t, tree.Remove()) })
	return tree
}

// work returns the patch of a child that runs script.
func work(t testing.TB, workspace, script string) Patch {
	t.Helper()
	tree := create(t, options(workspace))
	shell(t, tree.Dir(), script)
	patch, err := tree.Patch(t.Context())
	must(t, err)
	return patch
}

func TestTreeStartsFromTheCurrentFilesAndLeavesNoTrace(t *testing.T) {
	home := filetest.Dir(t)
	t.Setenv("HOME", home)
	shell(t, home, `printf '[core]\nexcludesFile = ~/ignore\n' > .gitconfig; echo personal > ignore`)
	dir := repository(t, `echo '*.log' > .gitignore; for f in changed deleted forced.log; do echo old > $f; done; git add -f .; git commit -qm start
		printf 'new\r\n$Id$\n' > changed; rm deleted; echo x > untracked; chmod +x untracked; ln -s changed link; git init -q nested; echo n > nested/f
		for f in ignored.log secret personal; do echo no > $f; done`+filetest.Traps)
	want, git := filetest.Read(t, dir), filetest.Read(t, filepath.Join(dir, ".git"))
	for _, name := range []string{"ignored.log", "secret", "personal"} {
		delete(want, name)
	}
	tree := create(t, options(dir))
	want.Expect(t, tree.Dir())
	if patch, err := tree.Patch(t.Context()); len(patch) > 0 || err != nil {
		t.Errorf("%v\n%s", err, patch)
	}
	got := shell(t, tree.Dir(), `git status -s; echo more >> changed; git diff --numstat; env -i PATH="$PATH" git commit -qam more; git status -s; git log --format=%s`)
	if got != "1\t0\tchanged\nmore\nStart of the task\n" {
		t.Errorf("%q", got)
	}
	shell(t, tree.Dir(), "rm .gitattributes .git/info/attributes; git rm -q --cached forced.log; echo no > new.log"+filetest.Traps)
	patch, err := tree.Patch(t.Context())
	must(t, errors.Join(err, Apply(t.Context(), dir, patch)))
	if paths, _ := Paths(patch); !slices.Equal(paths, []string{"changed"}) || shell(t, dir, "cat changed") != "new\r\n$Id$\nmore\n" {
		t.Errorf("%s", patch)
	}
	shell(t, tree.Dir(), "test ! -e .git/sprung; mkdir -p a/b; chmod 500 a")
	git.Expect(t, filepath.Join(dir, ".git"))
	must(t, tree.Remove())
	filetest.Files{}.Expect(t, dir+".trees/trees")
}

func TestWhatGitHasIsNeitherCopiedNorLostWithTheRepository(t *testing.T) {
	workspace := repository(t, "for n in 1 2 3; do seq $n 50000 > f$n; done; sleep 0.05; git add .; git commit -qm start; git gc -q")
	opts := options(workspace)
	tree := create(t, opts)
	shell(t, workspace, "rm -rf .git")
	shell(t, tree.Dir(), "echo more >> f1")
	patch, err := tree.Patch(t.Context())
	must(t, err)
	if size := snapshot.DiskUse(filepath.Join(opts.Dir, "git", "objects")); size > 400_000 || !strings.Contains(string(patch), "+more") {
		t.Errorf("%d bytes are stored for the patch %.300s", size, patch)
	}
}

func TestCheckoutsOwnAttributesDoNotStopBorrowing(t *testing.T) {
	tree := create(t, options(repository(t, "echo one > file")))
	if gitrepo.At(tree.Dir()).MayFilter(nil) {
		t.Error("a patch would read every file of the checkout")
	}
}

func TestWorkspaceInsideItsRepository(t *testing.T) {
	top := repository(t, "mkdir -p app/ui empty out; echo out > .gitignore; echo top > go.mod; echo 0 > app/ui/a")
	in := func(dir string) Options { return Options{Workspace: filepath.Join(top, dir), Dir: top + ".trees"} }
	tree := create(t, in("app/ui"))
	shell(t, tree.Dir(), "echo 1 >> a; echo 1 >> ../../go.mod; dd if=/dev/null of=huge bs=1048576 seek=100")
	patch, err := tree.Patch(t.Context())
	must(t, errors.Join(err, Apply(t.Context(), in("app/ui").Workspace, patch)))
	if got := shell(t, top, "cat go.mod app/ui/*"); got != "top\n0\n1\n" || !slices.Equal(patch.LeftOut(), []string{"app/ui/huge", "go.mod"}) {
		t.Errorf("%q\n%s", got, patch)
	}
	shell(t, create(t, in("empty")).Dir(), "test -e ../go.mod")
	if _, err := Create(t.Context(), in("out")); err == nil || !strings.Contains(err.Error(), "ignored") {
		t.Error(err)
	}
	if _, err := Create(t.Context(), in("..")); !errors.Is(err, errNoRepository) {
		t.Error(err)
	}
}

func TestManyChildrenAtOnceAllMerge(t *testing.T) {
	dir := repository(t, "seq 0 19 > shared")
	var children sync.WaitGroup
	patches := make([]Patch, 8)
	for n := range patches {
		children.Go(func() {
			tree, err := Create(t.Context(), options(dir))
			if err != nil {
				t.Error(err)
				return
			}
			text, _ := os.ReadFile(filepath.Join(tree.Dir(), "shared"))
			_ = os.WriteFile(filepath.Join(tree.Dir(), "shared"), bytes.Replace(text, fmt.Appendf(nil, "\n%d\n", 2*n+1), []byte("\nx\n"), 1), 0o644)
			patches[n], err = tree.Patch(t.Context())
			if err = errors.Join(err, tree.Remove()); err != nil {
				t.Error(err)
			}
		})
	}
	children.Wait()
	for _, patch := range patches {
		children.Go(func() {
			if err := Apply(t.Context(), dir, patch); err != nil {
				t.Error(err)
			}
		})
	}
	children.Wait()
	if got := shell(t, dir, "xargs < shared"); got != "0 x 2 x 4 x 6 x 8 x 10 x 12 x 14 x 16 17 18 19\n" {
		t.Error(got)
	}
}

func TestOnlyStaleTreesAreRemoved(t *testing.T) {
	dir := repository(t, "echo a > a")
	child := exec.Command(os.Args[0])
	child.Env = append(os.Environ(), "WORKTREE_TEST_WORKSPACE="+dir)
	in, _ := child.StdinPipe()
	defer in.Close()
	out, _ := child.StdoutPipe()
	must(t, child.Start())
	theirs, _ := bufio.NewReader(out).ReadString('\n')
	ours := create(t, options(dir))
	shell(t, strings.TrimSpace(theirs), "test -e a")
	must(t, child.Process.Kill())
	_ = child.Wait()
	longAgo := time.Now().AddDate(0, -1, 0)
	must(t, os.Chtimes(ours.cache.file("used"), longAgo, longAgo))
	ours.cache.removeStale()
	shell(t, ours.Dir(), "git show; test ! -e "+theirs)
	must(t, ours.Remove())
	ours.cache.removeStale()
	if len(filetest.Read(t, options(dir).Dir)) != 1 {
		t.Error(shell(t, options(dir).Dir, "find ."))
	}
	shell(t, create(t, options(dir)).Dir(), "test -e a")
}

// send transfers the workspace, and returns the pack's size.
func send(t testing.TB, workspace string, to *Cache) (id string, size int) {
	t.Helper()
	s, err := Capture(t.Context(), options(workspace))
	must(t, err)
	have, err := to.IDs(t.Context())
	var pack bytes.Buffer
	must(t, errors.Join(err, s.WritePack(t.Context(), &pack, append(have, "--all", strings.Repeat("0", 40)))))
	size = pack.Len()
	must(t, to.Receive(t.Context(), s.ID, &pack))
	return s.ID, size
}

func TestOnlyWhatTheReceiverLacksIsSent(t *testing.T) {
	dir := repository(t, "seq 30000 > long")
	filetest.Fill(t, dir, 300, 20, 1000)
	worker, err := OpenCache(filetest.Dir(t))
	must(t, err)
	first, whole := send(t, dir, worker)
	again, nothing := send(t, dir, worker)
	shell(t, dir, "echo more >> long; echo new > d3/new")
	id, little := send(t, dir, worker)
	if first != again || first == id || whole < 50_000 || whole > 150_000 || nothing > 100 || little > 1500 {
		t.Error(first, again, id, whole, nothing, little)
	}
	tree, err := worker.Checkout(t.Context(), id)
	must(t, err)
	defer func() { must(t, tree.Remove()) }()
	filetest.Read(t, dir).Expect(t, tree.Dir())
	shell(t, tree.Dir(), "echo remote >> d0/f0.txt")
	patch, err := tree.Patch(t.Context())
	must(t, errors.Join(err, Apply(t.Context(), dir, patch)))
	filetest.Read(t, tree.Dir()).Expect(t, dir)
}

func TestBrokenTransferLeavesNoSnapshot(t *testing.T) {
	dir := repository(t, "echo a > a")
	old, err := Capture(t.Context(), options(dir))
	must(t, err)
	shell(t, dir, "echo b > b")
	s, err := Capture(t.Context(), options(dir))
	var whole, partial bytes.Buffer
	must(t, errors.Join(err, s.WritePack(t.Context(), &whole, nil), s.WritePack(t.Context(), &partial, []string{old.ID})))
	for _, bad := range []struct {
		id   string
		pack []byte
	}{{s.ID, whole.Bytes()[:whole.Len()/2]}, {s.ID, partial.Bytes()}, {old.ID, whole.Bytes()}, {"../../HEAD", whole.Bytes()}} {
		worker, _ := OpenCache(filetest.Dir(t))
		received := worker.Receive(t.Context(), bad.id, bytes.NewReader(bad.pack))
		_, checkedOut := worker.Checkout(t.Context(), bad.id)
		if ids, _ := worker.IDs(t.Context()); received == nil || checkedOut == nil || len(ids) > 0 {
			t.Error(bad.id, len(bad.pack), received, checkedOut, ids)
		}
	}
}

func BenchmarkTrees(b *testing.B) {
	for _, files := range []int{300, 10_000} {
		b.Run(fmt.Sprint(files, " files"), func(b *testing.B) {
			dir := repository(b, "")
			filetest.Fill(b, dir, files, 20, 4096)
			worker, _ := OpenCache(filetest.Dir(b))
			send(b, dir, worker)
			b.Run("send again", func(b *testing.B) {
				for b.Loop() {
					_, size := send(b, dir, worker)
					b.ReportMetric(float64(size), "bytes")
				}
			})
			b.Run("create", func(b *testing.B) {
				for b.Loop() {
					create(b, options(dir))
				}
			})
			tree := create(b, options(dir))
			shell(b, tree.Dir(), "echo more >> d0/f0.txt")
			b.Run("patch", func(b *testing.B) {
				for b.Loop() {
					_, err := tree.Patch(b.Context())
					must(b, err)
				}
			})
		})
	}
}

func TestTreeHoldsWhatGitSees(t *testing.T) {
	dir := repository(t, `echo '*.TMP' > ../rules; git config core.excludesFile "$PWD/../rules"; git config core.ignorecase true; touch kept private.tmp
		git init -q lib; cd lib; echo '*.log' > .gitignore; touch forced.log other.log; git add -f .gitignore forced.log; git commit -qm start
		cd ..; git submodule -q add ./lib lib; git add kept`)
	want := shell(t, dir, "git ls-files --recurse-submodules")
	if got := shell(t, create(t, options(dir)).Dir(), "find . -name .git -prune -o -type f -print | cut -c3- | LC_ALL=C sort"); got != want {
		t.Errorf("got:\n%swant:\n%s", got, want)
	}
}
