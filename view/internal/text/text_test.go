package text

import (
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/rivo/uniseg"
)

func texts(lines []Line) []string {
	var all []string
	for _, line := range lines {
		all = append(all, line.String())
	}
	return all
}

func TestWrap(t *testing.T) {
	for _, c := range []struct {
		in    string
		width int
		want  []string
	}{
		{"one two three", 7, []string{"one two", "three"}},
		{"abcdefgh", 3, []string{"abc", "def", "gh"}},
		{"  indented words", 10, []string{"  indented", "words"}},
		{"分页接口测试", 5, []string{"分页", "接口", "测试"}},
		{"分页接，口", 6, []string{"分页", "接，口"}},
		{"a👨‍👩‍👧🇯🇵", 2, []string{"a", "👨‍👩‍👧", "🇯🇵"}},
		{"a\tb", 10, []string{"a   b"}},
		{"", 4, []string{""}},
	} {
		if got := texts(Plain.Line(c.in).Wrap(c.width)); !slices.Equal(got, c.want) {
			t.Errorf("%q at %d: got %q, want %q", c.in, c.width, got, c.want)
		}
	}
}

func TestCutTurnsHalfOfAWideCharacterIntoPadding(t *testing.T) {
	if got := Plain.Line("分页接").Cut(1, 5).String(); got != " 页 " {
		t.Errorf("got %q", got)
	}
}

func TestCopyJoinsWrappedLinesAndLeavesDecorationOut(t *testing.T) {
	lines := slices.Concat(Plain.Wrap("one two three\n分页接口测试", 8), Plain.Line("x  =  1 + 22").Chop(4))
	lines = Hang(lines, Border.Span("│ "), Gap(2))
	if got, want := Copy(lines, 6, End), "two three\n分页接口测试\nx  =  1 + 22"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func FuzzLayout(f *testing.F) {
	for _, seed := range []string{"plain words here", "分页\t接口，👨‍👩‍👧🇯🇵e\u0301", "\x1b]0;x\a\u202e\xff\r\n", "   a   b   "} {
		f.Add(seed, uint8(3))
	}
	f.Fuzz(func(t *testing.T, raw string, columns uint8) {
		line, width := Plain.Line(raw), int(columns%12)+4
		shown := line.String()
		if strings.ContainsFunc(shown, func(r rune) bool { return unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) }) {
			t.Fatalf("%q can control a terminal", shown)
		}
		if line.Width() != uniseg.StringWidth(shown) {
			t.Fatalf("%q is %d wide, not %d", shown, uniseg.StringWidth(shown), line.Width())
		}
		for _, row := range slices.Concat(line.Wrap(width), line.Chop(width), []Line{line.Fit(width)}) {
			if row.Width() > width {
				t.Fatalf("%q is wider than %d", row, width)
			}
		}
		if got := strings.Join(texts(line.Chop(width)), ""); got != shown {
			t.Fatalf("chopping gave %q for %q", got, shown)
		}
		if got := strings.Join(texts(line.Wrap(width)), ""); strings.ReplaceAll(got, " ", "") != strings.ReplaceAll(shown, " ", "") {
			t.Fatalf("wrapping gave %q for %q", got, shown)
		}
	})
}

func TestTheShortcutsOfClusterAgreeWithUnicode(t *testing.T) {
	for r := range rune(0xa000) {
		if commonWidth(r) == 0 {
			continue
		}
		for _, next := range []string{"", "a", "─", "分", "\u0301", "\ufe0f"} {
			want, _, wantWidth, _ := uniseg.FirstGraphemeClusterInString(string(r)+next, -1)
			if got, width := Cluster(string(r) + next); got != want || width != wantWidth {
				t.Fatalf("%q before %q: got %q in %d cells, want %q in %d", r, next, got, width, want, wantWidth)
			}
		}
	}
}
