package textedit

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/zettcode/zettcode/internal/diff"
	"github.com/zettcode/zettcode/internal/patch"
	"github.com/zettcode/zettcode/internal/plain"
	"github.com/zettcode/zettcode/internal/secrets"
)

func FuzzRespell(f *testing.F) {
	f.Add("a “b”… é\u200b", "a \"c\".. e\u0301")
	f.Fuzz(func(t *testing.T, found, replacement string) {
		if !utf8.ValidString(found) || !utf8.ValidString(replacement) {
			return
		}
		old := FoldLookAlikes(found)
		if same, _ := respell(found, old, old); same != found {
			t.Errorf("unchanged, %q became %q", found, same)
		}
		if got, _ := respell(found, old, replacement); FoldLookAlikes(got) != FoldLookAlikes(replacement) {
			t.Errorf("%q does not look like %q", got, replacement)
		}
		for _, s := range lookAlikes(found, old, FoldLookAlikes(replacement)) {
			if FoldLookAlikes(found[s.start:s.end]) != FoldLookAlikes(replacement) {
				t.Errorf("%q does not look like %q", found[s.start:s.end], replacement)
			}
		}
		_ = RefuseArtifacts("f", found, replacement)
	})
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
		err := RefuseArtifacts(c.name, c.old, c.text)
		if (err == nil) != (c.want == "") || !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("%s %q: %v", c.name, c.text, err)
		}
	}
}

func FuzzEdit(f *testing.F) {
	f.Add("a\r\nb\nc\r\n", "a\nb", "x\ny", false)
	f.Add("\tif a {\n\t\tb\n\t}", "  if a {\n    b", "c\n      d\n", false)
	f.Add("a\r\r\na\xff\r", "a", "\n", true)
	f.Fuzz(func(t *testing.T, text, old, replacement string, all bool) {
		if old == "" {
			return
		}
		edited, _, err := Edit{old, replacement, all}.apply(nil, text, false)
		if err != nil {
			return
		}
		// The diff turns the one text into the other.
		before, after := strings.SplitAfter(text, "\n"), strings.SplitAfter(edited, "\n")
		patched, next := "", 0
		for _, d := range diff.Lines(before, after) {
			patched += strings.Join(before[next:d.Start], "") + strings.Join(after[d.ReplStart:d.ReplEnd], "")
			next = d.End
		}
		patched += strings.Join(before[next:], "")
		if unified, _, _ := diff.Unified("f", "f", text, edited); patched != edited || (unified == "") != (text == edited) {
			t.Errorf("the diff gives %q, not %q", patched, edited)
		}
		if strings.Contains(plain.WithLF(text)+old+replacement, "\r") {
			return
		}
		at := strings.Index(plain.WithLF(text), old)
		if at < 0 {
			// A loose match changes the words as an exact one would.
			words := func(s string) string { return strings.Join(strings.Fields(s), "") }
			if grew := len(words(edited)) - len(words(text)); grew != len(words(replacement))-len(words(old)) {
				t.Errorf("got %q", edited)
			}
			return
		}
		if want := strings.ReplaceAll(plain.WithLF(text), old, replacement); plain.WithLF(edited) != want {
			t.Errorf("got %q, want %q", edited, want)
		}
		if !strings.HasPrefix(edited, text[:at]) || !all && !strings.HasSuffix(edited, plain.Tail(text, len(plain.WithLF(text))-at-len(old))) {
			t.Errorf("bytes outside the match changed: %q", edited)
		}
	})
}

func FuzzHunks(f *testing.F) {
	f.Add("def a():\n    x = 1\n    return x\n\ndef b(y):\n    x = 1\n    return x\n", "@@ def b\n-  x = 1\n+y\n@@\n+z")
	f.Add("a\r\n\tb\n“c”\n", " b\n-\"c\"\n+d\n \n*** End of File\n@@ a\n-a")
	known := secrets.New("sk-made-up-0123456789abcdef")
	f.Fuzz(func(t *testing.T, text, hunks string) {
		files, err := patch.Parse("*** Begin Patch\n*** Update File: f\n" + hunks + "\n*** End Patch")
		if err != nil {
			return
		}
		got, _, err := File{Text: text, Masked: known.Mask(text), Secrets: known}.ApplyHunks(t.Context(), files[0].Hunks)
		want := plain.CountLines(text)
		for _, hunk := range files[0].Hunks {
			want += len(hunk.Without(diff.Remove)) - len(hunk.Without(diff.Add))
		}
		if err == nil && strings.HasSuffix(text, "\n") && plain.CountLines(got) != want {
			t.Errorf("got %q, want %d lines", got, want)
		}
	})
}
