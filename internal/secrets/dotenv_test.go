package secrets

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// dotenv has a ~ on both sides of each secret.
const dotenv = `PLAIN_TOKEN=~made-up-plain-01~
export EXPORTED_TOKEN = "~made up # 02~" # a note
SINGLE_SECRET='~made-up"single-03~'
ESCAPED_SECRET="~made-up\"escaped-04~"
NOTED_TOKEN=~made-up-noted-05~ # don't share
# OLD_TOKEN=~made-up-old-06~
this line is malformed "
OPEN_TOKEN="~made-up-open-07~
YAML_TOKEN: ~made-up-yaml-08~
SIGNER="-----BEGIN PRIVATE KEY-----
~MadeUpLineOne+0123456789/abcdefgh~
~MadeUp2==~
-----END PRIVATE KEY-----"
ONE_LINE="-----BEGIN PRIVATE KEY-----\n~MadeUpLineThree0123456789~\n-----END PRIVATE KEY-----\n"
ALGOLIA=~0123456789abcdef0123~
RPC_URL=https://rpc.invalid/v2/~madeup0123456789-ab~
POSTGRES_USER=made-up-project
POSTGRES_PASSWORD=made-up-project
DATABASE_URL=postgres://app:~made-up-pw-09~@db/app
PORT=3000
NODE_ENV=production
LAST_TOKEN=~made-up-last-10~`

func TestEachFormOfADotenvFileIsRead(t *testing.T) {
	for _, form := range []struct{ start, newline string }{{"", "\n"}, {"\uFEFF", "\r\n"}, {"", "\r"}, {"", " \n\t"}} {
		parts := strings.Split(form.start+strings.ReplaceAll(dotenv, "\n", form.newline), "~")
		text, set := strings.Join(parts, ""), New()
		for i := 1; i < len(parts); i += 2 {
			parts[i] = "~"
		}
		set.AddDotenv(text)
		masked := set.Mask(text)
		got := masked.Text
		for marker := FirstMarker(got); marker != ""; marker = FirstMarker(got) {
			got = strings.Replace(got, marker, "~", 1)
		}
		if got != strings.Join(parts, "") {
			t.Errorf("%q gives:\n%s", form, masked.Text)
		}
		if back, err := masked.Restore(masked.Text); back != text {
			t.Errorf("%q comes back as %q, %v", form, back, err)
		}
	}
}

func TestWhichFilesAreDotenvFiles(t *testing.T) {
	for want, names := range map[bool]string{
		true:  ".env a/.env.local .env.production.local .envrc .env-prod prod.env dist/.env .env.test",
		false: ".env.example .env.sample .env.local.template .env.dist example.env env.go .env.d.ts process.env .env/lib.py environment",
	} {
		for name := range strings.FieldsSeq(names) {
			if IsDotenv(name) != want {
				t.Errorf("%s: want %v", name, want)
			}
		}
	}
}

func put(t testing.TB, path, text string) {
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o600)); err != nil {
		t.Fatal(err)
	}
}

func TestAChangeThatKeepsSizeAndTimeIsNoticed(t *testing.T) {
	dir, set, now := t.TempDir(), New(), time.Now()
	path := filepath.Join(dir, ".env")
	for _, value := range []string{"made-up-0001", "made-up-0002"} {
		put(t, path, "TOKEN="+value)
		if err := os.Chtimes(path, now, now); err != nil {
			t.Fatal(err)
		}
		set.Files().Refresh(dir)
	}
	if got := set.Redact("made-up-0001 made-up-0002"); got != "[TOKEN hidden by zettcode] [TOKEN#2 hidden by zettcode]" {
		t.Error(got)
	}
}

