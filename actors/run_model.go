package actors

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/zettcode/zettcode/internal/models"
	"github.com/zettcode/zettcode/internal/prompts"
	"github.com/zettcode/zettcode/internal/spending"
	"github.com/zettcode/zettcode/internal/turn"
	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/providers"
)

func (r *run) request(e turn.CallModel) providers.Request {
	request := providers.Request{
		SessionID: r.conversation.info.ID, Messages: e.Messages, Effort: r.Effort, Sequential: r.Sequential, LongCache: r.conversation.lifetime.isLongAt(time.Now()),
	}
	if e.Sent != nil {
		request.System, request.Tools = prompts.WithBearings(e.Sent.System, e.Bearings), e.Sent.Tools
	}
	if r.Output != nil {
		request.OutputSchema, request.CorrectsOutput = r.Output.JSON, e.Corrects
	}
	return request
}

func (r *run) callModel(e turn.CallModel) {
	request := r.request(e)
	var kind messages.CostKind
	if r.Spec.Aside {
		kind, request.Final = messages.CostSideQuestions, !r.usedTools // Most take one request.
	} else {
		request.Cache = r.conversation.cache
	}
	meter, offer, toolbox := &r.conversation.meter, r.offer(), r.changedTools
	r.changedTools = nil
	awaitReaders := r.events.backPressure()
	spawnProvider(r.ctx, r.actor.parent, r.nextStep(), func(ctx context.Context, emit func(messages.Event)) modelOutcome {
		if err := awaitReaders(ctx); err != nil {
			return modelOutcome{err: err}
		}
		if toolbox == nil {
			toolbox = r.Tools(ctx)
			update := offer.update(e.Preambles, toolbox)
			if update.Preamble != nil || r.Spec.Verifies && !slices.Equal(update.ToolGroups, e.ToolGroups) {
				return modelOutcome{toolbox: toolbox, update: &update}
			}
		}
		batches := deltaBatcher{next: emit}
		deltas := newDeltaRedactor(r.options.Secrets, batches.emit)
		began := time.Now()
		reply, err := r.Model.Call(ctx, request, deltas.emit)
		deltas.flush()
		batches.flush()
		var originals originalArguments
		var output turn.Output
		if err == nil {
			originals = redactReply(r.options.Secrets, reply.Message)
			for _, call := range reply.Message.Calls() {
				toolbox.describe(ctx, r.env.Location().Dir, call)
			}
			if r.Output != nil && reply.Message.Calls() == nil {
				output.JSON, output.Err = r.Output.Read(reply.Message.Text())
			}
		}
		spent := meter.Measure(spending.Call{Model: r.Model, Began: began, Preamble: e.Sent, Request: request, Reply: reply, Kind: kind})
		return modelOutcome{reply: reply, err: err, toolbox: toolbox, originals: originals, spending: spent, output: output}
	})
}

func (r *run) summarise(e turn.Summarise) {
	var whole *providers.Request
	// An output schema is part of what is cached, and a summary cannot fit it.
	if e.Whole != nil && r.Output == nil && r.offer().mayKeep(e.Whole.Preambles) {
		whole = new(r.request(*e.Whole))
	}
	meter, model := &r.conversation.meter, r.Model
	spawnProvider(r.ctx, r.actor.parent, r.nextStep(), func(ctx context.Context, emit func(messages.Event)) modelOutcome {
		began := time.Now()
		summary, err := model.Summarise(ctx, e, whole, emit)
		spent := spending.All(messages.CostSummaries, summary.Usage)
		if reply := summary.ToWhole; reply != nil {
			call := spending.Call{Model: model, Began: began, Preamble: e.Whole.Sent, Request: *whole, Reply: *reply, Kind: messages.CostSummaries}
			spent.CacheMisses = meter.Measure(call).CacheMisses
		}
		return modelOutcome{reply: summary.Reply, err: err, spending: spent}
	})
}

func (r *run) takeOutcome(o modelOutcome) []turn.Effect {
	switch machine := r.conversation.machine; {
	case errors.Is(o.err, models.ErrBudget):
		return machine.OverBudget(o.err, o.reply.Usage)
	case r.canFallBack(o.err):
		return r.fallBack(o)
	case o.err != nil:
		failure := turn.Failure{Err: o.err, Overflow: models.IsOverflow(o.err), Partial: r.events.run.text.String(), Usage: o.reply.Usage}
		if cause, ok := errors.AsType[*providers.Error](o.err); ok {
			failure.Guessed, failure.Window = cause.MaybeOverflow, cause.Window
		}
		return machine.Failed(failure)
	case o.update != nil:
		r.changedTools = o.toolbox
		return machine.Updated(*o.update)
	case o.toolbox == nil:
		return machine.Summarised(o.reply.Message.Text(), o.reply.Usage)
	case o.reply.Stop == messages.StopRefused:
		return machine.Refused(o.reply.Message.Text(), o.reply.Refusal, o.reply.Usage)
	default:
		r.toolbox, r.originals = o.toolbox, o.originals
		r.events.publish(messages.Streamed{})
		// The rights may have changed since the run began.
		machine.VerifyWith(r.check(), r.Reminds && r.mayRunCommands())
		machine.ReadOutput(o.output)
		return machine.Replied(o.reply.Message, o.reply.Stop, o.reply.Usage)
	}
}
