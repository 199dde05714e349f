package checkpoint

import (
	"io/fs"
	"path/filepath"
	"slices"
	"time"

	"github.com/zettcode/zettcode/internal/safefile"
	"github.com/zettcode/zettcode/internal/snapshot"
)

// No more than this is copied for one command from outside the workspace, or from where no snapshot reaches in it.
const mostBackupFiles, mostBackupBytes = 500, 16 << 20

// Outside is the directories that a confined command can write to, and that no snapshot covers. Its paths have no symlinks.
type Outside struct {
	Workspace        string
	Temporary, Added []string
	// Temporary files that changed after Since count as the agent's own.
	Since        time.Time
	IsCredential func(path string) bool
}

// Backup returns the user's files at or below some paths, for [Scope.Paths], or else the path at which they cannot all be copied.
func (o Outside) Backup(destroyed []string) (files []string, lost string) {
	if files, lost = (&backup{Outside: o}).collect(destroyed); lost == "" {
		return files, ""
	}
	return (&backup{Outside: o, skipsGenerated: true}).collect(destroyed)
}

type backup struct {
	Outside
	// skipsGenerated leaves out what a build can make again in an added directory.
	skipsGenerated bool
	files          []string
	bytes          int64
	failed         bool
}

func (b *backup) collect(destroyed []string) (files []string, lost string) {
	writable := slices.Concat(b.Added, b.Temporary)
	for _, name := range slices.Compact(slices.Sorted(slices.Values(destroyed))) {
		trees := []string{name}
		if !liesIn(name, writable) {
			trees = slices.DeleteFunc(slices.Clone(writable), func(dir string) bool { return !safefile.Within(dir, name) })
		}
		for _, tree := range trees {
			_ = filepath.WalkDir(tree, b.visit) // which returns no error
			if b.failed {
				return nil, tree
			}
		}
	}
	return b.files, ""
}

func (b *backup) visit(name string, entry fs.DirEntry, err error) error {
	if err != nil || entry.Type() == fs.ModeSymlink {
		return nil //nolint:nilerr // it is gone, or closed to the command too
	}
	added := liesIn(name, b.Added)
	switch {
	case safefile.Within(name, b.Workspace), b.skipsGenerated && added && entry.IsDir() && !slices.Contains(b.Added, name) && isGeneratedDir(name):
		return fs.SkipDir
	case b.IsCredential(name), !added && snapshot.ChangedAt(name) > b.Since.UnixNano():
		return nil
	}
	if info, err := entry.Info(); err == nil && !info.IsDir() {
		b.bytes += info.Size()
	}
	b.files = append(b.files, name)
	// A rewind can make no socket, and must not replace a repository's files.
	b.failed = !entry.IsDir() && !entry.Type().IsRegular() || entry.Name() == ".git" || len(b.files) > mostBackupFiles || b.bytes > mostBackupBytes
	if b.failed {
		return fs.SkipAll
	}
	return nil
}

func liesIn(name string, dirs []string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return safefile.Within(name, dir) })
}
