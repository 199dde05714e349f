package acp

import (
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/text"

	"github.com/zettcode/zettcode/internal/diff"
)

// FuzzDiff puts each hunk's new text in place of its old, at the line given.
func FuzzDiff(f *testing.F) {
	middle := strings.Repeat("same\n", 9)
	f.Add("", "new")
	f.Add("gone\n", "")
	f.Add("a\n"+middle+"b", "A\nA\n"+middle+"b\n")
	f.Add("-- x\n@@ -1 +1 @@\n\\ y\n", "++ x\n@@ -1 +1 @@\n\\ y")
	f.Fuzz(func(t *testing.T, before, after string) {
		unified, _, _ := diff.Unified("a", "a", before, after)
		if strings.Contains(unified, "\n\\ Not shown") {
			return
		}
		content, places := new(transcript).diffContent("/a", unified)
		got := before
		for i, item := range content {
			lines := strings.SplitAfterN(got, "\n", int(*places[i].Line))
			rest, old := lines[len(lines)-1], ""
			if item.Diff.OldText != nil {
				old = *item.Diff.OldText
			}
			if !strings.HasPrefix(rest, old) {
				t.Fatalf("%q is not at line %d of %q:\n%s", old, *places[i].Line, got, unified)
			}
			got = got[:len(got)-len(rest)] + item.Diff.NewText + rest[len(old):]
		}
		if got != after {
			t.Errorf("got %q, want %q:\n%s", got, after, unified)
		}
	})
}

func TestCutDiffSaysSo(t *testing.T) {
	for _, end := range []string{diff.Cut, "\\ Not shown: +8 -8\n"} {
		content, _ := new(transcript).diffContent("/a", "--- a\n+++ a\n@@ -1,9 +1,9 @@\n-x\n+y\n"+end)
		if len(content) != 2 || content[0].Diff.NewText != "y\n" || !strings.Contains(content[1].Content.Content.Text.Text, "too long") {
			t.Errorf("got %+v", content)
		}
	}
}

func FuzzTextStaysText(f *testing.F) {
	f.Add("```\n# x\n````\r~~~")
	f.Add("![a](http://example.com) <b>\n\n*c* `d` \\[")
	f.Fuzz(func(t *testing.T, input string) {
		parse := func(markdown string) ast.Node {
			return goldmark.DefaultParser().Parse(text.NewReader([]byte(markdown)))
		}
		if page := parse(fenced(input) + "\nafter"); page.ChildCount() != 2 || page.LastChild().Kind() != ast.KindParagraph {
			t.Errorf("%q left its block", input)
		}
		for node := parse("x " + escape(input)).FirstChild().FirstChild(); node != nil; node = node.NextSibling() {
			if node.Kind() != ast.KindText {
				t.Errorf("%q became %v", input, node.Kind())
			}
		}
	})
}

func TestOpenCodeBlockIsClosed(t *testing.T) {
	for input, want := range map[string]string{
		"plain": "", "```go\nx\n```\n": "", "```x``` y": "", "```go\nx": "\n```", "````\n```\n": "\n````", "- a\n  ~~~\n  ```": "\n  ~~~",
	} {
		if got := closeFence(input); got != want {
			t.Errorf("%q: got %q, want %q", input, got, want)
		}
	}
}
