// Package spending works out what a model call was spent on, and notices when it missed the provider's cache.
package spending

import (
	"sync"
	"time"

	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/providers"
)

// Pricer is a model with its prices.
type Pricer interface {
	Name() string
	Cost(messages.Usage) float64
}

// Call is a model call that has ended, also by an error.
type Call struct {
	Model Pricer
	Began time.Time
	// Preamble is the one that the request was made from.
	Preamble *messages.Preamble
	Request  providers.Request
	Reply    providers.Reply
	// Kind, if it is set, takes the whole cost. Such a call's messages do not stay in the conversation.
	Kind messages.CostKind
}

// Meter follows the calls of one conversation. Its zero value is ready, and safe for concurrent use.
type Meter struct {
	mu      sync.Mutex
	content content
	cache   cacheWatch
}

// Measure divides the usage of a call. Its time follows the tokens that were not cached, not the length of the conversation.
func (m *Meter) Measure(call Call) messages.Spending {
	last := call.Reply.Message.Usage
	if last == nil || last.TotalTokens() == 0 {
		return All(messages.CostRetries, call.Reply.Usage)
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	prices := pricesOf(call.Model, *last)
	spent := messages.Spending{CacheMisses: m.cache.check(call, prices)}
	if call.Kind != "" {
		spent.Shares = All(call.Kind, call.Reply.Usage).Shares
		return spent
	}

	m.content.follow(call.Preamble, call.Request)
	var shares tally
	fresh := last.InputTokens - last.CacheReadTokens
	uncached := m.content.tail(fresh, last.InputTokens)
	shares.spread(m.content.without(uncached), last.CacheReadTokens, prices.cached)
	shares.spread(uncached, fresh, prices.fresh)
	shares.spread(output(call.Reply), last.OutputTokens, prices.output)
	if all := call.Reply.Usage; all.TotalTokens() > last.TotalTokens() {
		shares.add(category{kind: messages.CostRetries}, all.TotalTokens()-last.TotalTokens(), all.Cost-last.Cost)
	}
	spent.Shares = shares
	return spent
}

// All gives the whole of a usage to one kind.
func All(kind messages.CostKind, usage messages.Usage) messages.Spending {
	if usage.TotalTokens() == 0 {
		return messages.Spending{}
	}
	return messages.Spending{Shares: []messages.CostShare{{Kind: kind, Tokens: usage.TotalTokens(), Cost: usage.Cost}}}
}

// OfSubagent returns a subagent's spending as its parent counts it.
func OfSubagent(usage messages.Usage, own messages.Spending) messages.Spending {
	spent := All(messages.CostSubagents, usage)
	for _, miss := range own.CacheMisses {
		miss.Subagent = true
		spent.CacheMisses = append(spent.CacheMisses, miss)
	}
	return spent
}

// prices are those of one token in one request. Fresh input is what was not read from the cache, written to it or not.
type prices struct{ cached, fresh, output float64 }

// pricesOf asks for costs at the request's own size, since prices may rise with it.
func pricesOf(model Pricer, used messages.Usage) prices {
	input := used
	input.OutputTokens = 0
	each := func(cost float64, tokens int) float64 { return cost / float64(max(tokens, 1)) }
	cached := each(model.Cost(messages.Usage{InputTokens: used.InputTokens, CacheReadTokens: used.InputTokens}), used.InputTokens)
	return prices{
		cached: cached,
		fresh:  each(model.Cost(input)-cached*float64(used.CacheReadTokens), used.InputTokens-used.CacheReadTokens),
		output: each(model.Cost(used)-model.Cost(input), used.OutputTokens),
	}
}
