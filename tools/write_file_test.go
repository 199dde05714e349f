package tools

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/zettcode/zettcode/internal/secrets"
)

func TestWriteCreatesFilesAndDirectories(t *testing.T) {
	s := newScratch(t, "empty", "")
	if result := s.succeeds(WriteFile(), writeFileArgs{Path: "a/b/c", Content: "x\n"}, "Created a/b/c (1 line)"); !strings.HasSuffix(result.Display.Diff, "@@ -0,0 +1 @@\n+x\n") {
		t.Error(result.Display.Diff)
	}
	s.succeeds(WriteFile(), writeFileArgs{Path: "a/b/c", Content: "y"}, "Replaced")
	s.succeeds(WriteFile(), writeFileArgs{Path: "a/b/c", Content: "y"}, "already")
	s.succeeds(WriteFile(), writeFileArgs{Path: "empty", Content: "x"})
	s.succeeds(WriteFile(), writeFileArgs{Path: "nothing", Content: ""}, "Created")
	s.fails(WriteFile(), writeFileArgs{Path: "a", Content: "x"}, "is a directory")
	s.fails(WriteFile(), writeFileArgs{Path: "new/", Content: "x"}, "names a directory")
	s.fails(WriteFile(), writeFileArgs{Path: "a/b/c/d", Content: "x"}, "not a directory")
	s.must(os.Chmod(s.path("a/b/c"), 0o444))
	s.fails(WriteFile(), writeFileArgs{Path: "a/b/c", Content: "z"}, "could not write a/b/c: the file is read-only")
	s.holds("a/b/c", "y")
}

func TestWriteReplacesOnlyWhatWasSeen(t *testing.T) {
	s, overwrite := newScratch(t, "f", "one"), writeFileArgs{Path: "f", Content: "mine"}
	s.fails(WriteFile(), overwrite, "have not read it")
	s.succeeds(EditFile(), replacing("f", "one", "two"))
	s.fails(WriteFile(), overwrite, "have not read it")

	s.succeeds(ReadFile(), pathArgs{"f"})
	s.put("f", "TWO")
	s.fails(WriteFile(), overwrite, "has changed since")
	s.holds("f", "TWO")

	s.must(os.Symlink("f", s.path("link")))
	s.succeeds(ReadFile(), pathArgs{"link"})
	stored := s.succeeds(EditFile(), replacing("f", "TWO", "three")).Seen
	s.must(os.Chtimes(s.path("f"), time.Time{}, time.Now().Add(time.Hour)))
	s.env.Seen = &Seen{} // a resume
	s.env.Seen.Add(stored...)
	s.succeeds(WriteFile(), overwrite)
	s.holds("f", "mine")
}

func TestPagesAddUpToASeenFile(t *testing.T) {
	s, overwrite := newScratch(t, "f", "a\nb\n"+strings.Repeat("c", 5000)+"\nd"), writeFileArgs{Path: "f", Content: "mine"}
	s.succeeds(ReadFile(), readFileArgs{"f", 2, 0})
	s.fails(WriteFile(), overwrite, "have not read it")
	s.succeeds(ReadFile(), readFileArgs{"f", 1, 1})
	s.fails(WriteFile(), overwrite, "only part", "start_line=3")
	if result := s.succeeds(ReadFile(), readFileArgs{"f", 3, 1}); len(result.Seen) != 1 {
		t.Errorf("stamps: %v", result.Seen)
	}
	s.succeeds(WriteFile(), overwrite)
}

func TestWriteKeepsWhatTheModelCannotSee(t *testing.T) {
	for _, c := range []struct{ before, content, after string }{
		{"\uFEFFa\r\n", "b\nc\n", "\uFEFFb\r\nc\r\n"},
		{"\uFEFFa\n", "\uFEFFb\r\n", "\uFEFFb\r\n"},
		{"\xff\xfea\x00", "b", "\xff\xfeb\x00"},
		{"a " + secrets.Marker, "b " + secrets.Marker, "b " + secrets.Marker},
		{"key=" + madeUpKey, "KEY=" + secrets.Marker, "KEY=" + madeUpKey},
		{secrets.Marker + madeUpKey, secrets.Marker + secrets.Marker + "\n", secrets.Marker + madeUpKey + "\n"},
		{"caf\xe9", "Caf\uFFFD", ""},
	} {
		s := newScratch(t, "f", c.before)
		s.succeeds(ReadFile(), pathArgs{"f"})
		if c.after == "" {
			s.fails(WriteFile(), writeFileArgs{Path: "f", Content: c.content}, "would destroy")
			s.holds("f", c.before)
		} else {
			s.succeeds(WriteFile(), writeFileArgs{Path: "f", Content: c.content})
			s.holds("f", c.after)
		}
	}
}

func TestDeleteRemovesOneName(t *testing.T) {
	s := newScratch(t, "dir/f", "a")
	s.must(os.Symlink("dir/f", s.path("link")), os.Symlink("loop", s.path("loop")))
	s.succeeds(DeleteFile(), pathArgs{"link"})
	s.succeeds(DeleteFile(), pathArgs{"loop"})
	s.fails(DeleteFile(), pathArgs{"dir"}, "is a directory")
	s.holds("dir/f", "a")
	s.succeeds(DeleteFile(), pathArgs{"dir/f"})
	s.fails(DeleteFile(), pathArgs{"dir/f"}, "does not exist")
}
