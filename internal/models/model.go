// Package models connects the configured models to their providers, and makes the calls for replies, summaries and titles.
package models

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/zettcode/zettcode/config"
	"github.com/zettcode/zettcode/internal/plain"
	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/providers"
)

// Model is a model's resolved settings and the provider that reaches it.
type Model struct {
	config.Model
	Provider providers.Provider
	// Budget counts and limits every request, also a retry. It may be nil.
	Budget *Budget
}

// Info describes an entry of the settings.
func Info(entry config.Model, active bool) messages.ModelInfo {
	return messages.ModelInfo{
		Name: entry.Name(), Model: entry.Model, API: entry.API(), ContextWindow: entry.ContextWindow, CompactPercent: entry.CompactPercent,
		Multimodal: entry.Multimodal, Efforts: slices.Clone(entry.ReasoningEfforts), IgnoresEffort: entry.IgnoresEffort(), Active: active,
		CompactAt: entry.CompactAt(), OutputLimit: entry.OutputLimit(), Prices: entry.Prices(), Sources: entry.Sources(),
	}
}

// ParseEffort returns the effort of that name, or a [*config.Error] if the model does not accept it.
func ParseEffort(model messages.ModelInfo, name messages.Effort) (messages.Effort, error) {
	effort, err := config.ParseEffort(name)
	if err == nil && !slices.Contains(model.Efforts, effort) {
		message := fmt.Sprintf("%s does not accept the effort %s. Try one of: %s", model.Name, effort, plain.List(model.Efforts))
		if model.Sources.Efforts == messages.SourceFamily {
			message += ". That is a guess from " + model.Sources.Relative + ", which reasoning_efforts replaces"
		}
		err = &config.Error{Message: message}
	}
	return effort, err
}

// Call makes one request, with retries, and adds its time and cost to the usage.
func (m Model) Call(ctx context.Context, request providers.Request, emit func(messages.Event)) (providers.Reply, error) {
	attempts := &priced{Model: m}
	reply, err := providers.Call(ctx, attempts, request, emit)
	if reply.Usage.TotalTokens() > 0 {
		reply.Usage.Duration = attempts.took
	}
	if reply.Message.Origin == "" { // The codecs name the effort that they sent, and a caller's own provider does not.
		reply.Message.Effort = request.Effort
	}
	m.rememberWindow(err)
	if err != nil && m.API() == "chat" && strings.Contains(err.Error(), "/responses") {
		err = fmt.Errorf("%w Set responses_api = true for %s.", err, m.Name()) //nolint:staticcheck // it follows a sentence
	}
	if last := reply.Message.Usage; last != nil && last.TotalTokens() > 0 {
		last.Duration = reply.Usage.Duration
	}
	return reply, err
}

// priced gives each attempt its own cost, since a price can rise with the size of a request.
type priced struct {
	Model
	// took is the time of the last attempt, without its wait for the budget.
	took time.Duration
}

func (p *priced) Stream(ctx context.Context, request providers.Request, emit func(messages.Event)) (providers.Reply, error) {
	if p.Budget != nil {
		r := &reservation{sync.OnceValue(func() float64 { return p.highestCost(request) })}
		if err := p.Budget.reserve(ctx, r); err != nil {
			return providers.Reply{}, err
		}
		defer p.Budget.release(r)
	}
	began := time.Now()
	reply, err := p.Provider.Stream(ctx, request, emit)
	p.took, reply.Usage.Cost = time.Since(began), p.Cost(reply.Usage)
	p.Budget.spend(reply, err)
	return reply, err
}

// highestCost assumes a cache miss and the longest reply. It doubles the input, which is an estimate and may be written to the cache.
func (m Model) highestCost(request providers.Request) float64 {
	input := messages.EstimateTokens(request.System)
	for _, tool := range request.Tools {
		input += tool.Tokens()
	}
	for _, message := range request.Messages {
		input += message.Tokens()
	}
	return m.Cost(messages.Usage{InputTokens: 2 * input, OutputTokens: cmp.Or(m.OutputLimit(), m.ContextWindow)})
}

// complete makes a request without tools, outside any conversation. Only its retries are reported.
func (m Model) complete(ctx context.Context, system, text string, effort messages.Effort, emit func(messages.Event)) (providers.Reply, error) {
	request := providers.Request{System: system, Messages: []*messages.Message{messages.User(messages.Text(text))}, Effort: effort.Nearest(m.ReasoningEfforts), Final: true}
	return m.Call(ctx, request, onlyRetries(emit))
}

func onlyRetries(emit func(messages.Event)) func(messages.Event) {
	return func(event messages.Event) {
		if _, ok := event.(messages.Retrying); ok {
			emit(event)
		}
	}
}
