package tools

import (
	"fmt"
	"strings"

	"github.com/zettcode/zettcode/internal/notebook"
	"github.com/zettcode/zettcode/internal/plain"
)

const notebookNote = "[A notebook, shown as text that edits apply to. Lines with > are outputs, and no part of it. A line " + notebook.NewHeader + " (or markdown) starts a new cell.]\n"

// quoteOutput keeps the start and the end of what a cell printed.
func quoteOutput(env *Env, output string) string {
	const halfBytes, halfLines = 1500, 20
	output = env.Secrets.Clean(output)
	if start, end := head(output, halfBytes, halfLines), tail(output, halfBytes, halfLines); len(start)+len(end) < len(output) {
		cut := plain.CountLines(output[len(start) : len(output)-len(end)])
		output = fmt.Sprintf("%s\n[… %s cut; the file's JSON has them]\n%s", strings.TrimSuffix(start, "\n"), plain.Count(cut, "line"), end)
	}
	return notebook.OutputMark + strings.ReplaceAll(output, "\n", "\n"+notebook.OutputMark) + "\n"
}

// openCells has the changes to a notebook apply to the text of its cells, as read_file shows it.
func (d *document) openCells() {
	switch {
	case !notebook.Named(d.resolved) || d.stored.Mark != "":
	case d.text == "":
		d.cells = notebook.Parse(notebook.Empty)
	default:
		d.cells = notebook.Parse(d.text)
		if d.cells != nil {
			d.text = d.cells.Text()
		}
	}
}

// encode returns the bytes of the file for a new text. That of a notebook is its cells, or its whole JSON.
func (d *document) encode(text string) ([]byte, error) {
	if d.cells == nil {
		return d.stored.Encode(text), nil
	}
	json, err := d.cells.With(text)
	return []byte(json), err
}
