package tools

import (
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/zettcode/zettcode/internal/diff"
	"github.com/zettcode/zettcode/internal/secrets"
)

func patching(parts ...string) applyPatchArgs {
	return applyPatchArgs{Input: "*** Begin Patch\n" + strings.Join(parts, "\n") + "\n*** End Patch\n"}
}

func updating(name, hunks string) string { return "*** Update File: " + name + "\n" + hunks }

// tree has every file, directory and symlink of the workspace, with its mode and content.
func (s scratch) tree() map[string]string {
	found := map[string]string{}
	s.must(filepath.WalkDir(s.env.Workspace, func(path string, entry fs.DirEntry, err error) error {
		s.must(err)
		info, err := entry.Info()
		content, _ := os.ReadFile(path)
		found[strings.TrimPrefix(path, s.env.Workspace)] = fmt.Sprintf("%v %s", info.Mode(), content)
		return err
	}))
	return found
}

func (s scratch) stays(before map[string]string) {
	s.Helper()
	if after := s.tree(); !maps.Equal(before, after) {
		s.Errorf("the files were\n%q\nand are\n%q", before, after)
	}
}

const twoFunctions = "def a():\n    x = 1\n    return x\n\ndef b(y):\n    x = 1\n    return x\n"

func TestHunks(t *testing.T) {
	inB := func(body string) string { return "def a():\n    x = 1\n    return x\n\ndef b(y):\n" + body }
	for name, c := range map[string]struct{ before, hunks, after, says string }{
		"anchor":                {twoFunctions, "@@ def b(y):\n-    x = 1\n+    x = 2", inB("    x = 2\n    return x\n"), "Edited f at line 6."},
		"start of a line":       {twoFunctions, "@@ def b\n-    x = 1", inB("    return x\n"), ""},
		"stacked anchors":       {"A\nf\nx\nB\nf\nx\n", "@@ B\n@@ f\n-x\n+y", "A\nf\nx\nB\nf\ny\n", ""},
		"one anchor twice":      {twoFunctions, "@@ def b(y):\n-    x = 1\n@@ def b(y):\n-    return x\n+    pass", inB("    pass\n"), ""},
		"anchor as context":     {twoFunctions, "@@ def b(y):\n def b(y):\n-    x = 1", inB("    return x\n"), ""},
		"made-up anchor":        {"a\nb\n", "@@ class C\n-b\n+c", "a\nc\n", ""},
		"insert at an anchor":   {"a\nb\n", "@@ a\n+x", "a\nx\nb\n", ""},
		"append":                {"a\n\n", "@@\n+x", "a\n\nx\n", ""},
		"end of file":           {"x\ny\nx\n", "-x\n+z\n*** End of File", "x\ny\nz\n", ""},
		"context as an anchor":  {twoFunctions, "@@\n def b(y):\n@@\n-    x = 1", inB("    return x\n"), ""},
		"after the hunk before": {"a\nx\nx\n", "-a\n+b\n@@\n-x\n+y", "b\ny\nx\n", "At line 2, a hunk that matches more than once"},
		"before the next hunk":  {"x\na\nx\n", "-x\n+y\n@@\n-a\n+b", "y\nb\nx\n", "at lines 1, 2."},
		"out of order":          {"a\nb\nc\n", "-c\n+C\n@@\n-a\n+A", "A\nb\nC\n", ""},
		"shared context":        {"a\nb\nc\n", "-a\n+A\n b\n@@\n b\n-c\n+C", "A\nb\nC\n", ""},
		"a line past the end":   {"a\nb\n", "-b\n+c\n ", "a\nc\n", ""},
		"repeated lines":        {"a\na\nb\na\na\na\nb\nc\n", " a\n a\n b\n-c", "a\na\nb\na\na\na\nb\n", ""},
		"empty file":            {"", "+a", "a\n", ""},
		"emptied file":          {"a", "-a", "", ""},
		"exact before loose":    {"a \nb\na\n", "-a\n+c", "a \nb\nc\n", ""},
		"trailing spaces":       {"a  \nb\t\n", " a\n-b\n+c", "a  \nc\n", ""},
		"look-alikes":           {"“a” – b\u00a0c\nd’s\n", " \"a\" - b c\n-d's\n+e", "“a” – b\u00a0c\ne\n", ""},
		"spaces for tabs":       {"f {\n\ta\n}\n", " f {\n-    a\n+    if b {\n+        a\n+    }", "f {\n\tif b {\n\t\ta\n\t}\n}\n", "re-indented"},
		"context without marks": {"    a\n    b\n", "    a\n+    x\n    b", "    a\n    x\n    b\n", ""},
		"only context is off":   {"    a\n    b\n", " a\n-    b\n+    c", "    a\n    c\n", ""},
		"CRLF":                  {"a\r\nb\r\n", "+0\n a\n-b\n+c\n+d", "0\r\na\r\nc\r\nd\r\n", ""},
		"mixed endings":         {"a\nb\r\nc\n", " a\n-b\n+x\n c\n+d", "a\nx\r\nc\nd\n", ""},
		"no final newline":      {"a\r\nb", " b\n+c", "a\r\nb\r\nc", ""},
		"last line removed":     {"a\r\nb\nc", "-b\n-c", "a", ""},
		"byte order mark":       {"\uFEFFa\n", "-a\n+b", "\uFEFFb\n", ""},
		"UTF-16":                {inUTF16("\xff\xfe", "é\r\nb\r\n"), " é\n-b\n+ü", inUTF16("\xff\xfe", "é\r\nü\r\n"), ""},
		"Latin-1":               {"caf\xe9\nb\n", " caf\uFFFD\n-b\n+c", "caf\xe9\nc\n", ""},
		"marker":                {"k = " + madeUpKey + "\n", "-k = " + secrets.Marker + "\n+key = " + secrets.Marker, "key = " + madeUpKey + "\n", ""},
		"a secret's value":      {"k = " + madeUpKey + "\nb\n", " k = " + madeUpKey + "\n-b", "k = " + madeUpKey + "\n", ""},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScratch(t, "f", c.before)
			s.succeeds(ApplyPatch(), patching(updating("f", c.hunks)), c.says)
			s.holds("f", c.after)
		})
	}
}

