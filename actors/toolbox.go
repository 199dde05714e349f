package actors

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/zettcode/zettcode/internal/logging"
	"github.com/zettcode/zettcode/internal/plain"
	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/tools"
)

// Toolbox is the tools that a request offers. It does not change.
type Toolbox struct {
	tools []tools.Tool
	specs func() []messages.ToolSpec
}

// NewToolbox returns a toolbox that makes the tools' schemas once, when they are first needed.
func NewToolbox(offered []tools.Tool) *Toolbox {
	return &Toolbox{offered, sync.OnceValue(func() []messages.ToolSpec { return mapEach(offered, tools.Tool.Spec) })}
}

func (t *Toolbox) tokens() (total int) {
	for _, spec := range t.specs() {
		total += spec.Tokens()
	}
	return total
}

// Call is a model's call of a tool, checked against that tool.
type Call struct {
	*messages.ToolCall
	// Err is why the call cannot run. Tool and Access are then empty.
	Err    error
	Tool   tools.Tool
	Access messages.Access
	// Connect returns nil if the call's command may reach a host, which may take the user's answer. It is nil on a worker.
	Connect func(ctx context.Context, host string) error

	prepared tools.Call
	// onlyReads marks a command whose syntax shows that it changes nothing.
	onlyReads bool
	owner     owner
}

// needs returns the call's access without a command that only reads, which needs no place in the order and no checkpoint.
func (c Call) needs() messages.Access {
	access := c.Access
	if c.onlyReads {
		access.Command = ""
	}
	return access
}

// WithRun returns the call with other code to carry it out.
func (c Call) WithRun(run func(context.Context, *tools.Env) (tools.Result, error)) Call {
	c.prepared.Run = run
	return c
}

// Prepare checks a call against its tool.
func (t *Toolbox) Prepare(ctx context.Context, workspace string, call *messages.ToolCall) Call {
	tool, err := t.find(call.Name)
	var prepared tools.Call
	switch {
	case err != nil:
	case call.Invalid != "":
		err = errors.New(call.Invalid)
	default:
		err = logging.Recover(ctx, func() (err error) {
			prepared, err = tool.Prepare(workspace, call.Arguments)
			return err
		})
	}
	if err != nil {
		return Call{ToolCall: call, Err: err}
	}
	return Call{ToolCall: call, Tool: tool, Access: tool.Access(workspace, prepared), prepared: prepared}
}

func (t *Toolbox) find(name string) (tools.Tool, error) {
	var names []string
	for _, tool := range t.tools {
		if tool.Name == name {
			return tool, nil
		}
		names = append(names, tool.Name)
	}
	return tools.Tool{}, fmt.Errorf("there is no tool %q here. %s", plain.Head(name, 100), plain.Suggest(name, names))
}

// describe gives a call its words for people.
func (t *Toolbox) describe(ctx context.Context, workspace string, call *messages.ToolCall) {
	checked := t.Prepare(ctx, workspace, call)
	call.Action = checked.prepared.Action
	if call.Action.Doing == "" {
		call.Action = messages.Action{Doing: "Calling", Done: "Called", Subject: call.Name}
	}
	call.Action.Kind = checked.Tool.Kind
}
