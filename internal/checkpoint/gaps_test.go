//go:build unix

package checkpoint

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/zettcode/zettcode/internal/snapshot"
)

const ownRepository = "it is a repository of its own"

func TestDirectoryThatBecomesARepositoryStaysCoveredForTheTurn(t *testing.T) {
	p := newProject(t, "mkdir app; echo mine > app/a; echo mine > app/b")
	p.run(1, "cd app; git init -q; rm a")
	p.run(1, "echo agent > app/b")
	p.rewind("s", 1, "create app/a; restore app/b; keep app/.git/: "+ownRepository)

	p.refresh(t.Context(), snapshot.Options{Survey: true})
	p.run(2, "echo agent > app/b")
	wantContains(t, p.rewind("s", 2, ""), "Nested repositories", ": app.")
}

func TestLostHistoryOfANestedRepositoryIsNamed(t *testing.T) {
	p := newProject(t, "git init -q app; echo mine > app/a")
	p.run(1, "rm -rf app/.git")
	p.rewind("s", 1, "missing app/.git/: "+ownRepository)
}

func TestLargeIgnoredFileIsNamedOnlyIfItChanged(t *testing.T) {
	const reason = ": git ignores it, and it is large or lies in an ignored directory"
	p := newProject(t, "git init -q; echo '*.db' > .gitignore; for f in edited emptied same; do seq 200000 > $f.db; done")
	p.run(1, "sed -i.old 1d edited.db; rm *.old; : > emptied.db")
	p.rewind("s", 1, "keep edited.db"+reason+"; keep emptied.db"+reason)

	// What only comes into view has not changed, and is covered from then on.
	p.run(2, ": > .gitignore")
	p.run(3, "echo agent > same.db")
	p.rewind("s", 3, "restore same.db")
	p.rewind("s", 2, "restore .gitignore")
}

func TestDeletedWorkspaceComesBack(t *testing.T) {
	p := newProject(t, "echo 0 > a; mkdir d; echo 0 > d/b")
	before := p.read()
	p.run(1, `rm -rf "$PWD"`)
	p.rewind("s", 1, "create a; create d/b")
	before.Expect(t, p.dir)
}

func TestOnlyTheUsersUncoveredFilesAreIrreplaceable(t *testing.T) {
	t.Parallel()
	p := newProject(t, `git init -q; printf 'data\nnode_modules\nenv\nown\nmoved\n*.db\nprogram\n' > .gitignore
		mkdir -p data/raw src/node_modules/x env; touch data/raw/a data/run.log src/node_modules/x/a src/a env/pyvenv.cfg small.db
		seq 200000 > src/large.db; seq 200000 > program; chmod +x program; git init -q nested`)
	lost := func(want string, names ...string) {
		t.Helper()
		for i, name := range names {
			names[i] = filepath.Join(p.dir, name)
		}
		if got := strings.Join(p.Irreplaceable(t.Context(), names), " "); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	lost("data nested src/large.db", "..")
	lost("data/raw/a src/large.db", "data/raw/a", "data/run.log", "src")
	lost("", "src/node_modules/x", "env", "small.db", "program", "../elsewhere")

	// File times are coarse, so the user's files must be a little older than the command.
	for start := time.Now(); time.Since(start) < 2*snapshot.Tick; {
		p.shell("true")
	}
	p.run(1, "mkdir own; touch own/a; echo more >> src/large.db; mv data moved")
	lost("moved src/large.db", "own", "moved", "src")

	p.run(2, "cp moved/raw/a new; mv new moved/raw/a", "moved/raw/a")
	p.shell("git init -q redis-cache")
	lost("moved redis-cache", "moved", "redis-cache")
}
