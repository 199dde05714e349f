package zettcode

import (
	"context"
	_ "embed"
	"fmt"
	"strings"
	"time"

	"github.com/zettcode/zettcode/actors"
	"github.com/zettcode/zettcode/tools"
)

//go:embed prompt.md
var instructions string

// setup returns what the next run of a session works with, and offers it the tools that keep accepts.
func (c *Client) setup(session *actors.Session, keep func(tools.Tool) bool) (*actors.Setup, error) {
	features := c.features()
	setup := &actors.Setup{
		System: systemPrompt(features.Instructions, c.workspace.ExecEnv().Place(), session), Hooks: features.Hooks,
		MaxIterations: c.fixed.MaxIterations, Sequential: !c.fixed.ParallelToolCall,
	}
	err := c.change(func() error {
		setup.Model, setup.Effort = c.model, c.settings.ReasoningEffort
		return nil
	})
	setup.Tools = c.offer(setup.Model, keep)
	setup.SubagentSetup = func(work tools.Assignment) (func(actors.Place) *actors.Setup, error) {
		return c.brief(*setup, session, work)
	}
	return setup, err
}

func everything(tools.Tool) bool    { return true }
func readOnly(tool tools.Tool) bool { return tool.Effect == tools.Reads }

func (c *Client) offer(model actors.Model, keep func(tools.Tool) bool) func(context.Context) *actors.Toolbox {
	return func(ctx context.Context) *actors.Toolbox {
		var offered []tools.Tool
		for _, tool := range c.features().Tools(ctx) {
			if keep(tool) && (model.Multimodal || tool.Name != "view_image") {
				offered = append(offered, tool)
			}
		}
		return actors.NewToolbox(offered)
	}
}

// systemPrompt holds nothing that changes while the session lasts, or the provider's cache would be lost.
func systemPrompt(more string, place actors.Place, session *actors.Session) string {
	return fmt.Sprintf("%s\n\nWorkspace: %s\nSystem: %s\nThis conversation began on %s.",
		strings.TrimSpace(instructions+"\n"+more), place.Dir, place.OS, session.Created.UTC().Format(time.DateOnly))
}
