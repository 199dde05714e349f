package tools

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/zettcode/zettcode/internal/bash"
	"github.com/zettcode/zettcode/internal/excerpt"
	"github.com/zettcode/zettcode/internal/plain"
	"github.com/zettcode/zettcode/sandbox"
)

// excerptBytes bounds what is shown of a log. With its notes, that stays under 16,000.
const excerptBytes = 15_000

// longOutput is a command's output that may have to be cut. It holds no secret.
type longOutput struct {
	// open reads it from its start. start and end are its ends, and may overlap.
	open       func() io.Reader
	start, end string
	// save returns a sentence that names its file, in which skipped lines come before it.
	save    func() string
	skipped int
}

// shellOutput takes a process's new output, as much of it as the model needs.
func (e *Env) shellOutput(process *sandbox.Process) string {
	status, done := process.Status()
	output := process.Take()
	e.Secrets.Files().RefreshFor(e.Workspace, process.Script(), output.Text+"\n"+output.End)
	if done && e.isStale(output) && e.redactFile(output.File) != nil {
		_ = os.Remove(output.File)
		output.File = ""
	}
	if !done {
		output.Text, output.End = e.Secrets.RedactUnfinished(output.Text), e.Secrets.RedactUnfinished(output.End)
	}
	switch {
	case output.End != "":
		return e.savedOutput(process, output, done)
	case strings.TrimSpace(output.Text) == "":
		return ""
	case len(output.Text) <= excerptBytes && !tooLong(output.Text):
		return output.Text
	}
	text := e.Secrets.Clean(output.Text)
	long := longOutput{open: func() io.Reader { return strings.NewReader(text) }, start: text, end: text, save: func() string { return e.spill(text) }}
	log := excerpt.Survey(long.open())
	some, only := printsText(process.Script())
	if len(text) <= pageBytes && log.Lines <= pageLines && (only || !log.IsProgress() && (some || status.Code == 0)) {
		return text
	}
	return long.cut(log, only)
}

// isStale reports whether secrets have become known since an output's file was begun.
func (e *Env) isStale(output sandbox.Output) bool {
	return output.File != "" && e.Secrets.Len() > output.Redacted
}

// savedOutput cuts output that was too long to hold.
func (e *Env) savedOutput(process *sandbox.Process, output sandbox.Output, done bool) string {
	long := longOutput{start: e.beforeCut(output.Text), end: e.afterCut(output.End), skipped: output.Skipped}
	file, err := os.Open(output.File)
	if err != nil {
		return long.page("The whole output could not be saved.")
	}
	defer file.Close()
	// The file lacks a line that is still open, and all that came past its limit.
	saved, missing := "Use read_file or grep on the whole output, in "+output.File, ""
	size := output.Saved
	if !done {
		missing = long.end[strings.LastIndexByte(long.end, '\n')+1:]
	} else if info, err := file.Stat(); err == nil {
		size = info.Size()
	}
	if output.Capped {
		saved = fmt.Sprintf("Of %d MB, only the end and the first %d MB were kept. Use read_file or grep on those, in %s", output.Size>>20, output.Saved>>20, output.File)
		missing = "\n" + tail(long.end, pageBytes, pageLines)
	}
	long.save = func() string { return saved }
	long.open = func() io.Reader {
		var text io.Reader = io.NewSectionReader(file, 0, size)
		if !done && e.isStale(output) {
			text = e.redacting(text)
		}
		return io.MultiReader(excerpt.Skip(text, output.Skipped), strings.NewReader(missing))
	}
	_, only := printsText(process.Script())
	return long.cut(excerpt.Survey(long.open()), only)
}

// cut returns the first page of text that the model asked to read, and of a log what matters.
func (o longOutput) cut(log *excerpt.Log, toRead bool) string {
	if toRead && !log.IsRepetitive() {
		return o.page(o.save())
	}
	return fmt.Sprintf("%s[Long output: these are its ends, failures and unusual lines. %s]\n", log.Excerpt(o.open(), excerptBytes, o.skipped), o.save())
}

func (o longOutput) page(saved string) string {
	const endBytes, endLines = 1000, 10
	start := head(o.start, pageBytes-endBytes, pageLines-endLines)
	return fmt.Sprintf("%s\n[… cut here, from line %d. %s]\n%s", strings.TrimSuffix(start, "\n"),
		o.skipped+strings.Count(start, "\n")+1, saved, tail(o.end, endBytes, endLines))
}

// printsText reports whether some of a script's commands, and whether all that print much, show text that was asked for.
func printsText(script string) (some, only bool) {
	const (
		printers = "cat bat nl head tail sed awk grep egrep rg ag diff jq yq find fd ls tree man curl gh"
		silent   = "cd echo printf pwd true wc sort uniq cut tr column xargs"
		viewers  = "diff log show blame grep ls-files status doc"
	)
	only = true
	for _, command := range bash.Parse(script).Commands {
		program := command.Program()
		views := plain.Listed("git hg jj svn go", program) && slices.ContainsFunc(command.Words, func(word bash.Word) bool { return plain.Listed(viewers, word.Text) })
		switch {
		case views, plain.Listed(printers, program):
			// A bare cat only passes text on.
			some = some || len(command.Words) > 1
		case program != "" && !plain.Listed(silent, program):
			only = false
		}
	}
	return some, some && only
}

// beforeCut hides the keys in text whose end was cut off, and drops the edge, where part of one may stand.
func (e *Env) beforeCut(text string) string {
	text = e.Secrets.Clean(text)
	return plain.Head(text, len(text)-e.Secrets.Longest())
}

// afterCut does the same for text whose start was cut off.
func (e *Env) afterCut(text string) string {
	text = e.Secrets.Clean(text)
	return plain.Tail(text, len(text)-e.Secrets.Longest())
}
