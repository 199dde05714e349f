package sandbox

import (
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/zettcode/zettcode/internal/safefile"
)

// repository is where a commit in the workspace writes.
type repository struct {
	// root is the top of the working tree.
	root string
	// dir holds the index and HEAD. common holds objects and refs, and is dir except in a linked worktree.
	dir, common string
	// redirection is a file that would send git to the config and hooks of another directory. Git never makes it here.
	redirection string
}

// findRepository returns the repository that the workspace is part of, or else the one that `git init` would make.
// It has no dir if .git leads to a place that does not vouch for it: a command may have written that .git.
func findRepository(workspace, home string) repository {
	root := workspace
	for !exists(filepath.Join(root, ".git")) {
		// A repository of the whole home directory is not the project's.
		if root = filepath.Dir(root); root == home || root == filepath.Dir(root) {
			root = workspace
			break
		}
	}
	git := filepath.Join(root, ".git")
	if isDir(git) || !exists(git) {
		return ownRepository(root, git)
	}
	dir := readPointer(git, "gitdir: ")
	if filepath.Base(filepath.Dir(dir)) == "worktrees" && readPointer(filepath.Join(dir, "gitdir"), "") == git {
		if common := filepath.Dir(filepath.Dir(dir)); isDir(filepath.Join(common, "objects")) {
			return repository{root: root, dir: dir, common: common}
		}
	}
	// A submodule's repository lies in that of a project around it.
	if project, _, ok := strings.Cut(dir, filepath.FromSlash("/.git/modules/")); ok && safefile.Within(root, project) {
		return ownRepository(root, dir)
	}
	return repository{root: root}
}

func ownRepository(root, dir string) repository {
	r := repository{root: root, dir: dir, common: dir}
	if path := filepath.Join(dir, "commondir"); !exists(path) {
		r.redirection = path
	}
	return r
}

// removeRedirection reports whether a command had made one. A mount cannot guard a path that does not exist.
func (r repository) removeRedirection() bool {
	return r.redirection != "" && exists(r.redirection) && safefile.RealPath(r.dir) == r.dir && os.Remove(r.redirection) == nil
}

// readPointer returns the real path that one of git's one-line files names, or nothing.
func readPointer(path, prefix string) string {
	target, ok := strings.CutPrefix(strings.TrimSpace(readSmall(path)), prefix)
	if !ok || target == "" {
		return ""
	}
	return safefile.RealPath(safefile.Under(filepath.Dir(path), target))
}

// readSmall returns the start of a regular file, or nothing.
func readSmall(path string) string {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	text, _ := io.ReadAll(io.LimitReader(file, 16<<10))
	return string(text)
}

// controls returns the paths that decide which programs git runs. The directories of submodules and of
// other worktrees count whole: they have such files too, and a commit in the workspace needs none of them.
func (r repository) controls() []string {
	if !isDir(r.common) {
		return nil // git init must be able to make them
	}
	names := []string{"hooks", "config", "config.worktree", "commondir", "gitdir", "modules", "worktrees"}
	paths := append(below(r.common, names...), below(r.dir, names...)...)
	for _, path := range paths {
		if exists(path) {
			paths = append(paths, safefile.RealPath(path))
		}
	}
	return paths
}