func TestAPatchThatCannotApplyChangesNothing(t *testing.T) {
	s := newScratch(t, "f", twoFunctions, "latin", "caf\xe9\n", "binary", "\x00", "good", "a\n", "dir/x", "", "linked", "a\n", "empty", "", "mac", "a\rb\r")
	s.must(os.Link(s.path("linked"), s.path("twin")), os.Symlink("f", s.path("link")), os.Symlink("dir", s.path("way")))
	before := s.tree()
	for part, want := range map[string]string{
		updating("f", "-    x = 1"):                                           "f, hunk 1: its lines match at line 2 and again at line 6",
		updating("f", "@@ class C\n-    x = 1"):                               `"class C", was not found`,
		updating("f", "@@ def b\n@@ def a\n-    x = 1\n     return x\n \n+y"): `"def a", was not found`,
		updating("f", "@@ def b(y):\n-def a():"):                              "at line 1, before its @@ line",
		updating("f", " def b(y):\n-    x = 3"):                               "first differs at line 6. Copy from it exactly:\n3\t    return x\n",
		updating("f", "-def a():\n@@\n-def a():\n+b"):                         "hunks 1 and 2 both change line 1",
		updating("f", "@@ def b\n-    x = 3\n     return x"):                  "first differs at line 6",
		updating("f", "-nothing\n@@\n-at all"):                                "f, hunk 2",
		updating("f", "-def a():\n+# ... rest of the code unchanged"):         "verbatim: true",
		updating("f", "-def a():\n+"+secrets.Marker):                          "not in this file",
		updating("latin", "+é"):                                               "not UTF-8",
		updating("latin", "-caf\uFFFD\n+caf\uFFFD!"):                          "not UTF-8",
		updating("binary", "+x"):                                              "binary",
		updating("mac", "-a"):                                                 "CR alone",
		updating("empty", "-x"):                                               "is empty",
		updating("god", "+x"):                                                 "Did you mean good?",
		updating("linked", "+x") + "\n" + updating("twin", "+y"):              "another name",
		updating("f", "*** Move to: latin"):                                   "latin exists",
		updating("f", "*** Move to: dir"):                                     "is a directory",
		updating("link", "*** Move to: other"):                                "symlink",
		"*** Add File: f\n+x":                                                 "*** Delete File: f first",
		"*** Add File: new\n+1\ta\n+2\tb\n+3\tc":                              "line numbers",
		"*** Add File: new/\n+x":                                              "names a directory",
		"*** Delete File: way\n*** Add File: way/y\n+x":                       "send two patches",
		"*** Delete File: f\n*** Add File: f/y\n+x":                           "send two patches",
		"*** Delete File: dir":                                                "is a directory",
		"*** Delete File: f\n" + updating("f", "+x"):                          "has moved or deleted it",
		"*** Delete File: x\n*** Delete File: y":                              "y does not exist",
		strings.Repeat("*** Delete File: x\n", maxPatchFiles):                 "at most 500",
	} {
		s.fails(ApplyPatch(), patching(updating("good", "-a\n+b"), part), want)
		s.stays(before)
	}
	s.fails(ApplyPatch(), patching(updating("good", " a")), "leaves the files as they are")
}

