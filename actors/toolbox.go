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

func (t *Toolbox) readOnly() *Toolbox {
	return NewToolbox(slices.DeleteFunc(slices.Clone(t.tools), func(tool tools.Tool) bool { return tool.Effect != tools.Reads }))
}

// prepared is a call that is ready to run, or the reason why it is not.
type prepared struct {
	*messages.ToolCall
	tools.Call
	effect tools.Effect
	err    error
}

func (t *Toolbox) prepare(workspace string, call *messages.ToolCall) prepared {
	p := prepared{ToolCall: call, effect: tools.Reads}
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
			p.Call, err = t.tools[i].Prepare(workspace, call.Arguments)
			return err
		})
		if p.err == nil {
			p.effect = t.tools[i].Effect
		}
	}
	return p
}

// describe gives a call its words for people.
func (t *Toolbox) describe(workspace string, call *messages.ToolCall) {
	if call.Action = t.prepare(workspace, call).Call.Action; call.Action.Doing == "" {
		call.Action = messages.Action{Doing: "Calling", Done: "Called", Subject: call.Name}
	}
}
