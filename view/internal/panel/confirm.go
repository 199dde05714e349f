package panel

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/zettcode/zettcode/view/internal/keys"
	"github.com/zettcode/zettcode/view/internal/term"
	"github.com/zettcode/zettcode/view/internal/text"
	"github.com/zettcode/zettcode/view/internal/theme"
)

// Confirm shows what is about to happen, and waits for one of its choices.
// None is highlighted at first, so an Enter that was meant for something else chooses nothing.
type Confirm struct {
	Title string
	Tone  theme.Token
	// Body scrolls if it is long. Reason stays under it while there is room.
	Body    func(width int) []text.Line
	Reason  string
	Choices []Choice
	// Colour, if set, finishes the lines of the body that are about to be shown.
	Colour func(body []text.Line, from, to int)

	// highlighted counts the choices from 1. It is 0 until an arrow reaches one.
	highlighted int
	// writing is the choice whose words are being typed, if any.
	writing *Choice
	words   field

	body  []text.Line
	width int
	window
}

// Choice is an answer to a [Confirm]. A small window shows it in short.
type Choice struct {
	Key         keys.Key
	Short, Long string
	// Details complete Long, one on each line. They are shown in a window of any size.
	Details []string
	// Lasting marks a choice that grants more than this once.
	Lasting bool
	Do      func()
	// Tell replaces Do for a choice that first asks for a line of text.
	Tell func(words string)
}

func (c *Confirm) find(key keys.Key) int {
	return slices.IndexFunc(c.Choices, func(choice Choice) bool { return choice.Key == key || cancels(choice.Key) && cancels(key) })
}

// Shortcut implements [Shortcuts].
func (c *Confirm) Shortcut(key keys.Key) Shortcut {
	switch i := c.find(key); {
	case c.writing != nil:
		return FieldText
	case i < 0:
		return NoShortcut
	case c.Choices[i].Lasting:
		return LastingShortcut
	}
	return PlainShortcut
}

// Highlight shows which choice a key would make. A key of none clears the highlight.
func (c *Confirm) Highlight(key keys.Key) { c.highlighted = c.find(key) + 1 }

// Scrolls reports whether the body is longer than its room.
func (c *Confirm) Scrolls() bool { return c.total > c.height }

// Scroll implements [Scroller].
func (c *Confirm) Scroll(lines int) { c.top += lines }

// Paste implements [Paster], while a choice asks for text.
func (c *Confirm) Paste(s string) { c.words.Paste(s) }

// Key implements [Panel].
func (c *Confirm) Key(key keys.Key) bool {
	if c.writing != nil {
		return c.write(key)
	}
	chosen := c.find(key)
	if key == "enter" {
		chosen = c.highlighted - 1
	}
	switch {
	case chosen < 0:
		c.move(key)
	case c.Choices[chosen].Tell != nil:
		c.writing, c.highlighted = &c.Choices[chosen], 0
	default:
		run(c.Choices[chosen].Do)
		return true
	}
	return false
}

func (c *Confirm) write(key keys.Key) (done bool) {
	switch {
	case key == "enter":
		c.writing.Tell(c.words.value())
		return true
	case cancels(key):
		c.writing = nil
	case !c.scroll(key, &c.top):
		c.words.Key(key)
	}
	return false
}

// move takes Down through the body and on into the choices, and Up back. Left and Right stay among the choices.
func (c *Confirm) move(key keys.Key) {
	up, down := key == "up" || key == "ctrl+p", key == "down" || key == "ctrl+n"
	reading := c.highlighted == 0 && c.Scrolls()
	switch {
	case key == "home":
		c.top = 0
	case key == "end":
		c.top = c.total
	case key == "right", down && (!reading || c.top+c.height >= c.total):
		c.highlighted = min(c.highlighted+1, len(c.Choices))
	case up && c.highlighted == 1 && c.Scrolls():
		c.highlighted = 0
	case (key == "left" || up && !reading) && c.highlighted == 0:
		c.highlighted = len(c.Choices)
	case key == "left", up && !reading:
		c.highlighted = max(c.highlighted-1, 1)
	default:
		c.scroll(key, &c.top)
	}
}

// View implements [Panel].
func (c *Confirm) View(width, height int) View {
	if width != c.width && c.Body != nil {
		c.width, c.body = width, c.Body(width)
	}
	if top := min(c.top, len(c.body)); c.Colour != nil {
		c.Colour(c.body, top-height, max(top, 0)+height)
	}
	view := View{Title: c.Title, Tone: c.Tone}
	body, footer := c.layout(width, height)
	view.Lines = append(c.cut(body, height-len(footer)), footer...)
	if hidden := c.total - c.top - c.height; hidden > 0 {
		more := fmt.Sprintf(" ↓ %d more", hidden)
		view.Title = text.Plain.Line(view.Title).Fit(width-2-text.Width(more)).String() + more
	}
	switch {
	case c.writing != nil:
		line, x := c.words.view(text.Line{pointer(true)}, "type what to do instead, or why not", width)
		view.Cursor, view.Lines = &term.Point{X: x, Y: len(view.Lines) - 1}, append(view.Lines[:len(view.Lines)-1], line.Pad(width).On(theme.Highlight))
		view.Hint = "enter sends · esc back"
	case c.highlighted > 0:
		view.Hint = "enter confirms"
	case c.Scrolls():
		view.Hint = c.Position() + "←→ choose"
	default:
		view.Hint = "a key, or ↑↓ and enter"
	}
	return view
}

