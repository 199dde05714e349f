// See RACE in the Makefile.
//go:build !race || blindgrpclog

package zettcode_test

import (
	"path/filepath"
	"testing"

	"github.com/zettcode/zettcode"
	"github.com/zettcode/zettcode/internal/testkit/filetest"
	"github.com/zettcode/zettcode/providers/scripted"
)

func TestUnderADotfilesRepositoryATaskGetsOnlyTheWorkspace(t *testing.T) {
	for place, arguments := range map[string]string{"isolated": `,"isolate":true`, "worker": `,"worker":"far"`} {
		for name, c := range map[string]struct{ setup, files string }{
			"no rules":       {"true", "./f ./local"},
			"a rule":         {"echo local > .gitignore", "./f"},
			"all ignored":    {"echo '*' > .gitignore", "./f ./local"},
			"a tracked file": {"echo '*' > .gitignore; git add -f proj/f", "./f"},
		} {
			t.Run(place+"/"+name, func(t *testing.T) {
				home := filetest.Dir(t)
				t.Setenv("HOME", home)
				filetest.Shell(t, home, "git init -q; mkdir Documents proj; echo private > Documents/diary; echo old > proj/f; echo x > proj/local; "+c.setup)
				p := project{TB: t, dir: filepath.Join(home, "proj"), store: t.TempDir()}
				client := p.open(using(startWorker(t, "far", zettcode.Full).Worker), with(cast(map[string][]scripted.Reply{
					"go":    {delegate(arguments, "child")},
					"child": {shell(`echo new > f; cd "$(git rev-parse --show-toplevel)"; echo "<$(echo $(find . -name .git -prune -o -type f -print | sort))>"`)},
				})))
				holds(t, must(client.Prompt(t.Context(), "go")).Text, "<"+c.files+">")
				equal(t, "the child's change", p.read("f"), "new\n")
				must(client.Session().Rewind(t.Context(), zettcode.RewindOptions{}))
				equal(t, "after the rewind", p.read("f"), "old\n")
			})
		}
	}
}
