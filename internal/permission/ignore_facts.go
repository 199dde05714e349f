package permission

import (
	"cmp"
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/zettcode/zettcode/internal/bash"
	"github.com/zettcode/zettcode/internal/gitrepo"
	"github.com/zettcode/zettcode/internal/safefile"
	"github.com/zettcode/zettcode/internal/walk"
	"github.com/zettcode/zettcode/sandbox"
)

// forbidIgnored denies a script that would print a file which an ignore file lists. Builds may use such files.
func (n *inspection) forbidIgnored(script bash.Script) {
	if len(n.Rules.IgnoreFiles) == 0 {
		return
	}
	n.forbidNamed(script)
	for _, command := range bash.Guess(n.Access.Command).Commands {
		readings, _ := command.Readings()
		for _, reading := range readings {
			// A search after xargs or -exec gets its files from elsewhere.
			if program := command.Program(); program != "xargs" && program != "find" && n.Facts.SearchedPath == "" {
				reading.Piped = command.Piped
				n.forbidSearch(reading)
			}
		}
	}
}

// forbidNamed denies a script such as "cat FILE", which only reads and names a listed file.
func (n *inspection) forbidNamed(script bash.Script) {
	var listedBy string
	classifier := sandbox.Classifier{Policy: n.Policy, Closed: func(path string, _ bool) bool {
		// Any argument comes here, and "build" in "grep build src" is no path.
		if info, err := os.Stat(path); err == nil && !info.IsDir() {
			listedBy = cmp.Or(listedBy, n.ignoredBy(n.Rules, path))
		}
		return false
	}}
	if classifier.Script(script) {
		n.matched(listedBy, "")
	}
}

// forbidSearch denies a search that would print lines from a tree with a listed file. The grep tool can do it instead, so nobody is asked.
func (n *inspection) forbidSearch(search bash.Command) {
	onlyNames := func(w bash.Word) bool {
		return strings.Trim(w.Text, "-rRinIEFw") == "l" && w.HasShortOption('l') || slices.Contains([]string{"--files", "--files-with-matches"}, w.Text)
	}
	if !recurses(search) || slices.ContainsFunc(search.Words, onlyNames) {
		return
	}
	trees, _ := n.treesOf(withoutPattern(search))
	root := gitrepo.ProjectRoot(n.Dir)
	for _, tree := range trees {
		// No ignore file lists anything beyond the project.
		if safefile.Within(root, tree) {
			tree = root
		}
		if !safefile.Within(tree, root) {
			continue
		}
		if path := n.firstListed(search, tree); path != "" {
			n.Facts.SearchedRule, n.Facts.SearchedPath = n.ignoredBy(n.Rules, path), path
			return
		}
	}
}

// withoutPattern blanks a search's pattern, since "build" in "grep -r build src" is no path.
func withoutPattern(search bash.Command) bash.Command {
	search.Words = slices.Clone(search.Words)
	args := search.Words[1:]
	if at := slices.IndexFunc(args, func(w bash.Word) bool { return !strings.HasPrefix(w.Text, "-") && w.Text != "grep" }); at >= 0 && search.Program() != "diff" {
		args[at] = bash.Word{Text: "\n"}
	}
	return search
}

// firstListed returns a file at or below a path that a search reads and an ignore file lists, or nothing.
func (n *inspection) firstListed(search bash.Command, tree string) string {
	var found atomic.Pointer[string]
	visit := func(path string, kind fs.FileMode) (enter bool) {
		if found.Load() != nil || path != tree && (filepath.Base(path) == ".git" || skips(search, path[len(tree):], kind.IsDir())) {
			return false
		}
		if kind.IsRegular() && n.ignoredBy(n.Rules, path) != "" {
			found.Store(&path)
		}
		return true
	}
	if obeysGitignore(search) && safefile.IsDir(tree) {
		_, _ = walk.Tree(context.Background(), tree, func(entry walk.Entry) bool { return visit(entry.Path, entry.Type) })
	} else {
		_ = filepath.WalkDir(tree, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && !visit(path, entry.Type()) && entry.IsDir() {
				return fs.SkipDir
			}
			return nil
		})
	}
	return *cmp.Or(found.Load(), new(string))
}

func obeysGitignore(search bash.Command) bool {
	return slices.Contains([]string{"git", "rg", "ag"}, search.Program()) && !slices.ContainsFunc(search.Words, func(w bash.Word) bool {
		return w.HasShortOption('u') || strings.HasPrefix(w.Text, "--no-ignore") || w.Text == "--unrestricted"
	})
}
