package tools

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/zettcode/zettcode/internal/plain"
	"github.com/zettcode/zettcode/internal/secrets"
	"github.com/zettcode/zettcode/messages"
)

func (s scratch) executed(text string) Result {
	run := func(context.Context, *Env) (Result, error) {
		return Result{Text: text, Display: messages.Display{Diff: text}}, nil
	}
	return Call{Run: run}.Execute(s.Context(), s.env)
}

func TestShortResultsAreCleanedButNotCut(t *testing.T) {
	s, full := newScratch(t), strings.Repeat("a\n", maxLines)
	for text, want := range map[string]string{"": "(no output)", "\n\n": "(no output)", "a\xff": "a\uFFFD", madeUpKey: secrets.Marker, full: full} {
		if got := s.executed(text).Text; got != want {
			t.Errorf("%.20q became %.40q", text, got)
		}
	}
}

func TestLongResultsKeepBothEndsAndSpill(t *testing.T) {
	for _, body := range []string{strings.Repeat("a\n", maxLines), strings.Repeat("😀", 20_000), "x" + strings.Repeat("😀文\n", 9000), strings.Repeat(madeUpKey, 3000)} {
		s, text := newScratch(t), "first"+body+"last"
		result := s.executed(text)
		for _, got := range []string{result.Text, result.Display.Diff} {
			if tooLong(got) || !utf8.ValidString(got) || !strings.HasPrefix(got, "first") || strings.Contains(got, "sk-") {
				t.Errorf("%d bytes: %.60q", len(got), got)
			}
		}
		files, _ := filepath.Glob(filepath.Join(s.env.Spill, "*"))
		if len(files) != 1 || !strings.Contains(result.Text, files[0]) || !strings.HasSuffix(result.Text, "last") {
			t.Fatalf("files %v, end %q", files, plain.Tail(result.Text, 20))
		}
		if saved, _ := os.ReadFile(files[0]); string(saved) != strings.ReplaceAll(text, madeUpKey, secrets.Marker) {
			t.Errorf("%d bytes were saved", len(saved))
		}
	}
}

func TestSpillIsCappedAndOptional(t *testing.T) {
	s := newScratch(t)
	note := s.env.spill(strings.Repeat("a", maxSpillBytes+1))
	_, file, _ := strings.Cut(note, ", in ")
	if info, err := os.Stat(file); err != nil || info.Size() != maxSpillBytes || !strings.Contains(note, "first 16 MB") {
		t.Error(note, err)
	}
	s.env.Spill = ""
	if text := s.executed(strings.Repeat("a", maxBytes+1)).Text; !strings.Contains(text, "could not be saved") {
		t.Error("the note names a file that is not there")
	}
}

func TestCancelledCallsChangeNothing(t *testing.T) {
	s := newScratch(t, "f", "a")
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for _, result := range []Result{
		s.callIn(ctx, EditFile(), replacing("f", "a", "b")), s.callIn(ctx, DeleteFile(), pathArgs{"f"}), s.callIn(ctx, WriteFile(), writeFileArgs{Path: "g", Content: ""}),
		s.callIn(ctx, Grep(), grepArgs{Pattern: "a"}), s.callIn(ctx, Grep(), grepArgs{Pattern: "a", Path: "f"}), s.callIn(ctx, Glob(), globArgs{Pattern: "**/*"}),
	} {
		if !result.IsError || !strings.HasPrefix(result.Text, "Cancelled") {
			t.Error(result.Text)
		}
	}
	s.gives(Grep(), grepArgs{Pattern: "^"}, "f\n1:a\n")
}
