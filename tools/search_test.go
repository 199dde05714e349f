package tools

import (
	"bytes"
	"fmt"
	"os"
	"runtime"
	"strings"
	"testing"
)

func TestGlob(t *testing.T) {
	s := newScratch(t, ".gitignore", "out/", "a.go", "", "src/b.go", "", "src/c.ts", "", "src/x/d.go", "", "out/e.go", "", ".github/f.go", "", ".git/g.go", "", "app/[id]/p.ts", "")
	s.must(os.Symlink(s.env.Workspace, s.path("src/loop")))
	for args, want := range map[globArgs]string{
		{"*.go", ""}:               ".github/f.go a.go src/b.go src/x/d.go",
		{"./*.go", ""}:             "a.go",
		{"src/*.{go,ts}", ""}:      "src/b.go src/c.ts",
		{"**/*", "src"}:            "src/b.go src/c.ts src/loop src/x/d.go",
		{"src/x/", ""}:             "src/x/d.go",
		{"*/x/*", ""}:              "src/x/d.go",
		{s.path("src/*.ts"), "no"}: "src/c.ts",
		{"out/**", ""}:             "out/e.go",
		{`app/\[id\]/*`, ""}:       "app/[id]/p.ts",
		{"*.ts", "app/[id]"}:       "app/[id]/p.ts",
	} {
		s.gives(Glob(), args, strings.ReplaceAll(want, " ", "\n")+"\n")
	}
	s.succeeds(Glob(), globArgs{"*.rs", ""}, "No matches")
	s.fails(Glob(), globArgs{"[a", ""}, "not a valid glob")
	s.fails(Glob(), globArgs{"*", "scr"}, "Did you mean src?")
}

func TestGrep(t *testing.T) {
	s := newScratch(t, "a.go", "one\r\nTwo\r\n", "src/b.txt", "\uFEFFone 变量\n", "src/c.go", inUTF16("\xff\xfe", "one"), "bin", "one\x00", "latin", "\xe9 three")
	for args, want := range map[grepArgs]string{
		{Pattern: "^one"}:                                  "a.go:1:one\nsrc/b.txt:1:one 变量\nsrc/c.go:1:one\n",
		{Pattern: "two$", IgnoreCase: true}:                "a.go:2:Two\n",
		{Pattern: `o\r`}:                                   "a.go:2:Two\n",
		{Pattern: `e\s[\w]\w$`}:                            "src/b.txt:1:one 变量\n",
		{Pattern: "three|Two"}:                             "a.go:2:Two\nlatin:1:\uFFFD three\n",
		{Pattern: "one", Glob: "*.go"}:                     "a.go:1:one\nsrc/c.go:1:one\n",
		{Pattern: "one", Glob: "!src"}:                     "a.go:1:one\n",
		{Pattern: "one", Glob: "src/*.go", Path: "src"}:    "src/c.go:1:one\n",
		{Pattern: "one", Path: s.path("a.go"), Context: 1}: "a.go:1:one\na.go-2-Two\n",
	} {
		s.gives(Grep(), args, want)
	}
	s.fails(Grep(), grepArgs{Pattern: "f("}, "missing closing )", "backslash")
	s.fails(Grep(), grepArgs{Pattern: `a\nb`}, "newline")
	s.fails(Grep(), grepArgs{Pattern: "one", Path: "bin"}, "bin is a binary file")
}

func TestGrepShowsTheMatchInALongLine(t *testing.T) {
	filler := strings.Repeat("文", 50_000)
	newScratch(t, "f", filler+"needle"+filler+"\nneedle").succeeds(Grep(), grepArgs{Pattern: "needle"}, "f:1:…文", "文needle文", "\nf:2:needle")
}

func TestSearchesSkipHiddenPaths(t *testing.T) {
	s := newScratch(t, "keys/id", "x", "token", "x", "plain", "x")
	s.env.Hidden = func(path string) bool { return path == s.path("keys") || path == s.path("token") }
	s.must(os.Symlink("keys", s.path("keys-link")), os.Symlink("token", s.path("token-link")))
	s.gives(Grep(), grepArgs{Pattern: "x"}, "plain:1:x\n")
	s.gives(Glob(), globArgs{Pattern: "{id,token,plain}"}, "plain\n")
	s.fails(Grep(), grepArgs{Pattern: "x", Path: "token-link"}, "credentials")
	s.fails(Glob(), globArgs{Pattern: "keys-link/*"}, "credentials")
}

