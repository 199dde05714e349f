package sandbox

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/zettcode/zettcode/internal/safefile"
)

// collect writes raw in pieces of a size, and ends the stream.
func collect(dir, raw string, size int) *output {
	o := &output{decoder: new(cleaner), spill: spill{dir: dir, limit: spillBytes}}
	for piece := range slices.Chunk([]byte(raw), size) {
		_, _ = o.Write(piece)
	}
	o.close()
	return o
}

var cleanCases = map[string]string{
	"\x1b[1;31mred\x1b[0m\n":                 "red\n",
	"\x1b]0;title\x07text":                   "text",
	"10%\r50%\r\x1b[K100%\ndone\n":           "100%\ndone\n",
	"100%\r\x1b[K\n":                         "100%\n",
	"a\r\nb\r\n":                             "a\nb\n",
	"a\x00b\x00\x00c":                        "a b c",
	"caf\xe9 \xff\xfe你好\t👍":                  "caf\uFFFD \uFFFD你好\t👍",
	"N\bNA\bA\a\x7f\u009b":                   "NA",
	"\x1b]never ends\nthe next line stays\n": "\nthe next line stays\n",
	"cut \xe4\xbd":                           "cut \uFFFD",
}

func TestOutputIsCleanedHoweverItArrives(t *testing.T) {
	for raw, want := range cleanCases {
		for _, size := range []int{1, 2, 3, 1000} {
			if got := collect("", raw, size).take().Text; got != want {
				t.Errorf("%q in pieces of %d gave %q, want %q", raw, size, got, want)
			}
		}
	}
}

func FuzzClean(f *testing.F) {
	for raw := range cleanCases {
		f.Add(raw, uint8(1))
	}
	f.Fuzz(func(t *testing.T, raw string, size uint8) {
		text := collect("", raw, int(size)+1).take().Text
		if !utf8.ValidString(text) || strings.ContainsFunc(text, func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' }) {
			t.Errorf("%q is not plain", text)
		}
		if len(raw) < maxLineBytes && (text != string(clean([]byte(raw))) || strings.Count(text, "\n") != strings.Count(raw, "\n")) {
			t.Errorf("%q lost lines or depends on its pieces: %q", raw, text)
		}
	})
}

func TestALongProgressBarLeavesItsLastState(t *testing.T) {
	raw := "start\n" + strings.Repeat("\r\x1b[32m下载中\x1b[0m 10%", 100_000) + "\r100%\nend\n"
	if got := collect("", raw, 4096).take(); got.Text != "start\n100%\nend\n" {
		t.Errorf("got %.100q", got.Text)
	}
}

func TestLongOutputKeepsItsEndsAndIsSaved(t *testing.T) {
	var lines strings.Builder
	for i := range 50_000 {
		fmt.Fprintf(&lines, "第 %d 行\n", i)
	}
	for _, raw := range []string{lines.String(), strings.Repeat("长", 300_000)} {
		got := collect(filepath.Join(t.TempDir(), "new"), raw, 5000).take()
		if len(got.Text) < kept/3 || len(got.End) < kept/3 || !strings.HasPrefix(raw, got.Text) || !strings.HasSuffix(raw, got.End) ||
			!utf8.ValidString(got.Text) || !utf8.ValidString(got.End) || got.Size != int64(len(raw)) {
			t.Errorf("kept %d and %d of %d bytes", len(got.Text), len(got.End), got.Size)
		}
		if got.Capped || string(must(os.ReadFile(got.File))) != raw || must(os.Stat(got.File)).Mode().Perm() != 0o600 {
			t.Errorf("%s is not a private, whole copy", got.File)
		}
	}
}

func TestShortOutputMakesNoFile(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "new")
	if got := collect(dir, "short\n", 100).take(); got != (Output{Text: "short\n", Size: 6}) || safefile.Exists(dir) {
		t.Errorf("got %+v", got)
	}
}

func TestTakeReturnsOnlyWhatIsNew(t *testing.T) {
	o := output{decoder: new(cleaner)}
	for _, step := range [][2]string{{"a\n", "a\n"}, {"", ""}, {"b\n5%\xe4", "b\n5%"}, {"\r9%\n", "9%\n"}} {
		_, _ = o.Write([]byte(step[0]))
		if got := o.take().Text; got != step[1] {
			t.Errorf("after %q got %q", step[0], got)
		}
	}
	for i := range 1000 {
		line := strings.Repeat(fmt.Sprint(i), 500) + "\n"
		_, _ = o.Write([]byte(line))
		if got := o.take(); got.Text != line || got.End != "" {
			t.Fatalf("line %d came as %.50q", i, got.Text)
		}
	}
}

func TestEndlessOutputIsBounded(t *testing.T) {
	const limit = 4 << 20
	runner := newRunner(t)
	runner.spillBytes = limit
	process := start(t, runner, Command{Script: "yes", Spill: t.TempDir()})
	var got Output
	eventually(t, "the file is full", func() bool { got = process.Take(); return got.Capped })
	process.output.mu.Lock()
	held := cap(process.output.recent) + cap(process.output.decoder.(*cleaner).open)
	process.output.mu.Unlock()
	process.Kill(nil)
	wait(t, process)
	if size := must(os.Stat(got.File)).Size(); size != got.Saved || size > limit || held > 1<<20 {
		t.Errorf("%d bytes on disk, %d in memory", size, held)
	}
}
