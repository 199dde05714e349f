//go:build unix

package checkpoint

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/zettcode/zettcode/internal/snapshot"
	"github.com/zettcode/zettcode/internal/testkit/filetest"
)

// history has packed deltas, loose objects, a branch, a tag, a stash, staged work and a remote.
const history = `git checkout -qb main; mkdir sub; seq 2000 > sub/a; git add .; git commit -qm one; git tag v1; git branch side
	echo two >> sub/a; git commit -qam two; git gc -q; echo three >> sub/a; git commit -qam three
	echo stashed >> sub/a; git stash -q; echo staged > b; git add b; git remote add origin ../elsewhere`

const describe = "git fsck --no-dangling; git log --all --format=%H%d; git stash list; git status -s; git remote -v; git reflog"

func TestDeletedRepositoryComesBack(t *testing.T) {
	for name, c := range map[string]struct{ init, workspace, script, want string }{
		"top":          {"", ".", "rm -rf .git", "create .git/"},
		"subdirectory": {"", "sub", "rm -rf ../.git", "create /…"},
		"SHA-256":      {"--object-format=sha256", ".", "rm -rf .git", "create .git/"},
		"objects":      {"", ".", "rm -rf .git/objects", "restore .git/"},
		"with files":   {"", ".", "rm -rf .git sub", "create sub/a; create .git/"},
	} {
		t.Run(name, func(t *testing.T) {
			top := newProject(t, "git init -q "+c.init+"; "+history)
			before, p := top.shell(describe), openProject(t, filepath.Join(top.dir, c.workspace))
			before = strings.ReplaceAll(before, "?? sub.checkpoints/\n", "")
			p.run(1, c.script)
			p = p.restart()
			p.storage().shared().prune(t.Context(), p.limits, time.Now())
			p.rewind("s", 1, c.want)
			if after := strings.ReplaceAll(top.shell(describe), "?? sub.checkpoints/\n", ""); after != before {
				t.Errorf("got\n%s\nwant\n%s", after, before)
			}
		})
	}
}

func TestRepositoryThatWasMadeAnewGetsItsHistoryBack(t *testing.T) {
	p := newProject(t, "git init -q; "+history)
	old := strings.TrimSpace(p.shell("git rev-parse main"))
	p.run(1, "rm -rf .git; git init -q -b main; git add .; git commit -qm fresh")
	wantContains(t, p.rewind("s", 1, "restore .git/"), "git reset "+old, "side was deleted", "config.before-rewind")
	wantContains(t, p.shell("git log --format=%s main; git reset -q "+old+"; git log --oneline side v1 main; cat .git/config.before-rewind; git fsck"), "fresh", "three", "elsewhere")
}

func TestDroppedCommitsBranchesAndStashComeBack(t *testing.T) {
	p := newProject(t, "git init -q; "+history+"; git checkout -qb work; git commit -qm precious; git checkout -q main")
	p.run(1, "git branch -qD work; git stash clear; git reflog expire --expire=now --all; git gc -q --prune=now")
	p.storage().shared().prune(t.Context(), p.limits, time.Now())
	p.rewind("s", 1, "restore .git/")
	wantContains(t, p.shell("git fsck; git log --format=%s work; git stash show -p"), "precious", "+stashed")
}

func TestUndoSaysWhereHeadIsAndHowToGoBack(t *testing.T) {
	for _, script := range []string{"git commit -qam agent", "git checkout -qb 'odd;name'; git commit -qam agent", "git commit -qam agent; git checkout -q --detach side"} {
		p := newProject(t, "git init -q; "+history+"; git commit -qm four")
		const where = "git symbolic-ref HEAD; git rev-parse HEAD; git status -s"
		before := p.shell(where)
		p.run(1, "echo agent >> b; "+script)
		notes := p.rewind("s", 1, "…")
		wantContains(t, notes, "HEAD")
		for line := range strings.Lines(notes) {
			_, command, _ := strings.Cut(line, "as they are: ")
			p.shell(command)
		}
		if after := p.shell(where); after != before {
			t.Errorf("%s\nled to %s", notes, after)
		}
	}
}

