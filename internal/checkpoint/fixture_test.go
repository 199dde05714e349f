//go:build unix

package checkpoint

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/zettcode/zettcode/internal/snapshot"
	"github.com/zettcode/zettcode/internal/testkit/filetest"
)

// The first release wrote testdata/format-1, which is never changed. Its workspace lay in a home directory
// with a repository. Turn 1 ran a command, and turn 5 wrote a file.
func TestReleasedCheckpointsStillRewind(t *testing.T) {
	const releasedWorkspace, session = "/tmp/dotfiles/project", "bf33c40d2369377e"
	home := filetest.Dir(t)
	t.Setenv("HOME", home)
	filetest.Shell(t, home, "umask 022; git init -q; mkdir project; cd project; mkdir dir; echo one > edited; echo new > dir/created; echo two > written")
	p := openProject(t, filepath.Join(home, "project"))
	p.limits.pruneDelay = time.Hour // the records are old enough to be pruned

	// The workspace's path names the directory and is in the journal, so both move with it.
	must(t, os.CopyFS(string(p.storage()), os.DirFS(filepath.Join("testdata/format-1", snapshot.Key(releasedWorkspace)))))
	journal, err := os.ReadFile(p.storage().journal(session))
	must(t, err)
	must(t, os.WriteFile(p.storage().journal(session), bytes.ReplaceAll(journal, []byte(releasedWorkspace), []byte(p.dir)), 0o600))

	p.rewind(session, 5, "delete written")
	end := p.begin(session, 5)
	p.shell("echo three > edited")
	end()
	p.rewind(session, 1, "create deleted; delete dir/created; restore edited")
	if got := p.shell("ls; cat deleted edited"); got != "deleted\nedited\nold\nzero\n" {
		t.Errorf("the workspace holds %q", got)
	}
}

// testdata/format-3.tar.gz is never changed. Turn 1 deleted the repository, a file that was borrowed from it and one
// that is stored in parts. In turn 2 a command deleted the rest, and then the process was killed.
func TestCheckpointsWithASharedStoreStillRewind(t *testing.T) {
	const workspace = "/tmp/project"
	archive, err := filepath.Abs("testdata/format-3.tar.gz")
	must(t, err)
	p := newProject(t, "true")
	p.limits.pruneDelay = time.Hour

	// The paths of the workspace and its repository name directories and are in the records, so all move with them.
	moves := strings.NewReplacer("OLD", snapshot.Key(workspace), "NEW", snapshot.Key(p.dir), "GONE", snapshot.Key(workspace+"/.git"), "HERE", snapshot.Key(p.dir+"/.git"))
	p.shell("mkdir ../work.checkpoints; cd ../work.checkpoints; tar -xzf " + archive + moves.Replace("; mv OLD NEW; mv mirrors/GONE mirrors/HERE; mv NEW/mirrors/GONE NEW/mirrors/HERE"))
	for _, file := range append(p.storage().list(leasesDir, batchesSuffix), p.storage().journal("s")) {
		data, err := os.ReadFile(file)
		must(t, err)
		must(t, os.WriteFile(file, bytes.ReplaceAll(data, []byte(workspace), []byte(p.dir)), 0o600))
	}
	p.rewind("s", 1, "create borrowed; create dir/below/untracked; create large; create link; create .git/; missing secret: it is private, and never copied")
	if got := p.shell("git fsck; git status -s; cat link; wc -c < large | tr -d ' '"); got != "?? dir/\n?? large\n?? link\nold\n1100000\n" {
		t.Errorf("%q", got)
	}
}
