package tools

import (
	"fmt"
	"os"
	"runtime"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/zettcode/zettcode/internal/grep"
	"github.com/zettcode/zettcode/internal/plain"
)

func TestGlob(t *testing.T) {
	s := newScratch(t, ".gitignore", "out/", "a.go", "", "src/b.go", "", "src/c.ts", "", "src/x/d.go", "", "out/e.go", "", ".github/f.go", "", ".git/g.go", "", "app/[id]/p.ts", "")
	s.must(os.Symlink(".", s.path("src/loop")))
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
		{"app/[id]/**", ""}:        "app/[id]/p.ts",
		{"a.go,*.ts", ""}:          "a.go app/[id]/p.ts src/c.ts",
		{"*.ts d.*", "src"}:        "src/c.ts src/x/d.go",
		{"src/*.@(go|ts)", ""}:     "src/b.go src/c.ts",
		{"src/*.ts, app/", ""}:     "app/[id]/p.ts src/c.ts",
		{"src/**,!*.go", ""}:       "src/c.ts src/loop",
		{"*.ts", "app/[id]"}:       "app/[id]/p.ts",
	} {
		s.gives(Glob(), args, strings.ReplaceAll(want, " ", "\n")+"\n")
	}
	s.succeeds(Glob(), globArgs{"*.rs", ""}, "No matches")
	s.fails(Glob(), globArgs{"[a", ""}, "not a valid glob")
	s.fails(Glob(), globArgs{"*", "scr"}, "Did you mean src?")
}

func TestGrep(t *testing.T) {
	s := newScratch(t, "a.go", "one\r\nTwo\r\n", "src/b.txt", "\uFEFFone 变量\n", "src/c.go", inUTF16("\xff\xfe", "one"), "bin", "one\x00", "latin", "\xe9 three",
		"n", "1\n2\n3\n4\n5\n6\n7\n", "app/[id]/p.ts", "four")
	for args, want := range map[grepArgs]string{
		{Pattern: "^one"}:                                  "a.go\n1:one\nsrc/b.txt\n1:one 变量\nsrc/c.go\n1:one\n",
		{Pattern: "two$", IgnoreCase: true}:                "a.go\n2:Two\n",
		{Pattern: `o\r`}:                                   "a.go\n2:Two\n",
		{Pattern: `e\s[\w]\w$`}:                            "src/b.txt\n1:one 变量\n",
		{Pattern: "three|Two"}:                             "a.go\n2:Two\nlatin\n1:\uFFFD three\n",
		{Pattern: "one", Glob: "*.go"}:                     "a.go\n1:one\nsrc/c.go\n1:one\n",
		{Pattern: "one", Glob: "!src"}:                     "a.go\n1:one\n",
		{Pattern: "one", Glob: "src/*.go", Path: "src"}:    "src/c.go\n1:one\n",
		{Pattern: "one", Glob: "./*.go, *.txt"}:            "a.go\n1:one\nsrc/b.txt\n1:one 变量\n",
		{Pattern: "one", Glob: "*.go,!c.*"}:                "a.go\n1:one\n",
		{Pattern: "o", Glob: "app/[id]/**"}:                "app/[id]/p.ts\n1:four\n",
		{Pattern: "one", Path: s.path("a.go"), Context: 1}: "1:one\n2-Two\n",
		{Pattern: "2|6", Path: "n", Before: 1}:             "1-1\n2:2\n--\n5-5\n6:6\n",
		{Pattern: "3", Path: "n", Context: 1, After: 2}:    "2-2\n3:3\n4-4\n5-5\n",
		{Pattern: "one|Two", Output: "files"}:              "a.go\nsrc/b.txt\nsrc/c.go\n",
		{Pattern: "one$|Two", Output: "count"}:             "a.go:2\nsrc/c.go:1\n[3 matching lines in 2 files.]\n",
		{Pattern: ".", Path: "n", Output: "count"}:         "7 matching lines.\n",
		{Pattern: `^one$\n.*`}:                             "a.go\n1:one\n2:Two\n",
		{Pattern: `2\n.*\n`, Path: "n"}:                    "2:2\n3:3\n",
		{Pattern: "^2.*?4", Multiline: true, After: 1}:     "n\n2:2\n3:3\n4:4\n5-5\n",
	} {
		s.gives(Grep(), args, want)
	}
	s.fails(Grep(), grepArgs{Pattern: "f(?!x)"}, "Lookaround")
	s.fails(Grep(), grepArgs{Pattern: "one", Path: "bin"}, "bin is a binary file")
}

func TestGrepAcrossLinesTakesFilesUpToItsLimit(t *testing.T) {
	s := newScratch(t, "f", strings.Repeat("x\n", 64<<10)+"a\nb a\nb\n", "huge", strings.Repeat("x\n", 8<<20+1))
	s.succeeds(Grep(), grepArgs{Pattern: `a\nb`}, "f\n65537:a\n65538:b a\n65539:b\n[Not searched to the end", ": huge]")
	s.fails(Grep(), grepArgs{Pattern: `a\nb`, Path: "huge"}, "huge is over 8 MB")
}

