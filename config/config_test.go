package config_test

import (
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/zettcode/zettcode/config"
	"github.com/zettcode/zettcode/messages"
)

func file(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "config.toml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func load(t *testing.T, path string) config.Config {
	t.Helper()
	c, err := config.Load(path)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

const sample = `reasoning_effort = "high"
shell_approval = "full"

[ui]
theme = "dark"

[[models]]
model = "qwen"
display_model = "通义 Ж"
base_url = "http://127.0.0.1:1/v1"
reasoning_efforts = ["low", "high"]
`

func TestEverySettingOfTheFirstVersionStillLoads(t *testing.T) {
	t.Parallel()
	c := load(t, "testdata/first-version.toml")
	claude, local := c.Models[0], c.Models[1]
	if claude.API() != "anthropic" || claude.CompactAt() != 160_000 || local.API() != "chat" || local.PriceAt(1).CacheRead != 0.1 || len(c.Workers) != 1 ||
		!c.Plugins.Disabled("ask-user") || c.Plugins.Settings["team"]["level"] != int64(2) {
		t.Errorf("%+v", c)
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	want := load(t, file(t, sample))
	if want.ReasoningEffort != messages.EffortHigh || want.Models[0].Name() != "通义 Ж" || want.Models[0].ContextWindow != 128000 || want.MaxIterations != 360 {
		t.Fatalf("loaded %+v", want)
	}
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(sample)
	for name, text := range map[string]string{
		"byte order mark":  "\uFEFF" + sample,
		"CRLF":             strings.ReplaceAll(sample, "\n", "\r\n"),
		"UTF-16":           utf16,
		"blank lines":      "\n\n" + strings.ReplaceAll(sample, "\n", "  \n\n"),
		"no final newline": strings.TrimSpace(sample),
		"letter case":      strings.NewReplacer(`"high"`, `"HIGH"`, "[ui]", "[UI]", "base_url", "Base_URL").Replace(sample),
		"auto":             strings.Replace(sample, `"full"`, `"Auto"`, 1),
		"pasted address":   strings.Replace(sample, "/v1", "/v1/chat/completions/", 1),
	} {
		got := load(t, file(t, text))
		got.Path = want.Path
		if !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestErrorsNameFileLineKeyAndFix(t *testing.T) {
	const model = "[[models]]\nmodel = \"a\"\n"
	for text, want := range map[string]string{
		"\nmax_iteration = 5":                               ":2: max_iteration: unknown key. Did you mean max_iterations?",
		"[ui]\ncolour = 1":                                  ":2: ui.colour: unknown key. Try one of: theme, pet, pet_position",
		"[transcipt]":                                       ":1: transcipt: unknown key. Did you mean transcript?",
		`max_iterations = "5"`:                              ":1: max_iterations: must be a whole number",
		`max_iterations = 0`:                                ":1: max_iterations: must be at least 1",
		"[transcript]\ntips = \"no\"":                       ":2: transcript.tips: must be true or false",
		`ui = {theme = "a", pet = 3}`:                       ":1: ui.pet: must be text in quotes",
		`ui.pet_position = [2, 0]`:                          ":1: ui.pet_position: must be two numbers",
		`shell_approval = "sometimes"`:                      ":1: shell_approval: Unknown permission: sometimes. Try one of: deny, ask,",
		"store = 'a'\nStore = 'b'":                          ":2: store: is already set in line 1",
		"[models]\nmodel = 'a'":                             ":1: models: is a list. Start each entry with [[models]]",
		"[plugins]\nenable = false":                         ":2: plugins.enable: unknown key. Did you mean enabled?",
		"[[ui]]":                                            ":1: ui: is one table. Start it with [ui]",
		"[[models]]\ntoken = 'x'":                           ":1: model of model 1: is missing",
		model + model:                                       `:3: display_model of model 2: model 1 is also shown as "a"`,
		model + "token = sk-made-up-secret":                 ":3: invalid TOML",
		model + "token = 12345678":                          ":3: token of model 1: must be text in quotes",
		model + "token_env = 'sk-made-up-secret'":           ":3: token_env of model 1: must be the bare name",
		model + "tokn = 'sk-made-up-secret'":                ":3: tokn of model 1: unknown key. Did you mean token?",
		model + "anthropic = true\nchat = true":             ":4: chat of model 1: choose only one",
		model + "anthropic = true\nresponses_api = true":    ":4: responses_api of model 1: choose only one",
		model + "anthropic = true\ntemperature = 1.5":       ":4: temperature of model 1: must be from 0 to 1",
		model + "temperature = nan":                         ":3: temperature of model 1: must be from 0 to 2",
		model + "compact_percent = 101":                     ":3: compact_percent of model 1: must be above 0",
		model + "base_url = 'localhost:8080'":               ":3: base_url of model 1: must be an address that starts with http://",
		model + "reasoning_efforts = [\n'low',\n'huge',\n]": ":3: reasoning_efforts of model 1: Unknown effort: huge",
		model + "[models.headers]\n'a b' = 'c'":             ":3: headers of model 1: \"a b\" is not a valid HTTP header",
	} {
		path := file(t, text)
		_, err := config.Load(path)
		if _, typed := errors.AsType[*config.Error](err); !typed || !strings.HasPrefix(err.Error(), path+want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("%q:\n got %v\nwant %s", text, err, want)
		}
	}
}

func TestPathsStartAtHomeOrAtTheFile(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	path := file(t, "store = '~/runs'\nthemes_dir = 'palettes'")
	if c := load(t, path); c.Store != filepath.Join(home, "runs") || c.ThemesDir != filepath.Join(filepath.Dir(path), "palettes") {
		t.Errorf("store %s, themes %s", c.Store, c.ThemesDir)
	}
}

func TestVendorKeysGoOnlyToTheirEndpoint(t *testing.T) {
	t.Setenv("OPENAI_API_KEY", "openai-key")
	t.Setenv("ANTHROPIC_API_KEY", "anthropic-key")
	t.Setenv("OPENAI_BASE_URL", "")
	t.Setenv("ANTHROPIC_BASE_URL", "http://127.0.0.1:9/proxy/")
	t.Setenv("MY_KEY", "my-key\n")
	for _, test := range []struct {
		model      config.Model
		url, token string
	}{
		{config.Model{}, "https://api.openai.com/v1", "openai-key"},
		{config.Model{BaseURL: "https://API.openai.com/v1/responses"}, "https://API.openai.com/v1", "openai-key"},
		{config.Model{BaseURL: "http://api.openai.com/v1"}, "http://api.openai.com/v1", ""},
		{config.Model{BaseURL: "https://api.openai.com.example/v1"}, "https://api.openai.com.example/v1", ""},
		{config.Model{BaseURL: "https://api.openai.com@example.com"}, "https://api.openai.com@example.com", ""},
		{config.Model{BaseURL: "https://api.anthropic.com"}, "https://api.anthropic.com", "anthropic-key"},
		{config.Model{Anthropic: true}, "http://127.0.0.1:9/proxy", "anthropic-key"},
		{config.Model{Anthropic: true, BaseURL: "http://127.0.0.1:9/proxy/v1/messages"}, "http://127.0.0.1:9/proxy", "anthropic-key"},
		{config.Model{Anthropic: true, BaseURL: "http://127.0.0.1:9/other/v1"}, "http://127.0.0.1:9/other", ""},
		{config.Model{TokenEnv: "MY_KEY", BaseURL: "https://example.com/chat/completions?v=1"}, "https://example.com?v=1", "my-key"},
	} {
		test.model.Model = "m"
		if got, err := test.model.Resolve(); err != nil || got.BaseURL != test.url || got.Token != test.token {
			t.Errorf("%q: got %q with key %q (%v)", test.model.BaseURL, got.BaseURL, got.Token, err)
		}
	}
	if _, err := (config.Model{Model: "m", TokenEnv: "UNSET_KEY"}).Resolve(); err == nil || !strings.Contains(err.Error(), "$UNSET_KEY") {
		t.Errorf("an unset token_env gave %v", err)
	}
}

func TestPluginsKeepTheirOwnTables(t *testing.T) {
	c := load(t, file(t, "[plugins]\ndisable = ['a']\nb = {X = 1}\n[plugins.c]\nlist = ['y']"))
	want := map[string]map[string]any{"b": {"X": int64(1)}, "c": {"list": []any{"y"}}}
	if !reflect.DeepEqual(c.Clone().Plugins.Settings, want) || c.Plugins.Disable[0] != "a" || !c.Plugins.Enabled {
		t.Errorf("got %+v", c.Plugins)
	}
}

func TestANoBreakSpaceIsNamed(t *testing.T) {
	for _, text := range []string{"\nmax_iterations =\u00a05", "\nmax_iterations\u00a0= 5", "\n\u00a0max_iterations = 5"} {
		path := filepath.Join(t.TempDir(), "config.toml")
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := config.Load(path); err == nil || !strings.Contains(err.Error(), ":2: has a no-break space") {
			t.Errorf("%q: %v", text, err)
		}
	}
}

func TestErrorsOfLanguageServersNameTheFix(t *testing.T) {
	const zls = "[lsp.servers.zls]\n"
	for text, want := range map[string]string{
		"[lsp]\ndisable = ['gopl']":                           `:2: lsp.disable: there is no server "gopl"`,
		"[lsp]\ntimeout_seconds = 0":                          ":2: lsp.timeout_seconds: must be from 1",
		zls + "extensions = ['.zig']":                         ":1: lsp.servers.zls: needs a command",
		zls + "command = ['zls']":                             ":1: lsp.servers.zls: needs the endings",
		zls + "command = 'zls'":                               ":2: lsp.servers.zls.command: must be a list",
		zls + "command = ['zls --stdio']\nextensions = ['z']": ":2: lsp.servers.zls.command: must start with",
		zls + "command = ['bin/zls']\nextensions = ['z']":     ":2: lsp.servers.zls.command: must start with",
		zls + "command = ['zls']\nextensions = ['.a, .b']":    ":3: lsp.servers.zls.extensions: must each be",
	} {
		path := file(t, text)
		if _, err := config.Load(path); err == nil || !strings.HasPrefix(err.Error(), path+want) {
			t.Errorf("%q:\n got %v\nwant %s", text, err, want)
		}
	}
}
