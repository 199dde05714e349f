package tomldoc

import (
	"reflect"
	"testing"
	"unicode/utf8"
)

type settings struct {
	Name string `toml:"name"`
	UI   struct {
		Theme string `toml:"theme"`
		Size  int    `toml:"size"`
	} `toml:"ui"`
	Models []struct {
		Model string `toml:"model"`
	} `toml:"models"`
}

// An edit that still decodes has changed its one value and nothing else.
func FuzzSet(f *testing.F) {
	for _, text := range []string{
		"", "name = '''\n[ui]\n'''", "[ui]\r\nsize = 1 # c", "ui.size = 2\n[[models]]\nmodel = 'a'", "ui = {size = 1}", "ui = {}", "[ui]\ntheme = \"\"\"a\nb\"\"\"",
	} {
		f.Add(text, "a\"'\n#")
	}
	f.Fuzz(func(t *testing.T, text, value string) {
		var want, got settings
		document := Parse(text)
		if Decode(document, &want) != nil || !utf8.ValidString(value) {
			return
		}
		if err := document.Set("ui.theme", value); err != nil {
			t.Fatal(err)
		}
		if problem := Decode(document, &got); problem != nil {
			t.Fatalf("%q became %q: %v", text, document.Text(), problem)
		}
		want.UI.Theme = value
		if !reflect.DeepEqual(got, want) {
			t.Fatalf("%q became %q", text, document.Text())
		}
	})
}

func TestItemsComeAndGoAndCommentsStay(t *testing.T) {
	for before, want := range map[string][2]string{
		"a = [\"x\"] # c\n":          {"a = [\"x\", 'y'] # c\n", "a = ['y'] # c\n"},
		"a = [\n  \"x\" # why\n]\n":  {"a = [\n  \"x\", # why\n  'y',\n]\n", "a = [\n  # why\n  'y',\n]\n"},
		"a = [\r\n\t\"x\",\r\n]\r\n": {"a = [\r\n\t\"x\",\r\n\t'y',\r\n]\r\n", "a = [\r\n\t'y',\r\n]\r\n"},
		"a = []\n":                   {"a = ['y']\n", "a = []\n"},
		"b = 1\n":                    {"b = 1\na = ['y']\n", "b = 1\na = []\n"},
	} {
		document := Parse(before)
		if err := document.AppendItem("a", "y"); err != nil || document.Text() != want[0] {
			t.Errorf("%q with an item: %q, %v", before, document.Text(), err)
		}
		document.DeleteItem("a.0")
		if document.Text() != want[1] {
			t.Errorf("%q without its first: %q", before, document.Text())
		}
	}
}
