package notebook

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"
)

// isJSON also bounds the nesting, which gjson does not.
func isJSON(text string) bool { return json.Valid([]byte(text)) }

// With returns the notebook's JSON with the cells of text. Only what has changed is written anew: a cell whose
// source changes keeps its id, metadata and outputs. A text that is a notebook's JSON replaces the whole.
func (n *Notebook) With(text string) (string, error) {
	if isJSON(text) && (gjson.Get(text, "cells").IsArray() || gjson.Get(text, "nbformat").Exists()) {
		return text, nil
	}
	cells, err := split(text)
	if err != nil {
		return "", err
	}
	style, written := n.style(), make([]string, len(cells))
	for i, old := range n.originals(cells) {
		switch c := cells[i]; {
		case old == nil:
			written[i] = style.newCell(c, gjson.Get(n.json, "nbformat_minor").Int() >= 5)
		case old.source == c.source:
			written[i] = old.stored.Raw
		case old.gainsOutput(c.source):
			return "", fmt.Errorf("cell %d has its output in its source: leave out the lines that start with %q", i+1, OutputMark)
		default:
			source := gjson.Get(old.stored.Raw, "source")
			written[i] = replace(old.stored.Raw, source, style.source(c.source, source.Type == gjson.String))
		}
	}
	return replace(n.json, n.list, n.listOf(written, style)), nil
}

func replace(json string, value gjson.Result, raw string) string {
	return json[:value.Index] + raw + json[value.Index+len(value.Raw):]
}

// originals returns the cell that each of cells was, or nil. Sources count before numbers, since a writer who adds a cell may renumber the others.
func (n *Notebook) originals(cells []cell) []*cell {
	type identity struct {
		number       int
		kind, source string
	}
	found, taken := make([]*cell, len(cells)), map[*cell]bool{}
	for _, identify := range []func(cell) identity{
		func(c cell) identity { return identity{c.number, c.kind, c.source} },
		func(c cell) identity { return identity{min(c.number, 1), c.kind, c.source} },
		func(c cell) identity { return identity{c.number, c.kind, ""} },
	} {
		free := map[identity][]*cell{}
		for i, old := range n.cells {
			if !taken[&n.cells[i]] {
				free[identify(old)] = append(free[identify(old)], &n.cells[i])
			}
		}
		for i, c := range cells {
			if same := free[identify(c)]; found[i] == nil && len(same) > 0 {
				found[i], taken[same[0]], free[identify(c)] = same[0], true, same[1:]
			}
		}
	}
	return found
}

// listOf keeps the spacing between the cells while their number stays the same.
func (n *Notebook) listOf(cells []string, style style) string {
	if len(cells) != len(n.cells) {
		return style.block("[]", 1, cells)
	}
	var list strings.Builder
	at := n.list.Index
	for i, old := range n.cells {
		start := at + strings.IndexByte(n.json[at:], '{')
		list.WriteString(n.json[at:start] + cells[i])
		at = start + len(old.stored.Raw)
	}
	return list.String() + n.json[at:n.list.Index+len(n.list.Raw)]
}

// style is how a file lays out its JSON. Both are empty if it is on one line.
type style struct{ newline, indent string }

func (n *Notebook) style() style {
	inside := n.json[strings.IndexByte(n.json, '{')+1:]
	space := inside[:len(inside)-len(strings.TrimLeft(inside, " \t\r\n"))]
	if at := strings.LastIndexByte(space, '\n'); at > 0 && space[at-1] == '\r' {
		return style{"\r\n", space[at+1:]}
	} else if at >= 0 {
		return style{"\n", space[at+1:]}
	}
	return style{}
}

// block writes a list or an object that starts at a depth.
func (s style) block(brackets string, depth int, items []string) string {
	if len(items) == 0 {
		return brackets
	}
	outer := s.newline + strings.Repeat(s.indent, depth)
	return brackets[:1] + outer + s.indent + strings.Join(items, ","+outer+s.indent) + outer + brackets[1:]
}

func (s style) source(source string, asString bool) string {
	if asString {
		return quote(source)
	}
	var lines []string
	for line := range strings.Lines(source) {
		lines = append(lines, quote(line))
	}
	return s.block("[]", 3, lines)
}

// newCell has its keys in Jupyter's order.
func (s style) newCell(c cell, withID bool) string {
	var members []string
	add := func(wanted bool, key, value string) {
		if wanted {
			members = append(members, fmt.Sprintf("%q: %s", key, value))
		}
	}
	add(true, "cell_type", quote(c.kind))
	add(c.kind == "code", "execution_count", "null")
	add(withID, "id", quote(strings.ToLower(rand.Text()[:8])))
	add(true, "metadata", "{}")
	add(c.kind == "code", "outputs", "[]")
	add(true, "source", s.source(c.source, false))
	return s.block("{}", 2, members)
}

func quote(text string) string {
	var quoted strings.Builder
	encoder := json.NewEncoder(&quoted)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(text) // any string can be encoded
	return strings.TrimSuffix(quoted.String(), "\n")
}
