package lsp

import (
	"maps"
	"slices"

	"github.com/zettcode/zettcode/internal/diagnostics"
	"github.com/zettcode/zettcode/internal/safefile"
)

// The bounds of the documents that are open: those of one check, and the importers beside them.
const (
	mostChanged   = 100
	mostImporters = 12
)

// checker finds out from a running server what changes introduce. It shows the server the workspace as it is, first with
// the changed files as they were and then as they became. So whatever else has changed is in both, and is blamed on no edit.
type checker struct {
	*client
	root string
	// disk is what the server has been told of.
	disk snapshot
	// problems are those of the last diagnosis. They are current unless the server has had news since.
	problems []diagnostics.Problem
	current  bool
}

// check takes a fresh snapshot. Earlier has the files whose problems the check must still see.
func (c *checker) check(changes []diagnostics.Change, now snapshot, earlier []string, hidden func(string) bool) (all, introduced []diagnostics.Problem, err error) {
	changes = changes[:min(len(changes), mostChanged)]
	var paths []string
	for _, change := range changes {
		paths = append(paths, change.Path)
	}
	var own, others []fileEvent
	for _, event := range now.eventsSince(c.disk) {
		if slices.Contains(paths, event.path) {
			own = append(own, event)
		} else {
			others = append(others, event)
		}
	}
	c.disk = now

	beside := earlier
	if !c.server.wholeProject {
		beside = slices.Concat(earlier, now.importers(paths, mostImporters))
	}
	c.follow(others, paths, beside, hidden)
	for _, change := range changes {
		c.put(change.Path, change.Before)
	}
	before, err := c.currentProblems(hidden)
	if err != nil {
		return nil, nil, err
	}
	for _, change := range changes {
		if !change.Before.Exists {
			// A server that has just started has found the file on disk.
			before = slices.DeleteFunc(slices.Clone(before), func(p diagnostics.Problem) bool { return p.Path == change.Path })
		}
		c.put(change.Path, change.After)
	}
	c.announce(own)
	for _, change := range changes {
		if change.After.Exists && c.server.diagnose == nil {
			c.notify("textDocument/didSave", object{"textDocument": document(change.Path)})
		}
	}
	c.current = false
	all, err = c.currentProblems(hidden)
	_, introduced = diagnostics.Compare(before, all)
	return all, introduced, err
}

// follow brings the server up to date with the disk, but for the changed files, and leaves only those beside them open.
func (c *checker) follow(events []fileEvent, changed, beside []string, hidden func(string) bool) {
	c.announce(events)
	c.current = c.current && len(events) == 0
	var paths []string
	if c.server.watchesFiles {
		// It may notice too late, but reads a file again when that is closed.
		for _, event := range events {
			paths = append(paths, event.path)
		}
	}
	for _, path := range slices.Concat(paths, beside) {
		if !slices.Contains(changed, path) {
			var file diagnostics.File
			if !hidden(safefile.RealPath(path)) {
				file, _ = diagnostics.Read(path)
			}
			c.put(path, file)
		}
	}
	for _, path := range slices.Collect(maps.Keys(c.open)) {
		if !slices.Contains(changed, path) && !slices.Contains(beside, path) {
			c.put(path, diagnostics.File{})
		}
	}
}

func (c *checker) put(path string, file diagnostics.File) {
	if c.show(path, file) {
		c.current = false
	}
}

// currentProblems leaves out what lies outside the workspace, and what lies in a hidden file or refers to one.
func (c *checker) currentProblems(hidden func(string) bool) ([]diagnostics.Problem, error) {
	if c.current {
		return c.problems, nil
	}
	found, err := c.diagnose()
	c.problems, c.current = nil, err == nil
	for path, list := range found {
		if !safefile.Within(path, c.root) || hidden(safefile.RealPath(path)) {
			continue
		}
		text, isOpen := c.open[path]
		if !isOpen {
			file, _ := diagnostics.Read(path)
			text = file.Text
		}
		lines := diagnostics.SplitLines(text)
		for _, d := range list {
			if !slices.ContainsFunc(d.Related, func(r related) bool { return hidden(safefile.RealPath(pathOf(r.Location.URI))) }) {
				c.problems = append(c.problems, lines.Problem(path, d.Range.Start.Line+1, d.Message))
			}
		}
	}
	return c.problems, err
}
