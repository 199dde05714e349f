package tools

import (
	"strings"
	"testing"

	"github.com/zettcode/zettcode/internal/secrets"
)

const (
	dotenv         = "\uFEFFPORT=3000\r\nexport DB_PASSWORD=\"made-up-pw-01\"\r\nAPI_TOKEN=made-up-token-02\r\n"
	passwordMarker = "[DB_PASSWORD hidden by zettcode]"
	tokenMarker    = "[API_TOKEN hidden by zettcode]"
)

func TestFileToolsHideADotenvFileThatTheyMeetFirst(t *testing.T) {
	const path = "a/b/.env.local"
	for name, call := range map[string]func(scratch) Result{
		"read": func(s scratch) Result { return s.succeeds(ReadFile(), pathArgs{path}, "PORT=3000") },
		"grep": func(s scratch) Result { return s.succeeds(Grep(), grepArgs{Pattern: "="}) },
		"edit": func(s scratch) Result { return s.succeeds(EditFile(), replacing(path, "3000", "4000")) },
		"typo": func(s scratch) Result {
			return s.callIn(t.Context(), EditFile(), replacing(path, "API_TOKEN=made", "x"))
		},
		"write": func(s scratch) Result { return s.succeeds(WriteFile(), writeFileArgs{Path: "c/.env", Content: dotenv}) },
	} {
		result := call(newScratch(t, path, dotenv))
		if shown := result.Text + result.Display.Diff; strings.Contains(shown, "made-up") || !strings.Contains(shown, "API_TOKEN="+tokenMarker) {
			t.Errorf("%s shows %s", name, shown)
		}
	}
	newScratch(t, ".env.example", dotenv).succeeds(ReadFile(), pathArgs{".env.example"}, "made-up-token-02")
}

func TestChangesKeepTheValuesBehindMarkers(t *testing.T) {
	s := newScratch(t, ".env", dotenv)
	s.succeeds(EditFile(), replacing(".env", "API_TOKEN="+tokenMarker+"\n", "NEW=1\nGITHUB="+tokenMarker+"\n", "DB_PASSWORD", "PG_PASSWORD"))
	s.holds(".env", "\uFEFFPORT=3000\r\nexport PG_PASSWORD=\"made-up-pw-01\"\r\nNEW=1\r\nGITHUB=made-up-token-02\r\n")
	s.succeeds(ReadFile(), pathArgs{".env"})
	s.succeeds(WriteFile(), writeFileArgs{Path: ".env", Content: "B=" + tokenMarker + "\nA=" + passwordMarker + "\n"})
	s.holds(".env", "\uFEFFB=made-up-token-02\r\nA=made-up-pw-01\r\n")
	s.fails(EditFile(), replacing(".env", "made-up-t", "x"), "old_text is not in the file")
	s.succeeds(EditFile(), replacing(".env", "B=made-up-token-02", "B="))
	s.holds(".env", "\uFEFFB=\r\nA=made-up-pw-01\r\n")
}

func TestKeysThatShareAMarkerKeepTheirPlaces(t *testing.T) {
	const other = "sk-made-up-other-0123"
	s := newScratch(t, "f", "A="+madeUpKey+"\nB="+other+"\n")
	s.env.Secrets.Add(other)
	s.succeeds(ReadFile(), pathArgs{"f"})
	s.succeeds(WriteFile(), writeFileArgs{Path: "f", Content: "B=" + secrets.Marker + " # note\nA=" + secrets.Marker + "\n"})
	s.fails(EditFile(), replacing("f", "A=", "C="), "not clear which one")
	s.holds("f", "B="+other+" # note\nA="+madeUpKey+"\n")
}

func TestAMarkerNeitherCopiesASecretNorIsWritten(t *testing.T) {
	s := newScratch(t, ".env", dotenv, "other", "a", "has-one", "made-up-pw-01")
	for _, marker := range []string{tokenMarker, secrets.Marker, "[GONE hidden by zettcode]"} {
		s.fails(WriteFile(), writeFileArgs{Path: "new/.env", Content: "A=" + marker}, "not in this file")
		s.fails(EditFile(), replacing("other", "a", marker), "not in this file")
		s.fails(EditFile(), replacing("has-one", passwordMarker, marker), "not in this file")
		s.fails(RunShell(), runShellArgs{Command: "echo 'A=" + marker + "' > .env"}, "did not run", "$NAME")
	}
	s.holds("other", "a")
	s.holds("has-one", "made-up-pw-01")
}

func TestAPasswordIsNotMovedOutOfTheURLThatHidesIt(t *testing.T) {
	const text, marker = `url = "postgres://me:made-up@db/app"`, "[URL password of me hidden by zettcode]"
	s := newScratch(t, "f", text)
	s.fails(EditFile(), replacing("f", `url = "postgres://me:`+marker+`@db/app"`, `password = "`+marker+`"`), "would no longer be hidden")
	s.fails(EditFile(), replacing("f", "postgres://", ""), "would no longer be hidden")
	s.holds("f", text)
	s.succeeds(EditFile(), replacing("f", "postgres://me", "mysql://you"))
	s.holds("f", `url = "mysql://you:made-up@db/app"`)
}

func TestFileToolsHideAndKeepThePasswordOfAnIgnoredConfigFile(t *testing.T) {
	t.Parallel()
	const path, text, marker = "a/config/mail.yml", "port: 25\npassword: made-up-pw-01\n", "[password hidden by zettcode]"
	start := func() scratch { return newScratch(t, ".git/HEAD", "", ".gitignore", "mail.yml", path, text) }
	start().succeeds(ReadFile(), pathArgs{path}, "password: "+marker)
	start().succeeds(Grep(), grepArgs{Pattern: "pass", Path: path}, "password: "+marker)
	start().fails(EditFile(), replacing(path, "password: other", "x"), "password: "+marker)
	s := start()
	s.succeeds(EditFile(), replacing(path, "25\npassword: "+marker, "587\nsmtp_password: "+marker))
	s.holds(path, "port: 587\nsmtp_password: made-up-pw-01\n")
}
