package highlight

import (
	"slices"
	"strings"
	"testing"

	"github.com/zettcode/zettcode/view/internal/text"
	"github.com/zettcode/zettcode/view/internal/theme"
)

func TestLanguagesAreFoundByNameOrPath(t *testing.T) {
	for _, c := range []struct {
		language, code, word string
		want                 theme.Token
	}{
		{"go", "func f() {}", "func", theme.CodeKeyword},
		{"Golang", "s := `one\ntwo`", "two`", theme.CodeString},
		{"src/app.py", "x = 1 # why", "# why", theme.CodeComment},
		{"ts", "const a = 12", "12", theme.CodeNumber},
		{"sh", "echo \"hi\"", `"hi"`, theme.CodeString},
		{"html", "<script>return 1</script>", "return", theme.CodeKeyword},
		{"deploy/Dockerfile", "FROM scratch", "FROM", theme.CodeKeyword},
		{"no-such-language", "func f", "func f", theme.Unset},
	} {
		spans := slices.Concat(Lines(c.language, strings.Split(c.code, "\n"))...)
		if !slices.ContainsFunc(spans, func(s text.Span) bool { return strings.TrimSpace(s.Text) == c.word && s.Style.Fg == c.want }) {
			t.Errorf("%s: %q has the wrong colour in %#v", c.language, c.word, spans)
		}
	}
}

func FuzzColouringKeepsTheText(f *testing.F) {
	f.Add("go", "/* open\n\t\x1b[31m\"分页\r")
	f.Add("md", "```go\nx\n```")
	f.Add("json", strings.Repeat("[", 700)+"\n1")
	f.Fuzz(func(t *testing.T, language, code string) {
		source := strings.Split(code, "\n")
		for i, line := range Lines(language, source) {
			if want := text.Plain.Line(source[i]).String(); line.String() != want {
				t.Fatalf("got %q, want %q", line, want)
			}
		}
	})
}
