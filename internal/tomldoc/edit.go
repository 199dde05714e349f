package tomldoc

import (
	"bytes"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

// Set gives a key a value, in its present place or after its neighbours.
func (d *Document) Set(key string, value any) error {
	text, err := encode(value)
	if err != nil {
		return err
	}
	if old, found := d.find(key); found {
		d.replace(old.value, old.end, text)
		return nil
	}
	d.Delete(key)
	parent := parentOf(key)
	assignment := func(table string) string { return strings.TrimPrefix(key[len(table):], ".") + " = " + text }
	for _, e := range slices.Backward(d.entries) {
		switch {
		case e.inline && parentOf(e.key) == parent:
			d.replace(e.end, e.end, ", "+assignment(parent))
			return nil
		case e.key == parent && !e.header:
			d.replace(e.value, e.end, "{ "+assignment(parent)+" }")
			return nil
		case !e.inline && inTable(e.key, parent) && inTable(parent, e.table):
			d.insertLines(d.lineEnd(e.end), assignment(e.table))
			return nil
		}
	}
	if parent != "" {
		d.Append("[" + parent + "]\n" + assignment(parent))
	} else {
		d.insertLines(0, assignment(""))
	}
	return nil
}

func encode(value any) (string, error) {
	var line bytes.Buffer
	err := toml.NewEncoder(&line).SetTablesInline(true).Encode(map[string]any{"v": value})
	return strings.TrimSpace(strings.TrimPrefix(line.String(), "v =")), err
}

func (d *Document) find(key string) (entry, bool) {
	if i := slices.IndexFunc(d.entries, func(e entry) bool { return e.key == key && !e.header }); i >= 0 {
		return d.entries[i], true
	}
	return entry{}, false
}

// AppendItem adds a string to the end of an array of strings, which it makes if need be. Comments in the array stay.
func (d *Document) AppendItem(key, item string) error {
	text, err := encode(item)
	array, found := d.find(key)
	switch {
	case err != nil:
		return err
	case !found:
		return d.Set(key, []string{item})
	}
	var last *entry
	for _, e := range d.entries {
		if parentOf(e.key) == key {
			last = &e
		}
	}
	if last == nil {
		d.replace(array.value+1, array.value+1, text)
		return nil
	}
	indent, rest := d.text[d.lineStart(last.start):last.start], strings.TrimLeft(d.text[last.end:d.lineEnd(last.end)], " \t")
	if strings.TrimSpace(indent) != "" || d.lineEnd(last.end) >= array.end {
		d.replace(last.end, last.end, ", "+text)
		return nil
	}
	// The array has a line for each item.
	end := last.end
	d.insertLines(d.lineEnd(end), indent+text+",")
	if !strings.HasPrefix(rest, ",") {
		d.replace(end, end, ",")
	}
	return nil
}

// DeleteItem removes a string from its array, as in "list.2", and its line if nothing else is on it.
func (d *Document) DeleteItem(key string) {
	item, found := d.find(key)
	if !found {
		return
	}
	start, end := item.start, item.end
	if rest := strings.TrimLeft(d.text[end:], " \t\r\n"); strings.HasPrefix(rest, ",") {
		end = len(d.text) - len(strings.TrimLeft(rest[1:], " \t"))
	} else if before := strings.TrimRight(d.text[:start], " \t"); strings.HasSuffix(before, ",") {
		start = len(before) - 1
	}
	if strings.TrimSpace(d.text[d.lineStart(start):start]+d.text[end:d.lineEnd(end)]) == "" {
		start, end = d.lineStart(start), d.lineEnd(end)
	}
	d.replace(start, end, "")
}

// Delete removes the lines of a key and of all that lies below it. Comments on lines of their own stay.
func (d *Document) Delete(key string) {
	text := d.text
	for _, e := range slices.Backward(d.entries) {
		if inTable(e.key, key) && !e.inline {
			text = text[:d.lineStart(e.start)] + text[d.lineEnd(e.end):]
		}
	}
	*d = *Parse(text)
}

// Append adds a table at the end, after a blank line.
func (d *Document) Append(table string) {
	if d.text != "" && !strings.HasSuffix(d.text, "\n"+d.newline()) {
		table = "\n" + table
	}
	d.insertLines(len(d.text), strings.TrimSuffix(table, "\n"))
}

func (d *Document) insertLines(offset int, lines string) {
	if offset > 0 && d.text[offset-1] != '\n' {
		lines = "\n" + lines
	}
	d.replace(offset, offset, strings.ReplaceAll(lines+"\n", "\n", d.newline()))
}

func (d *Document) newline() string {
	if strings.Contains(d.text, "\r\n") {
		return "\r\n"
	}
	return "\n"
}

func (d *Document) replace(start, end int, text string) {
	*d = *Parse(d.text[:start] + text + d.text[end:])
}
