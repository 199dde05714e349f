package transcript

import (
	"github.com/zettcode/zettcode/internal/diff"
	"github.com/zettcode/zettcode/view/internal/text"
)

// Changes is a diff of several files, which scrolls as a transcript does.
type Changes struct {
	*Transcript
	Files, Added, Removed int
}

// NewChanges reads a diff in git's form.
func NewChanges(unified string) *Changes {
	c := &Changes{Transcript: New(text.End)}
	for _, file := range diff.Parse(unified) {
		f := newChangedFile(file)
		c.add(f)
		c.Files, c.Added, c.Removed = c.Files+1, c.Added+f.Added, c.Removed+f.Removed
	}
	c.Top()
	return c
}

// File returns the number, from 1, and the path of the file at the top of the view.
func (c *Changes) File() (int, string) {
	return c.top.entry + 1, c.slots[c.top.entry].entry.(*changedFile).file.Path
}

// Skip moves the view on by files, or back if they are negative.
func (c *Changes) Skip(files int) {
	if files < 0 && c.top.part > 0 {
		files++
	}
	c.top, c.scrolled = position{entry: min(max(c.top.entry+files, 0), c.Files-1)}, true
}

type changedFile struct {
	*diffView
	file diff.File
}

func newChangedFile(file diff.File) *changedFile {
	f := &changedFile{&diffView{}, file}
	f.addFile(&f.file)
	return f
}

func (f *changedFile) parts() int { return 1 + f.diffView.parts() }

func (f *changedFile) layout(part, width int) []text.Line {
	if part > 0 {
		return f.diffView.layout(part-1, width)
	}
	return fileHeading(&f.file).Wrap(width)
}
