package git

import (
	"context"
	"path/filepath"
)

// Modified returns the absolute paths of the tracked files that differ from the last commit, among those that pathspecs name
// from a directory without symlinks.
func Modified(ctx context.Context, dir string, pathspecs []string) (paths []string, err error) {
	r, err := Open(ctx, dir)
	if err != nil {
		return nil, err
	}
	args := []string{"-C", dir, "status", "--porcelain", "-z", "--untracked-files=no", "--no-renames", "--ignore-submodules=all", "--"}
	entries, err := r.list(ctx, append(args, pathspecs...)...)
	if err != nil { // A pathspec may lead out of the repository.
		entries, err = r.list(ctx, args...)
	}
	for _, entry := range entries {
		paths = append(paths, filepath.Join(r.Root, entry[min(len("XY "), len(entry)):]))
	}
	return paths, err
}
