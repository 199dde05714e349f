package actors

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/zettcode/zettcode/internal/plain"
	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/tools"
)

// task is one call of the task tool. It is a client of the subagent, as the SDK is of a session.
type task struct {
	*batch
	tools.Assignment
	call   *slot
	status messages.SubagentUpdated
	// done is the subagent's latest actions, for the report of a failure.
	done []string
}

func (t *task) run(ctx context.Context) (tools.Result, error) {
	brief, err := t.setup.SubagentSetup(t.Assignment)
	if err != nil {
		return tools.Result{}, err
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	// The answer is awaited even after a cancel, since only we can close the subagent.
	child, err := ask(context.WithoutCancel(ctx), t.guard.session, func(r reply[*Session]) sessionMessage { return spawnChild{t.Description, stop, r} })
	if err != nil {
		return tools.Result{}, err
	}
	defer child.Close()

	t.status = messages.SubagentUpdated{CallID: t.call.ID, SessionID: child.ID, Queued: true}
	t.publish(t.status)
	if !t.takePlace(ctx) {
		return tools.Result{}, fmt.Errorf("the subagent never started: %w", context.Cause(ctx))
	}
	defer func() { <-t.subagentSlots }()

	request := Request{Kind: messages.RunPrompt, Prompts: []*messages.Message{messages.User(messages.Text(t.Prompt))}, site: t.guard.site, recorder: t.recorder}
	var apart Isolation
	if t.Isolate || t.Worker != "" {
		if apart, err = t.isolate(ctx, t.Worker, stop); err != nil {
			return tools.Result{}, fmt.Errorf("the subagent never started: %w", err)
		}
		defer apart.Remove()
		request.site, request.recorder = apart, recorder{}
	}
	request.Setup, t.status.Worker = brief(request.site.Place()), request.site.Place().Worker

	finished, err := t.follow(ctx, child, request)
	result := t.report(finished, cmp.Or(err, finished.Err))
	if apart != nil {
		t.mergeBack(ctx, apart, child.ID, &result)
	}
	return result, nil
}

// takePlace waits, in call order, until few enough subagents run.
func (t *task) takePlace(ctx context.Context) bool {
	defer t.call.leaveQueue()
	select {
	case <-t.call.behind:
	case <-ctx.Done():
		return false
	}
	select {
	case t.subagentSlots <- struct{}{}:
		return true
	case <-ctx.Done():
		return false
	}
}

// follow runs the subagent and keeps its row up to date.
func (t *task) follow(ctx context.Context, child *Session, request Request) (finished messages.Finished, err error) {
	const actionsKept = 20
	err = child.Run(ctx, request, func(event messages.Event) bool {
		switch event := event.(type) {
		case messages.RunStarted:
			t.status.Queued = false
		case messages.ToolStarted:
			t.status.Calls++
			t.status.Activity = plain.Line(event.Call.Action.Line(false), 160)
			t.done = append(t.done[max(len(t.done)-actionsKept+1, 0):], plain.Line(event.Call.Action.Line(true), 160))
		case messages.Retrying:
			t.status.Activity = "Retrying: " + plain.Line(event.Reason, 160)
		case messages.UsageUpdated:
			t.status.Usage = event.Session
		case messages.Notice:
			t.publish(event)
			return true
		case messages.Finished:
			finished = event
			return true
		default:
			return true
		}
		t.publish(t.status)
		return true
	})
	return finished, err
}

func (t *task) report(finished messages.Finished, failure error) tools.Result {
	result := tools.Result{Text: finished.Text, IsError: failure != nil}
	result.Display = messages.Display{Subagent: t.status.SessionID, Summary: plain.Count(t.status.Calls, "call")}
	if tokens := finished.Usage.TotalTokens(); tokens > 0 {
		result.Display.Summary += ", " + plain.Tokens(tokens) + " tokens"
	}
	if failure != nil {
		result.Text = fmt.Sprintf("The subagent did not finish: %v", failure)
		if len(t.done) > 0 {
			result.Text += fmt.Sprintf("\n\nIt made %s. The last:\n%s", plain.Count(t.status.Calls, "call"), strings.Join(t.done, "\n"))
		}
		if finished.Text != "" {
			result.Text += "\n\nIts last words:\n" + finished.Text
		}
	}
	for _, unread := range finished.Unread {
		if unread.Text() != t.Prompt {
			result.Text += "\n\nIt ended before it read this message:\n" + unread.Text()
		}
	}
	return result
}
