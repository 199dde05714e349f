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
		if err := Append(path, Entry{Session: "mine", Text: "the last"}); err != nil {
			t.Fatal(err)
		}
		if err := Forget(path, "a", []string{"x"}); err != nil {
			t.Fatal(err)
		}
		if texts := Read(path); !slices.Contains(texts, "the last") {
			t.Errorf("got %q", texts)
		}
	})
}
