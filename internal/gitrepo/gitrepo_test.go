//go:build unix

package gitrepo

import (
	"path/filepath"
	"testing"

	"github.com/zettcode/zettcode/internal/testkit/filetest"
)

func TestARepositoryAtOrAboveHomeIsNotTheProjects(t *testing.T) {
	for _, outer := range []string{"users/me", "users"} {
		dir := filetest.Dir(t)
		filetest.Shell(t, dir, "mkdir -p users/me/plain/sub users/me/own/sub; ln -s users/me home; git init -q users/me/own; git init -q "+outer)
		t.Setenv("HOME", filepath.Join(dir, "home"))
		for workspace, want := range map[string]string{"": "", "plain/sub": "plain/sub", "own": "own", "own/sub": "own"} {
			if got := ProjectRoot(filepath.Join(dir, "home", workspace)); got != filepath.Join(dir, "users/me", want) {
				t.Errorf("with a repository in %s, the root of ~/%s is %s", outer, workspace, got)
			}
		}
	}
}

func TestAtFollowsALinkedWorktree(t *testing.T) {
	dir := filetest.Dir(t)
	filetest.Shell(t, dir, "git init -q main; cd main; git commit -q --allow-empty -m first; git worktree add -q ../linked")
	want := Repo{dir + "/linked", dir + "/main/.git/worktrees/linked", dir + "/main/.git"}
	if got := At(want.Root); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}
