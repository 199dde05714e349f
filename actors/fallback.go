package actors

import (
	"github.com/zettcode/zettcode/internal/models"
	"github.com/zettcode/zettcode/internal/turn"
	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/providers"
)

func (r *run) takeOutcome(o modelOutcome) []turn.Effect {
	r.spending = o.spending
	if r.Fallback != nil && r.ctx.Err() == nil && providers.IsUnavailable(o.err) {
		return r.fallBack(o)
	}
	return r.model.takeOutcome(o)
}

// fallBack gives the rest of the run to the fallback model, once what the failed call used is stored as the first model's.
func (r *run) fallBack(o modelOutcome) []turn.Effect {
	next := r.Fallback
	event := messages.FellBack{Fallback: messages.Fallback{
		From: r.Model.Name(), To: models.Info(next.Model.Model, true), Reason: r.options.Secrets.Redact(o.err.Error()),
	}}
	r.apply([]turn.Effect{turn.Record{Usage: o.reply.Usage}, turn.Publish{Event: event}})
	r.conversation.enqueue(func() { r.Setup = next })
	return r.conversation.machine.Switched(next.limits(r.limits.Overhead))
}
