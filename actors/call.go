package actors

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/zettcode/zettcode/internal/logging"
	"github.com/zettcode/zettcode/internal/permission"
	"github.com/zettcode/zettcode/internal/turn"
	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/tools"
)

// execute takes one call from its verdict to its result, on a goroutine of its own.
func (b *batch) execute(ctx context.Context, c *scheduledCall, ahead []chan struct{}) *messages.Message {
	defer c.leaveQueue()
	env := b.toolEnv(c)
	call, verdict := b.authorize(ctx, c, env, ahead)
	if verdict.Outcome != permission.Deny && ctx.Err() == nil && call.needs().Changes() {
		var leave func()
		verdict, leave = b.protect(ctx, call, env, verdict)
		defer leave()
	}
	switch {
	case ctx.Err() != nil:
		return c.Failure(turn.NotRun)
	case verdict.Outcome == permission.Deny:
		c.activity = turn.Refused
		return c.Failure(b.options.Secrets.Clean(verdict.Reason + call.hookNote()))
	}
	defer b.watch(call)() // until after the hooks, which may format the files
	began := time.Now()
	call.Connect = func(ctx context.Context, host string) error {
		return b.guard.permit(ctx, c.ToolCall, messages.Access{Hosts: []string{strings.ToLower(host)}})
	}
	result := b.guard.env.Execute(ctx, call, verdict, env)
	c.activity = cmp.Or(c.activity, activityOf(call, b.guard.env.Location().Dir, result.IsError))
	if result.Unfinished != nil && call.needs().Changes() {
		b.recorder.cover(b.working, result.Unfinished, b.publish)
	}
	c.succeeded = !result.IsError
	if note := c.ignoredNote() + call.hookNote(); note != "" {
		result.Text = strings.TrimSuffix(result.Text, "\n") + b.options.Secrets.Clean(note)
	}
	logging.From(ctx).Debug("tool", "call", c.ID, "tool", c.Name, "took", time.Since(began), "bytes", len(result.Text), "failed", result.IsError)
	// A hook would look at the files here, not at those on a worker.
	if b.hooks.AfterTool != nil && ctx.Err() == nil && b.guard.env.Location().Worker == "" {
		c.halt = b.afterTool(ctx, call.uses(env), &result)
		result.Text, result.Display = b.options.Secrets.Clean(result.Text), env.CleanDisplay(result.Display)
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

// authorize lets the hooks go first, so that the user is not asked about a call that they block. It returns the call as they leave it.
func (b *batch) authorize(ctx context.Context, c *scheduledCall, env *tools.Env, ahead []chan struct{}) (Call, permission.Verdict) {
	defer close(c.authorized)
	call, err := c.Call, c.check(env)
	if errors.Is(err, errWithheld) {
		b.guard.noteDenial(ctx, call, err.Error())
	}
	if err == nil && c.skipped != nil {
		// A command that is denied anyway should not be sent again.
		if verdict := b.guard.decide(ctx, c.Call); verdict.Outcome == permission.Deny {
			b.guard.noteVerdict(ctx, call, verdict)
			return call, verdict
		}
		err = c.skipped
	}
	if err == nil {
		if call, err = b.beforeTool(ctx, call, env); err != nil {
			b.guard.noteDenial(ctx, call, err.Error())
		}
	}
	if err != nil {
		c.halt = objectionsIn(err).halt
		return call, permission.Refuse(fmt.Sprintf("It did not run: %v", err))
	}
	return call, b.guard.authorize(ctx, call, env, ahead)
}

// check returns why a call cannot run, whatever its rights.
func (c Call) check(env *tools.Env) error {
	if err := cmp.Or(c.Err, refuseMarker(c)); err != nil || c.prepared.Check == nil {
		return err
	}
	return c.prepared.Check(env)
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
