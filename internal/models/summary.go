package models

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/zettcode/zettcode/internal/plain"
	"github.com/zettcode/zettcode/internal/prompts"
	"github.com/zettcode/zettcode/internal/turn"
	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/providers"
)

// Summary is the reply that holds a summary, with the usage of all requests for it.
type Summary struct {
	providers.Reply
	// ToWhole is the reply to the request that had the whole conversation, if one was made.
	ToWhole *providers.Reply
}

// Summarise asks for the summary at the end of the whole conversation, which may be nil, if the provider's cache
// makes that cheaper than a transcript. If that gives no summary, the transcript does.
func (m Model) Summarise(ctx context.Context, job turn.Summarise, whole *providers.Request, emit func(messages.Event)) (Summary, error) {
	var summary Summary
	if whole != nil && m.wholeIsCheaper(job, *whole) {
		request := *whole
		request.Final = true
		request.Messages = append(slices.Clip(request.Messages), messages.User(messages.Text(summaryPrompt(prompts.SummaryNote, job))))
		reply, err := m.Call(ctx, request, onlyRetries(emit))
		summary = Summary{reply, &reply}
		failure, _ := errors.AsType[*providers.Error](err)
		mayDiffer := err == nil || IsOverflow(err) || failure != nil && failure.Kind == providers.KindBadRequest
		if !mayDiffer || err == nil && isSummary(reply) {
			return summary, err
		}
	}
	reply, err := m.summariseTranscript(ctx, job, emit)
	reply.Usage = reply.Usage.Add(summary.Usage)
	summary.Reply = reply
	return summary, err
}

func summaryPrompt(format string, job turn.Summarise) string {
	prompt := fmt.Sprintf(format, job.Tokens/2)
	if job.Focus != "" {
		prompt += "\n\nThe user asks you to keep this in particular: " + plain.Head(job.Focus, 2000)
	}
	return prompt
}

func isSummary(reply providers.Reply) bool {
	return reply.Stop != messages.StopRefused && reply.Message.Calls() == nil && strings.TrimSpace(reply.Message.Text()) != ""
}

// wholeIsCheaper compares two costs in uncached tokens. A transcript cuts long results, so it can win against a warm cache too.
func (m Model) wholeIsCheaper(job turn.Summarise, whole providers.Request) bool {
	readPrice := 0.1
	if m.InputPrice > 0 && m.CacheReadPrice > 0 {
		readPrice = m.CacheReadPrice / m.InputPrice
	}
	transcript, added := 0, 0
	for _, message := range job.Messages {
		transcript += messages.EstimateTokens(turn.Transcribe(message, longestResult))
	}
	for _, message := range slices.Backward(whole.Messages) {
		added += message.Tokens()
		if message.Usage != nil {
			return isCached(message) && float64(message.Usage.InputTokens)*readPrice+float64(added) < float64(transcript)
		}
	}
	return false
}

// isCached reports whether the provider was seen to use a cache for a reply's request, and must still have it.
func isCached(reply *messages.Message) bool {
	used := *reply.Usage
	return used.CacheReadTokens+used.CacheWriteTokens > 0 && time.Since(reply.Time.Round(0))+used.Duration < providers.CacheLifetime(used)
}

// longestResult is the most tokens that a transcript gives to a call or a result.
const longestResult = 1000

// summariseTranscript reads the transcript in pieces that fit the window, each with the
// summary of those before it. After an overflow it takes smaller pieces.
func (m Model) summariseTranscript(ctx context.Context, job turn.Summarise, emit func(messages.Event)) (providers.Reply, error) {
	const mostOverflows = 3
	system := summaryPrompt(prompts.Summary, job)
	var summary providers.Reply
	var spent messages.Usage
	rest, overflows := job.Messages, 0
	for len(rest) > 0 {
		piece := job.Window / 2 >> overflows
		var text strings.Builder
		if summary.Message != nil {
			fmt.Fprintf(&text, "[earlier summary]\n%s\n", plain.Head(summary.Message.Text(), 4*job.Tokens))
		}
		taken := 0
		for tokens := 0; taken < len(rest); taken++ {
			entry := turn.Transcribe(rest[taken], min(piece/16, longestResult))
			tokens += messages.EstimateTokens(entry)
			if tokens > piece && taken > 0 {
				break
			}
			text.WriteString(entry)
		}
		reply, err := m.complete(ctx, system, "<transcript>\n"+text.String()+"</transcript>\n\nWrite the note now.", messages.EffortLow, emit)
		spent = spent.Add(reply.Usage)
		switch {
		case IsOverflow(err) && overflows < mostOverflows:
			overflows++
		case err != nil:
			return providers.Reply{Usage: spent}, err
		case !isSummary(reply):
			return providers.Reply{Usage: spent}, errors.New("the model wrote no summary")
		default:
			summary, rest = reply, rest[taken:]
		}
	}
	summary.Usage = spent
	return summary, nil
}

// IsOverflow reports whether a request did not fit, or may not have fitted, the model's window.
func IsOverflow(err error) bool {
	failure, ok := errors.AsType[*providers.Error](err)
	return ok && (failure.Kind == providers.KindOverflow || failure.MaybeOverflow)
}
