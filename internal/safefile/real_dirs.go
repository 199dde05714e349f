package safefile

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
)

// RealDirs remembers where directories lead, so that resolving many paths in them costs a system call each.
// It does not see later changes, so it serves one batch of paths.
type RealDirs map[string]string

// ResolveAll returns the name and the target of each path.
func (d RealDirs) ResolveAll(paths []string) []string {
	var all []string
	for _, path := range paths {
		name, target := d.Resolve(filepath.Clean(path))
		all = append(all, name, target)
	}
	return slices.Compact(all)
}

// Resolve returns what [RealParent] and [RealPath] would for a clean, absolute path. An empty path stays empty.
func (d RealDirs) Resolve(path string) (name, target string) {
	dir := filepath.Dir(path)
	if path == "" || dir == path {
		return path, path
	}
	if _, known := d[dir]; !known {
		_, d[dir] = d.Resolve(dir)
	}
	name = filepath.Join(d[dir], filepath.Base(path))
	// Windows also has short names, which only a full lookup expands.
	if _, err := os.Readlink(name); err != nil && runtime.GOOS != "windows" {
		return name, name
	}
	return name, RealPath(name)
}
