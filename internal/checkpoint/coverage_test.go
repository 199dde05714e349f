//go:build unix

package checkpoint

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/zettcode/zettcode/internal/snapshot"
	"github.com/zettcode/zettcode/internal/testkit/filetest"
)

func TestSmallIgnoredFilesComeBackAndTheirCopiesArePrivate(t *testing.T) {
	for script, want := range map[string]string{
		"git clean -qfdx":                     "create .env",
		"mv .env x && sed -i.bak s/1/2/ x":    "create .env; delete x; delete x.bak",
		"rm .env; mkdir -p a/b; echo >a/b/.c": "create .env; delete a/b/.c",
	} {
		p := newProject(t, "git init -q; echo .env > .gitignore; echo KEY=1 > .env; chmod 640 .env; git add .")
		before := p.read()
		p.run(1, script)
		p.rewind("s", 1, want)
		before.Expect(t, p.dir)
		for name, content := range filetest.Read(t, options(p.dir).Dir) {
			if !strings.HasPrefix(name, mirrorsDir) && content[4:10] != "------" {
				t.Errorf("%s has the mode %s", name, content[:10])
			}
		}
	}
}

func TestWhatWasCoveredStaysSoForTheTurn(t *testing.T) {
	p := newProject(t, "git init -q; mkdir data; echo old > data/a; git add .; git commit -qm one; echo mine > data/a")
	before := p.read()
	p.run(1, "echo data/ > .gitignore; git rm -rqf --cached data")
	p.run(1, "echo agent > data/a")
	p.rewind("s", 1, "delete .gitignore; restore data/a")
	before.Expect(t, p.dir)

	p.shell("echo data/ > .gitignore")
	p.refresh(t.Context(), snapshot.Options{Survey: true})
	p.run(2, "echo agent > data/a")
	p.rewind("s", 2, "")
}

