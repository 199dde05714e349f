package view

import (
	"time"

	"github.com/zettcode/zettcode/config"
	"github.com/zettcode/zettcode/view/internal/composer"
	"github.com/zettcode/zettcode/view/internal/keys"
	"github.com/zettcode/zettcode/view/internal/panel"
	"github.com/zettcode/zettcode/view/internal/term"
	"github.com/zettcode/zettcode/view/internal/text"
	"github.com/zettcode/zettcode/view/internal/theme"
)

// setup is the screen of a first start, which has no model and so no client.
type setup struct {
	panels panels
	quit   func()
}

// setUp reports whether the user has saved a model.
func setUp(l *loop, path string) (saved bool) {
	s := &setup{panels: panels{now: time.Now, draft: new(composer.Editor)}, quit: l.quit}
	modelEditor{runner: l, panels: &s.panels, path: path, saved: func(config.Model) {
		saved = true
		l.quit()
	}}.add()
	l.run(s)
	return saved
}

func (s *setup) handle(event term.Event) {
	switch event := event.(type) {
	case keys.Key:
		if event == "ctrl+c" || event == "ctrl+d" {
			s.panels.closePanels()
		} else {
			s.panels.key(event, false)
		}
	case term.Paste:
		s.panels.paste(event.Text)
	}
	if s.panels.shown() == nil {
		s.quit()
	}
}

func (s *setup) frame(columns, rows int) frame {
	const widest, bannerRows = 78, 9
	width, above := min(columns, widest), 0
	if rows >= bannerRows+panelRows {
		above = max(bannerRows, (rows-panelRows)/2)
	}
	room := max(min(rows-above, panelRows)-panel.BorderRows, 1)
	box, cursor := s.panels.shown().View(panel.Inner(width), room).Box(width, focusBorder(theme.Accent))
	banner := welcome(width, min(above, bannerRows), text.Muted.Line("Connect a model to begin."))
	lines := make([]text.Line, rows)
	copy(lines[above-len(banner):], banner)
	copy(lines[above:], box)
	margin := (columns - width) / 2
	if cursor != term.NoCursor {
		cursor = term.Point{X: cursor.X + margin, Y: cursor.Y + above}
	}
	return frame{title: "Set up", lines: text.Indent(lines, margin), cursor: cursor}
}
