// Package bearings describes a workspace to a model, so that it need not spend its first steps on a look around.
// It reads a few small files, and runs nothing.
package bearings

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/zettcode/zettcode/internal/gitrepo"
	"github.com/zettcode/zettcode/internal/safefile"
	"github.com/zettcode/zettcode/messages"
)

const (
	// mostEntries is how many entries of the top directory are read.
	mostEntries = 1000
	// Every request pays for these.
	filesBytes, changesBytes, tasksBytes, branchBytes = 700, 300, 160, 200
)

// Workspace is a directory, as far as a model may see it.
type Workspace struct {
	dir    string
	hidden func(realPath string) bool
	repo   gitrepo.Repo
}

// Open finds the repository around dir. The real paths that hidden reports are left out of all that is told.
func Open(dir string, hidden func(realPath string) bool) Workspace {
	return Workspace{dir, hidden, gitrepo.At(gitrepo.ProjectRoot(dir))}
}

// Describe returns the branch, the top of the tree and the project's kind.
func (w Workspace) Describe() messages.Bearings {
	names, entries := w.top()
	files := list(names, filesBytes)
	switch {
	case entries > mostEntries:
		files = "over " + strconv.Itoa(mostEntries) + ", such as " + list(names[:min(len(names), 5)], filesBytes)
	case entries == 0:
		files = "none"
	}
	return messages.Bearings{Branch: w.branch(), Files: files, Project: w.project(names)}
}

// top returns directories first, with a slash, and dotfiles last, so that a cut takes what matters least.
// The count includes the hidden entries.
func (w Workspace) top() (names []string, count int) {
	dir, err := os.Open(w.dir)
	if err != nil {
		return nil, 0
	}
	defer dir.Close()
	entries, _ := dir.ReadDir(mostEntries + 2)
	entries = slices.DeleteFunc(entries, func(entry os.DirEntry) bool { return entry.Name() == ".git" })
	for _, entry := range entries {
		switch name := entry.Name(); {
		case w.hidden(filepath.Join(w.dir, name)):
		case entry.IsDir():
			names = append(names, name+"/")
		default:
			names = append(names, name)
		}
	}
	rank := func(name string) int {
		switch {
		case name[0] == '.':
			return 2
		case strings.HasSuffix(name, "/"):
			return 0
		}
		return 1
	}
	slices.Sort(names)
	slices.SortStableFunc(names, func(a, b string) int { return rank(a) - rank(b) })
	return names, len(entries)
}

// operations are the files by which git marks work that it has stopped in.
var operations = [][2]string{
	{"rebase-merge", "rebase"}, {"rebase-apply", "rebase"}, {"MERGE_HEAD", "merge"}, {"CHERRY_PICK_HEAD", "cherry-pick"}, {"REVERT_HEAD", "revert"}, {"BISECT_LOG", "bisect"},
}

func (w Workspace) branch() string {
	branch := w.repo.Branch()
	if branch == "" {
		return "none, this is no repository"
	}
	branch = list([]string{branch}, branchBytes)
	for _, operation := range operations {
		if _, err := os.Lstat(filepath.Join(w.repo.GitDir, operation[0])); err == nil {
			return branch + ", with a " + operation[1] + " in progress"
		}
	}
	return branch
}

// read returns nothing for a file that is hidden, or is a symlink out of the workspace.
func (w Workspace) read(name string) []byte {
	path := safefile.RealPath(filepath.Join(w.dir, name))
	if !safefile.Within(path, w.dir) || w.hidden(path) {
		return nil
	}
	return gitrepo.ReadFile(path)
}

// list joins as many whole names as fit. One that could be mistaken for several, or for our own words, is quoted.
func list(names []string, size int) string {
	var b strings.Builder
	for i, name := range names {
		if strings.Contains(name, " ") || strconv.Quote(name) != `"`+name+`"` {
			name = strconv.Quote(name)
		}
		if b.Len()+len(name) > size {
			fmt.Fprintf(&b, "and %d more", len(names)-i)
			break
		}
		b.WriteString(name + " ")
	}
	return strings.TrimSpace(b.String())
}
