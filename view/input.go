package view

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/zettcode/zettcode"
	"github.com/zettcode/zettcode/internal/plain"
	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/view/internal/clipboard"
	"github.com/zettcode/zettcode/view/internal/composer"
	"github.com/zettcode/zettcode/view/internal/panel"
	"github.com/zettcode/zettcode/view/internal/term"
	"github.com/zettcode/zettcode/view/internal/text"
	"github.com/zettcode/zettcode/view/internal/theme"
)

// input is where the user writes: the draft, its menu and the earlier prompts.
type input struct {
	ui        ui
	client    *zettcode.Client
	workspace string

	draft   composer.Editor
	prompts composer.PromptHistory
	menu    menu
	// refused is the last draft that could not be sent.
	refused string
	// width and maxRows are the draft's room in the last frame.
	width, maxRows int
}

// submit sends the draft, and reports whether it has left. One that is refused stays where it is.
func (in *input) submit(send func(typed string, parts []messages.Part) error) bool {
	parts := in.draft.Parts()
	typed := typedText(messages.User(parts...))
	if len(parts) > 0 {
		if err := send(typed, parts); err != nil {
			in.refuse(err)
			return false
		}
	}
	in.prompts.Add(typed)
	in.draft.Reset()
	return true
}

func hasImage(parts []messages.Part) bool {
	return slices.ContainsFunc(parts, func(part messages.Part) bool { return part.Image != nil })
}

// restore puts messages in front of the draft. A shell command goes behind it, or the shell would get the other lines too.
func (in *input) restore(sent ...*messages.Message) {
	for _, message := range slices.Backward(sent) {
		if message.Aside {
			message = messages.User(slices.Insert(slices.Clone(message.Parts), 0, messages.Text("/btw "))...)
		}
		if strings.HasPrefix(typedText(message), "!") && !in.draft.Empty() {
			in.draft.RestoreBehind(message)
		} else {
			in.draft.Restore([]*messages.Message{message})
		}
		in.menu.dismiss()
	}
}

// restoreRefused returns to the draft what was refused only after it had left.
func (in *input) restoreRefused(line messages.Part, refusal error) {
	if refusal != nil {
		in.restore(messages.User(line))
		in.refuse(refusal)
	}
}

func (in *input) refuse(why error) {
	in.refused = strings.TrimSpace(in.draft.Text())
	in.menu.dismiss()
	in.ui.report(why)
}

// beforeTyping lets a new command replace a refused one. Together they would be a path, and go to the model.
// After an argument, a slash only extends that.
func (in *input) beforeTyping(typed string) {
	isBareCommand := strings.HasPrefix(in.refused, "/") && len(strings.Fields(in.refused)) == 1
	if strings.HasPrefix(typed, "/") && isBareCommand && strings.TrimRight(in.draft.Text(), "\n") == in.refused {
		in.draft.Set("")
	}
	in.refused = ""
}

// apply takes back what a run ended without reading.
func (in *input) apply(event messages.Event) {
	finished, _ := event.(messages.Finished)
	var unread []*messages.Message
	for _, message := range finished.Unread {
		if message.From != nil { // In the draft it would pass for the user's own words.
			in.ui.notice("The model did not read this message from @%s: %s", message.From.Handle, message.Said())
		} else {
			unread = append(unread, message)
		}
	}
	in.restore(unread...)
}

func (in *input) paste(pasted string) {
	in.beforeTyping(pasted)
	if image := composer.PastedImage(pasted); image != nil {
		in.attach(image)
		return
	}
	files := in.droppedFiles(pasted)
	if files == nil {
		in.draft.Paste(pasted, in.maxRows)
	} else {
		in.draft.Drop(pasted, files)
	}
}

// droppedFiles returns nil unless the paste names images that can be sent. A command wants the path itself.
func (in *input) droppedFiles(pasted string) []composer.DroppedFile {
	if start := in.draft.Start(); strings.HasPrefix(start, "!") || strings.HasPrefix(start, "/") {
		return nil
	}
	files, err := composer.DroppedFiles(in.workspace, pasted)
	if model := in.client.Model(); files != nil && !model.Multimodal {
		in.ui.flash(model.Name + " takes no images, so it gets the path")
		return nil
	}
	in.ui.report(err)
	return files
}

func (in *input) pasteImage() { load(in.ui, clipboard.Image, in.attach) }

func (in *input) attach(image []byte) {
	if model := in.client.Model(); !model.Multimodal {
		in.ui.report(fmt.Errorf("%s takes no images; choose another with /model, or turn them on in /config", model.Name))
		return
	}
	in.draft.Attach(image)
}

func (in *input) moveOrRecall(rows int) {
	if in.prompts.Browsing(&in.draft) && in.draft.AtEnd() || !in.draft.MoveRows(rows, in.width) {
		in.prompts.Step(&in.draft, -rows)
		in.menu.dismiss() // Or a recalled command's menu would take the next arrow.
	}
}

