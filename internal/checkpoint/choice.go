package checkpoint

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/zettcode/zettcode/internal/safefile"
)

// Choice is the user's say in a rewind or a redo. Its paths are absolute or relative to the workspace, and a directory includes what is below.
type Choice struct {
	// Keep is the files to leave alone, and Force those to put back although they would be kept.
	Keep, Force []string
	// Preview changes nothing.
	Preview bool
}

// under returns the choice with clean, absolute paths.
func (c Choice) under(root string) Choice {
	absolute := func(list []string) (paths []string) {
		for _, item := range list {
			if item != "" {
				paths = append(paths, filepath.Clean(safefile.Under(root, item)))
			}
		}
		return paths
	}
	c.Keep, c.Force = absolute(c.Keep), absolute(c.Force)
	return c
}

func chosen(list []string, at path) bool {
	return slices.ContainsFunc(list, func(item string) bool { return safefile.Within(string(at), item) })
}

// checkKeep refuses a misspelt path, which would leave the file that was meant unprotected.
func (p *plan) checkKeep() error {
	for _, item := range p.choice.Keep {
		covers := func(s *step) bool { return chosen([]string{item}, s.path) }
		if _, err := os.Lstat(item); err != nil && !slices.ContainsFunc(p.steps, covers) && (p.history == nil || item != string(p.history.dir)) {
			return fmt.Errorf("there is no %q to keep, so nothing was changed. Name it as a preview does", p.displayPath(path(item)))
		}
	}
	return nil
}
