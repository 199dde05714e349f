package tools

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/zettcode/zettcode/internal/plain"
	"github.com/zettcode/zettcode/internal/secrets"
)

type editCase struct{ file, old, replacement, want string }

func checkEdits(t *testing.T, report string, cases map[string]editCase) {
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			s := newScratch(t, "f", c.file)
			s.succeeds(EditFile(), replacing("f", c.old, c.replacement), report)
			s.holds("f", c.want)
		})
	}
}

func TestEditKeepsEveryOtherByte(t *testing.T) {
	checkEdits(t, "Replaced 1 occurrence", map[string]editCase{
		"CRLF":                {"a\r\nb\r\n", "a\nb", "a\nx\nb", "a\r\nx\r\nb\r\n"},
		"CRLF at the edges":   {"a\r\nb\r\nc", "\nb\n", " ", "a c"},
		"CRLF in old_text":    {"a\nb\n", "a\r\nb", "x\r\ny", "x\ny\n"},
		"CRLF, last line":     {"a\r\nb", "b", "b\nc", "a\r\nb\r\nc"},
		"mixed endings":       {"a\r\nb\nc，d\n", "b", "x\ny", "a\r\nx\ny\nc，d\n"},
		"mixed in the match":  {"a\r\nb\nc\r\n", "a\nb\nc\n", "a\nB\nc\n", "a\r\nB\nc\r\n"},
		"endings themselves":  {"a\r\nb\r\n", "a\r\n", "a\n", "a\nb\r\n"},
		"lone CR":             {"a\rb\r\r\nc", "c", "d", "a\rb\r\r\nd"},
		"BOM, no last ending": {"\uFEFFa\nb", "a", "x", "\uFEFFx\nb"},
		"Latin-1 and GBK":     {"caf\xe9\nb\n\xd6\xd0\n", "b", "x", "caf\xe9\nx\n\xd6\xd0\n"},
		"a stray byte":        {"中文\xff\nb", "b", "é", "中文\xff\né"},
		"UTF-16LE":            {"\xff\xfea\x00\r\x00\n\x00b\x00", "a\nb", "文\n😀", "\xff\xfe\x87\x65\r\x00\n\x00\x3d\xd8\x00\xde"},
		"UTF-16BE":            {"\xfe\xff\x00a\x00b", "b", "c", "\xfe\xff\x00a\x00c"},
		"dollar signs":        {"a", "a", `$1 $& \1`, `$1 $& \1`},
		"beside a key":        {"k=" + madeUpKey + "\nb", "k=", "key=", "key=" + madeUpKey + "\nb"},
	})
}

func TestEditWithOtherWhitespaceIsReindented(t *testing.T) {
	const tabs = "func f() {\n\tif a {\n\t\tb()\n\t}\n}\n"
	checkEdits(t, "re-indented", map[string]editCase{
		"spaces for tabs": {tabs, "    if a {\n        b()\n    }", "    if a {\n        if c {\n            b()\n        }\n    }", "func f() {\n\tif a {\n\t\tif c {\n\t\t\tb()\n\t\t}\n\t}\n}\n"},
		"two spaces":      {tabs, "    b()", "    for {\n      b()\n    }", "func f() {\n\tif a {\n\t\tfor {\n\t\t\tb()\n\t\t}\n\t}\n}\n"},
		"from mid-line":   {tabs, "if a {\n        b()\n    }", "if z {\n        b()\n    }\n    c()", "func f() {\n\tif z {\n\t\tb()\n\t}\n\tc()\n}\n"},
		"outwards":        {tabs, "        b()\n", "        b()\n    } else {\n", "func f() {\n\tif a {\n\t\tb()\n\t} else {\n\t}\n}\n"},
		"deletion":        {tabs, "        b()\n", "", "func f() {\n\tif a {\n\t}\n}\n"},
		"tabs for spaces": {"a:\r\n  b:\r\n    c\r\n", "\tb:\n\t\tc", "\tb:\n\t\tc:\n\t\t\td", "a:\r\n  b:\r\n    c:\r\n      d\r\n"},
		"shifted":         {"class A:\n    def f():\n        x\n", "def f():\n    x", "def f():\n    x\n\ndef g():\n    y", "class A:\n    def f():\n        x\n\n    def g():\n        y\n"},
		"trailing spaces": {"a  \nb\n", "a\nb", "a\nc", "a  \nc\n"},
		"alignment":       {"a   = 1\nbcd = 2", "a = 1\nbcd = 2\n", "a = 1\nbcd = 3\n", "a   = 1\nbcd = 3"},
	})
}

