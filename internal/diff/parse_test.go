package diff

import (
	"reflect"
	"testing"
)

func TestParseGivesFilesAndHunks(t *testing.T) {
	got := Parse(`diff --git "a/x\n b/y" "b/x\n b/y"` + "\ndeleted file mode 100644\n--- a\n+++ /dev/null\n@@ -1,2 +0,0 @@\n-diff --git a b\n--- c\n" +
		"diff --git a/a b b/a b\nnew file mode 100644\nBinary files /dev/null and b/a b differ\n" +
		"diff --git a/c b/c\n--- a/c\n+++ b/c\n@@ -3,2 +4,2 @@\n same\r\n-old\n\\ No newline at end of file\n+new\n" + Cut)
	want := []File{
		{Path: "x\n b/y", Deleted: true, Hunks: []Hunk{{1, 0, []Line{{Remove, "diff --git a b\n"}, {Remove, "-- c\n"}}}}},
		{Path: "a b", Created: true, Notes: []string{"Binary files differ"}},
		{Path: "c", Truncated: true, Hunks: []Hunk{{3, 4, []Line{{Keep, "same\r\n"}, {Remove, "old"}, {Add, "new\n"}}}}},
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func FuzzParseReadsWhatUnifiedWrites(f *testing.F) {
	f.Add("a\nb", "a\nc\n")
	f.Add("", "@@ -1 +1 @@\n\\ No newline\n")
	f.Add("-- a\r\n", "++ b")
	f.Fuzz(func(t *testing.T, before, after string) {
		Parse(before)
		text, added, removed := Unified("a", "b", before, after)
		for _, file := range Parse(text) {
			if file.Counts() != (Counts{added, removed}) || file.Notes != nil {
				t.Errorf("+%d -%d became %+v", added, removed, file)
			}
		}
	})
}
