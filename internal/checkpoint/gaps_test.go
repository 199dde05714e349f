//go:build unix

package checkpoint

import (
	"testing"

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
