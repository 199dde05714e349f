package view

import (
	"github.com/zettcode/zettcode/view/internal/panel"
	"github.com/zettcode/zettcode/view/internal/theme"
)

// togglePlan does not leave the loop, so that a prompt typed right behind it cannot overtake it.
func (a *app) togglePlan(request string) error {
	c := a.chat
	on := !c.plan || request != ""
	if err := c.session.UsePlan(on); err != nil {
		return err
	}
	c.plan = on
	a.withdrawOffer()
	if request != "" {
		return c.session.Send(request)
	}
	a.flash("plan mode is off")
	if on {
		a.flash("plan mode is on")
	}
	return nil
}

func (a *app) offerPlan() {
	a.offer(&panel.Confirm{Title: "Accept this plan?", Tone: theme.Link, Choices: []panel.Choice{
		{Key: "y", Short: "accept", Long: "Yes, leave plan mode and carry it out", Do: func() { a.report(a.chat.session.AcceptPlan()) }},
		{Key: "esc", Short: "keep planning", Long: "No, keep planning", Do: func() { a.chat.planned = false }},
	}})
}
