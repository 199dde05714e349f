package actors

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/zettcode/zettcode/internal/logging"
	"github.com/zettcode/zettcode/internal/permission"
	"github.com/zettcode/zettcode/internal/turn"
	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/plugins"
	"github.com/zettcode/zettcode/tools"
)

// execute takes one call from its verdict to its result, on a goroutine of its own.
func (b *batch) execute(ctx context.Context, c *scheduledCall, ahead []chan struct{}) *messages.Message {
	defer c.leaveQueue()
	use := plugins.ToolUse{Session: b.owner.session, Call: c.ToolCall, Effect: c.Tool.Effect, Path: c.prepared.Path, Access: c.Access, Env: b.toolEnv(c)}
	verdict := b.authorize(ctx, c, use, ahead)
	if verdict.Outcome != permission.Deny && ctx.Err() == nil && c.needs().Changes() {
		defer b.checkpoint.enter(ctx)()
	}
	switch {
	case ctx.Err() != nil:
		return c.Failure(turn.NotRun)
	case verdict.Outcome == permission.Deny:
		c.activity = turn.Refused
		return c.Failure(b.options.Secrets.Clean(verdict.Reason))
	}
	defer b.watch(c)() // until after the hooks, which may format the files
	began := time.Now()
	call := c.Call
	call.Connect = func(ctx context.Context, host string) error {
		return b.guard.permit(ctx, c.ToolCall, messages.Access{Hosts: []string{strings.ToLower(host)}})
	}
	result := b.guard.env.Execute(ctx, call, verdict, use.Env)
	c.activity = cmp.Or(c.activity, activityOf(c.Call, b.guard.env.Location().Dir, result.IsError))
	if result.Unfinished != nil && c.needs().Changes() {
		b.recorder.cover(b.working, result.Unfinished, b.publish)
	}
	c.succeeded = !result.IsError
	if note := c.ignoredNote(); note != "" {
		result.Text = strings.TrimSuffix(result.Text, "\n") + b.options.Secrets.Clean(note)
	}
	logging.From(ctx).Debug("tool", "call", c.ID, "tool", c.Name, "took", time.Since(began), "bytes", len(result.Text), "failed", result.IsError)
	// A hook would look at the files here, not at those on a worker.
	if b.hooks.AfterTool != nil && ctx.Err() == nil && b.guard.env.Location().Worker == "" {
		b.afterTool(ctx, c.uses(use), &result)
		result.Text, result.Display = b.options.Secrets.Clean(result.Text), use.Env.CleanDisplay(result.Display)
	}
	message := &messages.Message{
		Role:   messages.RoleTool,
		Parts:  []messages.Part{messages.Text(result.Text)},
		Result: &messages.ToolResult{CallID: c.ID, Name: c.Name, IsError: result.IsError, Display: result.Display, Seen: result.Seen, Compact: result.Compact, Waited: result.Waited, Job: result.Job},
	}
	for _, image := range result.Images {
		message.Parts = append(message.Parts, messages.Part{Kind: messages.PartImage, Image: &image})
	}
	return message
}

// authorize lets the hooks go first, so that the user is not asked about a call that they block.
func (b *batch) authorize(ctx context.Context, c *scheduledCall, use plugins.ToolUse, ahead []chan struct{}) permission.Verdict {
	defer close(c.authorized)
	err := cmp.Or(c.Err, refuseMarker(c.Call))
	if err == nil && c.prepared.Check != nil {
		err = c.prepared.Check(use.Env)
	}
	if err == nil && c.skipped != nil {
		// A command that is denied anyway should not be sent again.
		if verdict := b.guard.decide(ctx, c.Call); verdict.Outcome == permission.Deny {
			return verdict
		}
		err = c.skipped
	}
	if err == nil && b.hooks.BeforeTool != nil {
		err = b.beforeTool(ctx, c.uses(use))
	}
	if err != nil {
		return permission.Refuse(fmt.Sprintf("It did not run: %v", err))
	}
	return b.guard.authorize(ctx, c.Call, use.Env, ahead)
}

// toolEnv is what a call can use of the session. The [ExecEnv] adds the rest.
func (b *batch) toolEnv(c *scheduledCall) *tools.Env {
	workspace := b.options.Dir
	if at := b.guard.env.Location(); at.Worker == "" {
		workspace = at.Dir
	}
	return &tools.Env{
		Workspace: workspace, Session: b.owner.session, Secrets: b.options.Secrets, Seen: b.seen,
		Progress: func(tail string) { b.publish(messages.ToolProgress{CallID: c.ID, Tail: tail}) },
		Sender: func(ctx context.Context) (messages.Sender, error) {
			now, err := b.guard.authority(ctx)
			return now.Sender, err
		},
		Ask: func(ctx context.Context, question messages.Question) (messages.Answer, error) {
			question.ID, question.CallID, question.Number, question.Total = newID(), c.ID, max(c.question, 1), max(c.questions, 1)
			resolved, err := b.guard.askUser(ctx, &userRequest{question: &question})
			return resolved.Answer, err
		},
		Permit: func(ctx context.Context, access messages.Access) error {
			return b.guard.permit(ctx, c.ToolCall, access)
		},
		Delegate: func(ctx context.Context, work tools.Assignment) (tools.Result, error) {
			return (&task{batch: b, call: c, Assignment: work}).run(ctx)
		},
	}
}
