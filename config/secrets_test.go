package config_test

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/zettcode/zettcode/config"
	"github.com/zettcode/zettcode/internal/secrets"
	"github.com/zettcode/zettcode/internal/testkit/printtest"
)

func modelWithSecrets() config.Model {
	return config.Model{
		Model: "small", Token: "made-up-token",
		BaseURL:   "https://me:made-up%2Fpassword@model.test/v1?api-version=2024-08-01-preview&key=made-up-query&code=made-up-0a1b2c3d4e5f6a7b",
		Headers:   map[string]string{"X-Auth": "Basic made-up-header", "Cookie": "made-up-cookie", "HTTP-Referer": "https://project.test/page"},
		ExtraBody: map[string]any{"prompt_cache_key": "name-of-the-project", "routes": []any{map[string]any{"api_key": "made-up-in-body"}}},
	}
}

func TestPrintedSettingsShowNoSecret(t *testing.T) {
	c := config.Default()
	c.Models, c.Workers = []config.Model{modelWithSecrets()}, []config.Worker{{Name: "builder", Token: "made-up-worker"}}
	c.Plugins.Settings = map[string]map[string]any{"board": {"team": "core", "tokens": []string{"made-up-plugin"}, "db": "postgres://made-up-user@db.test"}}
	before := c.Clone()

	printtest.Hides(t, c, "made-up", "small", "builder", "core", "sessions")
	printtest.Hides(t, c.Models[0], "made-up", "small", "model.test/v1", "2024-08-01-preview", "project.test/page", "name-of-the-project")
	printtest.Hides(t, c.Workers[0], "made-up", "builder")
	printtest.Hides(t, c.Plugins, "made-up", "core", "db.test")
	if !reflect.DeepEqual(c, before) {
		t.Error("printing changed the settings")
	}
}

func TestSecretsCoverAllThatAModelSendsAndNothingElse(t *testing.T) {
	t.Setenv("OPENAI_BASE_URL", "https://me:made-up-from-environment@proxy.test")
	c := config.Config{Models: []config.Model{modelWithSecrets()}}
	for _, want := range []string{"token", "query", "0a1b2c3d4e5f6a7b", "header", "cookie", "in-body", "from-environment"} {
		if !slices.Contains(c.Secrets(), "made-up-"+want) {
			t.Errorf("made-up-%s is not a secret", want)
		}
	}
	const ordinary = " 2024-08-01-preview https://project.test/page name-of-the-project"
	if got := secrets.New(c.Secrets()...).Redact("made-up/password made-up%2Fpassword" + ordinary); strings.Contains(got, "made-up") || !strings.HasSuffix(got, ordinary) {
		t.Errorf("redacted to %s", got)
	}
}

func TestSavedSettingsKeepTheirSecrets(t *testing.T) {
	path, want := file(t, ""), modelWithSecrets()
	if err := config.AddModel(path, want); err != nil {
		t.Fatal(err)
	}
	if err := config.UpdateModel(path, "small", func(m *config.Model) { m.Headers["X-Key"] = "made-up-later" }); err != nil {
		t.Fatal(err)
	}
	want.Headers["X-Key"] = "made-up-later"
	got := load(t, path).Models[0]
	if got.Token != want.Token || got.BaseURL != want.BaseURL || !reflect.DeepEqual(got.Headers, want.Headers) || !reflect.DeepEqual(got.ExtraBody, want.ExtraBody) {
		t.Errorf("read back %q", got.Secrets())
	}
}
