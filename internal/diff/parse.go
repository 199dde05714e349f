package diff

import (
	"strconv"
	"strings"
)

// File is the part of a unified diff that is about one file.
type File struct {
	// Path is empty if the diff has no "diff --git" line.
	Path             string
	Created, Deleted bool
	MovedFrom        string
	// Notes are the lines that belong to no hunk, such as [Binary].
	Notes []string
	Hunks []Hunk
	// Truncated means that the hunks end with [Cut].
	Truncated bool
	// Omitted counts the changed lines that a [Budget] or [CountCut] has left out.
	Omitted Counts
}

// Counts are numbers of changed lines.
type Counts struct{ Added, Removed int }

// Plus returns the sums.
func (c Counts) Plus(other Counts) Counts {
	return Counts{c.Added + other.Added, c.Removed + other.Removed}
}

// Binary is the note of a file that is not text. It lacks git's labels, which repeat the path.
const Binary = "Binary files differ"

const fileStart = "diff --git "

// Hunk is a run of changed lines with their context. Line numbers count from 1, and are 0 for an empty file.
type Hunk struct {
	OldStart, NewStart int
	Lines              []Line
}

// Line is one line of a hunk. Its text has the line ending that it has in the file.
type Line struct {
	Op   Op
	Text string
}

// Op is what a diff does to a line. Its value is the line's prefix.
type Op byte

// The operations.
const (
	Keep   Op = ' '
	Add    Op = '+'
	Remove Op = '-'
)

// Parse reads a unified diff for display, so it accepts any text and checks no line counts.
func Parse(unified string) (files []File) {
	for line := range strings.Lines(unified) {
		if labels, ok := strings.CutPrefix(line, fileStart); ok {
			files = append(files, File{Path: newPath(strings.TrimSuffix(labels, "\n"))})
			continue
		}
		if files == nil {
			files = []File{{}}
		}
		files[len(files)-1].parseLine(line)
	}
	return files
}

// newPath reads `a/PATH b/PATH`. The labels are equally long, so the path may hold spaces.
func newPath(labels string) string {
	return strings.TrimPrefix(unquote(labels[min(len(labels)/2+1, len(labels)):]), "b/")
}

// Header returns the lines that start the file's part of a diff, as [Parse] reads them.
func (f File) Header() string {
	header := fileStart + Quote("a/"+f.Path) + " " + Quote("b/"+f.Path) + "\n"
	switch {
	case f.Created:
		header += "new file\n"
	case f.Deleted:
		header += "deleted file\n"
	case f.MovedFrom != "":
		header += "rename from " + Quote(f.MovedFrom) + "\n"
	}
	return header
}

// Quote keeps an odd name on one line.
func Quote(name string) string {
	if quoted := strconv.Quote(name); len(quoted) != len(name)+2 {
		return quoted
	}
	return name
}

func unquote(name string) string {
	if unquoted, err := strconv.Unquote(name); err == nil && name[0] == '"' {
		return unquoted
	}
	return name
}

// Fate says what became of the file itself, or nothing if it only changed.
func (f File) Fate() string {
	switch {
	case f.Created:
		return "new"
	case f.Deleted:
		return "deleted"
	case f.MovedFrom != "":
		return "moved from " + f.MovedFrom
	}
	return ""
}

func (f *File) parseLine(line string) {
	var hunk *Hunk
	if len(f.Hunks) > 0 {
		hunk = &f.Hunks[len(f.Hunks)-1]
	}
	omitted, isOmission := parseOmitted(line)
	switch op, text := Op(line[0]), strings.TrimRight(line, "\r\n"); {
	case strings.HasPrefix(line, "@@ -"):
		_, added, _ := strings.Cut(line, " +")
		f.Hunks = append(f.Hunks, Hunk{OldStart: leadingNumber(line[len("@@ -"):]), NewStart: leadingNumber(added)})
	case hunk != nil && (op == Keep || op == Add || op == Remove):
		hunk.Lines = append(hunk.Lines, Line{op, line[1:]})
	case hunk != nil && len(hunk.Lines) > 0 && strings.HasPrefix(line, `\ No newline`):
		last := &hunk.Lines[len(hunk.Lines)-1]
		last.Text = strings.TrimSuffix(last.Text, "\n")
	case line == Cut:
		f.Truncated = true
	case isOmission:
		f.Omitted = f.Omitted.Plus(omitted)
	case strings.HasPrefix(line, "index "), strings.HasPrefix(line, "similarity index "):
	case strings.HasPrefix(line, "rename to "):
		f.Path = unquote(text[len("rename to "):])
	case strings.HasPrefix(line, "Binary files "):
		f.Notes = append(f.Notes, Binary)
	case strings.HasPrefix(line, "new file"):
		f.Created = true
	case strings.HasPrefix(line, "deleted file"):
		f.Deleted = true
	case strings.HasPrefix(line, "rename from "):
		f.MovedFrom = unquote(text[len("rename from "):])
	case text != "" && op != Add && op != Remove: // which leaves out the "---" and "+++" labels
		f.Notes = append(f.Notes, text)
	}
}

// Counts returns the numbers of changed lines, with those that are omitted.
func (f File) Counts() Counts { return f.Omitted.Plus(Counts{f.Count(Add), f.Count(Remove)}) }

// Total returns the numbers of changed lines in all files of a diff.
func Total(unified string) (total Counts) {
	for _, file := range Parse(unified) {
		total = total.Plus(file.Counts())
	}
	return total
}

func leadingNumber(s string) int {
	n, _ := strconv.Atoi(s[:len(s)-len(strings.TrimLeft(s, "0123456789"))])
	return n
}

// Count returns the number of lines with the operation.
func (f File) Count(op Op) (n int) {
	for _, hunk := range f.Hunks {
		for _, line := range hunk.Lines {
			if line.Op == op {
				n++
			}
		}
	}
	return n
}

// Texts returns the hunk's lines before and after the change.
func (h Hunk) Texts() (before, after string) {
	var old, changed strings.Builder
	for _, line := range h.Lines {
		if line.Op != Add {
			old.WriteString(line.Text)
		}
		if line.Op != Remove {
			changed.WriteString(line.Text)
		}
	}
	return old.String(), changed.String()
}
