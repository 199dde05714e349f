package tools

import (
	"os"
	"runtime"
	"strings"
	"testing"
)

func TestAUniqueLookalikeIsTakenAndReported(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("other systems store accents in one way")
	}
	s := newScratch(t, "at 1\u202fPM.txt", "a", "cafe\u0301/it’s – b", "b", "x\u00a0y", "", "x\u202fy", "", "p q", "exact", "p\u00a0q", "other")
	s.succeeds(ReadFile(), pathArgs{"at 1 PM.txt"}, "1\ta\n[", `look-alike was used: "at 1\u202fPM.txt"]`)
	s.succeeds(EditFile(), replacing("café/it's - b", "b", "c"), "look-alike")
	s.holds("cafe\u0301/it’s – b", "c")
	s.succeeds(WriteFile(), writeFileArgs{Path: "café/new", Content: "d"}, "look-alike")
	s.holds("cafe\u0301/new", "d")
	s.succeeds(Grep(), grepArgs{Pattern: "d", Path: "café"}, "1:d", "look-alike")
	s.fails(ReadFile(), pathArgs{"x y"}, "does not exist")
	s.gives(ReadFile(), pathArgs{"p q"}, "1\texact\n")

	call, err := DeleteFile().Prepare(s.env.Workspace, []byte(`{"path":"at 1 PM.txt"}`))
	if s.must(err); call.Path != s.path("at 1\u202fPM.txt") {
		t.Errorf("permissions would judge %q", call.Path)
	}
}

func TestAMissingPathSuggestsTheRealOne(t *testing.T) {
	s := newScratch(t, ".gitignore", "out", "src/api/user.go", "", "old/legacy/model/user.go", "", "web/app.tsx", "", "out/lib/x.js", "", "README.md", "")
	for asked, want := range map[string]string{
		"src/user.go":              "Did you mean src/api/user.go or old/legacy/model/user.go?",
		"scr/api/user.go":          "Did you mean src/api/user.go?",
		"/no-such/src/api/user.go": "Did you mean src/api/user.go?",
		"web/app.js":               "Did you mean web/app.tsx?",
		"out/libs/x.js":            "Did you mean out/lib/x.js?",
		"readme":                   "Did you mean README.md?",
		"src/*.go":                 "no wildcards",
	} {
		s.fails(ReadFile(), pathArgs{asked}, asked+" does not exist. ", want)
	}
	const want = "Did you mean web/app.tsx?"
	s.fails(EditFile(), replacing("app.tsx", "a", "b"), want)
	s.fails(DeleteFile(), pathArgs{"app.tsx"}, want)
	s.fails(ViewImage(), pathArgs{"app.tsx"}, want)
	s.fails(Grep(), grepArgs{Pattern: "x", Path: "app.tsx"}, want)
	s.fails(Glob(), globArgs{Pattern: "api/*.go"}, "Did you mean src/api?")
}

func TestSuggestionsNameNothingHidden(t *testing.T) {
	s := newScratch(t, "vault/key", "", "token", "")
	s.must(os.Symlink("vault", s.path("link")))
	s.env.Hidden = func(path string) bool { return path == s.path("vault") || path == s.path("token") }
	for _, asked := range []string{"key", "tokn", "a/token", "vaultt/key", "link/kex", "a/vault/key"} {
		if result := s.callIn(t.Context(), ReadFile(), pathArgs{asked}); strings.Contains(result.Text, "mean") {
			t.Error(result.Text)
		}
	}
}
