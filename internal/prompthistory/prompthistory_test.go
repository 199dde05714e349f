package prompthistory

import (
	"os"
	"slices"
	"testing"
)

// A crash or a full disk can leave anything at the end of the file.
func FuzzAnEntrySurvivesWhatCameBefore(f *testing.F) {
	f.Add([]byte("\"old\"\n{\"session\":\"a\",\"text\":\"/btw x\"}\nnull\n"))
	f.Add([]byte(`{"session":"a","te`))
	f.Fuzz(func(t *testing.T, before []byte) {
		path := Path(t.TempDir())
		if err := os.WriteFile(path, before, 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := Append(path, Entry{Session: "mine", Text: "the last"}); err != nil {
			t.Fatal(err)
		}
		if err := Forget(path, "a", []string{"x"}); err != nil {
			t.Fatal(err)
		}
		if entries := Read(path); !slices.ContainsFunc(entries, Entry{Text: "the last"}.Same) {
			t.Errorf("got %q", entries)
		}
	})
}

func TestAnImageGoesWithTheLastEntryThatHasIt(t *testing.T) {
	path := Path(t.TempDir())
	for _, session := range []string{"a", "b"} {
		if _, err := Append(path, Entry{Session: session}, []byte("picture")); err != nil {
			t.Fatal(err)
		}
	}
	name := Read(path)[0].Images[0]
	for _, step := range [][2]string{{"a", "picture"}, {"b", ""}} {
		if err := Forget(path, step[0], nil); err != nil {
			t.Fatal(err)
		}
		if image, _ := Image(path, name); string(image) != step[1] {
			t.Errorf("without the session %s, the image is %q", step[0], image)
		}
	}
}