func TestCapKeepsTheFirstPathsAndSaysSo(t *testing.T) {
	s, paths, matches := newScratch(t), []string{}, []string{}
	for i := range 600 {
		name := fmt.Sprintf("d%02d/f%03d", i/25, i)
		s.put(name, "x")
		paths, matches = append(paths, name), append(matches, name+":1:x")
	}
	for range 3 {
		s.succeeds(Glob(), globArgs{Pattern: "**/*"}, strings.Join(paths[:500], "\n")+"\n[There are more: these are the first 500 files")
		s.succeeds(Grep(), grepArgs{Pattern: "x"}, strings.Join(matches[:200], "\n")+"\n[There are more")
	}
	if text := s.succeeds(Grep(), grepArgs{Pattern: "x", Glob: "f0*"}).Text + s.succeeds(Grep(), grepArgs{Pattern: "x", Glob: "f[01]*"}).Text; strings.Contains(text, "more") {
		t.Error("a result that fits was called cut")
	}
	s.put("wide", strings.Repeat(strings.Repeat("y", 390)+"\n", 150))
	if text := s.succeeds(Grep(), grepArgs{Pattern: "y"}, "There are more").Text; strings.Contains(text, "cut here") {
		t.Error("the result passed the general bound")
	}
}

func TestSearchStopsAtItsCap(t *testing.T) {
	s := newScratch(t)
	for i := range 1000 {
		s.put(fmt.Sprintf("d%02d/f%03d", i/25, i), "")
	}
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1)) // one worker, which goes by path
	visited := 0
	s.env.Hidden = func(string) bool { visited++; return false }
	s.succeeds(Glob(), globArgs{Pattern: "*"}, "There are more")
	if visited > 600 {
		t.Errorf("%d paths were visited for 500 results", visited)
	}
}

// FuzzGrep compares the search, in tiny pieces and with its shortcuts, to matching each line.
func FuzzGrep(f *testing.F) {
	f.Add("a\nb\nfoo\nc\nd\ne\nf\nfoo\nfoo\r\ng", "foo", false, uint8(1))
	f.Add("\u212Aey\nKEY\nſet\nПривет\nⅧ", "key|set|приВ|ⅷ", true, uint8(0))
	f.Add("ab\n\xff\n\n]", `(a|\x{FFFD})+b?|^$|[]\w[:digit:]]`, false, uint8(2))
	f.Add("a 1 b\nb 1 a\na\v文b", `a\s\w.*(b|c)`, true, uint8(0))
	f.Add("ABC\nAB C\nxÄBC\nx1\n", `\b\p{Lu}{3}$|^[w-z]\d`, false, uint8(0))
	f.Add("abbabababbbbc\nbbbbbbbbbbbbc", `[ax].{11}[cd]`, true, uint8(0))
	f.Fuzz(func(t *testing.T, text, source string, ignoreCase bool, context uint8) {
		pattern, err := compileLinePattern(source, ignoreCase)
		if err != nil || len(text) > maxMatches || strings.Contains(text, "\x00") || encodingOf([]byte(text)).mark != "" {
			return
		}
		scan := fileScan{env: &Env{}, pattern: pattern, context: int(context % 4), name: "f"}
		if err := scan.stream(t.Context(), strings.NewReader(text), make([]byte, 0, 4)); err != nil {
			t.Fatal(err)
		}
		var lines [][]byte
		signs := map[int]rune{}
		for line := range bytes.Lines([]byte(text)) {
			line = bytes.TrimSuffix(line, []byte("\n"))
			if !pattern.seesCR {
				line = bytes.TrimSuffix(line, []byte("\r"))
			}
			lines = append(lines, line)
			if pattern.expression.Match(line) {
				for n := len(lines) - scan.context; n <= len(lines)+scan.context; n++ {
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
			if scan.context > 0 && len(want) > 0 && signs[i] == 0 {
				want = append(want, "--")
			}
			want = append(want, scan.format(signs[i+1], i+1, line, 0))
		}
		if got, want := strings.Join(scan.results, "\n"), strings.Join(want, "\n"); got != want {
			t.Errorf("got:\n%s\nwant:\n%s", got, want)
		}
	})
}
