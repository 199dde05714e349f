package term

import (
	"cmp"
	"image/color"
	"slices"

	"github.com/charmbracelet/x/ansi"
	"github.com/gdamore/tcell/v2"

	"github.com/zettcode/zettcode/view/internal/text"
	"github.com/zettcode/zettcode/view/internal/theme"
)

const endLink = "\x1b]8;;\x1b\\"

// NoCursor hides the cursor.
var NoCursor = Point{-1, -1}

// row is what a row of the screen shows, and up to which column.
type row struct {
	line text.Line
	end  int
	// locked rows are skipped by tcell, which would compare each of their cells in every frame.
	locked bool
}

// Size returns the number of columns and rows.
func (t *Terminal) Size() (width, height int) { return t.screen.Size() }

// SetTheme changes the colours, from the next frame on.
func (t *Terminal) SetTheme(next theme.Theme) {
	fill := t.palette[theme.Background]
	t.theme = next
	if t.screen.Colors() == 256 {
		t.palette = next.Palette256(t.background)
	} else {
		t.palette = next.Palette(t.background)
	}
	t.styles, t.restyled = map[text.Style]tcell.Style{}, true
	if t.palette[theme.Background] != fill {
		t.damaged = true
	}
}

// Redraw repairs a screen that something else has written on.
func (t *Terminal) Redraw() {
	t.damaged = true
	t.screen.Clear()
	t.screen.Sync()
}

// Paint shows a frame. Only the rows that differ from the last frame cost anything.
func (t *Terminal) Paint(lines []text.Line, cursor Point) {
	width, height := t.Size()
	if t.isNewSize(width, height) {
		t.damaged = true
	}
	if t.damaged { // The first frame finds a blank screen, and spares tcell its thousands of blank cells.
		t.screen.Fill(' ', t.style(text.Plain))
		t.screen.LockRegion(0, 0, width, height, false)
	}
	all := t.damaged || t.restyled
	if t.damaged || t.shown == nil {
		t.width, t.shown = width, make([]row, height)
	}
	t.damaged, t.restyled = false, false
	changed := all || cursor != t.cursor
	for y := range min(height, len(lines)) {
		same := !all && slices.Equal(lines[y], t.shown[y].line)
		if same != t.shown[y].locked {
			t.shown[y].locked = same
			t.screen.LockRegion(0, y, width, 1, same)
		}
		if !same {
			t.put(y, lines[y])
			changed = true
		}
	}
	if changed {
		t.cursor = cursor
		t.screen.ShowCursor(cursor.X, cursor.Y)
		t.screen.Show()
	}
	// Tcell leaves a link open if it ends a frame, and the next frame's text would join it.
	if t.linked {
		t.linked = false
		t.write(endLink)
	}
}

func (t *Terminal) isNewSize(width, height int) bool {
	return t.shown != nil && (width != t.width || height != len(t.shown))
}

func (t *Terminal) put(y int, line text.Line) {
	x := 0
	for _, span := range line {
		style := t.style(span.Style)
		if url := span.Link.URL(); url != "" && t.takesLinks {
			// With the same id, the rows of a wrapped link light up together.
			style, t.linked = style.Url(url).UrlId("zettcode"), true
		}
		for rest := span.Text; rest != "" && x < t.width; {
			cluster, width := text.Cluster(rest)
			if width > 0 { // Control characters have no width, so none can get past here.
				t.screen.Put(x, y, cluster, style)
			}
			rest, x = rest[len(cluster):], x+width
		}
	}
	blank := t.style(text.Plain)
	for stale := x; stale < t.shown[y].end; stale++ {
		t.screen.Put(stale, y, " ", blank)
	}
	t.shown[y] = row{line: line, end: x}
}

func (t *Terminal) style(s text.Style) tcell.Style {
	style, ok := t.styles[s]
	if ok {
		return style
	}
	style = style.Bold(s.Attr&text.Bold != 0).Italic(s.Attr&text.Italic != 0).
		Underline(s.Attr&text.Underline != 0).StrikeThrough(s.Attr&text.Strike != 0)
	if t.Mono {
		style = style.Reverse(s.Bg == theme.Selection || s.Bg == theme.Highlight || s.Bg == theme.Match).
			Dim(s.Fg == theme.Muted || s.Fg == theme.Border || s.Fg == theme.ToolOutput || s.Fg == theme.CodeComment)
	} else {
		style = style.Foreground(t.fit(t.palette.Mix(cmp.Or(s.Fg, theme.Text), s.Toward, s.Mix))).
			Background(t.fit(t.palette[cmp.Or(s.Bg, theme.Background)]))
	}
	t.styles[s] = style
	return style
}

// fit picks among 256 colours. Tcell would also take the first 16, which colour schemes redefine.
func (t *Terminal) fit(c tcell.Color) tcell.Color {
	if t.screen.Colors() != 256 || !c.IsRGB() {
		return c
	}
	r, g, b := c.RGB()
	return tcell.PaletteColor(int(ansi.Convert256(color.RGBA{uint8(r), uint8(g), uint8(b), 0xff})))
}
