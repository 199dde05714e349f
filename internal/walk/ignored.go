package walk

import (
	"os"
	"path/filepath"
	"strings"
)

// Ignored reports whether git ignores one file, itself or by a directory above it. Rel leads from root to it, with forward slashes.
func Ignored(root, rel string) bool {
	rules, done := RulesAbove(root, UserExcludes()), ""
	for name := range strings.SplitAfterSeq(rel, "/") {
		dir := filepath.Join(root, done)
		_, err := os.Lstat(filepath.Join(dir, ".git"))
		rules, done = rules.Enter(dir, done, err == nil, true), done+name
	}
	return rules.Ignores(rel)
}
