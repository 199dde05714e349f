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

// modelCalls makes a run's requests, and hands their outcomes to the state machine.
type modelCalls struct {
	*runScope
	// changedTools is for the next call, which tells of them.
	changedTools *Toolbox
	// originals is for the tool calls of the latest reply.
	originals originalArguments
}

func (m *modelCalls) request(e turn.CallModel) providers.Request {
	request := providers.Request{
		SessionID: m.conversation.info.ID, Messages: e.Messages, Effort: m.Effort, Sequential: m.Sequential, LongCache: m.conversation.lifetime.isLongAt(time.Now()),
	}
	if e.Sent != nil {
		request.System, request.Tools = prompts.WithBearings(e.Sent.System, e.Bearings), e.Sent.Tools
	}
	if m.Output != nil {
		request.OutputSchema, request.CorrectsOutput = m.Output.JSON, e.Corrects
	}
	return request
}

func (m *modelCalls) call(e turn.CallModel, usedTools bool) {
	request := m.request(e)
	var kind messages.CostKind
	if m.Spec.Aside {
		kind, request.Final = messages.CostSideQuestions, !usedTools // Most take one request.
	} else {
		request.Cache = m.conversation.cache
	}
	meter, offer, toolbox := &m.conversation.meter, m.offer(), m.changedTools
	m.changedTools = nil
	awaitReaders := m.events.backPressure()
	spawnProvider(m.ctx, m.actor.parent, m.steps.next(), func(ctx context.Context, emit func(messages.Event)) modelOutcome {
		if err := awaitReaders(ctx); err != nil {
			return modelOutcome{err: err}
		}
		if toolbox == nil {
			toolbox = m.Tools(ctx)
			update := offer.update(e.Preambles, toolbox)
			if update.Preamble != nil || m.Spec.Verifies && !slices.Equal(update.ToolGroups, e.ToolGroups) {
				return modelOutcome{toolbox: toolbox, update: &update}
			}
		}
		batches := deltaBatcher{next: emit}
		deltas := newDeltaRedactor(m.options.Secrets, batches.emit)
		began := time.Now()
		reply, err := m.Model.Call(ctx, request, deltas.emit)
		deltas.flush()
		batches.flush()
		var originals originalArguments
		var output turn.Output
		if err == nil {
			originals = redactReply(m.options.Secrets, reply.Message)
			for _, call := range reply.Message.Calls() {
				toolbox.describe(ctx, m.env.Location().Dir, call)
			}
			if m.Output != nil && reply.Message.Calls() == nil {
				output.JSON, output.Err = m.Output.Read(reply.Message.Text())
			}
		}
		spent := meter.Measure(spending.Call{Model: m.Model, Began: began, Preamble: e.Sent, Request: request, Reply: reply, Kind: kind})
		return modelOutcome{reply: reply, err: err, toolbox: toolbox, originals: originals, spending: spent, output: output}
	})
}

func (m *modelCalls) summarise(e turn.Summarise) {
	var whole *providers.Request
	// An output schema is part of what is cached, and a summary cannot fit it.
	if e.Whole != nil && m.Output == nil && m.offer().mayKeep(e.Whole.Preambles) {
		whole = new(m.request(*e.Whole))
	}
	meter, model := &m.conversation.meter, m.Model
	spawnProvider(m.ctx, m.actor.parent, m.steps.next(), func(ctx context.Context, emit func(messages.Event)) modelOutcome {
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

func (m *modelCalls) takeOutcome(o modelOutcome) []turn.Effect {
	switch machine := m.conversation.machine; {
	case errors.Is(o.err, models.ErrBudget):
		return machine.OverBudget(o.err, o.reply.Usage)
	case o.err != nil:
		failure := turn.Failure{Err: o.err, Overflow: models.IsOverflow(o.err), Partial: m.events.run.text.String(), Usage: o.reply.Usage}
		if cause, ok := errors.AsType[*providers.Error](o.err); ok {
			failure.Guessed, failure.Window = cause.MaybeOverflow, cause.Window
		}
		return machine.Failed(failure)
	case o.update != nil:
		m.changedTools = o.toolbox
		return machine.Updated(*o.update)
	case o.toolbox == nil:
		return machine.Summarised(o.reply.Message.Text(), o.reply.Usage)
	case o.reply.Stop == messages.StopRefused:
		return machine.Refused(o.reply.Message.Text(), o.reply.Refusal, o.reply.Usage)
	default:
		m.toolbox, m.originals = o.toolbox, o.originals
		m.events.publish(messages.Streamed{})
		// The rights may have changed since the run began.
		machine.VerifyWith(m.check(), m.Reminds && m.mayRunCommands())
		machine.ReadOutput(o.output)
		return machine.Replied(o.reply.Message, o.reply.Stop, o.reply.Usage)
	}
}

func (m *modelCalls) offer() offer {
	return offer{m.Model.Model.Model, m.system, m.options.Secrets, m.options.Rules}
}
