package sandbox

import (
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"
)

// screenCases have what a program writes between two takes, and what each take returns.
var screenCases = map[string][]string{
	"colours and a bar":  {"\x1b[1m10%\r\x1b[K100%\x1b[0m\r\ndone", "100%\ndone"},
	"a prompt goes on":   {"hello\r\n> ", "hello\n> ", "1+x\b\x1b[K1\r\n2\r\n> ", "> 1+1\n2\n> "},
	"a menu is redrawn":  {"Pick\r\n* a\r\n  b\r\n", "Pick\n* a\n  b\n", "\x1b[3A\x1b[JPick\r\n  a\r\n* b\r\n", "  a\n* b\n", "\x1b[1F\x1b[2K* b\r\n", ""},
	"a wipe keeps text":  {"error\r\n\r\n\r\n\x1b[1;1H\x1b[0Jready\r\n", "error\nready\n"},
	"a stray escape":     {"\x1b]never ends\nnext 你好", "\nnext 你好"},
	"rows scroll off":    {strings.Repeat("row\r\n", 600), strings.Repeat("row\n", 600), strings.Repeat("new\r\n", 1500), strings.Repeat("new\n", 1500)},
	"a line has no edge": {strings.Repeat("x", 100_000) + "\r\ny", strings.Repeat("x", 100_000) + "\ny"},
}

func TestAScreenGivesWhatIsNew(t *testing.T) {
	for name, steps := range screenCases {
		o := &output{decoder: newScreen()}
		for i := 0; i < len(steps); i += 2 {
			for _, b := range []byte(steps[i]) {
				_, _ = o.Write([]byte{b})
			}
			if got := o.take().Text; got != steps[i+1] {
				t.Errorf("%s: got %.200q, want %.200q", name, got, steps[i+1])
			}
		}
	}
}

func FuzzScreen(f *testing.F) {
	for _, steps := range screenCases {
		f.Add(steps[0][:min(len(steps[0]), 100)], "\x1b[999B\x1b[5P\x1b[9;9Hx\n")
	}
	f.Fuzz(func(t *testing.T, first, second string) {
		o := &output{decoder: newScreen()}
		for _, raw := range []string{first, second, first} {
			_, _ = o.Write([]byte(raw))
			text := o.take().Text
			if !utf8.ValidString(text) || strings.ContainsFunc(text, func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' }) {
				t.Errorf("%q is not plain", text)
			}
		}
	})
}
