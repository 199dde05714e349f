// Package notebook shows a Jupyter notebook as text, and writes changes to that text back into its JSON.
package notebook

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
)

// Notebook is a file in the format nbformat 4.
type Notebook struct {
	json  string
	list  gjson.Result
	cells []cell
}

type cell struct {
	// number counts from 1. It is 0 for a cell that the text adds without one.
	number       int
	kind, source string
	stored       gjson.Result
}

// Empty is a notebook without cells, as Jupyter writes it.
const Empty = "{\n \"cells\": [],\n \"metadata\": {},\n \"nbformat\": 4,\n \"nbformat_minor\": 5\n}\n"

// Named reports whether a path is that of a notebook.
func Named(path string) bool { return strings.EqualFold(filepath.Ext(path), ".ipynb") }

// Parse returns nil unless json is a notebook whose text tells its cells apart.
func Parse(json string) *Notebook {
	if !isJSON(json) {
		return nil
	}
	n := &Notebook{json: json, list: gjson.Get(json, "cells")}
	if !n.list.IsArray() || gjson.Get(json, "nbformat").Int() != 4 {
		return nil
	}
	for _, stored := range n.list.Array() {
		source := stored.Get("source")
		c := cell{len(n.cells) + 1, stored.Get("cell_type").Str, joined(source), stored}
		if !source.Exists() || !isKind(c.kind) || slices.ContainsFunc(strings.Split(c.source, "\n"), isHeader) {
			return nil
		}
		n.cells = append(n.cells, c)
	}
	return n
}

func isKind(kind string) bool { return kind == "code" || kind == "markdown" || kind == "raw" }

// joined returns a text that is stored as one string or as a list of them.
func joined(value gjson.Result) string {
	var text strings.Builder
	for _, line := range value.Array() {
		text.WriteString(line.Str)
	}
	return text.String()
}

// Text returns the source of each cell below a header.
func (n *Notebook) Text() string {
	var text strings.Builder
	for _, c := range n.cells {
		fmt.Fprintf(&text, "%s %d: %s]\n", headerStart, c.number, c.kind)
		if c.source != "" {
			text.WriteString(c.source + "\n")
		}
	}
	return text.String()
}

const (
	headerStart = "# %% [cell"
	// NewHeader starts a cell that is added.
	NewHeader = headerStart + ": code]"
)

func isHeader(line string) bool { return strings.HasPrefix(line, headerStart) }

// split is the reverse of [Notebook.Text].
func split(text string) (cells []cell, err error) {
	sourceStart, offset := 0, 0
	for line := range strings.Lines(text) {
		offset += len(line)
		if !isHeader(line) {
			if len(cells) == 0 {
				return nil, errors.New("each cell of a notebook, also the first, must start with a line such as " + NewHeader + ", unless the text is a notebook's valid JSON")
			}
			cells[len(cells)-1].source = strings.TrimSuffix(text[sourceStart:offset], "\n")
			continue
		}
		number, kind, _ := strings.Cut(strings.TrimSpace(line[len(headerStart):]), ":")
		kind, closed := strings.CutSuffix(strings.TrimSpace(kind), "]")
		if !closed || !isKind(kind) {
			return nil, errors.New("a cell's header must be a line of its own such as " + NewHeader + ", with code, markdown or raw")
		}
		c := cell{kind: kind}
		c.number, _ = strconv.Atoi(number)
		cells, sourceStart = append(cells, c), offset
	}
	return cells, nil
}

// Read returns the cells of a notebook as text. If source is no notebook after all, it returns its content and nil.
func Read(source io.Reader, limit int64) (io.Reader, *Notebook, error) {
	var json strings.Builder
	if _, err := io.Copy(&json, io.LimitReader(source, limit)); err != nil {
		return nil, nil, err
	}
	if cells := Parse(json.String()); cells != nil {
		return strings.NewReader(cells.Text()), cells, nil
	}
	return io.MultiReader(strings.NewReader(json.String()), source), nil, nil
}
