package panel

import (
	"slices"

	"github.com/zettcode/zettcode/view/internal/keys"
	"github.com/zettcode/zettcode/view/internal/term"
	"github.com/zettcode/zettcode/view/internal/text"
	"github.com/zettcode/zettcode/view/internal/theme"
)

// Field is a row of a [Form].
type Field struct {
	Label, Placeholder string
	// Value is what the field starts with.
	Value  string
	Secret bool
	// Choices makes it a switch between these values.
	Choices []string
	// Set takes the value when the form is submitted, or says what is wrong with it.
	Set func(string) error

	editor field
}

// Form is a panel to fill in. It stays open until its owner closes it or the user cancels.
type Form struct {
	// Busy says what the form is waiting for. Meanwhile it can only be cancelled.
	Busy string
	// Err is shown under the fields.
	Err error
	// Cancel runs when the user closes the form.
	Cancel func()

	title  string
	fields []Field
	submit func(*Form)
	at     int
	window
}

// NewForm returns a form that calls submit once every field has taken its value. It starts at the first empty field.
func NewForm(title string, fields []Field, submit func(*Form)) *Form {
	f := &Form{title: title, fields: fields, submit: submit}
	for i := range fields {
		fields[i].editor.Secret = fields[i].Secret
		fields[i].editor.Set(fields[i].Value)
	}
	f.at = max(slices.IndexFunc(fields, func(field Field) bool { return field.Value == "" }), 0)
	return f
}

// Key implements [Panel].
func (f *Form) Key(key keys.Key) bool {
	current := &f.fields[f.at]
	switch {
	case cancels(key):
		run(f.Cancel)
		return true
	case f.Busy != "":
	case key == "ctrl+s" || key == "enter" && f.at == len(f.fields)-1:
		f.send()
	case key == "enter" || key == "tab":
		f.at = (f.at + 1) % len(f.fields)
	case key == "backtab":
		f.at = max(f.at-1, 0)
	case f.scroll(key, &f.at):
		f.at = max(min(f.at, len(f.fields)-1), 0)
	case current.Choices == nil:
		current.editor.Key(key)
	case key == "right" || key == " ":
		current.cycle(1)
	case key == "left":
		current.cycle(len(current.Choices) - 1)
	}
	return false
}

func (f *Field) cycle(steps int) {
	f.editor.Set(f.Choices[(slices.Index(f.Choices, f.editor.value())+steps)%len(f.Choices)])
}

func (f *Form) send() {
	for i := range f.fields {
		f.Err = f.fields[i].Set(f.fields[i].editor.value())
		if f.Err != nil {
			f.at = i
			return
		}
	}
	f.submit(f)
}

// Paste implements [Paster].
func (f *Form) Paste(s string) {
	if current := &f.fields[f.at]; current.Choices == nil && f.Busy == "" {
		current.editor.Paste(s)
	}
}

// View implements [Panel].
func (f *Form) View(width, height int) View {
	var status []text.Line
	if f.Busy != "" {
		status = text.Accent.Wrap("✦ "+f.Busy, width)
	} else if f.Err != nil {
		status = text.Fg(theme.Error).Wrap(f.Err.Error(), width)
	}
	status = status[:min(len(status), max(height-2, 1))]

	column, caret := 0, 0
	for _, field := range f.fields {
		column = max(column, text.Width(field.Label))
	}
	lines := make([]text.Line, len(f.fields))
	for i := range f.fields {
		field := &f.fields[i]
		label := text.Muted.Line(field.Label).Pad(column + 2).After(pointer(i == f.at))
		line, x := field.editor.view(label, field.Placeholder, width)
		if field.Choices != nil {
			line = text.Line{text.Muted.Span("‹ "), text.Plain.Span(field.editor.value()), text.Muted.Span(" ›")}.After(label...)
		}
		lines[i] = line
		if i == f.at {
			lines[i], caret = line.Pad(width).On(theme.Highlight), x
		}
	}
	f.reveal(f.at, height-len(status))
	view := View{Title: f.title, Lines: append(f.cut(lines, height-len(status)), status...), Hint: "enter next · ^S done · esc back"}
	if f.at == len(f.fields)-1 {
		view.Hint = "enter done · esc back"
	}
	if f.fields[f.at].Choices != nil {
		view.Hint = "←→ change · " + view.Hint
	} else if f.Busy == "" {
		view.Cursor = &term.Point{X: caret, Y: f.at - f.top}
	}
	return view
}
