package safefile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

const separator = string(filepath.Separator)

// Resolve returns the absolute path, free of symlinks, that a write to path would reach.
// The last elements need not exist, and a symlink may dangle.
func Resolve(path string) (string, error) {
	dir := ""
	if !filepath.IsAbs(path) {
		var err error
		if dir, err = os.Getwd(); err != nil {
			return "", err
		}
	}
	hops := 255
	resolved, err := resolve(Under(dir, path), &hops)
	if err != nil {
		return "", fmt.Errorf("follow the links in %s: %w", path, err)
	}
	return resolved, nil
}

// RealPath is [Resolve] for callers that cannot fail: a path that does not resolve is only cleaned. An empty path stays empty.
func RealPath(path string) string {
	if path == "" {
		return ""
	}
	if resolved, err := Resolve(path); err == nil {
		return resolved
	}
	return filepath.Clean(path)
}

// RealParent is [RealPath] for all but the last name, which may be a symlink.
func RealParent(path string) string {
	dir, name := filepath.Split(path)
	return filepath.Join(RealPath(dir), name)
}

func resolve(path string, hops *int) (string, error) {
	resolved, err := filepath.EvalSymlinks(path)
	dir, name := filepath.Split(strings.TrimRight(path, separator))
	if !IsMissing(err) || name == "" {
		return resolved, err
	}
	if dir, err = resolve(dir, hops); err != nil {
		return "", err
	}
	path = filepath.Join(dir, name)
	if target, err := os.Readlink(path); err == nil {
		*hops--
		if *hops < 0 {
			return "", syscall.ELOOP
		}
		return resolve(Under(dir, target), hops)
	}
	return path, nil
}

// Under joins without cleaning, because "link/.." is the parent of the symlink's target.
func Under(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return dir + separator + path
}

// Exists is also true for a symlink that leads nowhere.
func Exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// IsMissing reports whether an error means that there is no such file, also if a file stands in the place of its directory.
func IsMissing(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

// IsDir follows symlinks.
func IsDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
