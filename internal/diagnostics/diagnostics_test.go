package diagnostics

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/zettcode/zettcode/internal/secrets"
)

var syntaxCases = []struct{ name, before, after, want string }{
	{"a.go", "package a\n", "package a\n\nfunc f() {\n", "3: expected '}', found 'EOF'"},
	{"a.go", "", "package a\n//line b.y:90\nvar x = [][]int{{1}}}\n", "3: expected"},
	{"a.go", "package a\nvar = 1\n", "package a\n\n\nvar = 1\n", ""},
	{"a.go", "package a\nvar = 1\n", "package a\nvar = 1\nfunc f() { if }\n", "3: "},
	{"a.json", "{}", "{\n\"a\": 1\n\"b\": 2\n}", `3: invalid JSON: invalid character '"' after`},
	{"a.json", "{}", "{\n\"a\": [\n", "2: invalid JSON: unexpected end"},
	{"a.json", "{}", "// why\n{}", "1: invalid JSON"},
	{"a.json", "", "[1,]", "1: invalid JSON"},
	{"a.json", "{}", "", ""},
	{"a.json", "", "// why\n[1,]", ""},
	{"a.json", "// why\n[]", "// why\n[1, /* more */ 2,]", ""},
	{"a.json", "// why\n[]", "// why\n[1 2]", "2: invalid JSON"},
	{"a.json", "[\n1 2,\n3,\n:\n]", "[\n1, 2,\n3,\n:\n]", ""},
	{"a.json", "[\n1,\n3,\n:\n]", "[\n1 2,\n3,\n:\n]", "2: invalid JSON"},
	{"a.json", "", `{"a": {{ .Value }}}`, ""},
	{"a.json", "", `{"port": ${PORT}}`, ""},
	{"a.json", "", `{"a": "{{name}}" "b": 1}`, "1: invalid JSON"},
	{"package.json", "", "// why\n{}", "1: invalid JSON"},
	{"tsconfig.app.json", "{}", "{\n// why\n\"a\": 1,\n}", ""},
	{"tsconfig.json", "{}", "{\n/* why\n */\n\"a\" 1\n}", "4: invalid JSON"},
	{".vscode/settings.json", "{}", "{} // why", ""},
	{"a.jsonc", "{}", "{} // why", ""},
	{"a.toml", "a = 1\n", "a = 1\nb = word\n", "2: invalid TOML"},
	{"a.toml", "a = 1\n", "a = 1\n\na = 2\n", "3: invalid TOML"},
	{"a.toml", "", "name = {{ project }}\n", ""},
	{"a.yml", "a: 1\n", "a: 1\nb: c: d\n", "2: invalid YAML"},
	{"a.yaml", "", "a: 1\n---\nb: 1\nb: 2\n", `4: invalid YAML: the key "b" is already set in line 3`},
	{"a.yaml", "b: 1\nb: 2\n", "a: 1\nb: 1\nb: 2\n", ""},
	{"a.yaml", "", "a: *nowhere\n", "1: invalid YAML"},
	{"a.yaml", "", "a: !Ref x\nb: &b {c: 1}\nd:\n  <<: *b\n  <<: *b\n1: x\n\"1\": y\n", ""},
	{"a.yaml", "a: 1\n", "{{- if .Values.on }}\na: 1\n{{- end }}\n", ""},
	{"a.yaml", "", "a: ${{ github.ref }}\n\tb: 1\n", "invalid YAML"},
	{"a.txt", "", "{", ""},
}

func TestSyntax(t *testing.T) {
	for _, c := range syntaxCases {
		got := ""
		if problem, found := checkSyntax(Change{c.name, File{c.before, c.before != ""}, File{c.after, true}}); found {
			got = fmt.Sprintf("%d: %s", problem.Line, problem.Message)
		}
		if !strings.Contains(got, c.want) || c.want == "" && got != "" {
			t.Errorf("%s from %q to %q: got %q, want %q", c.name, c.before, c.after, got, c.want)
		}
	}
}

func FuzzAnOldSyntaxErrorIsNotNew(f *testing.F) {
	for _, c := range syntaxCases {
		f.Add(c.name, c.after)
	}
	f.Fuzz(func(t *testing.T, name, text string) {
		checkSyntax(Change{name, File{}, File{text, true}})
		if problem, found := checkSyntax(Change{name, File{text, true}, File{text, true}}); found && text != "" {
			t.Error(problem)
		}
	})
}

