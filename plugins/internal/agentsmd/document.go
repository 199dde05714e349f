package agentsmd

import (
	"fmt"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"github.com/zettcode/zettcode/internal/plain"
	"github.com/zettcode/zettcode/internal/safefile"
	"github.com/zettcode/zettcode/plugins/internal/source"
)

// document is a file of instructions that has been read.
type document struct {
	source.File
	// base is the directory that it is for.
	base     source.Dir
	realPath string
	// subject names the files that it is for, and kind says in a report when it applies.
	subject, kind string
	// text is what the model gets of it, and imports are the paths that it names with "@".
	text    string
	imports []string
}

// newDocument takes the file's text, less any front matter.
func newDocument(base source.Dir, file source.File, text string) document {
	return document{File: file, base: base, realPath: safefile.RealPath(file.Path), subject: "the files in " + base.Path, kind: "instructions", text: strings.TrimSpace(text)}
}

// parsed finds the imports and drops the comments. That waits until a document is sent, which most rules never are.
func (d document) parsed() document {
	if source.IsMarkdown(d.Path) {
		var uncommented string
		uncommented, d.imports = inspect(d.text)
		// Comments are notes for people, which Claude Code leaves out. The format of AGENTS.md has no such rule.
		if filepath.Base(d.Path) != fileName {
			d.text = uncommented
		}
	}
	return d
}

// cut keeps the first bytes of the text.
func (d document) cut(limit int) document {
	if len(d.text) > limit {
		d.text, d.Data, d.Truncated = plain.Head(d.text, limit), d.Data[:min(limit, len(d.Data))], true
	}
	return d
}

func (d document) section() string {
	text := d.text
	if d.Truncated {
		// The last word could be half a key, or end in half a character.
		text = strings.TrimRightFunc(text, func(r rune) bool { return '!' <= r && r <= '~' || r == utf8.RuneError }) + "\n[… cut here. Use read_file for the rest.]"
	}
	return fmt.Sprintf("<instructions from=%q>\n%s\n</instructions>", d.Path, text)
}

func sections(documents []document) string {
	texts := make([]string, len(documents))
	for i, d := range documents {
		texts[i] = d.section()
	}
	return strings.Join(texts, "\n\n")
}