// layout returns what scrolls and what stays. While words are typed, the last line is left for them.
func (c *Confirm) layout(width, height int) (body, footer []text.Line) {
	reason := text.Muted.Wrap(c.Reason, width)
	if c.writing != nil {
		return slices.Concat(c.body, reason), []text.Line{text.Plain.Line(c.writing.Long), nil}
	}
	if len(c.body)+len(reason) > 0 {
		footer = append(slices.Clip(reason), nil)
	}
	for i := range c.Choices {
		footer = append(footer, c.row(i, width)...)
	}
	const leastBody = 5
	if height >= len(footer)+min(len(c.body), leastBody) {
		return c.body, footer
	}

	return c.shortLayout(reason, width, height)
}

// shortLayout has the choices in short, and explains the highlighted one. If that has details, they take the body's place.
func (c *Confirm) shortLayout(reason []text.Line, width, height int) (body, footer []text.Line) {
	body, footer = slices.Clip(c.body), c.shortRows(width)
	for i, choice := range c.Choices {
		var details []text.Line
		for _, detail := range choice.Details {
			details = append(details, text.Hang(detailLines(detail, width-2), c.keyStyle().Span(string(choice.Key)+" "), text.Gap(2))...)
		}
		switch long := text.Plain.Wrap(choice.Long, width); {
		case i+1 != c.highlighted:
		case len(details) > 0:
			return details, footer
		case len(long)+len(footer) < height:
			footer = append(long, footer...)
		}
		body = append(body, details...)
	}
	return append(body, reason...), footer
}

func (c *Confirm) keyStyle() text.Style { return text.Fg(cmp.Or(c.Tone, theme.Accent)).With(text.Bold) }

func detailLines(detail string, width int) []text.Line {
	return text.Fg(theme.Link).Line(escapeInvisible(detail)).Wrap(width)
}

func (c Choice) explain(width int) []text.Line {
	lines := text.Plain.Line(c.Long).Wrap(width)
	for _, detail := range c.Details {
		lines = append(lines, detailLines(detail, width)...)
	}
	return lines
}

// row is a choice in full.
func (c *Confirm) row(i, width int) []text.Line {
	const keyColumn = 5
	choice, here := c.Choices[i], i+1 == c.highlighted
	lines := text.Hang(choice.explain(width-2-keyColumn), c.keyStyle().Span(fmt.Sprintf("%-*s", keyColumn, choice.Key)), text.Gap(keyColumn))
	lines = text.Hang(lines, pointer(here), text.Gap(2))
	if here {
		return text.Fill(lines, width, theme.Highlight)
	}
	return lines
}

// shortRows has the choices side by side, each in one piece.
func (c *Confirm) shortRows(width int) []text.Line {
	rows := []text.Line{nil}
	for i, choice := range c.Choices {
		short := text.Line{text.Gap(1), c.keyStyle().Span(string(choice.Key)), text.Plain.Span(" " + choice.Short + " ")}
		if i+1 == c.highlighted {
			short[0] = c.keyStyle().With(text.Decor).Span("▸")
			short = short.On(theme.Highlight)
		}
		if rows[len(rows)-1].Width()+short.Width() > width {
			rows = append(rows, nil)
		}
		rows[len(rows)-1] = append(rows[len(rows)-1], short...)
	}
	return rows
}

// Verbatim shows every character of a command, with a mark where each of its own lines starts.
func Verbatim(s, mark string, width int) []text.Line {
	var lines []text.Line
	for line := range strings.SplitSeq(s, "\n") {
		rows := text.Strong.Line(escapeInvisible(line)).Chop(width - 2)
		lines = append(lines, text.Hang(rows, text.Muted.With(text.Decor).Span(mark), text.Gap(2))...)
		mark = "> "
	}
	return text.Fill(lines, width, theme.Surface)
}

// escapeInvisible spells out the characters that look like nothing, or like a space that they are not.
func escapeInvisible(s string) string {
	var b strings.Builder
	for _, r := range s {
		if r > unicode.MaxASCII && unicode.In(r, unicode.Cf, unicode.Zs, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point) {
			fmt.Fprintf(&b, "<U+%04X>", r)
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}
