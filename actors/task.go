package actors

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"path/filepath"
	"strings"

	"github.com/zettcode/zettcode/internal/checkpoint"
	"github.com/zettcode/zettcode/internal/merge"
	"github.com/zettcode/zettcode/internal/plain"
	"github.com/zettcode/zettcode/internal/turn"
	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/tools"
)

// task is one call of the task tool. It is a client of the subagent, as the SDK is of a session.
type task struct {
	*batch
	tools.Assignment
	call   *scheduledCall
	status messages.SubagentUpdated
	// actions are the subagent's latest, for the report of a failure.
	actions []string
}

func (t *task) run(ctx context.Context) (tools.Result, error) {
	setup, err := t.setup.Subagent(t.Assignment)
	if err != nil {
		return tools.Result{}, err
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	// The answer is awaited even after a cancel, since only we can close the subagent.
	child, err := ask(context.WithoutCancel(ctx), t.guard.session, func(r reply[*Session]) sessionMessage { return spawnSubagent{t.Description, setup, stop, r} })
	if err != nil {
		return tools.Result{}, err
	}
	defer child.Close()

	t.status = messages.SubagentUpdated{CallID: t.call.ID, SessionID: child.ID, Queued: true}
	t.publish(t.status)
	if !t.takeSlot(ctx) {
		return tools.Result{}, fmt.Errorf("the subagent never started: %w", context.Cause(ctx))
	}
	defer func() { <-t.subagentSlots }()

	env, checkpoints := t.guard.env, t.recorder
	var (
		isolated IsolatedEnv
		leftOut  string
	)
	if t.Isolate || t.Worker != "" {
		notify := func(text string) { t.publish(messages.Notice{Text: text}) }
		if isolated, err = t.isolate(ctx, t.Worker, stop, notify); err != nil {
			return tools.Result{}, fmt.Errorf("the subagent never started: %w", err)
		}
		defer isolated.Remove()
		env, checkpoints = isolated, recorder{}
		if names := isolated.LeftOut(); len(names) > 0 {
			leftOut = "\n\nThe isolated copy lacks these private or large files, so a build or test that needs them proves nothing there: " + plain.Line(plain.List(names), 1000)
		}
	}
	request := prepare(Request{Spec: turn.Subagent, Setup: setup, Unattended: t.unattended, Prompts: []*messages.Message{messages.User(messages.Text(t.Prompt + leftOut))}}, env)
	request.recorder, request.agent, t.status.Worker = checkpoints, t.call.Access.Target, env.Location().Worker
	finished := t.follow(child.run(ctx, request))
	for _, denial := range finished.Denied {
		t.report(callDenied{denial})
	}
	if finished.Unverified {
		t.call.activity = turn.ChangedCode
	}
	result := t.result(finished)
	if isolated != nil {
		result.Text += leftOut
		t.mergeBack(ctx, isolated, child.ID, &result)
	}
	return result, nil
}

// mergeBack treats each path as a file tool's, for permission and for undo.
func (t *task) mergeBack(ctx context.Context, isolated IsolatedEnv, child string, result *tools.Result) {
	merge.Back(ctx, isolated, merge.Target{
		Dir: t.options.Dir, PatchFile: filepath.Join(t.options.Patches, child+".patch"),
		Permit: func(path string) error {
			guard := t.guard
			guard.agent = t.Description
			return guard.permit(ctx, t.call.ToolCall, messages.Access{Writes: []string{path}})
		},
		Notify: func(fate string) {
			t.publish(messages.Notice{Text: fmt.Sprintf("The changes of the subagent %q %s", plain.Line(t.Description, 80), fate)})
		},
		Checkpoint: func(paths []string) func() {
			end, _ := t.recorder.begin(ctx, checkpoint.Scope{Paths: paths}, t.publish)
			return end
		},
	}, result)
}

// takeSlot waits, in call order, until few enough subagents run.
func (t *task) takeSlot(ctx context.Context) bool {
	defer t.call.leaveQueue()
	select {
	case <-t.call.previousTask:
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

// follow keeps the subagent's row up to date, and returns the end of its run.
func (t *task) follow(events iter.Seq2[messages.Event, error]) (finished messages.Finished) {
	calls := map[string]messages.Action{}
	for event, err := range events {
		switch event := event.(type) {
		case nil:
			return messages.Finished{Err: err}
		case messages.Finished:
			finished = event
			continue
		case messages.Notice:
			t.publish(event)
			continue
		case messages.FellBack:
			event.CallID = t.call.ID
			t.publish(event)
			continue
		case messages.RunStarted:
			t.status.Queued = false
		case messages.ToolStarted:
			t.status.Calls++
			t.status.Activity = plain.Line(event.Call.Action.Line(false), 160)
			calls[event.Call.ID] = event.Call.Action
		case messages.ToolFinished:
			t.noteEnd(calls[event.CallID], event.ToolResult)
			delete(calls, event.CallID)
		case messages.Retrying:
			t.status.Activity = "Retrying: " + plain.Line(event.Reason, 160)
		case messages.UsageUpdated:
			t.status.Usage = event.Session
		default:
			continue
		}
		t.publish(t.status)
	}
	return finished
}

func (t *task) noteEnd(action messages.Action, result *messages.ToolResult) {
	const actionsKept = 20
	ended := plain.Line(action.Ended(result), 160)
	if !result.Ran() {
		ended = "Failed: " + ended
		t.status.Activity = ended
	}
	t.actions = append(t.actions[max(len(t.actions)-actionsKept+1, 0):], ended)
}

func (t *task) result(finished messages.Finished) tools.Result {
	result := tools.Result{Text: cmp.Or(string(finished.Output), finished.Text), IsError: finished.Err != nil}
	result.Display = messages.Display{Subagent: t.status.SessionID, Summary: plain.Count(t.status.Calls, "call")}
	if tokens := finished.Usage.TotalTokens(); tokens > 0 {
		result.Display.Summary += ", " + plain.Tokens(tokens) + " tokens"
	}
	if finished.Err != nil {
		result.Text = fmt.Sprintf("The subagent did not finish: %v", finished.Err)
		if len(t.actions) > 0 {
			result.Text += fmt.Sprintf("\n\nIt made %s. The last:\n%s", plain.Count(t.status.Calls, "call"), strings.Join(t.actions, "\n"))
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
