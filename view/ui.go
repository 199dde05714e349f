package view

import (
	"context"

	"github.com/zettcode/zettcode/config"
	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/view/internal/panel"
	"github.com/zettcode/zettcode/view/internal/text"
)

// ui is all that a feature may ask of the screen.
type ui interface {
	runner
	panelHost
	// notice and report add a line to the transcript. A nil error adds none.
	notice(format string, values ...any)
	report(err error)
	// flash shows a note in the status line for a moment.
	flash(note string)
}

// uiParts makes a [ui] of the parts that have its methods.
type uiParts struct {
	*loop
	*panels
	*chat
	*statusLine
}

// runner keeps slow work off the loop.
type runner interface {
	// background runs work in a goroutine, and then the function that it returns on the loop, unless it was cancelled.
	background(work func(context.Context) (then func())) context.CancelFunc
}

// panelHost is the part of [panels] that features use.
type panelHost interface {
	openPanel(panel.Panel)
	closePanel(panel.Panel)
	closePanels()
	offer(panel.Panel)
	suggest(panel.Panel)
	withdrawOffer()
}

// draftRestorer takes back what has left the draft.
type draftRestorer interface {
	restore(...*messages.Message)
	restoreRefused(line messages.Part, refusal error)
}

// fetch gives the outcome of slow work to the loop.
func fetch[T any](r runner, work func(context.Context) (T, error), then func(T, error)) context.CancelFunc {
	return r.background(func(ctx context.Context) func() {
		value, err := work(ctx)
		return func() { then(value, err) }
	})
}

// load is [fetch] for work whose failure is only reported.
func load[T any](ui ui, work func(context.Context) (T, error), then func(T)) context.CancelFunc {
	return fetch(ui, work, func(value T, err error) {
		ui.report(err)
		if err == nil {
			then(value)
		}
	})
}

// do is [load] for work without a value.
func do(ui ui, work func(context.Context) error, then func()) {
	load(ui, func(ctx context.Context) (bool, error) { return true, work(ctx) }, func(bool) { then() })
}

// showReport opens a panel to read, once what it shows has loaded.
func showReport[T any](ui ui, title string, work func(context.Context) (T, error), draw func(T, int) []text.Line) {
	load(ui, work, func(value T) {
		ui.openPanel(&panel.Text{Title: title, Lines: oncePerWidth(func(width int) []text.Line { return draw(value, width) })})
	})
}

// oncePerWidth keeps a layout from frame to frame, since /plugins and /help may have thousands of rows.
func oncePerWidth(draw func(width int) []text.Line) func(int) []text.Line {
	var lines []text.Line
	drawnWidth := 0
	return func(width int) []text.Line {
		if width != drawnWidth {
			lines, drawnWidth = draw(width), width
		}
		return lines
	}
}

// latestTask keeps only the newest of a series of fetches, such as one for each key of a search.
type latestTask struct{ cancel context.CancelFunc }

func (l *latestTask) replace(cancel context.CancelFunc) {
	if l.cancel != nil {
		l.cancel()
	}
	l.cancel = cancel
}

// save writes a setting to the config file, if there is one.
func save[V config.Value](path, key string, value V) error {
	if path == "" {
		return nil
	}
	return config.Set(path, key, value)
}
