package panel

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/zettcode/zettcode/view/internal/keys"
	"github.com/zettcode/zettcode/view/internal/text"
	"github.com/zettcode/zettcode/view/internal/theme"
)

// Confirm shows what is about to happen, and waits for the key of one of its choices.
type Confirm struct {
	Title string
	Tone  theme.Token
	// Body scrolls if it is long. Reason stays under it while there is room.
	Body    func(width int) []text.Line
	Reason  string
	Choices []Choice

	body  []text.Line
	width int
	window
}

// Choice is an answer to a [Confirm]. A small window shows it in short.
type Choice struct {
	Key         keys.Key
	Short, Long string
	Do          func()
}

// Key implements [Panel].
func (c *Confirm) Key(key keys.Key) bool {
	c.scroll(key, &c.top)
	for _, choice := range c.Choices {
		if choice.Key == key || cancels(choice.Key) && cancels(key) {
			run(choice.Do)
			return true
		}
	}
	return false
}

// Wants reports whether the key means something here.
func (c *Confirm) Wants(key keys.Key) bool {
	return c.total > c.height && c.scroll(key, new(int)) || slices.ContainsFunc(c.Choices, func(choice Choice) bool { return choice.Key == key })
}

// View implements [Panel].
func (c *Confirm) View(width, height int) View {
	view := View{Title: c.Title, Tone: c.Tone}
	if width != c.width && c.Body != nil {
		c.width, c.body = width, c.Body(width)
	}
	body, reason := c.body, text.Muted.Wrap(c.Reason, width)
	key := text.Fg(cmp.Or(c.Tone, theme.Accent)).With(text.Bold)
	var brief text.Line
	var footer []text.Line
	if len(body)+len(reason) > 0 {
		footer = slices.Concat(reason, []text.Line{nil})
	}
	fits := true
	for _, choice := range c.Choices {
		footer = append(footer, append(key.Line(string(choice.Key)).Pad(5), text.Plain.Span(choice.Long)))
		brief = append(brief, key.Span(string(choice.Key)), text.Plain.Span(" "+choice.Short+"  "))
		fits = fits && footer[len(footer)-1].Width() <= width
	}
	if !fits || height < len(footer)+min(len(body), 6) {
		body, footer = slices.Concat(body, reason), brief.Wrap(width)
	}
	view.Lines = append(c.cut(body, height-len(footer)), footer...)
	if hidden := c.total - c.top - c.height; hidden > 0 {
		view.Title += fmt.Sprintf(" ↓ %d more", hidden)
	}
	view.Hint = strings.TrimSuffix(c.Position(), " · ")
	return view
}

// Verbatim shows every character of a command, with a mark where each of its own lines starts.
func Verbatim(s, mark string, width int) []text.Line {
	var lines []text.Line
	for line := range strings.SplitSeq(s, "\n") {
		for _, row := range text.Hang(text.Strong.Line(escapeInvisible(line)).Chop(width-2), text.Muted.With(text.Decor).Span(mark), text.Gap(2)) {
			lines = append(lines, row.Pad(width).On(theme.Surface))
		}
		mark = "> "
	}
	return lines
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
