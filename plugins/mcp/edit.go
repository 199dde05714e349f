package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/zettcode/zettcode/internal/filelock"
	"github.com/zettcode/zettcode/internal/plain"
	"github.com/zettcode/zettcode/internal/safefile"
)

// Add adds servers to a list, which it creates with mode 0600 if need be. Comments and all other text stay.
func Add(ctx context.Context, path string, servers ...Server) error {
	return edit(ctx, path, func(d document) (_ document, err error) {
		for _, server := range servers {
			if d, err = d.add(server); err != nil {
				break
			}
		}
		return d, err
	})
}

// Remove removes a server from a list. Comments outside its entry stay.
func Remove(ctx context.Context, path, name string) error {
	if !safefile.Exists(path) {
		return fmt.Errorf("%s: %w", path, Missing(name, nil))
	}
	return edit(ctx, path, func(d document) (_ document, err error) {
		entries, _ := d.entries()
		if _, listed := entries[name]; !listed {
			return d, Missing(name, slices.Sorted(maps.Keys(entries)))
		}
		// A name may be listed twice.
		for m, listed := entries[name]; listed && err == nil; m, listed = entries[name] {
			d, err = parseDocument(d.without(m))
			entries, _ = d.entries()
		}
		return d, err
	})
}

func edit(ctx context.Context, path string, change func(document) (document, error)) error {
	lock, err := filelock.Wait(ctx, path+".lock")
	if err != nil {
		return err
	}
	defer lock.Release()
	data, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	d, err := parseDocument(plain.Decode(data))
	if err == nil {
		d, err = change(d)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	if strings.HasPrefix(string(data), "\uFEFF") {
		d.text = "\uFEFF" + d.text
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return safefile.Write(path, []byte(d.text), 0o600)
}

func (d document) add(server Server) (_ document, err error) {
	if err := server.check(); err != nil {
		return d, fmt.Errorf("the server %s: %w", server.Name, err)
	}
	if strings.TrimSpace(d.bare) == "" {
		d, err = parseDocument(strings.TrimLeft(d.text+d.newline(), "\r\n") + "{}" + d.newline())
	}
	if err == nil && d.tables() == nil {
		d, err = parseDocument(d.with(d.root, "mcpServers", "{}"))
	}
	if err != nil {
		return d, err
	}
	entries, err := d.entries()
	if _, taken := entries[server.Name]; taken || err != nil {
		return d, cmp.Or(err, fmt.Errorf("it has a server %s already. Remove that first, or choose another name", server.Name))
	}
	tables := d.tables()
	return parseDocument(d.with(tables[len(tables)-1], server.Name, encode(server.entry(), d.indent())))
}

func encode[T Entry | string](value T, indent string) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", indent)
	_ = encoder.Encode(value) // it is only text and numbers
	return strings.TrimSpace(text.String())
}

// with returns the text with one more member at the end of an object.
func (d document) with(object gjson.Result, key, value string) string {
	closing, outer := object.Index+len(object.Raw)-1, d.margin(object.Index)
	head, inner := strings.TrimRight(d.text[:closing], " \t\r\n"), outer+d.indent()
	if all := members(object); len(all) > 0 {
		last := all[len(all)-1]
		if end := last.end(); d.commaAfter(end) < 0 {
			head = head[:end] + "," + head[end:]
		}
		if d.line(last.key.Index) > d.line(object.Index) {
			inner = d.margin(last.key.Index)
		}
	} else if comma := d.commaAfter(object.Index + 1); comma >= 0 { // It stayed when the last member was deleted by hand.
		head = head[:comma] + head[comma+1:]
	}
	added := strings.ReplaceAll("\n"+encode(key, "")+": "+value, "\n", d.newline()+inner)
	return head + added + d.newline() + outer + d.text[closing:]
}

// without returns the text without a member, and without the comma that it needed.
func (d document) without(m member) string {
	head, tail := d.text[:m.key.Index], d.text[m.end():]
	before := strings.TrimRight(d.bare[:m.key.Index], " \t\r\n")
	if comma := d.commaAfter(m.end()); comma >= 0 {
		tail = d.text[m.end():comma] + d.text[comma+1:]
	} else if strings.HasSuffix(before, ",") {
		head = head[:len(before)-1] + head[len(before):]
	}
	rest, after, _ := strings.Cut(tail, "\n")
	if trimmed := strings.TrimRight(head, " \t"); strings.HasSuffix(trimmed, "\n") && strings.TrimSpace(rest) == "" {
		return trimmed + after
	}
	return head + tail
}

func (m member) end() int { return m.value.Index + len(m.value.Raw) }

// commaAfter returns the offset of the comma that follows a value, also of a trailing one, or -1.
func (d document) commaAfter(end int) int {
	rest := strings.TrimLeft(d.text[end:], " \t\r\n")
	for strings.HasPrefix(rest, "/") {
		closer := "\n"
		if strings.HasPrefix(rest, "/*") {
			closer = "*/"
		}
		_, rest, _ = strings.Cut(rest[2:], closer)
		rest = strings.TrimLeft(rest, " \t\r\n")
	}
	if !strings.HasPrefix(rest, ",") {
		return -1
	}
	return len(d.text) - len(rest)
}

// margin returns the blanks that start the line of an offset.
func (d document) margin(offset int) string {
	line := d.text[strings.LastIndex(d.text[:offset], "\n")+1 : offset]
	return strings.TrimSuffix(line, strings.TrimLeft(line, " \t"))
}

// indent returns one level of the document's indentation.
func (d document) indent() (level string) {
	if top := members(d.root); len(top) > 0 {
		level = d.margin(top[0].key.Index)
	}
	return cmp.Or(level, "  ")
}

func (d document) newline() string {
	if strings.Contains(d.text, "\r\n") {
		return "\r\n"
	}
	return "\n"
}
