package tomldoc

import (
	"bytes"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

// Set gives a key a value, in its present place or after its neighbours.
func (d *Document) Set(key string, value any) error {
	var line bytes.Buffer
	if err := toml.NewEncoder(&line).SetTablesInline(true).Encode(map[string]any{"v": value}); err != nil {
		return err
	}
	text := strings.TrimSpace(strings.TrimPrefix(line.String(), "v ="))
	if i := slices.IndexFunc(d.entries, func(e entry) bool { return e.key == key && !e.header }); i >= 0 {
		d.replace(d.entries[i].value, d.entries[i].end, text)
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
