package tools

import (
	"fmt"
	"io"
	"strings"

	"github.com/zettcode/zettcode/internal/notebook"
	"github.com/zettcode/zettcode/internal/plain"
)

const notebookNote = "[A notebook, shown as text that edits apply to. Lines with > are outputs, and no part of it. A line " + notebook.NewHeader + " (or markdown) starts a new cell.]\n"

// asCells returns the cells of a notebook as text. If source is no notebook after all, it returns its content and nil.
func asCells(source io.Reader) (io.Reader, *notebook.Notebook, error) {
	var json strings.Builder
	if _, err := io.Copy(&json, io.LimitReader(source, maxChangeBytes)); err != nil {
		return nil, nil, err
	}
	if cells := notebook.Parse(json.String()); cells != nil {
		return strings.NewReader(cells.Text()), cells, nil
	}
	return io.MultiReader(strings.NewReader(json.String()), source), nil, nil
}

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
	case !notebook.Named(d.resolved) || d.stored.mark != "":
	case d.text == "":
		d.cells = notebook.Parse(notebook.Empty)
	default:
		if d.cells = notebook.Parse(d.text); d.cells != nil {
			d.text = d.cells.Text()
		}
	}
}

// encode returns the bytes of the file for a new text. That of a notebook is its cells, or its whole JSON.
func (d *document) encode(text string) ([]byte, error) {
	if d.cells == nil {
		return d.stored.encode(text), nil
	}
	json, err := d.cells.With(text)
	return []byte(json), err
}
