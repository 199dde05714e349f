package config_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/invopop/jsonschema"

	"github.com/zettcode/zettcode/config"
	"github.com/zettcode/zettcode/internal/tomldoc"
	"github.com/zettcode/zettcode/messages"
)

var update = flag.Bool("update", false, "rewrite the schema and the tables of the manual")

func matchFile(t *testing.T, path, want string) {
	t.Helper()
	if *update {
		if err := os.WriteFile(path, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if contents(t, path) != want {
		t.Errorf("%s is out of date. Run: go test ./config -update", path)
	}
}

func TestSchemaMatchesTheType(t *testing.T) {
	choices := map[reflect.Type][]any{reflect.TypeFor[messages.Permission](): {"auto"}, reflect.TypeFor[config.Scope](): {"global", "workspace", "both"}}
	efforts, levels := reflect.TypeFor[messages.Effort](), reflect.TypeFor[messages.Permission]()
	for _, effort := range messages.Efforts() {
		choices[efforts] = append(choices[efforts], effort)
	}
	for _, level := range messages.Permissions() {
		choices[levels] = append(choices[levels], level)
	}
	reflector := jsonschema.Reflector{
		FieldNameTag: "toml", RequiredFromJSONSchemaTags: true, DoNotReference: true, Anonymous: true,
		LookupComment: func(kind reflect.Type, name string) string {
			if name == "" {
				return ""
			}
			field, _ := kind.FieldByName(name)
			return field.Tag.Get("doc")
		},
		Mapper: func(kind reflect.Type) *jsonschema.Schema {
			if choices[kind] == nil {
				return nil
			}
			return &jsonschema.Schema{Type: "string", Enum: choices[kind]}
		},
	}
	schema := reflector.Reflect(config.Config{})
	schema.Properties.Value("plugins").AdditionalProperties = &jsonschema.Schema{Type: "object", Description: "The settings of one plugin."}
	schema.Title = "zettcode settings"
	data, err := json.MarshalIndent(schema, "", "  ")
	if err != nil {
		t.Fatal(err)
	}
	matchFile(t, "../docs/config.schema.json", string(data)+"\n")
}

func table(t *testing.T, prefix string, defaults reflect.Value) (rows string) {
	keys, fields := tomldoc.Fields(defaults.Type())
	for i, field := range fields {
		value := defaults.FieldByIndex(field.Index)
		if value.Kind() == reflect.Struct {
			rows += table(t, "["+keys[i]+"] ", value)
			continue
		}
		shown := ""
		if kind := value.Kind(); kind == reflect.Bool || !value.IsZero() && kind != reflect.Slice {
			data, _ := json.Marshal(value.Interface())
			shown = "`" + string(data) + "`"
		}
		if field.Tag.Get("doc") == "" {
			t.Errorf("%s has no doc tag", keys[i])
		}
		rows += fmt.Sprintf("| `%s%s` | %s | %s |\n", prefix, keys[i], shown, field.Tag.Get("doc"))
	}
	return rows
}

func TestManualMatchesTheType(t *testing.T) {
	const path = "../docs/configuration.md"
	filled := config.Default()
	filled.Models = []config.Model{{Model: "m"}}
	if err := filled.Normalize(); err != nil {
		t.Fatal(err)
	}
	filled.Models[0].Model = ""
	manual := contents(t, path)
	for name, defaults := range map[string]any{"settings": config.Default(), "models": filled.Models[0], "workers": config.Worker{}} {
		before, rest, found := strings.Cut(manual, "<!-- "+name+" -->\n")
		_, after, closed := strings.Cut(rest, "<!-- end -->\n")
		if !found || !closed {
			t.Fatalf("%s has no table of %s", path, name)
		}
		manual = before + "<!-- " + name + " -->\n| Key | Default | Meaning |\n|---|---|---|\n" + table(t, "", reflect.ValueOf(defaults)) + "<!-- end -->\n" + after
	}
	matchFile(t, path, manual)
	for _, example := range regexp.MustCompile("(?s)```toml\n(.*?)```").FindAllStringSubmatch(manual, -1) {
		load(t, file(t, example[1]))
	}
}