func TestGrepReadsOtherDialects(t *testing.T) {
	s := newScratch(t, "f", "cat\ndog(x)\nif a || b\nm[i] = $v\n(s *T) Go\nc++\ncaf\xe9\nnai\u0308ve\nx|y\n")
	for pattern, want := range map[string]string{
		`cat\|dog`:      "cat|dog]\n1:cat\n2:dog(x)\n",
		`\(cat\|cow\)$`: "(cat|cow)$]\n1:cat\n",
		`dog(\|cow(`:    `dog\(|cow\(]` + "\n2:dog(x)\n",
		`dog\(\|cow\(`:  `dog\(|cow\(]` + "\n2:dog(x)\n",
		`dog(|cow(`:     `dog\(|cow\(]` + "\n2:dog(x)\n",
		`\<cat\>`:       `\bcat\b]` + "\n1:cat\n",
		`^[a-t]\{3\}$`:  "^[a-t]{3}$]\n1:cat\n",
		`dog(x)`:        `dog\(x\)]` + "\n2:dog(x)\n",
		`a || b`:        `a \|\| b]` + "\n3:if a || b\n",
		`m[i] = $v`:     `m\[i\] = \$v]` + "\n4:m[i] = $v\n",
		`(s \*T) G.`:    `\(s \*T\) G.]` + "\n5:(s *T) Go\n",
		`(s *T) Go`:     `\(s \*T\) Go]` + "\n5:(s *T) Go\n",
		`c++`:           `c\+\+]` + "\n6:c++\n",
		"café":          "caf\uFFFD]\n7:caf\uFFFD\n",
		"naïve":         "nai\u0308ve]\n8:nai\u0308ve\n",
	} {
		s.gives(Grep(), grepArgs{Pattern: pattern, Path: "f"}, "[The pattern fails as written, so it was read as "+want)
	}
	s.gives(Grep(), grepArgs{Pattern: `x\|y`, Path: "f"}, "9:x|y\n")
	s.gives(Grep(), grepArgs{Pattern: `p \|\| q`}, "No matches in 1 file.\n")
	s.gives(Grep(), grepArgs{Pattern: "DOG"}, "No matches in 1 file.\n[With ignore_case, it matches in 1 file, such as f.]\n")
	s.gives(Grep(), grepArgs{Pattern: `cow\|hen`}, "No matches in 1 file. The pattern was also read as cow|hen\n")
}

func TestSearchesSayWhatTheySkipped(t *testing.T) {
	elsewhere := newScratch(t, "lib/x.go", "needle")
	s := newScratch(t, ".gitignore", "out/\n*.log", "out/a.go", "needle", "b.log", "needle", "bin", "needle\x00", "src/c.go", "hay")
	s.must(os.Symlink(elsewhere.path("lib"), s.path("linked")), os.Symlink("src", s.path("inside")))
	const link = "[Symlinks, searched only if given as path: linked]\n"
	s.gives(Grep(), grepArgs{Pattern: "needle"}, "No matches in 3 files.\n"+link+
		"[Ignored by git, searched only if given as path: b.log, out/]\n[Binary, not searched: bin]\n")
	s.gives(Grep(), grepArgs{Pattern: "hay"}, "src/c.go\n1:hay\n"+link)
	s.gives(Grep(), grepArgs{Pattern: "needle", Path: "linked"}, "linked/x.go\n1:needle\n")
	s.succeeds(Grep(), grepArgs{Pattern: "hay", Glob: "go"}, "no file below ./ fits glob")
	s.succeeds(Glob(), globArgs{Pattern: "*.log"}, "No matches", link, "as path: b.log, out/]")
	s.succeeds(Glob(), globArgs{Pattern: "src"}, "add /** for their files: src/]")
	s.put("late", "hay\n"+strings.Repeat("\n", 64<<10)+"\x00hay")
	s.succeeds(Grep(), grepArgs{Pattern: "hay"}, "late\n1:hay\n", "partly binary): late]")

	s.env.Hidden = func(path string) bool { return path == s.path("b.log") || path == elsewhere.path("lib") }
	if text := s.succeeds(Grep(), grepArgs{Pattern: "needle"}, "out/").Text; plain.ContainsOneOf(text, "b.log", "linked") {
		t.Errorf("a hidden path is named:\n%s", text)
	}
}

