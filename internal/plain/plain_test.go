package plain

import (
	"strings"
	"testing"
	"unicode/utf8"
)

func FuzzCutsAndSignsAreSafe(f *testing.F) {
	f.Add("a😀分\x1b[2J\u009b\u202e\r\xff", 3)
	f.Fuzz(func(t *testing.T, text string, n int) {
		visible := Visible(text)
		if !utf8.ValidString(visible) || strings.ContainsAny(visible, "\x00\a\b\r\x1b\x7f\u009b\u202e\u2066") {
			t.Fatalf("%q became %q", text, visible)
		}
		for _, cut := range []string{Head(visible, n), Tail(visible, n)} {
			if !utf8.ValidString(cut) || len(cut) > max(n, 0) || len(cut) < min(n-3, len(visible)) && n > 3 {
				t.Fatalf("%d bytes of %q are %q", n, visible, cut)
			}
		}
	})
}

func TestWords(t *testing.T) {
	for got, want := range map[string]string{
		Visible("a\tb\n\x1b\u202e"):                    "a\tb\n␛<U+202E>",
		Line("  one\n two three", 8):                   "one two…",
		Suggest("grpe", []string{"glob", "grep"}):      "Did you mean grep?",
		Tokens(999) + Tokens(18_400) + Tokens(999_999): "99918.4k1.0M",
		Bar(0.5, 3) + "|" + Bar(0.0001, 2):             "█▌ |▏ ",
	} {
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestOnlyAWholeWordIsListed(t *testing.T) {
	const list = "rmdir rm\n\tgit go"
	for word, want := range map[string]bool{"rm": true, "git": true, "go": true, "rmdir": true, "dir": false, "g": false, "": false, "git go": false, "rm\n\tgit": false} {
		if Listed(list, word) != want {
			t.Errorf("Listed(%q) is not %v", word, want)
		}
	}
}

func TestAByteOrderMarkDoesNotChangeTheText(t *testing.T) {
	for _, data := range []string{"a\xffb", "\uFEFFa\xffb", "\xff\xfea\x00\xfd\xffb\x00"} {
		if got := Decode([]byte(data)); got != "a\uFFFDb" {
			t.Errorf("%q is read as %q", data, got)
		}
	}
}
