package view

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/zettcode/zettcode"
	"github.com/zettcode/zettcode/internal/plain"
	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/view/internal/panel"
	"github.com/zettcode/zettcode/view/internal/text"
	"github.com/zettcode/zettcode/view/internal/theme"
	"github.com/zettcode/zettcode/view/internal/transcript"
)

func (a *app) undo(string) error {
	a.previewRewind("Undo the last turn?", 0, false)
	return nil
}

func (a *app) chooseRewind(string) error {
	list := &panel.List{Title: "Rewind to before", Empty: "Looking…", PickVerb: "previews"}
	load(a, a.chat.session.Turns, func(turns []*messages.Message) {
		var items []panel.Item
		for _, turn := range slices.Backward(turns) {
			items = append(items, panel.Item{Label: promptLine(turn), Note: age(time.Since(turn.Time)), Pick: func() {
				a.previewRewind("Rewind to before this?", turn.Seq, true)
			}})
		}
		list.Empty = "There is no prompt to go back to"
		list.SetItems(items)
	})
	a.panels.Open(list)
	return nil
}

func promptLine(message *messages.Message) string {
	words := plain.Line(transcript.PromptText(message), 400)
	if message.From != nil {
		return "From @" + message.From.Handle + ": " + words
	}
	return words
}

// previewRewind asks before it goes back. With inPart it also offers to leave the files or the conversation.
func (a *app) previewRewind(title string, before int, inPart bool) {
	c := a.chat
	load(a, func(ctx context.Context) (messages.Rewind, error) {
		return c.session.Rewind(ctx, zettcode.RewindOptions{Before: before, Preview: true})
	}, func(preview messages.Rewind) {
		rewind := func(options zettcode.RewindOptions) func() {
			options.Before = preview.Prompt.Seq
			return func() {
				a.applyRewind("Rewound %s. /redo takes it back.", func(ctx context.Context) (messages.Rewind, error) { return c.session.Rewind(ctx, options) })
			}
		}
		choices := []panel.Choice{{Key: "y", Short: "yes", Long: "Yes, go back", Do: rewind(zettcode.RewindOptions{})}}
		if inPart && len(preview.Changed) > 0 {
			choices[0].Short, choices[0].Long = "both", "The files and the conversation"
			choices = append(choices,
				panel.Choice{Key: "f", Short: "files", Long: "Only the files", Do: rewind(zettcode.RewindOptions{KeepConversation: true})},
				panel.Choice{Key: "c", Short: "chat", Long: "Only the conversation", Do: rewind(zettcode.RewindOptions{KeepFiles: true})})
		}
		a.confirmRewind(c, title, "Takes back ", preview, choices...)
	})
}

func (a *app) redo(string) error {
	c := a.chat
	load(a, c.session.PreviewRedo, func(preview messages.Rewind) {
		a.confirmRewind(c, "Undo the last rewind?", "Brings back ", preview,
			panel.Choice{Key: "y", Short: "yes", Long: "Yes, redo", Do: func() { a.applyRewind("Brought back %s.", c.session.Redo) }})
	})
	return nil
}

func (a *app) confirmRewind(c *chat, title, verb string, preview messages.Rewind, choices ...panel.Choice) {
	if c != a.chat || c.run != nil {
		return // The preview is out of date.
	}
	a.offer(&panel.Confirm{
		Title: title, Choices: append(choices, panel.Choice{Key: "esc", Short: "no", Long: "No"}),
		Body: func(width int) []text.Line { return rewindReport(verb, preview, width) },
	})
}

// applyRewind carries a rewind or a redo out, and says what it did.
func (a *app) applyRewind(format string, change func(context.Context) (messages.Rewind, error)) {
	c, replays := a.chat, a.chat.replays
	c.rewinding = true
	fetch(a.loop, change, func(done messages.Rewind, err error) {
		c.rewinding = false
		a.report(err)
		if err != nil {
			return
		}
		if done.Messages > 0 && done.Prompt != nil && done.Prompt.From == nil {
			a.draft.Restore([]*messages.Message{done.Prompt})
			a.menu.dismiss(&a.draft)
		}
		announce := func() {
			c.transcript.Notice(fmt.Sprintf(format, rewindCounts(done)))
			for _, kept := range done.Kept[:min(len(done.Kept), keptNoticed)] {
				c.transcript.Notice("Kept " + kept.Path + ": " + kept.Reason)
			}
			c.transcript.Follow()
		}
		if done.Messages > 0 && c.replays == replays {
			c.afterReplay = announce // The transcript is about to start over.
		} else {
			announce()
		}
	})
}

// A preview lists so many files of each kind, and the transcript names so many that were kept.
const filesListed, keptNoticed = 500, 5

// rewindCounts counts what a rewind touches.
func rewindCounts(r messages.Rewind) string {
	var counts []string
	if r.Messages > 0 {
		counts = append(counts, plain.Count(r.Messages, "message"))
	}
	if len(r.Changed) > 0 {
		counts = append(counts, plain.Count(len(r.Changed), "file"))
	}
	words := cmp.Or(strings.Join(counts, " and "), "nothing")
	if len(r.Kept) > 0 {
		words += ", with " + plain.Count(len(r.Kept), "file") + " kept"
	}
	return words
}

func rewindReport(verb string, r messages.Rewind, width int) []text.Line {
	var lines []text.Line
	if r.Prompt != nil {
		lines = append(lines, text.Line{text.Accent.With(text.Bold | text.Decor).Span("› "), text.Plain.Span(promptLine(r.Prompt))}.Fit(width).Pad(width).On(theme.Surface))
	}
	lines = append(lines, text.Strong.Wrap(verb+rewindCounts(r), width)...)
	const column = 9
	row := func(action string, tone theme.Token, rest ...text.Span) {
		lines = append(lines, beside([]text.Line{text.Fg(tone).Line(action)}, text.Line(rest).Wrap(width-column), column)...)
	}
	unlisted := func(count int) {
		if count > filesListed {
			row("", theme.Muted, text.Muted.Span("… and "+plain.Count(count-filesListed, "more file")))
		}
	}
	tones := map[string]theme.Token{"restore": theme.Link, "create": theme.Added, "delete": theme.Removed}
	for _, file := range r.Changed[:min(len(r.Changed), filesListed)] {
		row(file.Action, tones[file.Action], text.Plain.Span(file.Path))
	}
	unlisted(len(r.Changed))
	for _, file := range r.Kept[:min(len(r.Kept), filesListed)] {
		row("keep", theme.Warning, text.Plain.Span(file.Path), text.Muted.Span(" · "+file.Reason))
	}
	unlisted(len(r.Kept))
	for _, note := range r.Notes {
		lines = append(lines, text.Muted.Wrap(note, width)...)
	}
	return lines
}
