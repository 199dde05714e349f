package zettcode

import (
	_ "embed"
	"fmt"
	"runtime"
	"strings"
	"time"

	"github.com/zettcode/zettcode/actors"
	"github.com/zettcode/zettcode/tools"
)

//go:embed prompt.md
var instructions string

// setup returns what the next run of a session works with.
func (c *Client) setup(session *actors.Session) (setup *actors.Setup, err error) {
	err = c.change(func() error {
		multimodal := c.model.Multimodal
		if c.toolboxes[multimodal] == nil {
			c.toolboxes[multimodal] = actors.NewToolbox(c.offeredTools(multimodal))
		}
		setup = &actors.Setup{
			Model: c.model, Effort: c.settings.ReasoningEffort, Tools: c.toolboxes[multimodal],
			MaxIterations: c.settings.MaxIterations, Sequential: !c.settings.ParallelToolCall,
			// Nothing here changes while the session lasts, or the provider's cache would be lost.
			System: fmt.Sprintf("%s\nWorkspace: %s\nSystem: %s\nThis conversation began on %s.",
				instructions, c.settings.Workspace, runtime.GOOS, session.Created.UTC().Format(time.DateOnly)),
		}
		return nil
	})
	return setup, err
}

func (c *Client) offeredTools(multimodal bool) []tools.Tool {
	offered := []tools.Tool{
		tools.ReadFile(), tools.WriteFile(), tools.EditFile(), tools.DeleteFile(), tools.Glob(), tools.Grep(), tools.RunShell(), tools.ShellJob(),
	}
	for _, optional := range []struct {
		on   bool
		tool func() tools.Tool
	}{
		{multimodal, tools.ViewImage},
		{c.settings.AskUser.Enabled, tools.AskUser},
		{c.settings.Harness.TodoWrite, tools.TodoWrite},
		{c.settings.Compaction.Self, tools.CompactContext},
	} {
		if optional.on {
			offered = append(offered, optional.tool())
		}
	}
	return append(offered, c.options.tools...)
}

// checkTools refuses tools of the caller's that would fail every request.
func (c *Client) checkTools() error {
	const letters, others = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_", "0123456789-"
	taken := map[string]bool{}
	for _, tool := range c.offeredTools(true) {
		problem := ""
		switch name := tool.Name; {
		case name == "" || len(name) > 64 || strings.Trim(name, letters+others) != "" || !strings.Contains(letters, name[:1]):
			problem = "needs a name of at most 64 letters, digits, _ and -, starting with a letter"
		case taken[name]:
			problem = "has the name of another tool"
		case tool.Schema == nil || tool.Prepare == nil:
			problem = "is incomplete. Make it with tools.Func or tools.Define"
		}
		if problem != "" {
			return &ConfigError{Message: fmt.Sprintf("The tool %q %s", tool.Name, problem)}
		}
		taken[tool.Name] = true
	}
	return nil
}
