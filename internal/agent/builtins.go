package agent

import (
	"errors"
	"fmt"
	"slices"

	"github.com/zettcode/zettcode/config"
	"github.com/zettcode/zettcode/plugins"
	"github.com/zettcode/zettcode/tools"
)

// builtin is a feature of the agent's core. It joins as a plugin, so that it can be listed and disabled like any other.
type builtin struct {
	name string
	on   bool
	// A row has tools that never change, or else features.
	tools    []tools.Tool
	features func(*Builder, *Messaging) plugins.Features
}

// builtins is the table of the core's features. The caller's own tools are one more.
func builtins(c *config.Config, custom []tools.Tool) []builtin {
	return slices.DeleteFunc([]builtin{
		{name: "coding", on: true, tools: tools.FileTools()},
		{name: "shell", on: true, tools: tools.ShellTools()},
		{name: "ask-user", on: c.AskUser.Enabled, tools: []tools.Tool{tools.AskUser()}},
		{name: "todo", on: c.Harness.TodoWrite, tools: []tools.Tool{tools.TodoWrite()}},
		{name: "compaction", on: c.Compaction.Self, tools: []tools.Tool{tools.CompactContext()}},
		{name: "subagent", on: c.Harness.Subagent, features: func(b *Builder, _ *Messaging) plugins.Features { return b.taskFeatures() }},
		{name: "sessions", on: messagingEnabled(c) || c.Harness.SubagentMessaging, features: func(_ *Builder, m *Messaging) plugins.Features { return m.features() }},
		// A client without commands or without extensions was closed on purpose, and must not gain the network.
		{name: "web", on: c.Plugins.Enabled && !c.Plugins.Disabled("shell"), tools: []tools.Tool{tools.WebFetch()}},
		{name: customTools, on: len(custom) > 0, tools: custom},
	}, func(b builtin) bool { return !b.on || c.Plugins.Disabled(b.name) })
}

const customTools = "custom-tools"

// Plugins returns the core's features that the settings have on.
func Plugins(builder *Builder, messaging *Messaging, custom []tools.Tool) (all []plugins.Plugin) {
	for _, b := range builtins(&builder.Settings.Get().Config, custom) {
		all = append(all, plugins.New(b.name, func(*plugins.Host) (plugins.Features, error) {
			if b.features != nil {
				return b.features(builder, messaging), nil
			}
			offered := slices.Clone(b.tools)
			for i := range offered {
				offered[i].BuiltIn = b.name != customTools
			}
			return plugins.Features{Tools: plugins.Offer(offered...)}, nil
		}))
	}
	return all
}

// CheckTools refuses a tool of the caller's that would fail every request.
func CheckTools(c *config.Config, custom []tools.Tool) error {
	var taken []string
	for _, b := range builtins(c, custom) {
		for _, tool := range b.tools {
			var err error
			if slices.Contains(taken, tool.Name) {
				err = errors.New("has the name of another tool")
			} else if b.name == customTools {
				err = tool.Validate()
			}
			if err != nil {
				return &config.Error{Message: fmt.Sprintf("The tool %q %v", tool.Name, err)}
			}
			if !tool.Replaceable {
				taken = append(taken, tool.Name)
			}
		}
	}
	return nil
}
