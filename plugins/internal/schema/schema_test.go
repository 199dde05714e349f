package schema

import (
	"encoding/json"
	"strings"
	"testing"
)

var fits = map[string]string{
	`null`: `{"properties":{},"type":"object"}`,
	`{"$schema":"x","type":"object","properties":{"a":{"type":"array"}},"required":["a"]}`:                                                           `{"properties":{"a":{"items":{},"type":"array"}},"required":["a"],"type":"object"}`,
	`{"oneOf":[{"properties":{"k":{"const":"a"},"x":{}},"required":["k","x"]},{"properties":{"k":{"const":"b"}},"required":["k"]},{"type":"null"}]}`: `{"properties":{"k":{"anyOf":[{"const":"a"},{"const":"b"}]},"x":{}},"required":["k"],"type":"object"}`,
	`{"$ref":"#/$defs/a","$defs":{"a":{"allOf":[{"properties":{"x":{}},"required":["x"]}]}}}`:                                                        `{"$defs":{"a":{"allOf":[{"properties":{"x":{}},"required":["x"]}]}},"properties":{"x":{}},"required":["x"],"type":"object"}`,
	`{"type":"string"}`:            "error: its arguments must be an object",
	`[]`:                           "error: its schema is not a JSON object",
	`{"$ref":"#"}`:                 "error: its schema refers to itself",
	`{"$ref":"other.json#/thing"}`: "error: its schema refers to other.json",
}

func TestSchemasBecomePlainObjects(t *testing.T) {
	for schema, want := range fits {
		fitted, err := Fit(json.RawMessage(schema))
		if err != nil {
			fitted = []byte("error: " + err.Error())
		}
		if !strings.HasPrefix(string(fitted), want) {
			t.Errorf("%s\n got %s\nwant %s", schema, fitted, want)
		}
	}
}

func FuzzFit(f *testing.F) {
	for schema := range fits {
		f.Add(schema)
	}
	f.Fuzz(func(t *testing.T, schema string) {
		fitted, err := Fit(json.RawMessage(schema))
		if err != nil {
			return
		}
		var top object
		if err := json.Unmarshal(fitted, &top); err != nil || top["type"] != "object" || top["properties"] == nil || top["oneOf"] != nil || top["anyOf"] != nil {
			t.Errorf("%s became %s", schema, fitted)
		}
	})
}
