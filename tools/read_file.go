package tools

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"github.com/zettcode/zettcode/internal/notebook"
	"github.com/zettcode/zettcode/internal/plain"
	"github.com/zettcode/zettcode/internal/secrets"
	"github.com/zettcode/zettcode/internal/textfile"
	"github.com/zettcode/zettcode/messages"
)

type readFileArgs struct {
	Path      string `json:"path"`
	StartLine int    `json:"start_line,omitempty" jsonschema_description:"From 1. Negative counts from the end."`
	LineCount int    `json:"line_count,omitempty" jsonschema_description:"Default: as many as fit"`
}

// ReadFile returns the tool that shows the lines of a file or the entries of a directory.
func ReadFile() Tool {
	const description = "Read a text file, or list a directory. Each line comes after its number and a tab, which are not part of the file. " +
		"A long file comes in pages. Paths in all tools are relative to the workspace, or absolute."
	return Define("read_file", description, Reads, func(workspace string, args readFileArgs) (Call, error) {
		if args.LineCount < 0 {
			return Call{}, errors.New("line_count is negative: leave it out to read as much as fits")
		}
		return fileCall(workspace, args.Path, messages.Action{Doing: "Reading", Done: "Read"}, args.run)
	}).With(Traits{Kind: messages.ToolRead, Portable: true})
}

func (args readFileArgs) run(ctx context.Context, env *Env, p toolPath) (Result, error) {
	file, err := p.open()
	if errors.Is(err, errDirectory) {
		return listDirectory(p)
	} else if err != nil {
		return Result{}, err
	}
	defer file.Close()
	defer context.AfterFunc(ctx, func() { _ = file.Close() })() // which stops any read
	env.Secrets.Files().Add(p.path)
	if file.resolved != p.path {
		env.Secrets.Files().Add(file.resolved)
	}
	result, err := args.read(env, p.name, file)
	if err != nil {
		return Result{}, cmp.Or(ctx.Err(), p.explain(err))
	}
	return result, nil
}

func (args readFileArgs) read(env *Env, name string, file openFile) (Result, error) {
	first, err := args.firstLine(name, file)
	if err != nil {
		return Result{}, err
	}
	// A file that can be overwritten is read to its end, to know its content again and to count its lines.
	source, sum, whole := io.Reader(file), sha256.New(), file.size <= textfile.MaxBytes
	if whole {
		source = io.TeeReader(file, sum)
	}
	source, cells, err := file.text(source)
	if err != nil {
		return Result{}, err
	}
	lines, err := textfile.NewLineReader(name, io.TeeReader(source, &secrets.KeyFinder{Set: env.Secrets}), file.size)
	if err != nil {
		return Result{}, err
	}
	lines.Skip(first - 1)
	shown := readPage(env, lines, min(cmp.Or(args.LineCount, pageLines), pageLines), cells)
	if whole {
		lines.SkipAll()
	}
	ended := !lines.More()
	switch {
	case lines.Err != nil:
		return Result{}, lines.Err
	case shown.count == 0 && first > 1:
		return Result{}, fmt.Errorf("start_line %d is past the end: %s has %s", first, name, plain.Count(lines.Count, "line"))
	}
	result := Result{
		Text:    shown.text.String() + shown.footer(first, lines.Count, ended),
		Display: messages.Display{Summary: plain.Count(shown.count, "line")},
	}
	if whole {
		if stamp := stampOf(file.resolved, [sha256.Size]byte(sum.Sum(nil))); env.Seen.show(stamp, shown.uncut) > lines.Count {
			result.Seen = env.Seen.record(stamp)
		}
	}
	return result, nil
}

// firstLine counts the file's lines if the start is given from its end.
func (args readFileArgs) firstLine(name string, file openFile) (int, error) {
	if args.StartLine >= 0 {
		return max(args.StartLine, 1), nil
	}
	source, _, err := file.text(io.NewSectionReader(file, 0, file.size))
	if err != nil {
		return 0, err
	}
	lines, err := textfile.NewLineReader(name, source, file.size)
	if err != nil {
		return 0, err
	}
	lines.SkipAll()
	return max(lines.Count+1+args.StartLine, 1), lines.Err
}

// text returns the file's content as the model sees it, and the notebook if it is one.
func (f openFile) text(content io.Reader) (io.Reader, *notebook.Notebook, error) {
	if !notebook.Named(f.resolved) || f.size > textfile.MaxBytes {
		return content, nil, nil
	}
	return notebook.Read(content, textfile.MaxBytes)
}

