package view

import (
	"slices"
	"strings"

	"github.com/zettcode/zettcode/view/internal/composer"
	"github.com/zettcode/zettcode/view/internal/keys"
	"github.com/zettcode/zettcode/view/internal/panel"
	"github.com/zettcode/zettcode/view/internal/text"
	"github.com/zettcode/zettcode/view/internal/theme"
)

// helpRow is what to type, and what it does. A key has an action.
type helpRow struct {
	typed, does string
	action      keys.Action
}

type helpSection struct {
	title string
	rows  []helpRow
}

func help(table []command, keymap keys.Keymap) []helpSection {
	var slash []helpRow
	for _, c := range table {
		slash = append(slash, helpRow{typed: strings.TrimSpace("/" + c.name + " " + c.argument), does: c.help})
	}
	slash = append(slash,
		helpRow{typed: "@name", does: "Attach a file, or its lines with :7-9; or name a skill, session or resource"},
		helpRow{typed: "!command", does: "Run a command yourself; the model sees its output"})
	return []helpSection{{"Commands", slash}, {"Keys", keyRows(keymap, slices.Concat(draftKeys(), globalKeys()))}, {"Editing", keyRows(keymap, composer.Bindings)}}
}

func keyRows[T any](keymap keys.Keymap, table []keys.Binding[T]) []helpRow {
	rows := make([]helpRow, len(table))
	for i, binding := range table {
		rows[i] = helpRow{keymap.Names(binding.Action), binding.Help, binding.Action}
	}
	return rows
}

func (s *commandSet) showHelp() {
	p := &panel.Text{Title: "Help", Lines: oncePerWidth(s.drawHelp)}
	s.reload(func() { p.Lines = oncePerWidth(s.drawHelp) })
	s.ui.openPanel(p)
}

func (s *commandSet) drawHelp(width int) []text.Line {
	var lines []text.Line
	for _, section := range help(s.all(), s.keymap) {
		column := 0
		for _, row := range section.rows {
			column = min(max(column, text.Width(row.typed)+2), width/2)
		}
		lines = append(lines, nil, heading(section.title))
		for _, row := range section.rows {
			does := append(text.Plain.Line(row.does), when(row.action != "", text.Muted, " (%s)", row.action)...)
			lines = append(lines, beside(text.Accent.Wrap(row.typed, column-1), does.Wrap(width-column), column)...)
		}
	}
	return slices.Concat(lines[1:], []text.Line{nil}, text.Muted.Wrap(`To change a key, name its action in the settings: [keys] queue = "alt+q"`, width))
}

func heading(title string) text.Line { return text.Fg(theme.Secondary).With(text.Bold).Line(title) }

// beside puts two blocks side by side, the second from a column on.
func beside(left, right []text.Line, column int) []text.Line {
	lines := make([]text.Line, max(len(left), len(right)))
	copy(lines, left)
	for i, line := range right {
		lines[i] = append(lines[i].Pad(column), line...)
	}
	return lines
}
