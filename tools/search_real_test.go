//go:build real

package tools

import (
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
			var want, got []string
			for line := range strings.Lines(s.ripgrep(append(ripgrepArgs(args), "--count")...)) {
				want = append(want, strings.TrimPrefix(line, "./"))
			}
			slices.Sort(want)
			args.Output = outputCount
			for line := range strings.Lines(s.succeeds(Grep(), args).Text) {
				if !strings.HasPrefix(line, "[") && !strings.HasPrefix(line, "No matches") {
					got = append(got, strings.Replace(line, ":", "\x00", 1))
				}
			}
			want = want[:min(len(want), maxFiles)]
			t.Log(len(got), "files match", args.Pattern)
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
