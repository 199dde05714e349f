// Package patch reads the patch format that GPT models are trained on. It touches no file.
package patch

import (
	"errors"
	"fmt"
	"strings"

	"github.com/zettcode/zettcode/internal/diff"
	"github.com/zettcode/zettcode/internal/plain"
)

// Grammar describes a patch in Lark's syntax. [Parse] accepts more.
const Grammar = `start: "*** Begin Patch" LF (add | delete | update)+ "*** End Patch" LF?
add: "*** Add File: " text LF ("+" text? LF)*
delete: "*** Delete File: " text LF
update: "*** Update File: " text LF ("*** Move to: " text LF)? line* ("*** End of File" LF)?
line: ("@@" | "@@ " text | ("+" | "-" | " ") text?) LF
text: /.+/
%import common.LF
`

const (
	beginPatch = "*** Begin Patch"
	endPatch   = "*** End Patch"
	moveTo     = "*** Move to:"
	endOfFile  = "*** End of File"
	noNewline  = `\ No newline`
)

// Op is what a patch does to a file. Its value starts the file's header.
type Op string

// The operations.
const (
	Add    Op = "*** Add File:"
	Delete Op = "*** Delete File:"
	Update Op = "*** Update File:"
)

// File is the part of a patch under one header.
type File struct {
	Op   Op
	Path string
	// Content is that of an added file.
	Content []byte
	// MoveTo and Hunks belong to an update, which has one or both.
	MoveTo string
	Hunks  []Hunk
}

// Hunk is a run of changed lines with their context. The lines have no endings.
type Hunk struct {
	// Anchors are lines that come before the hunk in the file, in this order.
	Anchors []string
	Lines   []diff.Line
	// AtEnd means that the hunk ends where the file does.
	AtEnd bool
}

// Without returns the text of all lines but those of one operation: without [diff.Add], the lines that the file must have.
func (h Hunk) Without(op diff.Op) (texts []string) {
	for _, line := range h.Lines {
		if line.Op != op {
			texts = append(texts, line.Text)
		}
	}
	return texts
}

// isDiffHeader reports whether the hunk is only the "--- a/path" and "+++ b/path" of a unified diff.
func (h Hunk) isDiffHeader() bool {
	if len(h.Lines) != 2 || h.Lines[0].Op != diff.Remove {
		return false
	}
	path, ok := strings.CutPrefix(h.Lines[0].Text, "-- a/")
	return ok && h.Lines[1] == diff.Line{Op: diff.Add, Text: "++ b/" + path}
}

// Parse returns the files of a patch in order. Its error names the line and the fix.
func Parse(text string) (files []File, err error) {
	lines, err := body(text)
	if err != nil {
		return nil, err
	}
	for i, line := range lines {
		switch file, isHeader := parseHeader(line, len(files) > 0 && files[len(files)-1].Op == Update); {
		case isHeader:
			files = append(files, file)
		case len(files) > 0:
			err = files[len(files)-1].parseLine(line, lines[i+1:])
		case strings.TrimSpace(line) != "":
			err = errNoHeader
		}
		if err != nil {
			return nil, fmt.Errorf("line %d of the patch, %q, %w", i+2, plain.Line(line, 80), err)
		}
	}
	if len(files) == 0 {
		return nil, errors.New("the patch names no file: " + headerHint)
	}
	for _, file := range files {
		if file.Op == Update && file.MoveTo == "" && len(file.Hunks) == 0 {
			return nil, fmt.Errorf("the patch has no lines for %s: give the lines to remove with - and those to add with +", file.Path)
		}
	}
	return files, nil
}

const headerHint = "start each file with " + string(Update) + " PATH, " + string(Add) + " PATH or " + string(Delete) + " PATH"

var errNoHeader = errors.New("is not a header: " + headerHint)

// body returns the lines between the patch's markers. A code fence or a here-document may surround those.
func body(text string) ([]string, error) {
	lines := strings.Split(strings.TrimSpace(plain.WithLF(text)), "\n")
	if first := lines[0]; len(lines) > 2 && (strings.HasPrefix(first, "```") || strings.Contains(first, "<<")) {
		lines = lines[1:]
		if strings.TrimSpace(lines[len(lines)-1]) != endPatch {
			lines = lines[:len(lines)-1]
		}
	}
	switch {
	case strings.TrimSpace(lines[0]) != beginPatch:
		return nil, errors.New("the patch must start with the line " + beginPatch + ", and end with " + endPatch + ". Between them, " + headerHint)
	case strings.TrimSpace(lines[len(lines)-1]) != endPatch: // It may have been cut short.
		return nil, errors.New("the patch must end with the line " + endPatch)
	}
	for lines[len(lines)-2] == endPatch { // Models sometimes repeat it.
		lines = lines[:len(lines)-1]
	}
	return lines[1 : len(lines)-1], nil
}

