package agentsmd

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"

	"github.com/zettcode/zettcode/internal/safefile"
	"github.com/zettcode/zettcode/plugins/internal/source"
)

const (
	// maxFile and maxTotal bound one file, and all that are sent at once.
	maxFile  = 32 << 10
	maxTotal = 96 << 10
	// maxImportDepth is how far imports of imports are followed.
	maxImportDepth = 5
)

// collector chooses the documents for one message to the model: each text once, with its imports, for as long as there is room.
type collector struct {
	report *source.Report
	room   int
	// byFile and byText have the path under which a file, or a text, has been chosen.
	byFile, byText map[string]string
	problems       []error
}

func newCollector(report *source.Report) *collector {
	return &collector{report: report, room: maxTotal, byFile: map[string]string{}, byText: map[string]string{}}
}

// next returns a collector for a later message, which leaves out what c has chosen.
func (c *collector) next() *collector {
	return &collector{report: c.report, room: maxTotal, byFile: maps.Clone(c.byFile), byText: maps.Clone(c.byText)}
}

// add returns what is to be sent of a document and its imports.
func (c *collector) add(d document) []document { return c.addAt(d, 0) }

func (c *collector) addAt(d document, depth int) []document {
	d = d.parsed()
	switch sameFile, sameText := c.byFile[d.realPath], c.byText[d.text]; {
	case sameFile == d.Path:
		return nil
	case sameFile != "":
		c.report.Shadowed(d.Path, sameFile)
		return nil
	case d.text == "":
		c.report.Unused(d.Path, "", "it is empty")
		return nil
	// Equal texts in two directories import different files.
	case sameText != "":
		c.byFile[d.realPath] = d.Path
		c.report.Unused(d.Path, "", "it has the same text as "+sameText)
		return c.addImports(d, depth)
	case c.room <= 0:
		c.problems = append(c.problems, fmt.Errorf("%s is left out, since the instructions fill %d KB. Shorten some, or give rules a path", d.Path, maxTotal>>10))
		return nil
	}
	c.byFile[d.realPath], c.byText[d.text] = d.Path, d.Path
	d = d.cut(min(c.room, maxFile))
	if d.Truncated {
		c.problems = append(c.problems, fmt.Errorf("%s is cut after %d KB. Move details to files that it names", d.Path, len(d.Data)>>10))
	}
	c.room -= len(d.text)
	c.report.Used(d.Path, d.kind)
	return append([]document{d}, c.addImports(d, depth)...)
}

func (c *collector) addImports(d document, depth int) (added []document) {
	for _, name := range d.imports {
		switch imported, reason := readImport(d, name); {
		case reason != "":
			c.report.Unused(d.Path, "@"+name, reason)
		case imported.Path == "":
		case depth == maxImportDepth:
			c.report.Unused(d.Path, "@"+name, fmt.Sprintf("imports go only %d deep", maxImportDepth))
		default:
			added = append(added, c.addAt(imported, depth+1)...)
		}
	}
	return added
}

// readImport returns the file that a document names, or why not. For a word such as @types/node it returns neither.
func readImport(from document, name string) (d document, reason string) {
	expanded, err := safefile.ExpandHome(name)
	if err != nil {
		return d, ""
	}
	// Claude Code starts at the file, and Cursor at the project.
	for _, dir := range []string{filepath.Dir(from.Path), filepath.Dir(from.realPath), from.base.Path} {
		path := filepath.Clean(safefile.Under(dir, expanded))
		if info, err := os.Stat(path); err != nil {
			continue
		} else if info.IsDir() {
			return d, "it is a directory"
		}
		switch resolved := safefile.RealPath(path); {
		case !from.base.Holds(resolved):
			return d, "a repository imports only its own files"
		case from.base.Hides(resolved):
			return d, "a rule denies the file, or it may hold secrets"
		}
		file, err := from.base.At(filepath.Dir(path)).Head(filepath.Base(path), maxFile)
		if err != nil {
			return d, err.Error()
		}
		if text := file.Text(); !strings.ContainsRune(text, 0) {
			return newDocument(from.base, file, text), ""
		}
		return d, "it is not text"
	}
	if source.IsMarkdown(name) || strings.HasPrefix(name, "./") || strings.HasPrefix(name, "../") || expanded != name {
		return d, "there is no such file"
	}
	return d, ""
}
