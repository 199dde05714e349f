package snapshot

import (
	"path/filepath"

	"github.com/zettcode/zettcode/internal/gitrepo"
	"github.com/zettcode/zettcode/internal/walk"
)

// gitIndex remembers which files the user's repository tracks, until its index changes.
type gitIndex struct {
	stamp   stamp
	tracked walk.Tracked
}

func (g *gitIndex) paths(root string) walk.Tracked {
	if top := gitrepo.Top(root); top != "" {
		if seen, _ := stampAt(nil, filepath.Join(gitrepo.At(top).GitDir, "index")); seen != g.stamp {
			*g = gitIndex{seen, walk.TrackedBelow(root)}
		}
	}
	return g.tracked
}