// everyOperation applies to the files of [newPatchScratch].
var everyOperation = []string{
	updating("link", "-a\n+b"), "*** Add File: new/deep/n\n+n", "*** Delete File: gone", "*** Delete File: dangling",
	updating("run.sh", "*** Move to: bin/run\n-old\n+new"), updating("binary", "*** Move to: gone"),
	"*** Delete File: again\n*** Add File: again\n+x\n+y", updating("new/deep/n", "+m"),
}

func newPatchScratch(t *testing.T) scratch {
	s := newScratch(t, "target", "a\n", "gone", "bye\n", "run.sh", "old\n", "binary", "\x00\xff", "again", "1\r\n")
	s.must(os.Symlink("target", s.path("link")), os.Symlink("nowhere", s.path("dangling")), os.Chmod(s.path("run.sh"), 0o750), os.Chmod(s.path("again"), 0o700))
	return s
}

func TestAPatchOfEveryOperation(t *testing.T) {
	s := newPatchScratch(t)
	before := s.tree()
	call, err := ApplyPatch().Prepare(s.env.Workspace, []byte(asJSON(patching(everyOperation...))))
	s.must(err)
	preview := call.Preview(t.Context(), s.env)
	s.stays(before)
	result := call.Execute(t.Context(), s.env)

	var files []string
	for _, file := range diff.Parse(result.Display.Diff) {
		files = append(files, strings.TrimSpace(file.Path+" "+file.Fate()))
	}
	after := s.tree()
	for _, pair := range [][2]string{
		{call.Action.Line(true) + " " + result.Display.Summary, "Edited link and 5 more files +6 -4"},
		{result.Text, "Edited link at line 1.\nCreated new/deep/n (1 line).\nDeleted gone.\nDeleted dangling.\nMoved run.sh to bin/run.\nEdited bin/run at line 1.\n" +
			"Moved binary to gone.\nReplaced again (2 lines). Its CRLF line endings were kept.\nEdited new/deep/n at line 2."},
		{preview, result.Display.Diff},
		{strings.Join(files, ", "), "link, new/deep/n new, gone deleted, dangling deleted, bin/run moved from run.sh, gone moved from binary, again, new/deep/n"},
		{strings.Join(slices.Sorted(maps.Keys(after)), " "), " /again /bin /bin/run /gone /link /new /new/deep /new/deep/n /target"},
		{after["/bin/run"] + after["/again"] + after["/link"][:1], "-rwxr-x--- new\n-rwx------ x\r\ny\r\nL"},
	} {
		if pair[0] != pair[1] {
			t.Errorf("got  %q\nwant %q", pair[0], pair[1])
		}
	}
	s.holds("target", "b\n")
	s.holds("gone", "\x00\xff")
	s.succeeds(WriteFile(), writeFileArgs{Path: "new/deep/n", Content: "seen"})
	s.fails(WriteFile(), writeFileArgs{Path: "target", Content: "unseen"}, "have not read it")
}

// cancelledOnceWritten is a context that ends as soon as a file exists.
type cancelledOnceWritten struct {
	context.Context
	path string
}

func (c cancelledOnceWritten) Err() error {
	if _, err := os.Stat(c.path); err == nil {
		return context.Canceled
	}
	return nil
}