func (in *input) searchPrompts() {
	list := &panel.List{Title: "Earlier prompts", Empty: "Nothing has been sent yet"}
	list.Search = func(query string) {
		var items []panel.Item
		seen := map[string]bool{}
		for _, entry := range slices.Backward(in.prompts.Entries()) {
			label := strings.TrimSpace(entry.Text + strings.Repeat(" [image]", len(entry.Images)))
			if !seen[label] && strings.Contains(strings.ToLower(label), strings.ToLower(query)) {
				seen[label] = true
				items = append(items, panel.Item{Label: plain.Line(label, 400), Pick: func() { in.prompts.Recall(&in.draft, entry) }})
			}
		}
		list.SetItems(items)
	}
	list.Search("")
	in.ui.openPanel(list)
}

// editExternally hands the draft's text to the user's editor. Its images come back behind the text.
func (in *input) editExternally(ctx context.Context, terminal *term.Terminal) error {
	edited, err := runEditor(ctx, terminal, in.draft.Text())
	if err != nil {
		return err
	}
	in.draft.Set(strings.TrimRight(edited, "\n"), in.draft.Images()...)
	return nil
}

// openPaste turns a paste chip into text. One that is too long for the draft goes to the user's editor.
func (in *input) openPaste(ctx context.Context, terminal *term.Terminal) (err error) {
	pasted := in.draft.NearestPaste()
	switch {
	case pasted == "":
		in.ui.flash("the draft has no paste chip")
		return nil
	case len(pasted) > composer.LongestText:
		if pasted, err = runEditor(ctx, terminal, pasted); err != nil {
			return err
		}
	}
	in.draft.ReplacePaste(pasted)
	in.menu.dismiss()
	return nil
}

// draw returns the draft's box, and the caret's place in it. Of the panels, one may be shown, and it may have the focus.
func (in *input) draw(s status, shown, focus panel.Panel, width, maxRows int, boxed bool) ([]text.Line, term.Point) {
	in.width, in.maxRows = width-2, maxRows
	if boxed {
		in.width = panel.Inner(width) - 2
	}
	lines, x, y := in.draft.Layout(in.width, maxRows)
	if in.draft.Empty() {
		lines[0] = text.Muted.With(text.Decor).Line(placeholder(s, shown, focus))
	}
	view := draftLabel(s, in.draft.Start())
	if shown == nil {
		view.Hint = cmp.Or(view.Hint, in.hint(s))
	}
	prompt := text.Fg(view.Tone).With(text.Bold | text.Decor)
	if focus != nil {
		prompt = text.Border
	}
	view.Lines = text.Hang(lines, prompt.Span("› "), text.Gap(2))
	view.Cursor = &term.Point{X: x + 2, Y: y}
	switch {
	case !boxed:
		for i, line := range view.Lines {
			view.Lines[i] = line.Fit(width).Pad(width).On(theme.Surface)
		}
		return view.Lines, *view.Cursor
	case focus != nil:
		return view.Box(width, text.Border)
	}
	return view.Box(width, focusBorder(view.Tone))
}

// hint names the keys that matter to the draft as it is now.
func (in *input) hint(s status) string {
	var hints []string
	waits := len(s.queued)+len(s.Asides) > 0 || slices.ContainsFunc(s.Steering, func(m *messages.Message) bool { return m.From == nil })
	switch {
	case s.subagent != nil, in.menu.open():
	case in.draft.Empty() && waits:
		hints = append(hints, cmp.Or(s.keymap.Hint(actionUp, "takes the last back"), s.keymap.Hint(actionTakeBack, "takes the last back")))
	case !in.draft.Empty() && s.Run != nil:
		hints = append(hints, s.keymap.Hint(actionSend, "steers"), s.keymap.Hint(actionQueue, "queues"))
	}
	if in.draft.NearestPaste() != "" {
		hints = append(hints, s.keymap.Hint(actionOpenPaste, "opens the paste"))
	}
	return strings.Join(slices.DeleteFunc(hints, func(hint string) bool { return hint == "" }), " · ")
}

// draftLabel says on the box where a draft that starts so will go.
func draftLabel(s status, start string) panel.View {
	switch {
	case strings.HasPrefix(start, "!"):
		return panel.View{Title: "shell", Tone: theme.Warning}
	case strings.HasPrefix(start, "/btw "):
		return panel.View{Title: "side question", Tone: theme.Secondary}
	case s.subagent != nil && s.subagent.Ended:
		return panel.View{Title: "to the subagent", Tone: theme.Link}
	case s.subagent != nil:
		return panel.View{Title: "to the subagent", Tone: theme.Link, Hint: s.keymap.Hint(actionInterrupt, "stops it alone")}
	case s.PlanMode:
		return panel.View{Title: "plan mode", Tone: theme.Link}
	}
	return panel.View{Tone: theme.Accent}
}

// placeholder stands in the empty draft.
func placeholder(s status, shown, focus panel.Panel) string {
	switch returns := " · " + s.keymap.First(actionEscape).Name() + " returns"; {
	case focus != nil, s.subagent != nil && shown != nil:
		return "" // The keys that it would name are the panel's.
	case s.subagent != nil && s.subagent.Ended:
		return "It has ended" + returns
	case s.subagent != nil && s.subagent.Run == nil:
		return "Queued · " + s.keymap.Hint(actionInterrupt, "stops it") + returns
	case s.subagent != nil:
		return "Type to steer it" + returns
	case s.Run != nil:
		return "Type to steer the run"
	case s.PlanMode:
		return "Ask for a plan; /plan leaves the mode"
	}
	return "Ask, or describe a change"
}