// page is the part of a file that one call shows.
type page struct {
	text  strings.Builder
	count int
	// uncut are the numbers of the lines that are shown in full.
	uncut []span
	// cut means that a line is not, but more of it could be.
	cut bool
	// garbled is the first line that is not UTF-8.
	garbled    string
	isNotebook bool
}

// readPage shows the outputs of cells, which may be nil, below their source.
func readPage(env *Env, lines *textfile.LineReader, count int, cells *notebook.Notebook) *page {
	lineBytes := 4000
	if count == 1 {
		lineBytes = pageBytes - 100
	}
	p, room := &page{isNotebook: cells != nil}, pageLines
	var outputs map[int]string
	if cells != nil {
		outputs = cells.Outputs()
	}
	for p.count < count && lines.More() {
		line, length := lines.Next(lineBytes + secrets.CutMargin)
		if p.garbled == "" && len(line) == length && !utf8.ValidString(line) {
			p.garbled = line
		}
		line = env.Secrets.Clean(line)
		cut := length > lineBytes+secrets.CutMargin || len(line) > lineBytes
		if cut {
			line = fmt.Sprintf("%s… [line cut: %d bytes in all]", plain.Head(line, lineBytes), length)
		}
		line = fmt.Sprintf("%d\t%s\n", lines.Count, line)
		if output := outputs[lines.Count]; output != "" && len(line) < pageBytes/2 {
			line += quoteOutput(env, output)
		}
		room -= strings.Count(line, "\n")
		if p.text.Len()+len(line) > pageBytes || room < 0 {
			break
		}
		p.text.WriteString(line)
		p.count++
		switch last := len(p.uncut) - 1; {
		case cut:
			p.cut = count > 1
		case last >= 0 && p.uncut[last].end == lines.Count:
			p.uncut[last].end++
		default:
			p.uncut = append(p.uncut, span{lines.Count, lines.Count + 1})
		}
	}
	return p
}

// footer says how to read on. counted is the file's number of lines if it has ended.
func (p *page) footer(first, counted int, ended bool) string {
	var note string
	switch last := first + p.count - 1; {
	case p.count == 0 && p.isNotebook:
		return "(The notebook has no cells. To add some, use write_file, and start each with the line " + notebook.NewHeader + ")"
	case p.count == 0:
		return "(The file is empty.)"
	case !ended:
		note = fmt.Sprintf("[Lines %d-%d of a very large file. Read on with start_line=%d, or use grep.]\n", first, last, last+1)
	case last < counted:
		note = fmt.Sprintf("[Lines %d-%d of %d. Read on with start_line=%d.]\n", first, last, counted, last+1)
	}
	if p.cut {
		note += "[To see more of a cut line, read it alone with line_count=1.]\n"
	}
	if p.garbled != "" {
		note += encodingNote(p.garbled)
	}
	if p.isNotebook {
		note += notebookNote
	}
	return note
}

// encodingNote guesses from a line: the letters of Western languages mostly stand alone among those of ASCII.
func encodingNote(line string) string {
	alone, paired := 0, 0
	for i := range len(line) {
		if line[i] >= utf8.RuneSelf && i+1 < len(line) && line[i+1] >= utf8.RuneSelf {
			paired++
		} else if line[i] >= utf8.RuneSelf {
			alone++
		}
	}
	guess := "probably Latin-1 or Windows-1252"
	if paired >= alone {
		guess = "perhaps GBK, Shift JIS or Windows-1251"
	}
	return "[The file is not UTF-8 (" + guess + "). \uFFFD stands for its other bytes, which edits keep: match the text around them. iconv can show them.]\n"
}

func listDirectory(p toolPath) (Result, error) {
	const limit = 500
	entries, err := os.ReadDir(p.path)
	if err != nil {
		return Result{}, p.explain(err)
	}
	lines := []string{fmt.Sprintf("%s is a directory with %s.", p.name, plain.Count(len(entries), "item"))}
	for _, entry := range entries[:min(len(entries), limit)] {
		name := entry.Name()
		if entry.IsDir() {
			name += "/"
		}
		lines = append(lines, name)
	}
	if len(entries) > limit {
		lines = append(lines, fmt.Sprintf("[The first %d are shown. Use glob to find others.]", limit))
	}
	return Result{Text: strings.Join(lines, "\n"), Display: messages.Display{Summary: plain.Count(len(entries), "item")}}, nil
}
