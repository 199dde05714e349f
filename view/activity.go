package view

import (
	"fmt"
	"slices"
	"time"

	"github.com/zettcode/zettcode/internal/plain"
	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/view/internal/text"
	"github.com/zettcode/zettcode/view/internal/theme"
	"github.com/zettcode/zettcode/view/internal/transcript"
)

var tips = [...]string{
	"type and press Enter to steer without stopping the run",
	"/btw asks a side question that stays out of the conversation",
	"@ finds a file, and ! runs a command of your own",
	"Ctrl-T opens the latest thinking, Ctrl-O the latest output",
	"drag over any text to copy it",
	"/context shows what fills the model's window",
	"Ctrl-R searches your earlier prompts",
	"Ctrl-G opens the draft in your editor",
	"/undo takes the last turn back, and /diff shows what it changed",
	"/plan has the model plan before it changes anything",
	"/fork tries another way and keeps this one",
}

const tipTime = 12 * time.Second

// activity is the rows between the transcript and the draft: the waiting row, the todos, and what is queued.
func (a *app) activity(width, room int, roomy bool) []text.Line {
	var lines []text.Line
	if roomy {
		lines = append(lines, nil)
	}
	if a.shown().run != nil {
		lines = append(lines, a.waitingRow(width))
	} else if c := a.subagent; c != nil && c.replays > 0 && c.runs == 0 && !c.ended {
		lines = append(lines, text.Muted.Line("◌ Waiting for its turn").Fit(width))
	}
	if line := progress(a.shown().todos); line != nil {
		lines = append(lines, line.Fit(width))
	}
	var queued []text.Line
	for _, message := range a.shown().steering {
		kind := text.Accent.Span("↳ steering  ")
		if message.From != nil {
			kind = text.Fg(theme.Link).Span("↳ from @" + message.From.Handle + "  ")
		}
		queued = append(queued, text.Line{kind, text.Plain.Span(plain.Line(transcript.PromptText(message), 4*width))}.Fit(width))
	}
	for _, question := range a.shown().asides {
		queued = append(queued, text.Line{text.Fg(theme.Secondary).Span("↳ btw  "), text.Plain.Span(plain.Line(question, 4*width))}.Fit(width))
	}
	if fit := max(room-len(lines), 1); len(queued) > fit {
		queued = append(queued[:fit-1], text.Accent.Line(fmt.Sprintf("↳ %d more waiting", len(queued)-fit+1)))
	}
	lines = append(lines, queued...)
	return lines[:min(len(lines), room)]
}

func (a *app) spinner() text.Span {
	fade := [...]uint8{0, 30, 90, 160, 210, 160, 90, 30}
	return text.Style{Fg: theme.Accent, Toward: theme.Border, Mix: fade[a.tick()%len(fade)]}.Span("✦ ")
}

func (a *app) waitingRow(width int) text.Line {
	run := a.shown().run
	line, elapsed := text.Line{a.spinner()}, time.Since(run.started)
	if wait := time.Until(run.retryAt); wait > 0 {
		countdown := fmt.Sprintf("Retrying in %s (%d of %d)", wait.Truncate(time.Second)+time.Second, run.retry.Attempt, run.retry.MaxAttempts)
		return append(line, text.Fg(theme.Warning).Span(countdown), text.Muted.Span("  "+plain.Line(run.retry.Reason, 4*width))).Fit(width)
	}
	if a.waiting() {
		return append(line, text.Fg(theme.Warning).Span("Waiting for you")).Fit(width)
	}
	// A highlight moves through the word.
	word := []rune(run.doing + "…")
	for i, letter := range word {
		distance := min(max(a.tick()%(len(word)+8)-3-i, i+3-a.tick()%(len(word)+8)), 3)
		line = append(line, text.Style{Fg: theme.Accent, Toward: theme.Secondary, Mix: uint8(255 - 85*distance)}.Span(string(letter)))
	}
	line = append(line, text.Muted.Span(" "+elapsed.Truncate(time.Second).String()))
	tip := text.Muted.Line("Tip: " + tips[(a.shown().runs-1+int(elapsed/tipTime))%len(tips)])
	if a.settings.Transcript.Tips && line.Width()+tip.Width()+3 <= width {
		return text.Spread(line, tip, width)
	}
	return line.Fit(width)
}

// progress sums up a todo list that is not done yet.
func progress(todos []messages.Todo) text.Line {
	open := slices.DeleteFunc(slices.Clone(todos), func(todo messages.Todo) bool { return todo.Status == messages.TodoCompleted })
	if len(open) == 0 {
		return nil
	}
	current := max(slices.IndexFunc(open, func(todo messages.Todo) bool { return todo.Status == messages.TodoInProgress }), 0)
	done := len(todos) - len(open)
	line := append(text.Muted.Line("  todos "), bar(share(done, len(todos)), 10, theme.Success)...)
	return append(line, text.Muted.Span(fmt.Sprintf(" %d/%d  ", done, len(todos))), text.Plain.Span(plain.Line(open[current].Content, 400)))
}