func TestFailedEditWritesNothingAndSaysWhy(t *testing.T) {
	const code = "package a\n\nfunc total() int {\n\treturn price * count\n}\n"
	for name, c := range map[string]struct {
		file  string
		pairs []string
		want  string
	}{
		"invented body":     {code, []string{"func total() int {\n\treturn 0\n}", "x"}, "differs at line 4. Copy from it exactly:\n1\tpackage a\n2\t\n3\tfunc total() int {\n4\t\treturn price * count"},
		"misspelt":          {code, []string{"price * amount", "x"}, "differs at line 4"},
		"above the file":    {code, []string{"// a\n// b\npackage a", "x"}, "1\tpackage a"},
		"nothing similar":   {code, []string{"zzz", "x"}, "Nothing in it is similar"},
		"line numbers":      {code, []string{"1\tpackage a", "x"}, "Leave out the line numbers"},
		"made already":      {code, []string{"return price", "x", "return cost * count", "func total() int"}, "made already"},
		"two matches":       {"a\nb\na\n", []string{"a", "x"}, "matches 2 times, from lines 1, 3"},
		"overlapping":       {"aaa", []string{"aa", "x"}, "matches 2 times"},
		"two loose matches": {"\ta\n\t\ta\n", []string{"  a", "x"}, "matches 2 times"},
		"other structure":   {"if a:\n\tb\nc\n", []string{"if a:\n    b\n    c", "x"}, "indented differently"},
		"the second fails":  {code, []string{"total", "sum", "zzz", "x"}, "edits[1]: old_text is not"},
		"empty":             {code, []string{"", "x"}, "old_text is empty"},
		"only whitespace":   {code, []string{"  ", "x"}, "not in the file"},
		"no change":         {code, []string{"total", "total"}, "leave the file as it is"},
		"hidden key":        {"k=other", []string{"k=" + secrets.Marker, "x"}, "stands for a secret that is not in this file"},
		"writes the marker": {"k=" + madeUpKey, []string{"k=", "j=" + secrets.Marker}, "not clear which one"},
		"mixed encodings":   {"caf\xe9\nb", []string{"b", "é"}, "would be garbled"},
		"combining accent":  {"one cafe\u0301 two", []string{"one cafe two", "x"}, `"one cafe\u0301 two"`},
		"empty file":        {"", []string{"a", "b"}, "use write_file"},
		"unreadable byte":   {"caf\xe9", []string{"caf\uFFFD", "x"}, "not UTF-8"},
		"broken UTF-16":     {"\xff\xfea\x00\x00\xd8", []string{"a", "b"}, "not valid UTF-16"},
		"binary":            {"a\x00", []string{"a", "b"}, "binary"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScratch(t, "f", c.file)
			s.fails(EditFile(), replacing("f", c.pairs...), c.want)
			s.holds("f", c.file)
		})
	}
}

func TestEditsApplyInOrder(t *testing.T) {
	s := newScratch(t, "f", "a\r\na\nb\n")
	result := s.succeeds(EditFile(), editFileArgs{Path: "f", Edits: []edit{{"a", "x\ny", true}, {"y\nb", "z", false}}}, "edits[0]: Replaced 2 occurrences, at lines 1, 2.")
	s.holds("f", "x\r\ny\r\nx\nz\n")
	if want := "--- f\n+++ f\n@@ -1,3 +1,4 @@\n-a\n-a\n-b\n+x\n+y\n+x\n+z\n"; result.Display.Diff != want || result.Display.Summary != "+4 -3" {
		t.Errorf("%+v", result.Display)
	}
	s.put("f", strings.Repeat("a", 10_000))
	s.fails(EditFile(), editFileArgs{Path: "f", Edits: []edit{{"a", strings.Repeat("b", 10_000), true}}}, "would grow past")
}

func TestConcurrentEditsAllLandThroughAnyName(t *testing.T) {
	s := newScratch(t, "f", "end")
	s.must(os.Chmod(s.path("f"), 0o755), os.Symlink("f", s.path("soft")))
	for _, names := range [][]string{{"f", "soft"}, {"f", "soft", "hard"}} {
		s.put("f", "end")
		if len(names) == 3 {
			s.must(os.Link(s.path("f"), s.path("hard")))
		}
		var edits sync.WaitGroup
		for i := range 12 {
			edits.Go(func() { s.succeeds(EditFile(), replacing(names[i%len(names)], "end", "+end")) })
		}
		edits.Wait()
		for _, name := range names {
			s.holds(name, "++++++++++++end")
		}
	}
	if info, err := os.Stat(s.path("f")); err != nil || info.Mode() != 0o755 {
		t.Error(info, err)
	}
}

func numberedLines(count int) string {
	var text strings.Builder
	for n := 1; n <= count; n++ {
		fmt.Fprintf(&text, "line %d of a text that is made for testing only\n", n)
	}
	return text.String()
}

func TestDiffStaysExactForLargeAndManyChanges(t *testing.T) {
	before, block := numberedLines(4000), strings.Repeat("new\n", 120)
	after := strings.NewReplacer("line 10 ", block+"line 10 ", "line 900 ", block+"line 900 ").Replace(before)
	if got := describeChange("f", before, after); got.Summary != "+240 -0" || !strings.Contains(got.Diff, "@@ -897,6 +1017,126 @@") {
		t.Errorf("%s\n%.300s", got.Summary, got.Diff)
	}
	if got := describeChange("f", before, strings.ReplaceAll(before, "0 of", "0 in")); got.Summary != "+400 -400" || !strings.HasSuffix(got.Diff, "\\ Not shown: +100 -100\n") {
		t.Error(got.Summary, plain.Tail(got.Diff, 100))
	}
}

func BenchmarkEditWithDiff(b *testing.B) {
	for _, megabytes := range []int{1, 10} {
		text := numberedLines(megabytes * 20_000)
		for name, e := range map[string]edit{"one": {"line 9999 of", "x", false}, "all": {"0 of", "0 in", true}, "loose": {"  line 9999 of a text that is made for testing only", "  x", false}} {
			b.Run(fmt.Sprintf("%dMB/%s", megabytes, name), func(b *testing.B) {
				s := newScratch(b)
				for b.Loop() {
					b.StopTimer()
					s.put("f", text)
					b.StartTimer()
					s.succeeds(EditFile(), editFileArgs{Path: "f", Edits: []edit{e}})
				}
			})
		}
	}
}
