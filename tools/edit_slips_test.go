package tools

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestEditTakesLookAlikesAndKeepsTheirBytes(t *testing.T) {
	var curly, straight strings.Builder
	for i := range 300 {
		fmt.Fprintf(&curly, "%d: it’s “old” — a’s\n", i)
		fmt.Fprintf(&straight, "%d: it's \"old\" - a's\n", i)
	}
	renew := func(text string) string { return strings.ReplaceAll(text, "old", "new") }
	checkEdits(t, "look-alike characters", map[string]editCase{
		"quotes":          {"say “it’s old”\n", `"it's old"`, `"it's new"`, "say “it’s new”\n"},
		"the other way":   {"say \"old\"\n", "“old”", "“new”", "say \"new\"\n"},
		"changed on":      {"“a” ’\n", "“a” '", "\"a\" '", "\"a\" ’\n"},
		"spaces and dots": {"1\u00a0kg… –\r\nb\r\n", "1 kg... -\nb", "2 kg... -\nc\nb", "2\u00a0kg… –\r\nc\r\nb\r\n"},
		"full width":      {"甲，乙（丙）\n", "甲,乙(丙)", "甲,丁(丙)", "甲，丁（丙）\n"},
		"decomposed":      {"cafe\u0301 a\n", "café a", "café b", "cafe\u0301 b\n"},
		"invisible":       {"\u200ba\u200bb c\u200b", "ab c", "ab d", "\u200ba\u200bb d\u200b"},
		"and whitespace":  {"\tif a {\n\t\tsay(“old”)\n\t}\n", "  if a {\n    say(\"old\")\n  }", "  if a {\n    say(\"new\")\n  }", "\tif a {\n\t\tsay(“new”)\n\t}\n"},
		"many changes":    {curly.String(), straight.String(), renew(straight.String()), renew(curly.String())},
	})
	s := newScratch(t, "f", "it’s\nit’s\n", "g", "it’s\nit‘s\n", "h", "it’s\nit's\n")
	s.fails(EditFile(), replacing("f", "it's", "x"), "matches 2 times, from lines 1, 2")
	s.fails(EditFile(), replacing("g", "it's", "x"), "2 places look like it", "1\tit’s")
	s.succeeds(EditFile(), editFileArgs{Path: "f", Edits: []edit{{OldText: "it's", NewText: "he's", ReplaceAll: true}}})
	s.holds("f", "he’s\nhe’s\n")
	s.succeeds(EditFile(), replacing("h", "it's", "x"))
	s.holds("h", "it’s\nx\n")
}

func FuzzRespell(f *testing.F) {
	f.Add("a “b”… é\u200b", "a \"c\".. e\u0301")
	f.Fuzz(func(t *testing.T, found, replacement string) {
		if !utf8.ValidString(found) || !utf8.ValidString(replacement) {
			return
		}
		old := foldLookAlikes(found)
		if same, _ := respell(found, old, old); same != found {
			t.Errorf("unchanged, %q became %q", found, same)
		}
		if got, _ := respell(found, old, replacement); foldLookAlikes(got) != foldLookAlikes(replacement) {
			t.Errorf("%q does not look like %q", got, replacement)
		}
		for _, s := range lookAlikes(found, replacement) {
			if foldLookAlikes(found[s.start:s.end]) != foldLookAlikes(replacement) {
				t.Errorf("%q does not look like %q", found[s.start:s.end], replacement)
			}
		}
		_ = refuseArtifacts("f", found, replacement)
	})
}

func TestAFailedEditNamesTheLinesOnDisk(t *testing.T) {
	s := newScratch(t, "f", "top\ntwice\ntwice\nthe last line\n")
	failing := func(old string) editFileArgs { return replacing("f", "top", "new\nnew\nnew", old, "x") }
	s.fails(EditFile(), failing("twice"), "edits[1]", "lines 2, 3")
	s.fails(EditFile(), failing("the lost line"), "line 4", "4\tthe last line")
	s.fails(EditFile(), failing("top\ntwice"), "an earlier edit of this call changes it")
	s.fails(EditFile(), failing("new"), "3 times once the earlier edits are made")
}

func TestArtifactsAreRefused(t *testing.T) {
	long := "start()\n" + strings.Repeat("work()\n", 180)
	for _, c := range []struct{ name, old, text, want string }{
		{"a.go", "", "1\tpackage a\n2\n3\tvar b int\n", "line numbers"},
		{"a.go", "b()", "    12→c()", "line numbers"},
		{"a.go", "a\nb\n", "x\ny\nz\n7\ta\n8\tb\n", "line numbers"},
		{"a.tsv", "a\tb\nc\td\n", "1\ta\tb\n2\tc\te\n", "line numbers"},
		{"a.tsv", "", "1\ta\n2\tb\n", ""},
		{"a.txt", "1\ta\n", "1\ta\n2\tb\n", ""},
		{"a.txt", "", "1\n2\n3\n", ""},
		{"a.txt", "", "10\ta\n20\tb\n30\tc\n", ""},

		{"a.js", "", "// ... existing code ...", "placeholder"},
		{"a.jsx", "a", "{/* rest of the file unchanged */}", "placeholder"},
		{"a.html", "a", "<!-- ... other content ... -->", "placeholder"},
		{"a.py", "a", "# ...其余代码不变", "placeholder"},
		{"a.py", long, "start()\n# ...\n", "placeholder"},
		{"a.py", long, "start()\n...\n", "placeholder"},
		{"a.py", long, "start()\n# (unchanged)\n", "placeholder"},
		{"a.go", long, "// Rest of the implementation goes here\n", "placeholder"},
		{"a.go", long, "// The other handlers stay the same\n", "placeholder"},
		{"a.md", long, "[... rest of the document unchanged ...]\n", "placeholder"},
		{"a.md", "", "// ... existing code ...", ""},
		{"a.py", "pass", "# ...\n...\n", ""},
		{"a.js", long, "...rest,\n[...existing, other]\n...other\n", ""},
		{"a.js", "// ... existing code ...\na", "// ... existing code ...\nb", ""},
	} {
		err := refuseArtifacts(c.name, c.old, c.text)
		if (err == nil) != (c.want == "") || !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("%s %q: %v", c.name, c.text, err)
		}
	}
}
