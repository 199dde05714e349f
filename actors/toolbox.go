package actors

import (
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/zettcode/zettcode/internal/plain"
	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/tools"
)

// Toolbox is the tools that a run offers. It does not change.
type Toolbox struct {
	tools []tools.Tool
	specs func() []messages.ToolSpec
}

// NewToolbox returns a toolbox that makes the tools' schemas once, when they are first needed.
func NewToolbox(offered []tools.Tool) *Toolbox {
	return &Toolbox{offered, sync.OnceValue(func() []messages.ToolSpec {
		specs := make([]messages.ToolSpec, len(offered))
		for i, tool := range offered {
			specs[i] = tool.Spec()
		}
		return specs
	})}
}

func (t *Toolbox) tokens() (total int) {
	for _, spec := range t.specs() {
		total += spec.Tokens()
	}
	return total
}

// Call is a tool call that is ready to run, or holds the reason why it is not.
type Call struct {
	*messages.ToolCall
	plan
	Effect tools.Effect
	err    error
}

type plan = tools.Call

// Err returns why the call cannot run.
func (c Call) Err() error { return c.err }

func (c Call) changes() bool {
	return c.Effect == tools.Writes || c.Effect == tools.Runs || c.Effect == tools.Acts
}

// Prepare checks a call against its tool.
func (t *Toolbox) Prepare(workspace string, call *messages.ToolCall) Call {
	p := Call{ToolCall: call, Effect: tools.Reads}
	names := make([]string, len(t.tools))
	for i, tool := range t.tools {
		names[i] = tool.Name
	}
	switch i := slices.Index(names, call.Name); {
	case i < 0:
		p.err = fmt.Errorf("there is no tool %q here. %s", plain.Head(call.Name, 100), plain.Suggest(call.Name, names))
	case call.Invalid != "":
		p.err = errors.New(call.Invalid)
	default:
		p.err = recovered(func() (err error) {
			p.plan, err = t.tools[i].Prepare(workspace, call.Arguments)
			return err
		})
		if p.err == nil {
			p.Effect = t.tools[i].Effect
		}
	}
	return p
}

// describe gives a call its words for people.
func (t *Toolbox) describe(workspace string, call *messages.ToolCall) {
	if call.Action = t.Prepare(workspace, call).plan.Action; call.Action.Doing == "" {
		call.Action = messages.Action{Doing: "Calling", Done: "Called", Subject: call.Name}
	}
}