func TestUserKeepsAFileAndRedoWorksAfterLaterPrompts(t *testing.T) {
	p := newProject(t, "echo 0 > mine; echo 0 > tool")
	p.run(1, "echo tool > tool", "tool")
	p.run(1, "echo during the tests > mine")
	preview, err := p.Rewind(t.Context(), "s", 1, Choice{Preview: true})
	if err != nil || !preview.Changed[0].ByCommand || preview.Changed[1].ByCommand {
		t.Fatal(preview, err)
	}
	p.rewindWith("s", 1, Choice{Keep: []string{"mine"}}, "restore tool; keep mine: "+keptByChoice)
	p.redo(Choice{}, "restore tool")
	p.rewind("s", 1, "restore mine; restore tool")
	p.run(2, "echo later > tool")
	p = p.restart()
	p.redo(Choice{}, "restore mine; keep tool: "+keptSince)
	if got := p.shell("cat mine tool"); got != "during the tests\nlater\n" {
		t.Fatalf("%q", got)
	}
	// Neither the version that was not brought back, nor the one that is replaced by force, is lost.
	for _, want := range []string{"tool\n", "later\n"} {
		p.redo(Choice{Force: []string{"tool"}}, "restore tool")
		if got := p.shell("cat tool"); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestChangeDuringAnotherSessionsCommandCanBeForced(t *testing.T) {
	p := newProject(t, "mkdir d; echo 0 > a; echo 0 > d/f")
	defer openProject(t, p.dir).begin("sleeper", 1)()
	p.run(1, "echo 1 > a; rm d/f")
	p.shell("rmdir d")
	wantContains(t, p.expectPreview(1), "keep a: "+keptShared, "missing d/f")
	p.rewindWith("s", 1, Choice{Force: []string{"a", "d/"}}, "restore a; create d/f")
}

func TestOwnerIsKept(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("only root can give files away")
	}
	p := newProject(t, "mkdir d; echo 0 > d/deleted; echo 0 > replaced; echo 0 > tool; chown -R 1234:5678 *")
	p.run(1, "rm -r d replaced; echo 1 > replaced")
	p.run(1, "rm tool", "tool")
	p.rewind("s", 1, "create d/deleted; restore replaced; create tool")
	for _, name := range []string{"d", "d/deleted", "replaced", "tool"} {
		if owner := snapshot.OwnerOf(filepath.Join(p.dir, name)); *owner != (snapshot.Owner{User: 1234, Group: 5678}) {
			t.Error(name, "belongs to", owner)
		}
	}
}

// stored returns everything in a project's checkpoints, none of which is compressed.
func (p *project) stored() string { return fmt.Sprint(filetest.Read(p.t, options(p.dir).Dir)) }

func TestHomeDirectoryIsCoveredWithoutProgramsData(t *testing.T) {
	for _, setup := range []string{"", "git init -q; git add .bashrc"} {
		home := filepath.Join(filetest.Dir(t), "home")
		t.Setenv("HOME", home)
		for _, name := range []string{".mozilla/cookies", ".bash_history", "Library/Cookies/a"} {
			filetest.Write(t, home, name, "never copied")
		}
		filetest.Shell(t, home, "mkdir notes; echo 0 > notes/.a; echo 0 > .bashrc; "+setup)
		p := openProject(t, home)
		p.run(1, "rm -r notes; echo 1 > .bashrc")
		want := map[bool]string{true: "restore .bashrc; "}[setup != ""] + "create notes/.a"
		wantContains(t, p.rewind("s", 1, want), "Hidden files")
		if strings.Contains(p.stored(), "never copied") {
			t.Error("programs' data was copied")
		}
	}
}

func TestOneCopyAtMost(t *testing.T) {
	const size = 200 * 10_000
	base := filetest.Dir(t)
	start := func(n int) *project {
		p := &project{t: t, dir: filepath.Join(base, fmt.Sprint(n%3))}
		p.Manager = New(Options{Workspace: p.dir, Dir: filepath.Join(base, "checkpoints")})
		return p
	}
	used := func() int64 { return snapshot.DiskUse(filepath.Join(base, "checkpoints", "store")) }
	for n := range 3 {
		filetest.Fill(t, filepath.Join(base, fmt.Sprint(n)), 200, 50, 10_000)
	}
	question := start(0)
	if why := question.Uncovered(t.Context()); why != "" || question.Close() != nil || used() > 0 {
		t.Fatalf("%q; a question copied %d bytes", why, used())
	}
	var starts sync.WaitGroup
	for n := range 9 {
		starts.Go(func() {
			p := start(n)
			_, err := p.Begin(t.Context(), fmt.Sprint(n), 1, Scope{Commands: true})
			if err = errors.Join(err, p.Close()); err != nil {
				t.Error(err)
			}
		})
	}
	starts.Wait()
	if used() < size || used() > size*11/10 {
		t.Error(used(), "bytes are stored")
	}
}

func TestTouchedFileIsNotCopiedAgain(t *testing.T) {
	p := newProject(t, "for n in $(seq 100); do seq $n 1000 > f$n; done")
	p.run(1, "true")
	store := string(p.storage().shared().store())
	before := snapshot.DiskUse(store)
	p.run(1, "touch f1")
	if after := snapshot.DiskUse(store); after != before {
		t.Error(after-before, "bytes were added")
	}
}

func TestAppendsToALargeFileShareItsParts(t *testing.T) {
	p := newProject(t, "seq 500000 > log")
	before := p.read()
	for range 5 {
		p.run(1, "echo more >> log")
	}
	p.storage().shared().prune(t.Context(), p.limits, time.Now())
	if size := snapshot.DiskUse(options(p.dir).Dir); size > int64(len(before["log"]))*3/2 {
		t.Error(size, "bytes are stored")
	}
	p.rewind("s", 1, "restore log")
	before.Expect(t, p.dir)
}

func TestStoringMuchStartsPruning(t *testing.T) {
	p := newProject(t, "true")
	p.limits.history, p.limits.pruneDelay = 800_000, 0
	for turn := range 20 {
		p.run(turn, "head -c 110000 /dev/urandom > a")
		p.background.Wait()
	}
	if size := snapshot.DiskUse(options(p.dir).Dir); size > p.limits.history+2*110_000 {
		t.Error(size, "bytes are stored")
	}
	p.rewind("s", 19, "restore a")
}

func TestTooManyNewFilesSpoilNothingElse(t *testing.T) {
	p := newProject(t, "echo 0 > changed; echo 0 > deleted")
	p.limits.bytes = 1000
	p.run(1, "echo 1 > changed; rm deleted; seq 1000 > new")
	wantContains(t, p.rewind("s", 1, "restore changed; create deleted; keep new: it is one of too many new files"), "not covered: new.")
}

func TestForgetLeavesNothingThatOnlyTheSessionHeld(t *testing.T) {
	for _, stillOpen := range []bool{false, true} {
		p := newProject(t, "git init -q; echo shared > a")
		end := p.begin("other", 1)
		p.shell("rm a")
		end()
		p.run(1, "for n in $(seq 100); do echo confidential $n > f$n; done; yes confidential | head -c 2000000 > large; echo shared > b")
		p.run(1, "echo confidential draft > ../outside", "../outside")
		p.shell("rm f* large b")
		if !stillOpen {
			p = p.restart()
		}
		wantContains(t, p.stored(), "confidential")
		must(t, openProject(t, p.dir).Forget("s"))
		if strings.Contains(p.stored(), "confidential") {
			t.Error("words are left, with the manager open:", stillOpen)
		}
		p.rewind("other", 1, "create a")
	}
}

func TestEditAnInstantBeforeACommandComesBack(t *testing.T) {
	p := newProject(t, "echo 00 > a")
	name := filepath.Join(p.dir, "a")
	info, err := os.Stat(name)
	must(t, err)
	for turn := range 20 {
		p.begin("s", turn)()
		mine := fmt.Sprintf("%02d\n", turn)
		must(t, errors.Join(os.WriteFile(name, []byte(mine), 0o644), os.Chtimes(name, info.ModTime(), info.ModTime())))
		end := p.begin("s", turn)
		filetest.Write(t, p.dir, "a", "xx\n")
		end()
		p.rewind("s", turn, "restore a")
		if got, _ := os.ReadFile(name); string(got) != mine {
			t.Fatalf("got %q, want %q", got, mine)
		}
	}
}

func TestWritesWithoutAnEventAreUndone(t *testing.T) {
	p := newProject(t, "for f in linked late closed open; do echo old > $f; done; ln linked ../linked; sleep 0.05")
	before := p.read()
	mapAndWrite := func(name string) []byte {
		file, err := os.OpenFile(filepath.Join(p.dir, name), os.O_RDWR, 0)
		must(t, err)
		defer file.Close()
		memory, err := unix.Mmap(int(file.Fd()), 0, 3, unix.PROT_WRITE, unix.MAP_SHARED)
		must(t, err)
		copy(memory, "new")
		return memory
	}
	end := p.begin("s", 1)
	if runtime.GOOS == "linux" && !p.scanner.Watches() {
		t.Fatal("the workspace is not watched")
	}
	p.shell("echo new > ../linked; ln late ../late; echo new > ../late; rm ../late")
	must(t, unix.Munmap(mapAndWrite("closed")))
	open := mapAndWrite("open")
	defer func() { must(t, unix.Munmap(open)) }()
	end()
	p.rewind("s", 1, "restore closed; restore late; restore linked; restore open")
	before.Expect(t, p.dir)
}

func TestKeepTakesAnySpellingAndRefusesAnUnknownPath(t *testing.T) {
	p := newProject(t, "mkdir src; echo 0 | tee notes src/a same gone other")
	p.run(1, "echo 1 | tee notes src/a other; rm gone")
	if _, err := p.Rewind(t.Context(), "s", 1, Choice{Keep: []string{"ntoes"}}); err == nil || p.shell("cat notes other") != "1\n1\n" {
		t.Fatal(err)
	}
	_, err := p.Rewind(t.Context(), "s", 1, Choice{Keep: []string{"./notes", "src", "same", "gone", ""}})
	if got := p.shell("cat notes src/a other; ls"); err != nil || got != "1\n1\n0\nnotes\nother\nsame\nsrc\n" {
		t.Errorf("%q, %v", got, err)
	}
}
