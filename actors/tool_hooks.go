package actors

import (
	"context"
	"slices"

	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/plugins"
	"github.com/zettcode/zettcode/tools"
)

// uses returns the call as hooks see it: whole, or a patch in parts, so that a guard for the simple file tools holds for it.
func (c Call) uses(whole plugins.ToolUse) []plugins.ToolUse {
	if len(c.prepared.Parts()) == 0 {
		return []plugins.ToolUse{whole}
	}
	return mapEach(c.prepared.Parts(), func(part tools.Part) plugins.ToolUse {
		use := whole
		use.Call, use.PartOf, use.Path = new(*c.ToolCall), c.Name, part.Path
		use.Call.Name, use.Call.Arguments = part.Tool, part.Arguments
		return use
	})
}

func (b *batch) beforeTool(ctx context.Context, uses []plugins.ToolUse) error {
	for _, use := range uses {
		if err := b.hooks.BeforeTool(ctx, use); err != nil {
			return err
		}
	}
	return nil
}

// afterTool gives each file's last part alone to the hooks, since a formatter cannot find a file that was edited and then moved.
func (b *batch) afterTool(ctx context.Context, uses []plugins.ToolUse, result *tools.Result) {
	for i, use := range uses {
		if ctx.Err() != nil || slices.ContainsFunc(uses[i+1:], func(later plugins.ToolUse) bool { return later.Path == use.Path }) {
			continue
		}
		if err := b.hooks.AfterTool(ctx, use, result); err != nil && ctx.Err() == nil {
			b.publish(messages.Notice{Text: err.Error()})
		}
	}
}
