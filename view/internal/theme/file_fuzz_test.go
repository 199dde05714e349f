package theme

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/zettcode/zettcode/internal/testkit/filetest"
)

func FuzzAThemeLoadsOrNamesItsFile(f *testing.F) {
	f.Add("base = 'light'\n[ui]\naccent = '#f80'\n[code]\nkeyword = 'orchid'")
	dir := f.TempDir()
	library := Library{Overlay: filepath.Join(dir, "theme.toml")}
	f.Fuzz(func(t *testing.T, text string) {
		filetest.Write(t, dir, "theme.toml", text)
		loaded, err := library.Load(Dark)
		if !isBuiltIn(loaded.base) || err != nil && !strings.Contains(err.Error(), library.Overlay) {
			t.Errorf("the base is %q, with the error %v", loaded.base, err)
		}
	})
}