// parseHeader allows spaces before a header, except in an update, where they make it a line of context.
func parseHeader(line string, inUpdate bool) (File, bool) {
	if inUpdate && !strings.HasPrefix(line, "***") {
		return File{}, false
	}
	for _, op := range []Op{Add, Delete, Update} {
		if path, ok := strings.CutPrefix(strings.TrimSpace(line), string(op)); ok {
			return File{Op: op, Path: strings.TrimSpace(path)}, true
		}
	}
	return File{}, false
}

func (f *File) parseLine(line string, rest []string) error {
	switch marker := strings.TrimRight(line, " \t"); {
	case marker == beginPatch || marker == endPatch:
		return errors.New("is inside the patch: put all files between one " + beginPatch + " and one " + endPatch)
	case line == "" && onlySeparates(rest):
		return nil
	case f.Op == Update:
		return f.parseUpdate(line)
	case f.Op == Delete:
		return errors.New("follows " + string(Delete) + ", which takes no lines")
	case line == "" || line[0] == '+':
		f.Content = append(append(f.Content, strings.TrimPrefix(line, "+")...), '\n')
	case strings.HasPrefix(line, noNewline):
		f.Content = f.Content[:max(len(f.Content)-1, 0)]
	case marker != endOfFile:
		return errors.New("must start with +, as every line of an added file does")
	}
	return nil
}

// onlySeparates reports whether an empty line before these stands between two parts of the patch, and so is no text.
func onlySeparates(rest []string) bool {
	const longestGap = 8
	for _, line := range rest[:min(len(rest), longestGap)] {
		if line != "" {
			return strings.HasPrefix(line, "***") || strings.HasPrefix(line, "@@")
		}
	}
	return len(rest) <= longestGap
}

func (f *File) parseUpdate(line string) error {
	switch op := diff.Op((line + " ")[0]); {
	case strings.HasPrefix(line, moveTo):
		f.MoveTo = strings.TrimSpace(line[len(moveTo):])
		if f.MoveTo == "" {
			return errors.New("needs the file's new path")
		}
	case strings.HasPrefix(line, "@@"):
		f.parseAnchor(line)
	case strings.HasPrefix(line, endOfFile):
		f.lastHunk().AtEnd = true
	case op == diff.Keep || op == diff.Add || op == diff.Remove:
		hunk := f.lastHunk()
		hunk.Lines = append(hunk.Lines, diff.Line{Op: op, Text: line[min(len(line), 1):]})
	case op == '\t': // The space before an indent of tabs is easy to forget.
		hunk := f.lastHunk()
		hunk.Lines = append(hunk.Lines, diff.Line{Op: diff.Keep, Text: line})
	case !strings.HasPrefix(line, noNewline):
		return errors.New("must start with a space (context), - (remove), + (add) or @@")
	}
	return nil
}

// lastHunk starts the first one, which needs no @@.
func (f *File) lastHunk() *Hunk {
	if len(f.Hunks) == 0 {
		f.Hunks = []Hunk{{}}
	}
	return &f.Hunks[len(f.Hunks)-1]
}

func (f *File) parseAnchor(line string) {
	if last := f.lastHunk(); last.isDiffHeader() {
		last.Lines = nil
	} else if len(last.Lines) > 0 {
		f.Hunks = append(f.Hunks, Hunk{})
	}
	anchor := strings.TrimPrefix(line[len("@@"):], " ")
	// The line numbers of a unified diff are left out, since models miscount.
	if numbers, after, ok := strings.Cut(anchor, "@@"); ok && strings.Trim(numbers, "0123456789+-, ") == "" {
		anchor = strings.TrimPrefix(after, " ")
	}
	if hunk := f.lastHunk(); strings.TrimSpace(anchor) != "" {
		hunk.Anchors = append(hunk.Anchors, anchor)
	}
}
