package git

import (
	"context"
	"path/filepath"
	"strconv"
	"strings"
)

// Clean is the arguments of a `git clean`.
type Clean struct {
	// These are the options -d, -x, -X and -ff.
	Directories, Ignored, OnlyIgnored, Repositories bool
	Excludes, Paths                                 []string
}

// Preview returns the absolute paths that the command would delete in a directory without symlinks.
func (c Clean) Preview(ctx context.Context, dir string) (paths []string, err error) {
	r, err := Open(ctx, dir)
	if err != nil {
		return nil, err
	}
	// No argument is passed on as it is, since --no-dry-run would make git delete.
	args := []string{"-C", dir, "clean", "--dry-run"}
	for option, given := range map[string]bool{"-d": c.Directories, "-x": c.Ignored, "-X": c.OnlyIgnored, "-ff": c.Repositories} {
		if given {
			args = append(args, option)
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
