package tools

import (
	"context"

	"github.com/zettcode/zettcode/messages"
)

// CompactContext returns the tool with which the model asks for a compaction.
func CompactContext() Tool {
	const description = "Replace the older part of this conversation by a summary, to free context. " +
		"Use it between stages of long work, when earlier output is no longer needed."
	return Define("compact_context", description, Reads, func(string, struct{}) (Call, error) {
		return Call{
			Action: messages.Action{Doing: "Requesting", Done: "Requested", Subject: "a compaction"},
			Run: func(context.Context, *Env) (Result, error) {
				return Result{Text: "Compaction requested. Go on with the task.", Compact: true, Display: messages.Display{Quiet: true}}, nil
			},
		}, nil
	}).With(Traits{Kind: messages.ToolThink})
}