func TestCompareCountsRepeatsAndPrefersTheUntouchedLine(t *testing.T) {
	before := []Problem{{"a", 5, "undefined: x", "f(x)"}, {"a", 6, "see a:3:1", "g()"}, {"a", 7, "unused", "var v"}}
	now := []Problem{{"a", 1, "undefined: x", "h(x)"}, {"a", 8, "undefined: x", "f(x)"}, {"a", 9, "see a:6:1", "g()"}, {"a", 10, "unused", "var v int"}, {"b", 7, "unused", "var v"}}
	if _, introduced := Compare(before, now); fmt.Sprint(introduced) != "[{a 1 undefined: x h(x)} {b 7 unused var v}]" {
		t.Error(introduced)
	}
}

// stubServers finish each check at once, with the problems that they are given.
type stubServers struct {
	problems []Problem
	got      []Change
}

func (*stubServers) Handles(string) bool { return true }

func (s *stubServers) Check(changes []Change) []*Check {
	s.got = append(s.got, changes...)
	check := &Check{Done: make(chan struct{}), Findings: Findings{Introduced: s.problems}}
	close(check.Done)
	return []*Check{check}
}

type fixture struct {
	*testing.T
	Tracker
	Scope
	stubServers
}

func newFixture(t *testing.T) *fixture {
	dir, _ := filepath.EvalSymlinks(t.TempDir())
	f := &fixture{T: t}
	f.Scope = Scope{Dir: dir, Servers: &f.stubServers, Secrets: secrets.New(), Hidden: func(path string) bool { return strings.Contains(path, "closed") }}
	return f
}

func (f *fixture) write(name, text string) string {
	path := filepath.Join(f.Dir, name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		f.Fatal(err)
	}
	return path
}

func (f *fixture) edit(name, text string) string {
	done := f.Watch(f.Scope, []string{filepath.Join(f.Dir, name)})
	f.write(name, text)
	done()
	return f.Report(f.Context(), f.Scope)
}

func TestAServerGetsABrokenFileOnlyWhenItIsMended(t *testing.T) {
	f := newFixture(t)
	path := f.write("a.go", "package a")
	if got := f.edit("a.go", "package a; func"); !strings.Contains(got, "a.go:1: expected") || len(f.got) > 0 {
		t.Errorf("%q, and the server got %v", got, f.got)
	}
	f.edit("a.go", "package b")
	if want := (Change{path, File{"package a", true}, File{"package b", true}}); len(f.got) != 1 || f.got[0] != want {
		t.Error(f.got)
	}
}

func TestFilesInOtherEncodingsAndTooLargeOnes(t *testing.T) {
	f := newFixture(t)
	for _, text := range []string{"\uFEFF{\r\n}\r\n", "\xff\xfe{\x00}\x00", strings.Repeat("[", maxFileBytes+1)} {
		if got := f.edit("a.json", text); got != "" {
			t.Errorf("%.20q: %s", text, got)
		}
	}
}

func TestAReportShowsNothingHiddenOrSecret(t *testing.T) {
	const secret = "madeUp0123456789abcdefghijklmnopqrstuv"
	f := newFixture(t)
	f.Secrets.AddDotenv("API_TOKEN=" + secret)
	closed, other := f.write("closed.toy", "private\n"), f.write("b.toy", "\nkey = "+secret+"\nuse(key)\n")
	f.problems = []Problem{
		{closed, 1, "private", "private"}, {other, 2, `cannot use "` + secret[:9] + `"`, "key = " + secret},
		{other, 3, "it is " + secret + "\x1b[2J", "use(key)"}, {other, 3, "it is '" + secret[:30] + "…'", "use(key)"}, {other, 1, "stale", "a line that is gone"},
	}
	got := f.edit("a.toy", "x") + f.edit("closed.json", "{private")
	if strings.Count(got, "b.toy:") != 3 || strings.Contains(got, secret[:9]) || strings.ContainsAny(got, "\x1b") || strings.Contains(got, "closed") || strings.Contains(got, "stale") {
		t.Error(got)
	}
}

func TestAReportIsBounded(t *testing.T) {
	f := newFixture(t)
	for i := range 200 {
		f.problems = append(f.problems, Problem{filepath.Join(f.Dir, "a.toy"), 1, fmt.Sprint(i, strings.Repeat(" long", 1000)), "x"})
	}
	if got := f.edit("a.toy", "x"); len(got) > 10_000 || !strings.HasSuffix(got, "… and 180 more.") {
		t.Error(len(got), got[len(got)-50:])
	}
}

func TestARepeatedMessageIsListedOnce(t *testing.T) {
	f := newFixture(t)
	path := filepath.Join(f.Dir, "a.toy")
	f.problems = []Problem{{path, 3, "no x", "g(x)"}, {path, 1, "no x", "f(x)"}, {path, 1, "no x", "f(x)"}, {path, 2, "no x", "f(x)"}}
	if got := f.edit("a.toy", "f(x)\nf(x)\ng(x)"); got != "New problems:\na.toy:1: no x (also at line 2, 3)\n    f(x)" {
		t.Error(got)
	}
}
