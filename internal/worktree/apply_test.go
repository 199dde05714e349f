//go:build unix

package worktree

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/zettcode/zettcode/internal/testkit/filetest"
)

const (
	variedFiles = `seq 9 > text; printf 'a\r\nb\r\n' > crlf; printf 'no end' > open; printf '\0\1' > binary; printf '\0' > blob; : > empty; : > filled
		mkdir dir gone; for f in dir/f gone/f file tolink run 'sp ace' 分页; do echo "$f" > "$f"; done; ln -s text link; ln -s text tofile; ln -s text todir`
	variedChanges = `printf '# base: x\ndiff --git a/x b/x\n-- \n' >> text; printf 'c\r\n' >> crlf; printf '!' >> open; printf '\2' >> binary; printf '\0\377' > newbinary
		rm -r blob empty dir gone file tolink link tofile todir; : > newempty; echo x > filled; echo now a file > dir; mkdir -p file/deep todir; echo x > file/deep/f; echo x > todir/f
		ln -s crlf tolink; ln -s crlf link; echo x > tofile; chmod +x run; mv 'sp ace' "$(printf 'new\nli"ne')"; echo x >> 分页; echo '* eol=crlf' > .gitattributes`
)

func TestPatchCarriesEveryKindOfChange(t *testing.T) {
	dir := repository(t, variedFiles)
	want := filetest.Read(t, repository(t, variedFiles+"\n"+variedChanges))
	patch := work(t, dir, variedChanges+"; git add .; git commit -qm done")
	paths, err := Paths(patch)
	changed := slices.DeleteFunc(filetest.Read(t, dir).Differences(want), func(path string) bool { return path == "gone" || path == "file/deep" })
	slices.Sort(paths)
	if err != nil || !slices.Equal(paths, changed) {
		t.Errorf("%v\n%q\n%q", err, paths, changed)
	}
	must(t, Apply(t.Context(), dir, patch))
	want.Expect(t, dir)

	byGit := repository(t, variedFiles+"; mkdir -p .git/info; echo '* -text -eol' > .git/info/attributes")
	filetest.Write(t, byGit, "../patch", string(patch))
	shell(t, byGit, "git apply ../patch")
	want.Expect(t, byGit)
}

func TestApplyMergesNearbyChangesAndKeepsPermissions(t *testing.T) {
	dir := repository(t, "seq 5 > a; echo b > b; chmod 600 a")
	patch := work(t, dir, `printf '1\ntwo\n3\n4\n5\n' > a; chmod +x a; rm b`)
	shell(t, dir, `printf '1\n2\n3\nfour\n5\n' > a; rm b`)
	must(t, Apply(t.Context(), dir, patch))
	filetest.Files{"a": "-rwx------ 1\ntwo\n3\nfour\n5\n"}.Expect(t, dir)
}

func TestConflictChangesNothingAndNamesTheFiles(t *testing.T) {
	dir := repository(t, `for f in clean deleted line removed swapped; do seq 3 > $f; done; printf '\0' > binary; mkdir full; echo f > full/f`)
	patch := work(t, dir, "for f in added binary clean line removed swapped; do echo child >> $f; done; rm -r deleted full; echo child > full; mkdir sub; echo child > sub/f")
	shell(t, dir, "for f in added binary deleted line full/other sub; do echo parent >> $f; done; rm removed swapped; ln -s clean swapped")
	before := filetest.Read(t, dir)
	err := Apply(t.Context(), dir, patch)
	conflict, ok := errors.AsType[*conflictError](err)
	if want := "added, binary, deleted, full, line, removed, sub/f, swapped"; !ok || strings.Join(conflict.Paths, ", ") != want || !strings.HasSuffix(err.Error(), want) {
		t.Error(err)
	}
	before.Expect(t, dir)
}

func creation(path, mode, content string) string {
	return fmt.Sprintf("diff --git a/%s b/%[1]s\nnew file mode %s\n--- /dev/null\n+++ b/%[1]s\n@@ -0,0 +1 @@\n+%[3]s\n\\ No newline at end of file\n", path, mode, content)
}

func TestFailedWriteIsRolledBack(t *testing.T) {
	dir := repository(t, "echo a > a; mkdir d; echo b > d/b")
	before := filetest.Read(t, dir)
	patch := append(work(t, dir, "echo more >> a; rm -r d; mkdir e; echo c > e/c"), creation("z/"+strings.Repeat("x", 300), modeFile, "x")...)
	if err := Apply(t.Context(), dir, patch); err == nil || !strings.HasPrefix(err.Error(), "nothing was changed") || !strings.Contains(err.Error(), "z/xx") {
		t.Error(err)
	}
	before.Expect(t, dir)
}

func refusedPatches(outside string) []string {
	patches := []string{
		"not a patch\n",
		creation("new", modeLink, "../outside") + creation("new/f", modeFile, "x"),
		creation("twice", modeFile, "x") + creation("twice", modeFile, "y"),
		creation("module", "160000", "Subproject commit 0"),
		creation("setuid", "104755", "x"),
		"diff --git a/a b/b\nrename from a\nrename to ../outside/f\n",
		"diff --git a/a b/a\ncopy from ../outside/kept\ncopy to a\n",
		"diff --git a/link/kept b/link/kept\ndeleted file mode 100644\n@@ -1 +0,0 @@\n-kept\n",
		`diff --git "a/\056\056/outside/f" "b/\056\056/outside/f"` + "\nnew file mode 100644\n",
	}
	for _, path := range []string{"../outside/f", outside + "/f", "x/../../outside/f", "link/f", ".git/hooks/pre-commit", "sub/.GIT/config", ".git./x", "git~1/x", ".g\u200cit/x", ""} {
		patches = append(patches, creation(path, modeFile, "x"))
	}
	return patches
}

func TestApplyRefusesToLeaveTheWorkspace(t *testing.T) {
	dir := repository(t, "echo a > a; mkdir ../outside; echo kept > ../outside/kept; ln -s ../outside link")
	before := filetest.Read(t, filepath.Dir(dir))
	for _, patch := range refusedPatches(filepath.Join(dir, "../outside")) {
		if err := Apply(t.Context(), dir, Patch(patch+creation("harmless", modeFile, "x"))); err == nil || !strings.Contains(err.Error(), "refused") {
			t.Errorf("%v\n%s", err, patch)
		}
		before.Expect(t, filepath.Dir(dir))
	}
}

func FuzzApply(f *testing.F) {
	for _, patch := range refusedPatches("outside") {
		f.Add([]byte(patch))
	}
	f.Add([]byte(creation("d/new", modeFile, "x") + "--- a/a\n+++ b/a\n@@ -1 +1 @@\n-a\n+b\n"))
	f.Add([]byte("diff --git a/a b/a\nindex 1..2 100644\n@@ -1 +1 @@\n-a\n+b\n"))
	f.Fuzz(func(t *testing.T, patch []byte) {
		base := filetest.Dir(t)
		filetest.Write(t, base, "work/a", "a\n")
		filetest.Write(t, base, "outside/kept", "kept\n")
		must(t, os.Symlink("../outside", filepath.Join(base, "work/link")))
		before := filetest.Read(t, base)
		err := Apply(t.Context(), filepath.Join(base, "work"), patch)
		paths, _ := Paths(patch)
		for _, changed := range before.Differences(filetest.Read(t, base)) {
			if err != nil || !slices.ContainsFunc(paths, func(path string) bool { return strings.HasPrefix("work/"+path+"/", changed+"/") }) {
				t.Fatalf("%s changed, with the paths %q and the error %v", changed, paths, err)
			}
		}
	})
}