func TestAFailureOrACancelMidwayPutsEverythingBack(t *testing.T) {
	s := newPatchScratch(t)
	s.put("locked", "a\n")
	s.must(os.Chmod(s.path("locked"), 0o444))
	before := s.tree()
	for last, want := range map[string]string{
		updating("locked", "+b"):             "nothing was written: could not change locked: the file is read-only",
		"*** Add File: new/deep/n/under\n+x": "nothing was written: could not change new/deep/n/under",
	} {
		s.fails(ApplyPatch(), patching(append(slices.Clone(everyOperation), last)...), want)
		s.stays(before)
	}
	if result := s.callIn(cancelledOnceWritten{t.Context(), s.path("bin/run")}, ApplyPatch(), patching(everyOperation...)); !result.IsError {
		t.Error(result.Text)
	}
	s.stays(before)
}

func TestPatchesInOppositeOrdersTakeTurns(t *testing.T) {
	const files, rounds = 6, 8
	s := newScratch(t)
	var parts []string
	for i := range files {
		s.put(fmt.Sprint(i), "")
		parts = append(parts, updating(fmt.Sprint(i), "+x"))
	}
	var all sync.WaitGroup
	for range rounds {
		slices.Reverse(parts)
		args := patching(parts...)
		all.Go(func() { s.succeeds(ApplyPatch(), args) })
	}
	all.Wait()
	for i := range files {
		s.holds(fmt.Sprint(i), strings.Repeat("x\n", rounds))
	}
}

func TestACutDiffCountsTheWholeChange(t *testing.T) {
	for _, size := range []struct{ files, lines int }{{1, 3 * maxLines}, {20, 300}, {maxLines, 2}} {
		changes := make([]fileChange, size.files)
		for i := range changes {
			changes[i] = fileChange{name: fmt.Sprint(i), before: "old\n", after: numberedLines(size.lines)}
		}
		env := new(Env)
		shown := env.CleanDisplay(describeChanges(env, changes)).Diff
		if got := diff.Total(shown); got != (diff.Counts{Added: size.files * size.lines, Removed: size.files}) || tooLong(shown) {
			t.Error(size, got, len(shown))
		}
		if hidesFiles := len(diff.Parse(shown)) < size.files; hidesFiles != strings.HasSuffix(shown, diff.Cut) {
			t.Error(size, tail(shown, 300, 10))
		}
	}
}

func TestADiffThatIsCutInItsLastLineSaysSo(t *testing.T) {
	shown := new(Env).CleanDisplay(describeChange("f", "", strings.Repeat("long ", maxBytes))).Diff
	if file := diff.Parse(shown)[0]; !file.Truncated && file.Omitted.Added == 0 {
		t.Error(tail(shown, 300, 10))
	}
}

func TestALongFileDoesNotPushOthersOutOfTheDiff(t *testing.T) {
	s := newScratch(t, "secret", "k = "+madeUpKey+"\n")
	shown := s.succeeds(ApplyPatch(), patching("*** Add File: long"+strings.Repeat("\n+line", 3*maxLines), "*** Delete File: secret")).Display.Diff
	if files := diff.Parse(shown); len(files) != 2 || files[0].Omitted.Added == 0 || !strings.HasSuffix(shown, "\n-k = "+secrets.Marker+"\n") {
		t.Error(tail(shown, 300, 10))
	}
}

func TestAPatchInJSONIsUnwrapped(t *testing.T) {
	newScratch(t).succeeds(ApplyPatch(), applyPatchArgs{asJSON(patching("*** Add File: a"))}, "Created a (0 lines).")
}

// FuzzHunks checks that hunks which apply change the count of lines as they say.
func TestAPatchMendsALookAlikeName(t *testing.T) {
	s := newScratch(t, "a\u202fb", "x\n")
	s.succeeds(ApplyPatch(), patching(updating("a b", "*** Move to: a b")), "Moved a\u202fb to a b.")
	s.holds("a b", "x\n")
}

func TestAPatchEditsTheCellsOfANotebook(t *testing.T) {
	const notebook = `{"cells":[{"cell_type":"code","metadata":{},"outputs":[],"source":["x = 1"]}],"metadata":{},"nbformat":4}`
	s := newScratch(t, "a.ipynb", notebook)
	s.succeeds(ApplyPatch(), patching(updating("a.ipynb", "*** Move to: b.ipynb\n-x = 1\n+x = 2")))
	if data, _ := os.ReadFile(s.path("b.ipynb")); !json.Valid(data) || !strings.Contains(string(data), `"x = 2"`) {
		t.Error(string(data))
	}
}
