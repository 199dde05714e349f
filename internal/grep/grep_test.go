package grep

import (
	"bytes"
	"strings"
	"testing"

	"github.com/zettcode/zettcode/internal/textfile"
)

func TestPlainRegularExpressionsCostOneSearch(t *testing.T) {
	for _, pattern := range []string{"some text", "a.b", `func \w+\(\w+\) \{\d`, "(todo|fixme).*race", "[A-Z]{30}", "^a|b$", "(?i)x", "你好"} {
		if readings, err := Readings(pattern, false, false); len(readings) != 1 {
			t.Errorf("%s: %v, %v", pattern, readings, err)
		}
	}
}

// FuzzGrep compares the search, in tiny pieces and with its shortcuts, to matching each line.
func FuzzGrep(f *testing.F) {
	f.Add("a\nb\nfoo\nc\nd\ne\nf\nfoo\nfoo\r\ng", "foo", false, uint8(5))
	f.Add("\u212Aey\nKEY\nſet\nПривет\nⅧ", "key|set|приВ|ⅷ", true, uint8(0))
	f.Add("ab\n\xff\n\n]", `(a|\x{FFFD})+b?|^$|[]\w[:digit:]]`, false, uint8(2))
	f.Add("a 1 b\nb 1 a\na\v文b", `a\s\w.*(b|c)`, true, uint8(0))
	f.Add("ABC\nAB C\nxÄBC\nx1\n", `\b\p{Lu}{3}$|^[w-z]\d`, false, uint8(0))
	f.Add("abbabababbbbc\nbbbbbbbbbbbbc", `[ax].{11}[cd]`, true, uint8(0))
	f.Fuzz(func(t *testing.T, text, source string, ignoreCase bool, context uint8) {
		pattern, err := Compile(source, ignoreCase, false)
		_, _ = Readings(source, ignoreCase, false)
		if err != nil || len(text) > 200 || strings.Contains(text, "\x00") || textfile.EncodingOf([]byte(text)).Mark != "" {
			return
		}
		scan := fileScan{Query: Query{Pattern: pattern, Before: int(context % 4), After: int(context / 4 % 4), Keep: 200, KeepBytes: 48_000, Most: 10_000}}
		if err := scan.stream(t.Context(), strings.NewReader(text), make([]byte, 0, 4)); err != nil {
			t.Fatal(err)
		}
		if pattern.spansLines {
			return
		}
		var got []string
		for _, match := range scan.Kept {
			got = append(got, match.Text)
		}
		if got, want := strings.Join(got, ""), matchEachLine(&scan, text); got != want {
			t.Errorf("got:\n%s\nwant:\n%s", got, want)
		}
	})
}

func matchEachLine(scan *fileScan, text string) string {
	var lines [][]byte
	signs := map[int]rune{}
	for line := range bytes.Lines([]byte(text)) {
		line = bytes.TrimSuffix(line, []byte("\n"))
		if !scan.Pattern.seesCR {
			line = bytes.TrimSuffix(line, []byte("\r"))
		}
		lines = append(lines, line)
		if scan.Pattern.expression.Match(line) {
			for n := len(lines) - scan.Before; n <= len(lines)+scan.After; n++ {
				signs[n] = max(signs[n], '-')
			}
			signs[len(lines)] = ':'
		}
	}
	var want []string
	for i, line := range lines {
		if signs[i+1] == 0 {
			continue
		}
		if scan.Before+scan.After > 0 && len(want) > 0 && signs[i] == 0 {
			want = append(want, "--\n")
		}
		want = append(want, scan.format(signs[i+1], i+1, line, 0))
	}
	return strings.Join(want, "")
}
