package zettcode

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/zettcode/zettcode/internal/plain"
	"github.com/zettcode/zettcode/plugins"
	"github.com/zettcode/zettcode/tools"
)

// corePlugin is a feature of the agent's core. It joins as a plugin, so that it can be listed and disabled like any other.
type corePlugin struct {
	name     string
	on       bool
	tools    []tools.Tool
	features func() plugins.Features
}

func (b corePlugin) Name() string { return b.name }

func (b corePlugin) Load(*plugins.Host) (plugins.Features, error) {
	if b.features != nil {
		return b.features(), nil
	}
	return plugins.Features{Tools: plugins.Offer(b.tools...)}, nil
}

// builtins returns the core's plugins, and the caller's own tools as one more.
func (c *Client) builtins() (loaded []plugins.Plugin, err error) {
	list := func(all ...tools.Tool) []tools.Tool { return all }
	var names []string
	for _, b := range []corePlugin{
		{name: "coding", on: true, tools: list(tools.ReadFile(), tools.WriteFile(), tools.EditFile(), tools.DeleteFile(), tools.Glob(), tools.Grep(), tools.ViewImage())},
		{name: "shell", on: true, tools: list(tools.RunShell(), tools.ShellJob())},
		{name: "ask-user", on: c.fixed.AskUser.Enabled, tools: list(tools.AskUser())},
		{name: "todo", on: c.fixed.Harness.TodoWrite, tools: list(tools.TodoWrite())},
		{name: "compaction", on: c.fixed.Compaction.Self, tools: list(tools.CompactContext())},
		{name: "subagent", on: c.fixed.Harness.Subagent, features: c.taskFeatures},
		{name: "sessions", on: c.messagingEnabled() || c.fixed.Harness.SubagentMessaging, features: c.mailFeatures},
		{name: "custom-tools", on: len(c.options.tools) > 0, tools: c.options.tools},
	} {
		if !b.on {
			continue
		}
		loaded = append(loaded, b)
		if slices.Contains(c.fixed.Plugins.Disable, b.name) {
			continue
		}
		for _, tool := range b.tools {
			if err := checkTool(tool, names); err != nil {
				return nil, err
			}
			names = append(names, tool.Name)
		}
	}
	return loaded, nil
}

// checkTool refuses a tool that would fail every request.
func checkTool(tool tools.Tool, taken []string) error {
	const letters, others = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_", "0123456789-"
	var problem string
	switch name := tool.Name; {
	case name == "" || len(name) > 64 || strings.Trim(name, letters+others) != "" || !strings.Contains(letters, name[:1]):
		problem = "needs a name of at most 64 letters, digits, _ and -, starting with a envelope"
	case slices.Contains(taken, name):
		problem = "has the name of another tool"
	case tool.Schema == nil || tool.Prepare == nil:
		problem = "is incomplete. Make it with tools.Func or tools.Define"
	default:
		return nil
	}
	return &ConfigError{Message: fmt.Sprintf("The tool %q %s", tool.Name, problem)}
}

// taskFeatures offers the task tool, which is made anew when what it can choose from changes.
func (c *Client) taskFeatures() plugins.Features {
	var mu sync.Mutex
	var shown tools.TaskChoices
	var offered []tools.Tool
	return plugins.Features{Tools: func(context.Context) []tools.Tool {
		var choices tools.TaskChoices
		for _, agent := range agents(c.features()) {
			choices.Agents = append(choices.Agents, "- "+agent.Name+": "+plain.Line(agent.Description, 400))
		}
		for _, model := range c.Models() {
			choices.Models = append(choices.Models, model.Name)
		}
		for _, worker := range c.fixed.Workers {
			choices.Workers = append(choices.Workers, worker.Name)
		}
		mu.Lock()
		defer mu.Unlock()
		if !reflect.DeepEqual(choices, shown) {
			shown, offered = choices, []tools.Tool{tools.Task(choices)}
		}
		return offered
	}}
}
