//go:build unix

package checkpoint

import (
	"strings"
	"testing"
	"time"
)

// follow runs the command that a note gives after its lead.
func (p *project) follow(notes, lead string) {
	p.t.Helper()
	wantContains(p.t, notes, lead)
	_, rest, _ := strings.Cut(notes, lead)
	command, _, _ := strings.Cut(rest, "\n")
	p.shell(command)
}

func TestEveryStashComesBack(t *testing.T) {
	p := newProject(t, "git init -q; "+history+"; git stash -qm second; echo x >> sub/a; git stash -qm third")
	const list = "git stash list --format='%H %s'"
	before := p.shell(list)
	p.run(1, "git stash clear")
	if notes := p.rewindWith("s", 1, Choice{Keep: []string{".git/"}}, "keep .git/: "+keptByChoice); notes != "" {
		t.Error(notes)
	}
	_, err := p.Redo(t.Context(), "s", 0, Choice{})
	must(t, err)
	p.rewind("s", 1, "restore .git/")
	if after := p.shell(list); after != before {
		t.Errorf("got\n%s\nwant\n%s", after, before)
	}

	p.run(2, "git stash drop -q 'stash@{1}'")
	p.follow(p.rewind("s", 2, ""), "To get them back: ")
	wantContains(t, p.shell(list), "second")

	p.shell("echo y >> sub/a")
	p.run(3, "git stash -q")
	p.run(3, "git stash drop -q")
	if notes := p.rewind("s", 3, "restore sub/a"); notes != "" {
		t.Error("no entry was lost, but:", notes)
	}
}

func TestRepositoryThatSedRanOverCanBeRepaired(t *testing.T) {
	for _, script := range []string{
		"find .git -type f -exec sed -i s/a/bb/g {} +", "sed -i s/a/b/g .git/objects/pack/*.pack", "sed -i s,sub/a,sub/b, .git/index",
		"sed -i 's,sub/a,sub/b,; s/CGPH/XGPH/' .git/index .git/objects/info/commit-graph",
	} {
		p := newProject(t, "git init -q --template=; "+history)
		before := p.shell(describe)
		p.run(1, script)
		p.storage().shared().prune(t.Context(), p.limits, time.Now())
		p.follow(p.rewind("s", 1, "restore .git/"), "as they were before that: ")
		if after := p.shell(describe); after != before {
			t.Errorf("after %s got\n%s\nwant\n%s", script, after, before)
		}
	}
}

func TestGitsOwnRewritingIsNoDamage(t *testing.T) {
	for _, format := range []string{"sha1", "sha256"} {
		p := newProject(t, "git init -q --object-format="+format+"; "+history+"; git gc -q")
		p.run(1, "git gc -q; git update-index --index-version 4; for f in .git/objects/pack/*.pack; do cp -p $f ../copy; mv ../copy $f; done")
		if notes := p.rewind("s", 1, ""); notes != "" {
			t.Error(notes)
		}
	}
}

func TestPartsOfARepositoryComeBack(t *testing.T) {
	for _, scripts := range [][]string{{"rm .git/index"}, {"rm -r .git/refs"}, {"git gc -q", "rm -rf .git"}} {
		p := newProject(t, "git init -q; "+history+"; git stash clear; git pack-refs --all")
		before := p.shell(describe)
		for _, script := range scripts {
			p.run(1, script)
			p.storage().shared().prune(t.Context(), p.limits, time.Now())
		}
		done, err := p.Rewind(t.Context(), "s", 1, Choice{})
		if after := p.shell(describe); err != nil || len(done.Changed) != 1 || after != before {
			t.Errorf("%q: %v, %s\n%s", scripts, err, summary(done), after)
		}
	}
}

func TestWhatStaysInARepositoryIsNamed(t *testing.T) {
	p := newProject(t, "true")
	p.run(1, "git init -q")
	p.run(2, "git remote add origin ../elsewhere; mkdir -p .git/hooks; echo true > .git/hooks/pre-commit")
	wantContains(t, p.rewind("s", 2, ""), "have changed: .git/config, .git/hooks/pre-commit.")
	wantContains(t, p.rewind("s", 1, ""), "made the repository in .git")
}
