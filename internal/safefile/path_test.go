//go:build unix

package safefile

import "testing"

func TestSpellingsOfAPathFoldToOne(t *testing.T) {
	for _, c := range [][3]string{
		{"darwin", "/Users/a/.SSH", "/users/a/.ssh"},
		{"darwin", "/System/Volumes/Data/Users/a/.ſsh", "/users/a/.ssh"},
		{"windows", `\\?\C:\Users\A\.Git. \config::$DATA`, `c:\users\a\.git\config`},
		{"linux", "/home/a/.SSH", "/home/a/.SSH"},
	} {
		if got := foldOn(c[0], c[1]); got != c[2] {
			t.Errorf("%s: %s folds to %s", c[0], c[1], got)
		}
	}
}

func TestWithinComparesWholeNames(t *testing.T) {
	for paths, want := range map[[2]string]bool{
		{"/a", "/a"}: true, {"/a/b", "/a"}: true, {"/a", "/"}: true, {"/", "/"}: true,
		{"/ab", "/a"}: false, {"/a", "/a/b"}: false, {"/a", ""}: false,
	} {
		if Within(paths[0], paths[1]) != want {
			t.Errorf("%q within %q is not %v", paths[0], paths[1], want)
		}
	}
}

func TestExpandHomeTakesOnlyALeadingTilde(t *testing.T) {
	t.Setenv("HOME", "/h")
	for path, want := range map[string]string{"~": "/h", "~/a/": "/h/a/", "~a": "~a", "a/~": "a/~", "": ""} {
		if got, err := ExpandHome(path); got != want || err != nil {
			t.Errorf("%q became %q, %v", path, got, err)
		}
	}
	t.Setenv("HOME", "")
	if _, err := ExpandHome("~/a"); err == nil {
		t.Error("no error without a home directory")
	}
}
