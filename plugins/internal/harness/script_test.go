package harness

import "testing"

func FuzzAScriptSurvivesSaving(f *testing.F) {
	f.Add(marker + `{"description":"d","parameters":{"properties":{"a":{"$ref":"#/$defs/b"}},"$defs":{"b":{"type":"string"}}}}` + "\nprint(1)")
	f.Fuzz(func(t *testing.T, text string) {
		s, err := parse("tool", text)
		if err != nil {
			return
		}
		again, err := parse("tool", string(s.file()))
		if err != nil || again.code != s.code || string(again.schema) != string(s.schema) {
			t.Errorf("saved as %q: %v", s.file(), err)
		}
	})
}
