package snapshot

import (
	"path/filepath"

	"github.com/zettcode/zettcode/internal/walk"
)

// gitIndex remembers which files the user's repository tracks, until its index changes.
type gitIndex struct {
	stamp   stamp
	tracked walk.Tracked
}

func (g *gitIndex) paths(root string) walk.Tracked {
	if top := walk.Top(root); top != "" {
		if seen, _ := stampAt(nil, filepath.Join(walk.GitDir(top), "index")); seen != g.stamp {
			*g = gitIndex{seen, walk.TrackedBelow(root)}
		}
	}
	return g.tracked
}
