package toolargs

import (
	"reflect"
	"testing"
)

// What is accepted meets its schema, whatever had to be mended.
func FuzzDecode(f *testing.F) {
	type args struct {
		Mode  string `json:"mode" jsonschema:"enum=a,enum=b"`
		Count int    `json:"count,omitempty" jsonschema:"minimum=0,maximum=7"`
		Edits []struct {
			Text string `json:"text" jsonschema:"minLength=1"`
		} `json:"edits" jsonschema:"minItems=1"`
	}
	schema := Schema(reflect.TypeFor[args]())
	f.Add(`{"mode":"a","count":"3.0","edits":"[{\"text\":\"x\"}]"}`)
	f.Add(`{"mode":"c","count":null,"edits":[]}`)
	f.Fuzz(func(t *testing.T, text string) {
		got, err := Decode[args]([]byte(text), schema)
		if err == nil && (got.Mode != "a" && got.Mode != "b" || got.Count < 0 || got.Count > 7 || len(got.Edits) == 0 || got.Edits[0].Text == "") {
			t.Errorf("%s gives %+v", text, got)
		}
	})
}
