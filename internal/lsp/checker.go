package lsp

import (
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
	root   string
	hidden func(realPath string) bool
	// disk is what the server has been told of.
	disk snapshot
	// problems are those of the last diagnosis. They are current unless the server has had news since.
	problems []diagnostics.Problem
	current  bool
}

// checkChanged checks the changed files, and all others that the server checks unasked. It takes a fresh snapshot.
func (c *checker) checkChanged(changes []diagnostics.Change, now snapshot) (diagnostics.Findings, error) {
	paths := pathsOf(changes)
	var own, others []fileEvent
	for _, event := range now.eventsSince(c.disk) {
		if slices.Contains(paths, event.path) {
			own = append(own, event)
		} else {
			others = append(others, event)
		}
	}
	c.disk = now
	c.follow(others)
	c.keepOpen(paths)
	before, err := c.problemsBefore(changes)
	if err != nil {
		return diagnostics.Findings{}, err
	}
	// A server that has yet to be shown any document may have said nothing of the others either.
	unasked := c.version == 0
	c.showAfter(changes)
	c.announce(own)
	c.current = false
	all, err := c.currentProblems()
	_, introduced := diagnostics.Compare(before, all)
	covers := func(path string) bool { return c.server.wholeProject || slices.Contains(paths, path) }
	introduced = slices.DeleteFunc(diagnostics.WithoutMoved(introduced, before, changes), func(p diagnostics.Problem) bool { return unasked && !covers(p.Path) })
	return diagnostics.Findings{Covers: covers, All: all, Introduced: introduced}, err
}

// checkOthers follows checkChanged, and checks more files. As they are mostly sound, it looks at the past only if they are not.
func (c *checker) checkOthers(changes []diagnostics.Change, others []string, now snapshot) (diagnostics.Findings, error) {
	paths := pathsOf(changes)
	defer c.keepOpen(paths)
	c.follow(now.eventsSince(c.disk))
	c.disk = now
	c.showAfter(changes)
	for _, path := range others {
		c.reread(path)
	}
	all, err := c.currentProblems()
	found := diagnostics.Findings{Covers: func(path string) bool { return slices.Contains(others, path) }}
	found.All = slices.DeleteFunc(slices.Clone(all), func(p diagnostics.Problem) bool { return !found.Covers(p.Path) })
	if err != nil || len(found.All) == 0 {
		return found, err
	}
	faulty := slices.Clone(paths)
	for _, problem := range found.All {
		faulty = append(faulty, problem.Path)
	}
	c.keepOpen(faulty)
	defer c.showAfter(changes)
	before, err := c.problemsBefore(changes)
	_, found.Introduced = diagnostics.Compare(before, found.All)
	return found, err
}

func pathsOf(changes []diagnostics.Change) (paths []string) {
	for _, change := range changes {
		paths = append(paths, change.Path)
	}
	return paths
}

// problemsBefore shows the server the files as they were. It still sees the disk, so it
// may find the created files there, and miss the deleted ones where they are imported.
func (c *checker) problemsBefore(changes []diagnostics.Change) ([]diagnostics.Problem, error) {
	var created, deleted []string
	for _, change := range changes {
		c.put(change.Path, change.Before)
		if !change.Before.Exists {
			created = append(created, change.Path)
		} else if !change.After.Exists {
			deleted = append(deleted, moduleOf(change.Path))
		}
	}
	problems, err := c.currentProblems()
	return slices.DeleteFunc(slices.Clone(problems), func(p diagnostics.Problem) bool {
		return slices.Contains(created, p.Path) || imports(p.Source, deleted)
	}), err
}

func (c *checker) showAfter(changes []diagnostics.Change) {
	for _, change := range changes {
		c.put(change.Path, change.After)
	}
}

// follow tells the server what has changed on disk.
func (c *checker) follow(events []fileEvent) {
	c.announce(events)
	c.current = c.current && len(events) == 0
	if c.server.watchesFiles {
		// It may notice too late, but reads a file again when that is closed.
		for _, event := range events {
			c.reread(event.path)
		}
	}
}

func (c *checker) reread(path string) {
	if !c.hidden(safefile.RealPath(path)) {
		file, _ := diagnostics.Read(path)
		c.put(path, file)
	}
}

// keepOpen closes all other documents, so that the server takes their text from the disk.
func (c *checker) keepOpen(paths []string) {
	for path := range c.open {
		if !slices.Contains(paths, path) {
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
func (c *checker) currentProblems() ([]diagnostics.Problem, error) {
	if c.current {
		return c.problems, nil
	}
	found, err := c.diagnose()
	c.problems, c.current = nil, err == nil
	for path, list := range found {
		if !safefile.Within(path, c.root) || c.hidden(safefile.RealPath(path)) {
			continue
		}
		text, isOpen := c.open[path]
		if !isOpen {
			file, _ := diagnostics.Read(path)
			text = file.Text
		}
		lines := diagnostics.SplitLines(text)
		for _, d := range list {
			if !slices.ContainsFunc(d.Related, func(r related) bool { return c.hidden(safefile.RealPath(pathOf(r.Location.URI))) }) {
				c.problems = append(c.problems, lines.Problem(path, d.Range.Start.Line+1, d.Message))
			}
		}
	}
	return c.problems, err
}
