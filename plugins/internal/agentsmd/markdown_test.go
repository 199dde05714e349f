package agentsmd

import (
	"strings"
	"testing"
)

func FuzzInspect(f *testing.F) {
	f.Add("See @a\\ b.md, `@c` and（@d）\n\n<!-- @e -->x\n\n>\t@f\n```\n@g")
	f.Fuzz(func(t *testing.T, markdown string) {
		markdown = strings.TrimSpace(markdown)
		kept, imports := inspect(markdown)
		if !strings.Contains(markdown, "<!--") && kept != markdown {
			t.Errorf("text without comments became %q", kept)
		}
		if len(imports) > strings.Count(markdown, "@") {
			t.Errorf("made up imports: %q", imports)
		}
	})
}
