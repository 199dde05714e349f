package composer

import (
	"encoding/base64"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/view/internal/keys"
)

// picture draws the editor with a bar at the caret.
func picture(e *Editor, width int) string {
	lines, x, y := e.Layout(width, 100)
	var rows []string
	for i, line := range lines {
		rows = append(rows, line.String())
		if i == y {
			rows[i] = line.Cut(0, x).Pad(x).String() + "|" + line.Cut(x, width).String()
		}
	}
	return strings.Join(rows, "\n")
}

func TestEditingKeys(t *testing.T) {
	for _, c := range []struct{ draft, keys, want string }{
		{"one two", "ctrl+a ctrl+f X", "oX|ne two"},
		{"one two", "alt+b alt+b alt+f", "one| two"},
		{"a src/b.go", "ctrl+w", "a |"},
		{"a src/b.go", "alt+backspace", "a src/b.|"},
		{"one two", "home alt+d end ctrl+y", " twoone|"},
		{"one\ntwo", "left ctrl+u", "one\n|o"},
		{"one\ntwo", "ctrl+a left ctrl+k", "one|two"},
		{"a👨‍👩‍👧e\u0301", "backspace backspace", "a|"},
		{"分页", "left delete", "分|"},
		{"one", "ctrl+u t w o ctrl+_", "|"},
		{"one", "ctrl+u t w o ctrl+_ ctrl+_", "one|"},
		{"", "backspace delete ctrl+u ctrl+k ctrl+w ctrl+_ left", "|"},
	} {
		var e Editor
		e.Insert(c.draft)
		for key := range strings.FieldsSeq(c.keys) {
			e.Key(keys.Key(key))
		}
		if got := picture(&e, 40); got != c.want {
			t.Errorf("%q, %s: got %q, want %q", c.draft, c.keys, got, c.want)
		}
	}
}

func TestCaretMovesThroughWrappedRows(t *testing.T) {
	var e Editor
	e.Insert("alpha 分页接 gamma")
	for _, want := range []string{"alpha\n分页|接\ngamma", "alph|a\n分页接\ngamma"} {
		if !e.MoveRows(-1, 8) || picture(&e, 8) != want {
			t.Fatalf("got %q, want %q", picture(&e, 8), want)
		}
	}
	if e.MoveRows(-1, 8) {
		t.Error("moved above the first row")
	}
}

func TestChipsAreSentInFullAndInOrder(t *testing.T) {
	long := strings.Repeat("字", 513)
	var e Editor
	e.Paste(long[3:], 5)
	if strings.Contains(picture(&e, 80), "pasted") {
		t.Error("512 characters became a chip")
	}
	e.Set("see ")
	e.Attach([]byte("one"))
	e.Paste(long, 5)
	e.Attach([]byte("two"))
	e.Paste("a\nb\nc", 2)
	if got, want := picture(&e, 80), "see [image #1][pasted text 513 chars][image #2][pasted text 5 chars]|"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	e.Key("backspace")
	want := []messages.Part{messages.Text("see "), messages.Picture([]byte("one")), messages.Verbatim(long), messages.Picture([]byte("two"))}
	if !reflect.DeepEqual(e.Parts(), want) {
		t.Errorf("got %v", e.Parts())
	}
	var restored Editor
	restored.Restore([]*messages.Message{messages.User(want...)})
	if !reflect.DeepEqual(restored.Parts(), want) {
		t.Errorf("restored %v", restored.Parts())
	}
}

func TestARestoredPasteIsAChipAgain(t *testing.T) {
	for want, part := range map[string]messages.Part{
		"a [pasted text 3 chars], @b [pasted text 3 chars]!|": messages.Text("a " + messages.Placeholder + ", @b " + messages.Placeholder + "!").ExpandedTo("a one, @b tw!!"),
		"[pasted text 6 chars]|":                              messages.Text("/cmd").ExpandedTo("see @a"),
	} {
		var e Editor
		e.Restore([]*messages.Message{messages.User(part)})
		if got := picture(&e, 80); got != want || e.Text() != part.Text {
			t.Errorf("got %q for %q, want %q", got, e.Text(), want)
		}
	}
}

func TestPastedImage(t *testing.T) {
	const file = "\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR and so on"
	encoded := base64.StdEncoding.EncodeToString([]byte(file))
	for paste, want := range map[string]string{
		encoded: file, "data:image/png;base64," + encoded + "\n": file, encoded[:28] + "\n" + encoded[28:]: file,
		encoded + " is its base64!": "", base64.StdEncoding.EncodeToString([]byte("only some words, encoded")): "", "": "",
	} {
		if got := string(PastedImage(paste)); got != want {
			t.Errorf("%q: got %q", paste, got)
		}
	}
}

func TestHistoryPersistsAndKeepsTheDraft(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "history")
	for _, entry := range []string{"first", "two\nlines", "two\nlines", strings.Repeat("x", maxEntryBytes+1)} {
		(&PromptHistory{Path: path}).Add(entry)
	}
	h, e := PromptHistory{Path: path}, Editor{}
	e.Insert("draft")
	var seen []string
	for _, step := range []int{1, 1, 1, -1, -1, -1} {
		h.Step(&e, step)
		seen = append(seen, e.Text())
	}
	if want := []string{"two\nlines", "first", "first", "two\nlines", "draft", "draft"}; !slices.Equal(seen, want) {
		t.Errorf("got %q", seen)
	}
	if info, err := os.Stat(path); err != nil || info.Mode().Perm()&0o077 != 0 {
		t.Errorf("the file is not private: %v, %v", info, err)
	}
}

func FuzzEditor(f *testing.F) {
	f.Add("a 分页\t👨‍👩‍👧\n\u0301\xff\r\n   x", []byte{0, 6, 2, 15, 16, 11, 13, 14, 17, 7}, uint8(5))
	f.Add(string(rune(firstChip+9)), []byte{15, 0, 16}, uint8(0))
	f.Fuzz(func(t *testing.T, typed string, actions []byte, width uint8) {
		var e Editor
		e.Insert(typed)
		for _, action := range actions[:min(len(actions), 30)] {
			switch i := int(action) % (len(Bindings) + 3); i - len(Bindings) {
			case 0:
				e.Paste(typed, 1)
			case 1:
				e.Attach([]byte{1})
			case 2:
				e.MoveRows(-1, int(width))
			default:
				Bindings[i].Do(&e)
			}
			lines, x, y := e.Layout(int(width), 3)
			if y < 0 || y >= len(lines) || len(lines) > 3 || x < 0 || x > max(int(width)-1, 0) {
				t.Fatalf("the caret is at %d,%d in %q", x, y, lines)
			}
			if strings.ContainsFunc(e.Text(), isChip) {
				t.Fatalf("a chip's stand-in would be sent: %q", e.Text())
			}
		}
	})
}

func TestAHugeUnsentDraftKeepsItsEnds(t *testing.T) {
	h := PromptHistory{Path: filepath.Join(t.TempDir(), "history.jsonl")}
	h.AddUnsent("why " + strings.Repeat("x", 4*maxEntryBytes) + " here?")
	if kept := h.Entries()[0].Text; !strings.HasPrefix(kept, "why x") || !strings.HasSuffix(kept, "x here?") {
		t.Errorf("kept %d bytes: %.20q", len(kept), kept)
	}
}
