package tools

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/zettcode/zettcode/internal/plain"
	"github.com/zettcode/zettcode/messages"
)

const (
	// maxBytes and maxLines bound a result.
	maxBytes = 50 << 10
	maxLines = 2000
	// pageBytes and pageLines leave room for notes within that bound.
	pageBytes = 48_000
	pageLines = maxLines - 10

	maxSpillBytes = 16 << 20
)

// Execute runs the call and makes its result fit for a conversation: valid text that is never
// empty, holds no secret and is bounded. An error becomes a result with IsError.
func (c Call) Execute(ctx context.Context, env *Env) Result {
	env.Secrets.Files().Refresh(env.Workspace)
	result, err := c.Run(ctx, env)
	env.Secrets.Files().Refresh()
	if err != nil {
		reason := env.explainFailure(ctx, err)
		if ctx.Err() != nil && errors.Is(err, ctx.Err()) {
			reason = "Cancelled before it finished."
		}
		result.IsError = true
		result.Text = strings.TrimLeft(result.Text+"\n"+reason, "\n")
	}
	if strings.TrimSpace(result.Text) == "" {
		result.Text = "(no output)"
	}
	result.Text = env.bound(env.Secrets.Clean(result.Text))
	result.Display = env.CleanDisplay(result.Display)
	return result
}

// CleanDisplay hides the secrets in a display, and cuts its diff. [Call.Execute] does so for every result.
func (e *Env) CleanDisplay(display messages.Display) messages.Display {
	display = e.Secrets.CleanDisplay(display)
	if tooLong(display.Diff) {
		display.Diff = cutDiff(display.Diff, pageBytes, pageLines)
	}
	return display
}

func tooLong(text string) bool { return len(text) > maxBytes || plain.CountLines(text) > maxLines }

// bound keeps the head and tail of a long text, and saves the whole for the model to read.
func (e *Env) bound(text string) string {
	if !tooLong(text) {
		return text
	}
	start, end := head(text, pageBytes/2, pageLines/2), tail(text, pageBytes/2, pageLines/2)
	cut := text[len(start) : len(text)-len(end)]
	return fmt.Sprintf("%s\n[… %s (%d bytes) cut here, from line %d. %s]\n%s", strings.TrimSuffix(start, "\n"),
		plain.Count(plain.CountLines(cut), "line"), len(cut), strings.Count(start, "\n")+1, e.spill(text), end)
}

// spill saves text and says where.
func (e *Env) spill(text string) string {
	const failed = "The whole text could not be saved."
	if e.Spill == "" || os.MkdirAll(e.Spill, 0o700) != nil {
		return failed
	}
	file, err := os.CreateTemp(e.Spill, "output-*.txt")
	if err != nil {
		return failed
	}
	_, err = file.WriteString(plain.Head(text, maxSpillBytes))
	if errors.Join(err, file.Close()) != nil {
		_ = os.Remove(file.Name())
		return failed
	}
	if len(text) > maxSpillBytes {
		return fmt.Sprintf("Use read_file or grep on the first %d MB, in %s", maxSpillBytes>>20, file.Name())
	}
	return "Use read_file or grep on the whole text, in " + file.Name()
}

// head returns the start of text within both limits. It ends with a whole line unless that wastes half the room.
func head(text string, size, lines int) string {
	text = plain.Head(text, size)
	end := 0
	for ; lines > 0; lines-- {
		next := strings.IndexByte(text[end:], '\n')
		if next < 0 {
			break
		}
		end += next + 1
	}
	if lines > 0 && end < size/2 {
		return text
	}
	return text[:end]
}

// tail is to the end of text what head is to its start.
func tail(text string, size, lines int) string {
	text = plain.Tail(text, size)
	start := len(text)
	for ; lines > 0 && start > 0; lines-- {
		previous := strings.LastIndexByte(text[:start-1], '\n')
		if previous < 0 {
			break
		}
		start = previous + 1
	}
	if lines > 0 && len(text)-start < size/2 {
		return text
	}
	return text[start:]
}
