//go:build unix

package checkpoint

import (
	"bytes"
	"os"
	"path/filepath"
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
