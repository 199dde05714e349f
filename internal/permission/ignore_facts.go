package permission

import (
	"cmp"
	"os"

	"github.com/zettcode/zettcode/internal/bash"
	"github.com/zettcode/zettcode/internal/gitrepo"
	"github.com/zettcode/zettcode/internal/safefile"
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

// forbidSearch denies a search that would print lines from a listed file. The grep tool can do it instead, so nobody is asked.
func (n *inspection) forbidSearch(command bash.Command) {
	search, reads := parseSearch(command)
	if !reads || search.namesOnly {
		return
	}
	root := gitrepo.ProjectRoot(n.Dir)
	for _, dir := range n.workingDirs(command) {
		for _, tree := range n.treesSearched(search, dir) {
			// No ignore file lists anything beyond the project.
			if safefile.Within(root, tree) {
				tree = root
			}
			if !safefile.Within(tree, root) {
				continue
			}
			if path := search.find(dir, tree, func(path string) bool { return n.ignoredBy(n.Rules, path) != "" }); path != "" {
				n.Facts.SearchedRule, n.Facts.SearchedPath = n.ignoredBy(n.Rules, path), path
				return
			}
		}
	}
}