func TestBorrowedContentOutlivesGitAndPruning(t *testing.T) {
	p := newProject(t, "git init -q --template=; seq 50000 > a; sleep 0.05; git add a; git commit -qm one; git gc -q")
	before := p.read()
	p.run(1, "echo new > a")
	if size := snapshot.DiskUse(string(p.storage().shared().store())); size > 10_000 {
		t.Error(size, "bytes were copied")
	}
	p.shell("git commit -q --amend -am other; git reflog expire --expire=now --all; git gc -q --prune=now")
	p.run(2, "true")
	p.storage().shared().prune(t.Context(), p.limits, time.Now())
	if size := snapshot.DiskUse(string(p.storage().mirrors()[0])); size > 10_000 {
		t.Error("the mirror still has", size, "bytes that git dropped")
	}
	p.rewind("s", 1, "restore a")
	before.Expect(t, p.dir)
}

func TestBytesThatDifferFromTheBlobComeBack(t *testing.T) {
	const commit = "; sleep 0.05; git add .; git commit -qm one"
	for name, setup := range map[string]string{
		"autocrlf, since unset":  `printf 'one\r\n' > a; sleep 0.05; git -c core.autocrlf=true add a; git commit -qm one`,
		"ident":                  `echo 'a ident' > .gitattributes; echo '$Id: 1 $' > a` + commit,
		"filter of equal length": `echo 'a filter=up' > .gitattributes; echo one > a; sleep 0.05; git -c filter.up.clean='tr a-z A-Z' add .; git commit -qm one`,
		"LFS":                    `echo 'a filter=lfs -text' > .gitattributes; printf %0130d 0 > a; sleep 0.05; git -c filter.lfs.clean='tr 0 1' add .; git commit -qm one`,
		"assume-unchanged":       "echo one > a" + commit + "; git update-index --assume-unchanged a; echo two > a",
		"skip-worktree":          "echo one > a" + commit + "; git update-index --skip-worktree a; echo two > a",
		"same size and time":     "echo one > a" + commit + "; cp -p a ../time; echo two > a; touch -r ../time a; git -c core.trustctime=false status",
		"missing blob":           "echo one > a" + commit + "; rm -rf .git/objects/$(git rev-parse :a | cut -c1-2)",
		"alternates":             "echo one > a" + commit + `; mv .git/objects ../shared; mkdir -p .git/objects/info; echo "$PWD/../shared" > .git/objects/info/alternates`,
		"delta":                  "seq 3000 > large; seq 2000 > a" + commit + "; git gc -q; git update-index --index-version 4",
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t, "git init -q --template=; "+setup)
			before := p.read()
			p.run(1, "echo agent > a; rm -rf ../shared")
			p.rewind("s", 1, "restore a")
			before.Expect(t, p.dir)
		})
	}
}

func TestStoreOnAnotherFileSystem(t *testing.T) {
	other, err := os.MkdirTemp("/dev/shm", "zettcode-test-") //nolint:usetesting // it must be on another file system
	if err != nil {
		t.Skip("there is no second file system:", err)
	}
	t.Cleanup(func() { must(t, os.RemoveAll(other)) })
	for limit, want := range map[int64]string{1 << 20: "create sub/a; create .git/", 1: "create sub/a; missing .git/: its objects could not be linked…"} {
		p := &project{t: t, dir: filetest.Dir(t)}
		p.shell("git init -q; " + history)
		if os.Link(filepath.Join(p.dir, "b"), filepath.Join(other, "b")) == nil {
			t.Skip("both directories are on one file system")
		}
		p.Manager = New(Options{Workspace: p.dir, Dir: other})
		p.limits.mirrorCopy = limit
		p.run(1, "rm -rf .git sub")
		p.rewind("s", 1, want)
		must(t, p.Close())
		if limit > 1 {
			p.shell("git fsck; git diff --exit-code")
		}
	}
}
