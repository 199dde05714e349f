package spending

import (
	"slices"
	"time"

	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/providers"
)

// smallestMiss is above what providers leave out of a hit: they cache in blocks, and nothing below a minimum.
const smallestMiss = 1024

// cacheWatch compares what the provider read from its cache with what it had been sent. The stored replies
// tell most of that, so it works after a resume too; the fields add what only this process knows.
type cacheWatch struct {
	// began and lastSeq are of the latest request, if there was one.
	began   time.Time
	lastSeq int
	// caching is the last model that was seen to use a cache.
	caching string
}

func (w *cacheWatch) check(call Call, prices prices) []messages.CacheMiss {
	history, used := call.Request.Messages, *call.Reply.Message.Usage
	if used.CacheReadTokens+used.CacheWriteTokens > 0 {
		w.caching = call.Model.Name()
	}
	before := *w
	w.began = call.Began
	if call.Kind == "" {
		w.lastSeq = history[len(history)-1].Seq
	}

	previous, added := lastCounted(history)
	if previous == nil {
		return nil
	}
	resent, sent := min(previous.Usage.InputTokens, used.InputTokens), previous.Time.Add(-previous.Usage.Duration)
	if isCompactedSince(previous, history) {
		resent = used.InputTokens - added - history[0].Tokens()
	}
	caches := w.caching == call.Model.Name() || prices.cached < prices.fresh*0.99 || previous.Usage.CacheReadTokens > 0
	missed := resent - used.CacheReadTokens
	if missed < smallestMiss || !caches {
		return nil
	}
	if before.began.After(sent) {
		sent = before.began
	}
	// The monotonic clock stops while the machine sleeps.
	idle := max(call.Began.Round(0).Sub(sent), 0)
	return []messages.CacheMiss{{
		Time: call.Began, Model: call.Model.Name(), Cause: before.cause(call, previous, idle), Idle: idle,
		Tokens: missed, Cost: float64(missed) * max(prices.fresh-prices.cached, 0),
	}}
}

func isCompactedSince(reply *messages.Message, history []*messages.Message) bool {
	return history[0].Kind == messages.KindSummary && history[0].Seq > reply.Seq
}

// cause is asked of the watch as it was before the call. Previous is the reply before the call's.
// A change of effort or a rewind need not lose the cache, so a long wait is the likelier cause.
func (w *cacheWatch) cause(call Call, previous *messages.Message, idle time.Duration) messages.MissCause {
	history, reply := call.Request.Messages, call.Reply.Message
	sent := lastPreamble(history)
	switch {
	case isCompactedSince(previous, history):
		return messages.MissCompaction
	case reply.Origin != previous.Origin || sent != nil && sent.Model != call.Preamble.Model:
		return messages.MissModel
	case sent != nil && !slices.EqualFunc(sent.Tools, call.Preamble.Tools, messages.ToolSpec.Equal):
		return messages.MissTools
	case sent == nil || sent.System != call.Preamble.System:
		return messages.MissInstructions
	case idle > providers.CacheLifetime(*previous.Usage):
		return messages.MissExpired
	case reply.Effort != previous.Effort:
		return messages.MissEffort
	case w.lastSeq > previous.Seq && !slices.ContainsFunc(history, func(m *messages.Message) bool { return m.Seq == w.lastSeq }):
		return messages.MissRewind
	default:
		return messages.MissUnknown
	}
}

// lastPreamble returns that of the conversation's latest reply. It is nil in a session of the first release.
func lastPreamble(history []*messages.Message) *messages.Preamble {
	for _, message := range slices.Backward(history) {
		if message.Role == messages.RoleAssistant && message.Preamble != nil && !message.Aside {
			return message.Preamble
		}
	}
	return nil
}

// lastCounted returns the latest reply whose request the provider counted, or nil, and the size of it and all that follows.
// A side question writes nothing to the cache at first, so its replies do not count.
func lastCounted(history []*messages.Message) (reply *messages.Message, added int) {
	for i, message := range slices.Backward(history) {
		if message.Usage != nil && message.Usage.InputTokens > 0 && !message.Aside {
			for _, later := range history[i:] {
				added += later.Tokens()
			}
			return message, added
		}
	}
	return nil, 0
}
