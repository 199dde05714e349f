package sandbox

import (
	"os"
	"path/filepath"

	"github.com/zettcode/zettcode/internal/gitrepo"
	"github.com/zettcode/zettcode/internal/safefile"
)

// repository is where a commit in the workspace writes.
type repository struct {
	gitrepo.Repo
	// redirection is a file that would send git to the config and hooks of another directory. Git never makes it here.
	redirection string
}

func findRepository(workspace, home string) repository {
	r := repository{Repo: gitrepo.Verified(workspace, home)}
	if path := filepath.Join(r.GitDir, "commondir"); r.GitDir != "" && r.GitDir == r.CommonDir && !safefile.Exists(path) {
		r.redirection = path
	}
	return r
}

// removeRedirection undoes a command's making one. Unlike other control files, it cannot be the user's work, however long the command ran.
func (r repository) removeRedirection() {
	if r.redirection != "" && safefile.Exists(r.redirection) && safefile.RealPath(r.GitDir) == r.GitDir {
		_ = os.Remove(r.redirection)
	}
}

// controlFiles returns the paths that decide which programs git runs. The directories of submodules and of
// other worktrees count whole: they have such files too, and a commit in the workspace needs none of them.
func (r repository) controlFiles() []string {
	if !isDir(r.CommonDir) {
		return nil // git init must be able to make them
	}
	names := []string{"hooks", "config", "config.worktree", "commondir", "gitdir", "modules", "worktrees"}
	paths := append(joinAll(r.CommonDir, names...), joinAll(r.GitDir, names...)...)
	for _, path := range paths {
		if safefile.Exists(path) {
			paths = append(paths, safefile.RealPath(path))
		}
	}
	return paths
}
