package git

import (
	"context"
	"path/filepath"
)

// Modified returns the absolute paths of the tracked files that differ from the last commit, in the repository around a directory without symlinks.
func Modified(ctx context.Context, dir string) (paths []string, err error) {
	r, err := Open(ctx, dir)
	if err != nil {
		return nil, err
	}
	entries, err := r.list(ctx, "status", "--porcelain", "-z", "--untracked-files=no", "--no-renames", "--ignore-submodules=all")
	for _, entry := range entries {
		paths = append(paths, filepath.Join(r.Root, entry[min(len("XY "), len(entry)):]))
	}
	return paths, err
}