func TestTheWorkspacesOwnFileIsFollowedAmongManyOthers(t *testing.T) {
	dir, others, set, earlier := t.TempDir(), t.TempDir(), New(), time.Now().Add(-time.Hour)
	put(t, filepath.Join(dir, ".env"), "")
	if err := os.Chtimes(dir, earlier, earlier); err != nil {
		t.Fatal(err)
	}
	set.Files().Refresh(dir)
	for i := range mostWatched {
		put(t, filepath.Join(others, fmt.Sprint(i, ".env")), "")
	}
	set.Files().Refresh(others)
	put(t, filepath.Join(dir, ".env"), "TOKEN=made-up-0123")
	set.Files().Refresh(dir)
	if !set.FoundIn("made-up-0123") {
		t.Error("the change was missed")
	}
}

func TestDiscoveryLooksAboveAndBelowButNotEverywhere(t *testing.T) {
	top, set := t.TempDir(), New()
	workspace := filepath.Join(top, "app")
	put(t, filepath.Join(top, ".git", "HEAD"), "")
	put(t, filepath.Join(top, ".env"), "TOKEN=made-up-above")
	put(t, filepath.Join(workspace, "a", ".env"), "TOKEN=made-up-below")
	for i := range mostDiscovered {
		put(t, filepath.Join(workspace, fmt.Sprint("b", i), "file"), "")
	}
	put(t, filepath.Join(workspace, "z", ".env"), "TOKEN=made-up-too-far")
	set.Files().Discover(workspace)
	if !set.FoundIn("made-up-above") || !set.FoundIn("made-up-below") || set.FoundIn("made-up-too-far") {
		t.Error(set.Redact("made-up-above made-up-below made-up-too-far"))
	}
}

func TestPrintedLinesCountOnlyIfTheyComeFromADotenvFile(t *testing.T) {
	const line = "TOKEN=made-up-0123\n"
	for _, c := range []struct {
		command, output string
		hidden          bool
	}{
		{"git show HEAD:.env", line, true},
		{"find . -name '.env*' | xargs cat -n", "     1\t" + line, true},
		{"git log -p", "--- a/x/.env\n+++ /dev/null\n@@ -1 +0,0 @@\n-" + line, true},
		{"git grep -n TOKEN", "x/.env:3:" + line, true},
		{"git log -p", "--- a/.env\n+++ b/.env\n--- a/test.sh\n+++ b/test.sh\n-" + line, false},
		{"grep -r TOKEN . --exclude .env", ".env.example:" + line, false},
		{"cat .env.example", line, false},
		{"cat .env main.py", "TOKEN=read_token(1234)\n", false},
		{"git diff; cat main.py", "--- a/.env\n+++ b/.env\n+A=1\ndef main():\n    password = form.password\n", false},
		{"head *.env; cat main.py", "==> b.env <==\nA=1\ntoken = read_token(request)\n", false},
		{"head */.e*", "==> b/.env <==\n" + line, true},
	} {
		set := New()
		set.Files().RefreshFor(t.TempDir(), c.command, c.output)
		if set.FoundIn(c.output) != c.hidden {
			t.Errorf("%s gives %s", c.command, set.Redact(c.output))
		}
	}
}

func BenchmarkFindingDotenvFiles(b *testing.B) {
	for _, dirs := range []int{200, 20_000} {
		root := b.TempDir()
		for i := range dirs {
			put(b, filepath.Join(root, fmt.Sprint(i%20), fmt.Sprint(i/20%50), fmt.Sprint(i), "file"), "")
		}
		put(b, filepath.Join(root, ".env"), strings.ReplaceAll(dotenv, "~", ""))
		earlier := time.Now().Add(-time.Hour)
		if err := errors.Join(os.Chtimes(root, earlier, earlier), os.Chtimes(filepath.Join(root, ".env"), earlier, earlier)); err != nil {
			b.Fatal(err)
		}
		b.Run(fmt.Sprint("prompt/", dirs), func(b *testing.B) {
			for b.Loop() {
				New().Files().Refresh(root)
			}
		})
		b.Run(fmt.Sprint("discover/", dirs), func(b *testing.B) {
			for b.Loop() {
				New().Files().Discover(root)
			}
		})
		b.Run(fmt.Sprint("step/", dirs), func(b *testing.B) {
			set := New()
			for b.Loop() {
				set.Files().RefreshFor(root, "go test ./...", "ok")
			}
		})
	}
}
