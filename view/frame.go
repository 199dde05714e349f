package view

import (
	"math"
	"slices"
	"strings"
	"time"

	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/view/internal/panel"
	"github.com/zettcode/zettcode/view/internal/pet"
	"github.com/zettcode/zettcode/view/internal/term"
	"github.com/zettcode/zettcode/view/internal/text"
	"github.com/zettcode/zettcode/view/internal/theme"
)

type area struct{ x, y, width, height int }

func (r area) contains(p term.Point) bool {
	return p.X >= r.x && p.X < r.x+r.width && p.Y >= r.y && p.Y < r.y+r.height
}

// areas is where the last frame put things. Columns count from the margin.
type areas struct {
	lines                                        []text.Line
	margin                                       int
	transcript, panel, menu, badge, pet, petRoom area
	draftWidth, draftRoom                        int
}

const (
	// Smaller windows do without the margins, and without the rule and the draft's border.
	roomyWidth  = 60
	roomyHeight = 16

	menuRows  = 8
	panelRows = 14
)

// frame stacks the header, the middle, the draft and the status line.
func (a *app) frame(columns, rows int) frame {
	a.updateMenu()
	a.terminal.SetTitle("◈ zettcode · " + a.chat.name())
	a.areas = areas{margin: min(columns/roomyWidth, 1)}
	width, roomy := columns-2*a.areas.margin, rows >= roomyHeight

	top := []text.Line{a.header(width)}
	if roomy {
		top = append(top, text.Line{text.Rule(width)})
	}
	draft, caret := a.draftBox(width, max(rows/3, 1), roomy)
	middle, cursor := a.middle(area{0, len(top), width, max(rows-len(top)-len(draft)-1, 0)}, roomy)
	if a.focus() == nil {
		cursor = term.Point{X: caret.X, Y: len(top) + len(middle) + caret.Y}
	}
	lines := slices.Concat(top, middle, draft, []text.Line{a.statusLine(width)})
	a.mouse.show(lines)
	a.areas.lines = lines
	if cursor != term.NoCursor {
		cursor.X += a.areas.margin
	}
	return frame{text.Indent(lines, a.areas.margin), cursor, a.expires()}
}

// shownPanel returns the panel on the screen. A pending one waits behind one that the user opened.
func (a *app) shownPanel() panel.Panel {
	if top := a.panels.Top(); top != nil {
		return top
	}
	return a.pending.panel
}

// middle is the transcript and the activity rows, with the panel and the menu over their lower end.
func (a *app) middle(r area, roomy bool) ([]text.Line, term.Point) {
	var menu []text.Line
	if a.menu.open() && a.focus() == nil && r.height > panel.BorderRows {
		rows := a.menu.list.Rows(panel.Inner(r.width), min(menuRows, r.height-panel.BorderRows))
		menu, _ = panel.View{Lines: rows, Hint: a.menu.list.Position() + "tab fills in · esc closes"}.Box(r.width, text.Border)
	}
	box, cursor := a.panelBox(r.width, r.height-len(menu))
	a.areas.menu = area{0, r.y + r.height - len(menu), r.width, len(menu)}
	a.areas.panel = area{0, a.areas.menu.y - len(box), r.width, len(box)}
	if cursor != term.NoCursor {
		cursor.Y += a.areas.panel.y
	}

	under := a.activity(r.width, r.height/2, roomy)
	if a.pending.panel != nil && a.panels.Top() == nil {
		// What led to a pending panel stays in sight above it.
		under = make([]text.Line, min(len(box)+1, r.height))
	}
	a.areas.petRoom = r
	r.height -= len(under)
	lines := append(a.conversation(r), under...)
	uncovered := len(lines) - len(box) - len(menu)
	if roomy && uncovered > 0 && uncovered < len(lines) {
		uncovered, box = uncovered-1, append([]text.Line{nil}, box...)
	}
	r.height = min(r.height, uncovered)
	a.areas.transcript = r
	lines = slices.Concat(lines[:uncovered], box, menu)
	a.drawPet(lines[:r.height])
	a.drawBadge(lines[:r.height])
	return lines, cursor
}

func (a *app) conversation(r area) []text.Line {
	lines := make([]text.Line, r.height)
	copy(lines, a.shown().transcript.View(r.width, r.height))
	if c := a.chat; a.subagent == nil && c.transcript.Empty() && c.replays > 0 && !c.used {
		return welcome(r.width, r.height, firstSteps())
	}
	return lines
}

func (a *app) panelBox(width, room int) ([]text.Line, term.Point) {
	p := a.shownPanel()
	if p == nil || room <= panel.BorderRows {
		return nil, term.NoCursor
	}
	if _, isList := p.(*panel.List); isList {
		room = min(room, max(room/2, panelRows))
	}
	a.pending.seen = a.pending.seen || p == a.pending.panel
	view := p.View(panel.Inner(width), room-panel.BorderRows)
	view.Lines = view.Lines[:min(len(view.Lines), room-panel.BorderRows)]
	if p != a.focus() {
		view.Hint = "tab to answer · keys go to draft"
		return view.Box(width, text.Border)
	}
	return view.Box(width, focusBorder(view.Tone))
}

