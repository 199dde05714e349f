package view

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/zettcode/zettcode/config"
	"github.com/zettcode/zettcode/internal/plain"
	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/view/internal/text"
	"github.com/zettcode/zettcode/view/internal/theme"
)

func (a *app) header(width int) text.Line {
	left := text.Line{text.Accent.With(text.Decor).Span("▐ "), text.Strong.Span("zettcode")}
	if a.subagent != nil {
		left = append(left, text.Muted.Span(" › "), text.Fg(theme.Link).With(text.Bold).Span(a.subagent.title))
		return text.Spread(left, when(width >= roomyWidth, text.Muted, "subagent"), width)
	}
	model := text.Plain.Line(a.client.Model().Name)
	modeLabel := a.modeLabel(width-model.Width() >= roomyWidth)
	effort := text.Line{text.Muted.Span(" · "), text.Fg(theme.Secondary).Span(string(a.client.Effort()))}
	right := slices.Concat(modeLabel, model.Fit(width-left.Width()-modeLabel.Width()-effort.Width()-1), effort)
	if path := shortPath(a.settings.Workspace, width-left.Width()-right.Width()-4); path != "" {
		left = append(left, text.Muted.Span("  "+path))
	}
	return text.Spread(left, right, width)
}

// modeLabel shows plan mode and the permission level.
func (a *app) modeLabel(roomy bool) text.Line {
	level, tone := a.client.Permission(), theme.Text
	switch level {
	case messages.PermissionSafe:
		tone = theme.Success
	case messages.PermissionFull:
		tone = theme.Warning
	}
	return slices.Concat(
		when(a.chat.plan, text.Fg(theme.Link).With(text.Bold), "plan"), when(a.chat.plan, text.Border, " │ "),
		when(roomy, text.Muted, "permission "), text.Line{text.Fg(tone).Span(string(level)), text.Border.Span(" │ ")})
}

// shortPath keeps as much of the end of a path as fits.
func shortPath(path string, width int) string {
	if home, err := os.UserHomeDir(); err == nil {
		if below, err := filepath.Rel(home, path); err == nil && filepath.IsLocal(below) {
			path = filepath.Join("~", below)
		}
	}
	names := strings.Split(filepath.ToSlash(path), "/")
	for i := range names {
		short := strings.Join(names[i:], "/")
		if i > 0 {
			short = "…/" + short
		}
		if text.Width(short) <= width {
			return short
		}
	}
	return ""
}

// statusPart is one part of the status line.
type statusPart struct {
	name, help string
	shown      func(*config.Statusline) *bool
	// separator stands between the part and the one before it.
	separator string
	// priority decides which parts stay in a narrow window.
	priority int
	// draw returns nothing when there is nothing to say.
	draw func(*app) text.Line
}

const keysPart = "keys"

func statusParts() []statusPart {
	type settings = config.Statusline
	return []statusPart{
		{"state", "What the agent is doing", func(s *settings) *bool { return &s.State }, "", 9, (*app).state},
		{"auto", "That commands run without asking", func(s *settings) *bool { return &s.Auto }, " · ", 8, func(a *app) text.Line {
			on := a.chat.run != nil && a.chat.run.auto || a.client.Permission() == messages.PermissionFull
			return when(on, text.Fg(theme.Warning), "auto")
		}},
		{"title", "The session's title", func(s *settings) *bool { return &s.Title }, "  ", 4, func(a *app) text.Line {
			return text.Plain.Line(a.chat.name()).Fit(32)
		}},
		{"tokens", "Tokens sent and received", func(s *settings) *bool { return &s.Tokens }, "  ", 5, func(a *app) text.Line {
			u := a.chat.usage.Session
			return when(u.TotalTokens() > 0, text.Muted, "↑%s ↓%s", plain.Tokens(u.InputTokens), plain.Tokens(u.OutputTokens))
		}},
		{"cache", "The cached share of the input", func(s *settings) *bool { return &s.Cache }, " · ", 2, func(a *app) text.Line {
			u := a.chat.usage.Session
			return when(u.CacheReadTokens > 0, text.Muted, "%.1f%% cached", 100*share(u.CacheReadTokens, u.InputTokens))
		}},
		{"speed", "Tokens per second of the model's time", func(s *settings) *bool { return &s.Speed }, " · ", 1, func(a *app) text.Line {
			u := a.chat.usage.Session
			return when(u.OutputTokens > 0 && u.Duration > 0, text.Muted, "%.0f tok/s", float64(u.OutputTokens)/u.Duration.Seconds())
		}},
		{"context", "How full the window is", func(s *settings) *bool { return &s.Context }, " · ", 6, func(a *app) text.Line {
			full, style := share(a.chat.usage.ContextTokens, a.client.Model().ContextWindow), text.Muted
			if full > 0.7 {
				style = text.Fg(theme.Warning)
			}
			return when(full > 0, style, "ctx %.1f%%", 100*full)
		}},
		{"cost", "The cost, where prices are set", func(s *settings) *bool { return &s.Cost }, " · ", 3, func(a *app) text.Line {
			return when(a.chat.usage.Session.Cost > 0, text.Muted, "%s", money(a.chat.usage.Session.Cost))
		}},
		{keysPart, "The keys for stop and exit", func(s *settings) *bool { return &s.Keys }, "", 0, func(*app) text.Line {
			return text.Line{text.Plain.Span("^C"), text.Muted.Span(" stop  "), text.Plain.Span("^D"), text.Muted.Span(" exit")}
		}},
	}
}

func when(on bool, style text.Style, format string, values ...any) text.Line {
	if !on {
		return nil
	}
	return style.Line(fmt.Sprintf(format, values...))
}

func share(part, whole int) float64 { return float64(part) / float64(max(whole, 1)) }

func money(cost float64) string {
	if cost < 0.1 {
		return fmt.Sprintf("$%.3f", cost)
	}
	return fmt.Sprintf("$%.2f", cost)
}

func (a *app) state() text.Line {
	mark, words := text.Fg(theme.Success).Span("● "), "ready"
	if run := a.chat.run; run != nil {
		mark, words = a.spinner(), "running"
		switch {
		case a.waiting():
			words = "waiting for you"
		case len(run.subagents) > 1:
			words = plain.Count(len(run.subagents), "subagent")
		case len(run.calls) > 0:
			words = plain.Line(run.calls[0].Action.Line(false), 32)
		}
	}
	if a.chat.rewinding {
		mark, words = a.spinner(), "rewinding"
	}
	if time.Now().Before(a.noteUntil) {
		return text.Line{mark, text.Accent.Span(a.note)}
	}
	return text.Line{mark, text.Plain.Span(words)}
}

func (a *app) statusLine(width int) text.Line {
	type piece struct {
		statusPart
		line text.Line
	}
	var pieces []piece
	var right text.Line
	for _, part := range statusParts() {
		if line := part.draw(a); !*part.shown(&a.settings.Statusline) || line == nil {
			continue
		} else if part.name == keysPart {
			right = line
		} else {
			pieces = append(pieces, piece{part, line})
		}
	}
	for {
		var left text.Line
		for i, p := range pieces {
			if i > 0 {
				left = append(left, text.Muted.Span(p.separator))
			}
			left = append(left, p.line...)
		}
		if len(pieces) <= 1 || left.Width()+right.Width()+2 <= width {
			return text.Spread(left, right, width)
		}
		least := slices.MinFunc(pieces, func(p, q piece) int { return p.priority - q.priority })
		pieces = slices.DeleteFunc(pieces, func(p piece) bool { return p.name == least.name })
	}
}