func TestGrepShowsALoneDefinition(t *testing.T) {
	s := newScratch(t, "a.go", "func (t *T) Walk(\n\tn int,\n) {\n\tt.Walk(n)\n\n\treturn\n}\n\nfunc Walker() {\n\tx()\n}\n",
		"b.py", "class B:\n    def fly(self):\n        pass\n\n    def twice(): pass\ndef twice():\n    pass\ndef long():\n"+strings.Repeat("  x\n", 99),
		"c.ts", "export function used() {\n  x\n}\n"+strings.Repeat("used()\n", grep.FewMatches))
	for args, want := range map[grepArgs]string{
		{Pattern: `Walk\(`}:           "a.go\n1:func (t *T) Walk(\n2-\tn int,\n3-) {\n4:\tt.Walk(n)\n5-\n6-\treturn\n7-}\n",
		{Pattern: "def fly"}:          "b.py\n2:    def fly(self):\n3-        pass\n",
		{Pattern: "function used"}:    "c.ts\n1:export function used() {\n2-  x\n3-}\n",
		{Pattern: "alker"}:            "a.go\n9:func Walker() {\n",
		{Pattern: "twice"}:            "b.py\n5:    def twice(): pass\n6:def twice():\n",
		{Pattern: "Walker", After: 1}: "a.go\n9:func Walker() {\n10-\tx()\n",
	} {
		s.gives(Grep(), args, want)
	}
	s.succeeds(Grep(), grepArgs{Pattern: "func Walk("}, `read as func \(.*\) Walk\(]`, "7-}")
	s.succeeds(Grep(), grepArgs{Pattern: "long"}, "68-  x\n[The definition goes on at line 69.]")
	s.succeeds(Grep(), grepArgs{Pattern: "used"}, "{\n4:used()")
}

func TestGrepNamesEveryMatchingFile(t *testing.T) {
	s := newScratch(t, "a", strings.Repeat("x\n", 900), "b", "x\nx\n", "c", strings.Repeat("x\n", 2*maxCounted))
	s.succeeds(Grep(), grepArgs{Pattern: "x"}, "a (99 of 900)\n1:x\n", "\n99:x\nb\n1:x\n2:x\nc (99 of over 10000)\n", "Not all lines")
	s.succeeds(Grep(), grepArgs{Pattern: "x", Path: "a"}, "[The first 200 of 900 matching lines:]\n1:x\n")
	s.succeeds(Grep(), grepArgs{Pattern: "x", Output: "count"}, "c:20000\n")
}

func TestGrepShowsTheMatchInALongLine(t *testing.T) {
	filler := strings.Repeat("文", 50_000)
	newScratch(t, "f", filler+"needle"+filler+"\nneedle").succeeds(Grep(), grepArgs{Pattern: "needle"}, "f\n1:…文", "文needle文", "\n2:needle")
}

func TestSearchesSkipHiddenPaths(t *testing.T) {
	s := newScratch(t, "keys/id", "x", "token", "x", "plain", "x")
	s.env.Hidden = func(path string) bool { return path == s.path("keys") || path == s.path("token") }
	s.must(os.Symlink("keys", s.path("keys-link")), os.Symlink("token", s.path("token-link")))
	s.gives(Grep(), grepArgs{Pattern: "x"}, "plain\n1:x\n")
	s.gives(Glob(), globArgs{Pattern: "{id,token,plain}"}, "plain\n")
	s.fails(Grep(), grepArgs{Pattern: "x", Path: "token-link"}, "credentials")
	s.fails(Glob(), globArgs{Pattern: "keys-link/*"}, "credentials")
}

func TestCapKeepsTheFirstPathsAndSaysSo(t *testing.T) {
	s, paths, matches := newScratch(t), []string{}, []string{}
	for i := range 600 {
		name := fmt.Sprintf("d%02d/f%03d", i/25, i)
		s.put(name, "x")
		paths, matches = append(paths, name), append(matches, name+":1")
	}
	for range 3 {
		s.succeeds(Glob(), globArgs{Pattern: "**/*"}, strings.Join(paths[:500], "\n")+"\n[There are more: these are the first 500 files")
		s.succeeds(Grep(), grepArgs{Pattern: "x"}, strings.Join(matches[:500], "\n")+"\n[There are more")
	}
	if text := s.succeeds(Grep(), grepArgs{Pattern: "x", Glob: "f0*"}).Text + s.succeeds(Grep(), grepArgs{Pattern: "x", Glob: "f[01]*"}).Text; strings.Contains(text, "[") {
		t.Error("a result that fits was called cut")
	}
	s.put("wide", strings.Repeat(strings.Repeat("y", 390)+"\n", 150))
	if text := s.succeeds(Grep(), grepArgs{Pattern: "y"}, "of 150)").Text; strings.Contains(text, "cut here") {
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

func TestTwoStarsBeforeAnExtensionCrossDirectories(t *testing.T) {
	s := newScratch(t, "src/a.py", "x", "src/deep/b.py", "x", "c.py", "x")
	s.gives(Glob(), globArgs{Pattern: "src/**.py"}, "src/a.py\nsrc/deep/b.py\n")
}

// A file is found by its own name, whatever else that name could mean as a list or a set.
func FuzzGlobs(f *testing.F) {
	f.Add("a,b [id].(c|d")
	f.Fuzz(func(t *testing.T, name string) {
		filter, err := grepFilter(name, toolPath{})
		if err == nil && utf8.ValidString(name) && name != "" && !strings.ContainsAny(name, `/\{}!)*?`) && !filter.matches(name) {
			t.Errorf("%q does not match itself", name)
		}
	})
}