// focusBorder is the border of whatever takes the keys.
func focusBorder(tone theme.Token) text.Style {
	if tone == theme.Unset {
		tone = theme.Accent
	}
	return text.Style{Fg: theme.Border, Toward: tone, Mix: 130, Attr: text.Decor}
}

func (a *app) draftBox(width, room int, boxed bool) ([]text.Line, term.Point) {
	inner := width
	if boxed {
		inner = panel.Inner(width)
	}
	a.areas.draftWidth, a.areas.draftRoom = inner-2, room
	lines, x, y := a.draft.Layout(inner-2, room)
	view := panel.View{Tone: theme.Accent}
	switch start := a.draft.Start(); {
	case strings.HasPrefix(start, "!"):
		view = panel.View{Title: "shell", Tone: theme.Warning}
	case strings.HasPrefix(start, "/btw "):
		view = panel.View{Title: "side question", Tone: theme.Secondary}
	case a.subagent != nil:
		view = panel.View{Title: "to the subagent", Tone: theme.Link}
		if !a.subagent.ended {
			view.Hint = "^C stops it alone"
		}
	case a.chat.plan:
		view = panel.View{Title: "plan mode", Tone: theme.Link}
	}
	if a.draft.Empty() {
		lines[0] = text.Muted.With(text.Decor).Line(a.placeholder())
	}
	view.Lines = text.Hang(lines, text.Fg(view.Tone).With(text.Bold|text.Decor).Span("› "), text.Gap(2))
	view.Cursor = &term.Point{X: x + 2, Y: y}
	switch {
	case !boxed:
		for i, line := range view.Lines {
			view.Lines[i] = line.Fit(width).Pad(width).On(theme.Surface)
		}
		return view.Lines, *view.Cursor
	case a.focus() != nil:
		return view.Box(width, text.Border)
	}
	return view.Box(width, focusBorder(view.Tone))
}

// placeholder stands in the empty draft.
func (a *app) placeholder() string {
	switch _, answering := a.focus().(*panel.Question); {
	case answering, a.subagent != nil && a.shownPanel() != nil:
		return "" // The keys that it would name are the panel's.
	case a.subagent != nil:
		return a.subagent.placeholder()
	case a.chat.run != nil:
		return "Type to steer the run"
	case a.chat.plan:
		return "Ask for a plan; /plan leaves the mode"
	}
	return "Ask, or describe a change"
}

func (a *app) drawBadge(lines []text.Line) {
	if !a.shown().transcript.Scrolled() || len(lines) == 0 {
		return
	}
	badge := text.Style{Fg: theme.Accent, Bg: theme.Highlight, Attr: text.Bold | text.Decor}.Line(" ↓ back to bottom ")
	x, last := max(a.areas.transcript.width-badge.Width(), 0)/2, len(lines)-1
	a.areas.badge = area{x, a.areas.transcript.y + last, badge.Width(), 1}
	lines[last] = lines[last].Overlay(x, badge)
}

func (a *app) drawPet(lines []text.Line) {
	p, found := pet.Find(a.settings.UI.Pet)
	room, place := a.areas.petRoom, a.settings.UI.PetPosition
	if !found || len(lines) < 2*pet.Height || room.width < 4*pet.Width {
		return
	}
	x := int(math.Round(place[0] * float64(room.width-pet.Width)))
	y := min(int(math.Round(place[1]*float64(room.height-pet.Height))), len(lines)-pet.Height)
	a.areas.pet = area{x, room.y + y, pet.Width, pet.Height}
	for i, row := range p.Draw(a.mood(), a.tick()/3) {
		lines[y+i] = lines[y+i].Overlay(x, row.On(lines[y+i].FillAt(x)))
	}
}

func (a *app) mood() pet.Mood {
	switch {
	case a.pending.panel != nil:
		return pet.Curious
	case a.chat.run != nil:
		return pet.Busy
	case a.chat.stop == messages.StopDone:
		return pet.Happy
	case a.chat.stop != "" && a.chat.stop != messages.StopCancelled:
		return pet.Sad
	}
	return pet.Calm
}

const tickLength = 110 * time.Millisecond

// tick counts the steps of every animation. It stays at zero when nothing moves.
func (a *app) tick() int {
	if a.chat.run == nil || a.waiting() || a.settings.ReducedMotion {
		return 0
	}
	return int(time.Since(a.chat.run.started) / tickLength)
}

func (a *app) expires() time.Duration {
	switch {
	case a.chat.run == nil || a.waiting():
		return max(time.Until(a.noteUntil), 0)
	case a.settings.ReducedMotion:
		return time.Second - time.Since(a.chat.run.started)%time.Second
	}
	return tickLength - time.Since(a.chat.run.started)%tickLength
}
