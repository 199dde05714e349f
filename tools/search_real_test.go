//go:build real

package tools

import (
	"cmp"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

// goTree returns a workspace on a directory of the Go installation.
func goTree(t testing.TB, variable, below string) scratch {
	s := newScratch(t)
	dir, err := exec.Command("go", "env", variable).Output()
	s.must(err)
	s.env.Workspace = filepath.Join(strings.TrimSpace(string(dir)), below)
	return s
}

// ripgrep runs with the options that make it choose files as the tools do.
func (s scratch) ripgrep(args ...string) string {
	command := exec.Command("rg", slices.Concat([]string{"--no-config", "--hidden", "--no-require-git", "--no-ignore-dot", "--no-ignore-global", "--no-ignore-parent"}, args, []string{"-g", "!.git", "."})...)
	command.Dir = s.env.Workspace
	output, err := command.Output()
	if command.ProcessState.ExitCode() != 1 { // no match
		s.must(err)
	}
	return string(output)
}

func ripgrepArgs(args grepArgs) []string {
	options := []string{"--line-number", "--null", "-e", args.Pattern}
	if args.IgnoreCase {
		options = append(options, "-i")
	}
	return options
}

func realSearches() []grepArgs {
	return []grepArgs{
		{Pattern: "ErrShortWrite"},
		{Pattern: "no such text anywhere"},
		{Pattern: `func \(\w+ \*Reader\) Read\w+\(`},
		{Pattern: "deadlock detected", IgnoreCase: true},
		{Pattern: "ErrNoProgress|SIGWINCH.*resize|MaxScanTokenSize"},
		{Pattern: `^type \w+Visitor\b`},
		{Pattern: "你好"},
		{Pattern: "return nil, err // "},
		{Pattern: "(todo|fixme).*data race", IgnoreCase: true},
		{Pattern: "return.*nil.*nil.*nil.*nil.*nil"},
		{Pattern: `err\w{40}`},
		{Pattern: `[A-Z]{30}`},
		{Pattern: `^\s*[A-Z]{9}\d`},
		{Pattern: `func \w+\(\w+ \w+\) \w+ \{\d`},
	}
}

func TestRealGrepFindsWhatRipgrepFinds(t *testing.T) {
	for _, s := range []scratch{goTree(t, "GOROOT", "src"), goTree(t, "GOMODCACHE", "golang.org")} {
		for _, args := range append(realSearches(), grepArgs{Pattern: "TODO"}) {
			var want, got [][2]string
			for line := range strings.Lines(s.ripgrep(ripgrepArgs(args)...)) {
				if path, rest, ok := strings.Cut(line, "\x00"); ok && rest[0] != ' ' {
					number, _, _ := strings.Cut(rest, ":")
					want = append(want, [2]string{strings.TrimPrefix(path, "./"), number})
				}
			}
			slices.SortStableFunc(want, func(a, b [2]string) int { return cmp.Compare(a[0], b[0]) })
			text := s.succeeds(Grep(), args).Text
			for line := range strings.Lines(text) {
				if parts := strings.SplitN(line, ":", 3); len(parts) == 3 {
					got = append(got, [2]string(parts))
				}
			}
			if strings.Contains(text, "[There are more") && len(want) > len(got) {
				want = want[:len(got)]
			}
			t.Log(len(got), "matches of", args.Pattern)
			if !slices.Equal(got, want) {
				t.Errorf("%s in %s:\n got %v\nwant %v", args.Pattern, s.env.Workspace, got, want)
			}
		}
	}
}

func TestRealGlobFindsWhatRipgrepFinds(t *testing.T) {
	s := goTree(t, "GOROOT", "src")
	for _, pattern := range []string{"*_arm64.s", "net/**/*.{html,css}", "**/testdata/*.golden", "*/doc.go", ".*"} {
		want := strings.Split(strings.ReplaceAll("\n"+s.ripgrep("--files", "-g", pattern), "\n./", "\n"), "\n")
		slices.Sort(want)
		s.gives(Glob(), globArgs{Pattern: pattern}, strings.TrimLeft(strings.Join(want, "\n"), "\n")+"\n")
	}
}

// BenchmarkSearchBesideRipgrep takes turns with ripgrep, so that a busy machine slows both, and compares their best times.
func BenchmarkSearchBesideRipgrep(b *testing.B) {
	for _, tree := range [][2]string{{"GOROOT", "src"}, {"GOMODCACHE", ""}} {
		race := func(name string, tool Tool, args any, options ...string) {
			b.Run(tree[0]+"/"+name, func(b *testing.B) {
				s, ours, theirs := goTree(b, tree[0], tree[1]), time.Hour, time.Hour
				for b.Loop() {
					start := time.Now()
					s.succeeds(tool, args)
					between := time.Now()
					s.ripgrep(options...)
					ours, theirs = min(ours, between.Sub(start)), min(theirs, time.Since(between))
				}
				b.ReportMetric(0, "ns/op")
				b.ReportMetric(ours.Seconds()*1000, "ms")
				b.ReportMetric(theirs.Seconds()*1000, "rg-ms")
				b.ReportMetric(ours.Seconds()/theirs.Seconds(), "ratio")
			})
		}
		race("glob", Glob(), globArgs{Pattern: "*.proto"}, "--files", "-g", "*.proto")
		for _, args := range realSearches() {
			race(args.Pattern, Grep(), args, ripgrepArgs(args)...)
		}
	}
}
