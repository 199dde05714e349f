package models

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/zettcode/zettcode/internal/plain"
	"github.com/zettcode/zettcode/internal/prompts"
	"github.com/zettcode/zettcode/internal/turn"
	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/providers"
)

// Summarise reads the transcript in pieces that fit the window, each with the
// summary of those before it. After an overflow it takes smaller pieces.
func (m Model) Summarise(ctx context.Context, job turn.Summarise, emit func(messages.Event)) (providers.Reply, error) {
	const mostOverflows = 3
	system := fmt.Sprintf(prompts.Summary, job.Tokens/2)
	if job.Focus != "" {
		system += "\n\nThe user asks you to keep this in particular: " + plain.Head(job.Focus, 2000)
	}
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
			entry := turn.Transcribe(rest[taken], min(piece/16, 1000))
			if tokens += messages.EstimateTokens(entry); tokens > piece && taken > 0 {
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
		case reply.Stop == messages.StopRefused || strings.TrimSpace(reply.Message.Text()) == "":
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
