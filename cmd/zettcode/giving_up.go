package main

import (
	"context"
	"errors"
	"slices"

	"github.com/zettcode/zettcode"
	"github.com/zettcode/zettcode/messages"
)

var errDenied = errors.New("nothing was done, since the model stopped at a denied call. Allow that call, or change the prompt")

// callLog tells a run that gave up at a denial from one that found another way.
type callLog struct {
	// agent describes the subagent that made the calls, if one did.
	agent string
	calls []loggedCall
	// latest is the index of the first call of the last reply that made any.
	latest int
}

type loggedCall struct {
	id     string
	action messages.Action
	ran    bool
	// subagent is the id of the session that did a task.
	subagent string
}

func (l *callLog) add(event zettcode.Event) {
	switch event := event.(type) {
	case messages.Replied:
		if len(event.Message.Calls()) > 0 {
			l.latest = len(l.calls)
		}
	case messages.ToolStarted:
		l.calls = append(l.calls, loggedCall{id: event.Call.ID, action: event.Call.Action})
	case messages.ToolFinished:
		for i := l.latest; i < len(l.calls); i++ {
			if l.calls[i].id == event.CallID {
				l.calls[i].ran, l.calls[i].subagent = event.Ran(), event.Display.Subagent
			}
		}
	}
}

// gaveUp reports whether the model answered right after a denial, and had only read until then.
func (l *callLog) gaveUp(ctx context.Context, session *zettcode.Session, result messages.Result) bool {
	if result.Stop != messages.StopDone || len(result.Denied) == 0 || len(result.FilesChanged) > 0 {
		return false
	}
	acted, endedDenied := l.judge(ctx, session, result.Denied)
	return endedDenied && !acted
}

// judge reports whether any call may have had an effect, and whether one of the latest was denied. A task stands for its subagent's calls.
func (l *callLog) judge(ctx context.Context, session *zettcode.Session, denials []messages.Denial) (acted, endedDenied bool) {
	reading := []messages.ToolKind{messages.ToolRead, messages.ToolSearch, messages.ToolFetch, messages.ToolThink}
	for i, call := range l.calls {
		// A command counts as denied if its host was.
		denied := slices.ContainsFunc(denials, func(denial messages.Denial) bool { return l.isDenialOf(denial, call) })
		effect := call.ran && !denied && !slices.Contains(reading, call.action.Kind)
		if effect && call.subagent != "" {
			if own, err := subagentLog(ctx, session, call); err == nil {
				effect, denied = own.judge(ctx, session, denials)
			}
		}
		acted, endedDenied = acted || effect, endedDenied || denied && i >= l.latest
	}
	return acted, endedDenied
}

// isDenialOf goes by the agent too, since each has ids of its own.
func (l *callLog) isDenialOf(denial messages.Denial, call loggedCall) bool {
	// An isolated subagent's changes are denied as the task's call, under the subagent's name.
	isMerge := call.subagent != "" && denial.Tool == "task"
	return denial.CallID == call.id && (denial.Agent == l.agent || isMerge)
}

func subagentLog(ctx context.Context, session *zettcode.Session, task loggedCall) (*callLog, error) {
	own := &callLog{agent: task.action.Subject}
	for event, err := range session.Subagent(task.subagent).Events(ctx) {
		if err != nil {
			return nil, err
		}
		own.add(event)
	}
	return own, nil
}
