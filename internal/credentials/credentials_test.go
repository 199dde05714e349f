package credentials

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"github.com/zettcode/zettcode/internal/secrets"
)

// Whatever the file holds, a sign-in can be saved, and what was there is still there or in the copy of a damaged file.
func FuzzASignInLosesNoOtherEntry(f *testing.F) {
	for _, seed := range []string{
		`{"other":{"access_token":"a","expiry":"2027-01-01T00:00:00Z","later":[1]}}`, `{"mine":{"expiry":7},"other":null}`,
		"\uFEFF{\"other\":{\"refresh_token\":\"<r>\"}}\r\n", `{"other":{"access_token":"cut`, "null", "[]", "",
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		file := &File{path: filepath.Join(t.TempDir(), "tokens.json"), hidden: secrets.New()}
		if err := os.WriteFile(file.path, data, 0o600); err != nil {
			t.Fatal(err)
		}
		before, damaged := file.read()
		want := Entry{AccessToken: "made-up-token"}
		err := file.Update(t.Context(), "mine", func(entry *Entry) error {
			*entry = want
			return nil
		})
		if got, readErr := file.Get("mine"); err != nil || readErr != nil || got != want {
			t.Fatalf("got %+v: %v", got, errors.Join(err, readErr))
		}
		if kept, _ := os.ReadFile(file.path + ".damaged"); damaged != nil && string(kept) != string(data) {
			t.Fatalf("the damaged file was kept as %q", kept)
		}
		after, _ := file.read()
		delete(before, "mine")
		for name, raw := range before {
			var was, is any
			_, _ = json.Unmarshal(raw, &was), json.Unmarshal(after[name], &is) // A number that is too large is left out of both.
			if after[name] == nil || !reflect.DeepEqual(was, is) {
				t.Fatalf("%q was %s, and is %s", name, raw, after[name])
			}
		}
	})
}
