package models

import (
	"context"
	"strings"

	"github.com/zettcode/zettcode/internal/plain"
	"github.com/zettcode/zettcode/internal/prompts"
	"github.com/zettcode/zettcode/messages"
)

// Title names a conversation after its first request. The usage counts also if there is no title.
func (m Model) Title(ctx context.Context, request string) (string, messages.Usage) {
	reply, err := m.complete(ctx, prompts.Title, "<request>\n"+plain.Head(request, 2000)+"\n</request>", messages.EffortOff, func(messages.Event) {})
	if err != nil {
		return "", reply.Usage
	}
	return cleanTitle(reply.Message.Text()), reply.Usage
}

func cleanTitle(text string) string {
	// Some local servers leave the model's reasoning in its text.
	if _, answer, thought := strings.Cut(text, "</think>"); thought {
		text = answer
	}
	first, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	return plain.Line(strings.Trim(first, "\"'`*#.。“”「」 \r"), 80)
}
