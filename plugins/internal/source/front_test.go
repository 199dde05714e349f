package source

import (
	"strings"
	"testing"
)

func FuzzFrontMatter(f *testing.F) {
	f.Add("---\nname: a\ndescription: b: c\n---\nbody")
	f.Add("\n--- \nx: &a [*a]\n? [name]\n---")
	f.Fuzz(func(t *testing.T, text string) {
		var front struct{ Name, Description string }
		if body, err := FrontMatter(text, &front); err == nil && !strings.HasSuffix(strings.TrimSpace(text), body) {
			t.Errorf("the body %q is not the end of the text", body)
		}
	})
}
