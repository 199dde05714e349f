package git

import (
	"context"
	"path/filepath"
	"strconv"
	"strings"
)

// Clean is the arguments of a `git clean`.
type Clean struct {
	// Flags are the letters of its short options.
	Flags           string
	Excludes, Paths []string
}

// Preview returns the absolute paths that the command would delete in a directory without symlinks.
func (c Clean) Preview(ctx context.Context, dir string) (paths []string, err error) {
	r, err := Open(ctx, dir)
	if err != nil {
		return nil, err
	}
	// No argument is passed on as it is, since --no-dry-run would make git delete.
	args := []string{"-C", dir, "clean", "--dry-run"}
	for _, flag := range c.Flags {
		if strings.ContainsRune("dfxX", flag) {
			args = append(args, "-"+string(flag))
		}
	}
	for _, pattern := range c.Excludes {
		args = append(args, "--exclude="+pattern)
	}
	out, err := r.run(ctx, append(append(args, "--"), c.Paths...)...)
	for line := range strings.SplitSeq(out, "\n") {
		name, found := strings.CutPrefix(line, "Would remove ")
		if strings.HasPrefix(name, `"`) {
			name, _ = strconv.Unquote(name)
		}
		if found {
			paths = append(paths, filepath.Join(dir, name))
		}
	}
	return paths, err
}
