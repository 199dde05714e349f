//go:build unix

package view

import (
	"testing"

	"github.com/zettcode/zettcode/view/internal/keys"
	"github.com/zettcode/zettcode/view/internal/panel"
)

func TestWhenAKeyAnswersAPendingPanel(t *testing.T) {
	paint := func(p *panels) { p.draw(80, 20) }
	for name, c := range map[string]struct {
		before, after func(*panels)
		key           keys.Key
		answer        string
	}{
		"painted":           {after: paint, key: "y", answer: "y"},
		"not yet painted":   {after: func(*panels) {}, key: "y"},
		"draft has text":    {before: func(p *panels) { p.draftEmpty = func() bool { return false } }, after: paint, key: "y"},
		"just typed":        {before: func(p *panels) { p.key("backspace", false) }, after: paint, key: "y"},
		"esc while typing":  {before: func(p *panels) { p.key("x", false) }, after: paint, key: "esc", answer: "esc"},
		"tab while typing":  {before: func(p *panels) { p.key("x", false) }, after: func(p *panels) { paint(p); p.focusPending() }, key: "y", answer: "y"},
		"draft was sent":    {before: func(p *panels) { p.key("x", false) }, after: func(p *panels) { paint(p); p.draftSent() }, key: "y", answer: "y"},
		"a sentence starts": {after: func(p *panels) { paint(p); p.key("s", false) }, key: "y"},
		"after a paste":     {after: func(p *panels) { paint(p); p.paste("so ") }, key: "y"},
		"behind a list":     {before: func(p *panels) { p.openPanel(new(panel.List)) }, after: paint, key: "y"},
	} {
		p, answer := &newTestUI().panels, ""
		if c.before != nil {
			c.before(p)
		}
		p.ask(&panel.Confirm{Choices: []panel.Choice{{Key: "y", Do: func() { answer = "y" }}, {Key: "esc", Do: func() { answer = "esc" }}}})
		c.after(p)
		p.key(c.key, false)
		equal(t, name, answer, c.answer)
		equal(t, name+": still waiting", p.waiting(), c.answer == "")
	}
}

func TestAnOfferNeverDisplacesARequest(t *testing.T) {
	p, request, offer := &newTestUI().panels, new(panel.Confirm), new(panel.Confirm)
	p.ask(request)
	p.suggest(offer)
	p.withdrawOffer()
	p.offer(offer)
	p.closePanel(offer)
	if p.shown() != request || !p.waiting() {
		t.Error("the request is gone")
	}
}
