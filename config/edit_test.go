package config_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/zettcode/zettcode/config"
)

func contents(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestEditsKeepEveryOtherByte(t *testing.T) {
	const two = "# mine\n[[models]] # first\nmodel = \"a\"\ntoken = \"t\"  # secret\n[models.headers]\nx = \"1\"\n\n# about b\n[[models]]\nmodel = \"b\"\n"
	set := func(key, value string) func(string) error {
		return func(path string) error { return config.Set(path, key, value) }
	}
	update := func(change func(*config.Model)) func(string) error {
		return func(path string) error { return config.UpdateModel(path, "a", change) }
	}
	for _, test := range []struct {
		name, before string
		edit         func(string) error
		after        string
	}{
		{"replace", "[UI]\nTheme  =  \"a\" # why\n", set("ui.theme", "b"), "[UI]\nTheme  =  'b' # why\n"},
		{"add to a table", "[ui] # c\n\n[update]\n", set("ui.pet", "cat"), "[ui] # c\npet = 'cat'\n\n[update]\n"},
		{"add a table", "max_iterations = 3", set("ui.pet", "cat"), "max_iterations = 3\n\n[ui]\npet = 'cat'\n"},
		{"add a dotted key", "ui.theme = 'a'\n[update]\n", set("ui.pet", "cat"), "ui.theme = 'a'\nui.pet = 'cat'\n[update]\n"},
		{"add inline", "ui = { theme = 'a' }\n", set("ui.pet", "cat"), "ui = { theme = 'a', pet = 'cat' }\n"},
		{"add at the top", "[ui]\n", set("store", "s"), "store = 's'\n[ui]\n"},
		{"text stays text", "", set("ui.theme", "a'\n[x]"), "[ui]\ntheme = \"a'\\n[x]\"\n"},
		{"add a model", two, func(path string) error { return config.AddModel(path, config.Model{Model: "c", Multimodal: true}) },
			two + "\n[[models]]\nmodel = 'c'\nmultimodal = true\n"},
		{"update keeps the token", two, update(func(m *config.Model) { m.ContextWindow = 9000 }),
			strings.Replace(two, "# secret\n", "# secret\ncontext_window = 9000\n", 1)},
		{"update a subtable", two, update(func(m *config.Model) { m.Headers["x"] = "2" }),
			strings.Replace(two, "[models.headers]\nx = \"1\"\n", "headers = {x = '2'}\n", 1)},
		{"clear a field", two, update(func(m *config.Model) { m.Token = "" }), strings.Replace(two, "token = \"t\"  # secret\n", "", 1)},
		{"remove a model", two, func(path string) error { return config.RemoveModel(path, "A") }, "# mine\n\n# about b\n[[models]]\nmodel = \"b\"\n"},
	} {
		for form, saved := range map[string]func(string) string{
			"plain":   func(text string) string { return text },
			"Windows": func(text string) string { return "\uFEFF# x\r\n" + strings.ReplaceAll(text, "\n", "\r\n") },
		} {
			if form == "Windows" && (test.before == "" || test.name == "add at the top") {
				continue
			}
			path := file(t, saved(test.before))
			if err := test.edit(path); err != nil {
				t.Errorf("%s, %s: %v", test.name, form, err)
			} else if got := contents(t, path); got != saved(test.after) {
				t.Errorf("%s, %s:\n got %q\nwant %q", test.name, form, got, saved(test.after))
			}
		}
	}
}

func TestAFailedEditChangesNothing(t *testing.T) {
	const one = "[[models]]\nmodel = 'a'\n"
	for want, test := range map[string]struct {
		before string
		edit   func(string) error
	}{
		"only model":    {one, func(p string) error { return config.RemoveModel(p, "a") }},
		"Configured: a": {one, func(p string) error { return config.RemoveModel(p, "b") }},
		"also shown as": {one, func(p string) error { return config.AddModel(p, config.Model{Model: "a"}) }},
		"must be above 0": {one, func(p string) error {
			return config.UpdateModel(p, "a", func(m *config.Model) { m.CompactPercent = -1 })
		}},
		"unknown key":       {one, func(p string) error { return config.Set(p, "ui.them", "x") }},
		"invalid TOML":      {"store = \n", func(p string) error { return config.Set(p, "ui.theme", "x") }},
		"Save it as UTF-8":  {"# caf\xe9\n", func(p string) error { return config.Set(p, "ui.theme", "x") }},
		"Edit the file by ": {"models = [{model = 'a'}, {model = 'b'}]\n", func(p string) error { return config.RemoveModel(p, "a") }},
	} {
		path := file(t, test.before)
		if err := test.edit(path); err == nil || !strings.Contains(err.Error(), want) || contents(t, path) != test.before {
			t.Errorf("want %q, got %v and the file %q", want, err, contents(t, path))
		}
	}
}

func TestConcurrentEditsAllLandInAPrivateFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "config.toml")
	var all sync.WaitGroup
	for i := range 10 {
		all.Go(func() {
			model := config.Model{Model: fmt.Sprint("m", i), ExtraBody: map[string]any{"top_k": 3, "a": map[string]any{"b": true}}}
			if err := config.AddModel(path, model); err != nil {
				t.Error(err)
			}
		})
	}
	all.Wait()
	info, _ := os.Stat(path)
	left, _ := os.ReadDir(filepath.Dir(path))
	if models := load(t, path).Models; len(models) != 10 || info.Mode().Perm() != 0o600 || len(left) != 1 {
		t.Errorf("%d models, mode %v, files %v", len(models), info.Mode(), left)
	}
}
