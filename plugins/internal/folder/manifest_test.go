package folder

import (
	"strings"
	"testing"

	"github.com/zettcode/zettcode/internal/testkit/filetest"
	"github.com/zettcode/zettcode/plugins/internal/source"
)

func FuzzAManifestLoadsOrNamesItsFile(f *testing.F) {
	f.Add("[[hooks]]\nevent = 'before_tool'\ntools = ['a*']\ncommand = 'x'\n[servers.s]\ncommand = 'y'")
	f.Add(`{"name":"p","skills":["./"],"hooks":{"Stop":[{"hooks":[{"command":"x"}]}]},"mcpServers":{"s":{"url":"u"}}}`)
	dir := source.Dir{Path: f.TempDir()}
	f.Fuzz(func(t *testing.T, text string) {
		filetest.Write(t, dir.Path, Manifest, text)
		filetest.Write(t, dir.Path, claudeManifest, text)
		if _, err := openOwn(dir, "p"); err != nil && !strings.Contains(err.Error(), dir.Path) {
			t.Errorf("no file is named: %v", err)
		}
		folder, problems := openClaude(dir, "p", new(source.Report))
		if folder == nil {
			if len(problems) == 0 {
				t.Error("the plugin is left out without a reason")
			}
			return
		}
		for _, kind := range []string{"skills", "agents", "commands"} {
			for _, location := range folder.Locations(kind) {
				if _, inside := source.Below(dir.Path, location.Path); !inside {
					t.Errorf("%s lies outside the plugin", location.Path)
				}
			}
		}
	})
}
