package actors

import (
	"context"
	"fmt"

	"github.com/zettcode/zettcode/actors/internal/turn"
	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/plugins"
	"github.com/zettcode/zettcode/tools"
)

// run is the life of one call, on a goroutine of its own: verdict, hooks, checkpoint and execution.
func (b *batch) run(ctx context.Context, s *slot, ahead []chan struct{}) *messages.Message {
	defer s.leaveQueue()
	env := b.environment(s)
	use := plugins.ToolUse{Session: b.session, Call: s.ToolCall, Effect: s.Effect, Path: s.Path, Env: env}
	verdict := b.clear(ctx, s, use, ahead)
	if verdict.Refusal == "" && ctx.Err() == nil && s.changes() {
		defer b.cover.enter(ctx)()
	}
	switch {
	case ctx.Err() != nil:
		return s.Failure(turn.NotRun)
	case verdict.Refusal != "":
		return s.Failure(b.options.Secrets.Redact(verdict.Refusal))
	}
	result := b.guard.site.Execute(ctx, s.Call, verdict, env)
	// A hook would look at the files here, not at those on a worker.
	if b.hooks.AfterTool != nil && ctx.Err() == nil && b.guard.site.Place().Worker == "" {
		if err := b.hooks.AfterTool(ctx, use, &result); err != nil {
			b.publish(messages.Notice{Text: err.Error()})
		}
	}
	message := &messages.Message{
		Role:   messages.RoleTool,
		Parts:  []messages.Part{messages.Text(result.Text)},
		Result: &messages.ToolResult{CallID: s.ID, Name: s.Name, IsError: result.IsError, Display: result.Display, Seen: result.Seen, Compact: result.Compact},
	}
	for _, image := range result.Images {
		message.Parts = append(message.Parts, messages.Part{Kind: messages.PartImage, Image: &image})
	}
	return message
}

// clear lets the hooks go first, so that the user is not asked about a call that they block.
func (b *batch) clear(ctx context.Context, s *slot, use plugins.ToolUse, ahead []chan struct{}) Verdict {
	defer close(s.cleared)
	err := s.err
	if err == nil && b.hooks.BeforeTool != nil {
		err = b.hooks.BeforeTool(ctx, use)
	}
	if err != nil {
		return Verdict{Refusal: fmt.Sprintf("It did not run: %v", err)}
	}
	return b.guard.admit(ctx, s.Call, ahead)
}

// environment is what the session lends to a call. The site adds what is its own.
func (b *batch) environment(s *slot) *tools.Env {
	workspace := b.home.dir
	if place := b.guard.site.Place(); place.Worker == "" {
		workspace = place.Dir
	}
	return &tools.Env{
		Workspace: workspace, Secrets: b.options.Secrets, Seen: b.seen, Sender: b.guard.sender,
		Progress: func(tail string) {
			b.publish(messages.ToolProgress{CallID: s.ID, Tail: b.options.Secrets.Redact(tail)})
		},
		Ask: func(ctx context.Context, question messages.Question) (messages.Answer, error) {
			question.CallID, question.Number, question.Total = s.ID, max(s.question, 1), max(s.questions, 1)
			response, err := b.guard.inquire(ctx, userRequest{question: &question})
			return response.answer, err
		},
		Delegate: func(ctx context.Context, work tools.Assignment) (tools.Result, error) {
			return (&task{batch: b, call: s, Assignment: work}).run(ctx)
		},
	}
}
