//go:build unix

package secrets

import (
	"path/filepath"
	"strings"
	"testing"
)

func TestAWeakPasswordIsMaskedOnlyAfterItsName(t *testing.T) {
	t.Parallel()
	dir := repository(t, "*\n")
	for name, text := range map[string]string{
		"a.yml":             "db:\n  password:   ketchup # a note\n  secret: true\n  token: keyword\n",
		"a.json":            `{"user":"app","jwtSecret":"ketchup","password":"postgres"}`,
		"a.xml":             "<db>\n<password>ketchup</password>\n</db>",
		"local_settings.py": "DB = {'PASSWORD': 'ketchup'}",
		".env":              "export DB_PASS=\"ketchup\"\r\nMAX_TOKEN=4096\nJWT_SECRET=undefined",
	} {
		set := New()
		set.AddFileText(filepath.Join(dir, name), text)
		masked := set.Mask(text)
		if want := strings.Replace(text, "ketchup", FirstMarker(masked.Text), 1); masked.Text != want {
			t.Errorf("%s gives %s", name, masked.Text)
		}
		if back, err := masked.Restore(masked.Text); back != text {
			t.Errorf("%s comes back as %q, %v", name, back, err)
		}
		if _, err := masked.Restore("other: " + FirstMarker(masked.Text)); err == nil {
			t.Errorf("%s: an edit can bring it to light", name)
		}
		if set.FoundIn("fries with ketchup; " + strings.Replace(text, "ketchup", "ketchupBottle", 1) + strings.Replace(text, "ketchup", "ketchup_of(x)", 1)) {
			t.Errorf("%s: it is masked elsewhere", name)
		}
		stream, streamed := Stream{Set: set}, ""
		for _, r := range text {
			streamed += stream.Next(string(r))
		}
		if streamed += stream.Flush(); streamed != masked.Text {
			t.Errorf("%s streams as %s", name, streamed)
		}
	}
}

func TestAWeakPasswordIsMaskedAsProgramsPrintIt(t *testing.T) {
	t.Parallel()
	set := New()
	set.AddDotenv("DB_PASS=ketchup")
	for _, text := range []string{`declare -x DB_PASS="ketchup"`, "export DB_PASS='ketchup'", `DB_PASS: "ketchup"`, `{"DB_PASS":"ketchup"}`, "{'DB_PASS': 'ketchup'}"} {
		if got := set.Redact(text); strings.Contains(got, "ketchup") {
			t.Error(got)
		}
	}
}
