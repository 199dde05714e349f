package zettcode

import (
	"context"
	"slices"
	"strings"

	"github.com/zettcode/zettcode/internal/alias"
	"github.com/zettcode/zettcode/internal/mail"
	"github.com/zettcode/zettcode/internal/settings"
	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/plugins"
	"github.com/zettcode/zettcode/plugins/mcp"
	"github.com/zettcode/zettcode/plugins/registry"
)

// Plugins reports which plugins are loaded, built-in ones too, which could not be, and what became of each file.
func (c *Client) Plugins(ctx context.Context) (registry.Report, error) {
	return c.builder.Plugins.Report(ctx), c.check()
}

// Reload reads again the instructions, skills, agents, commands, plugin folders, lists of servers and project settings,
// but not the user's config file. What has changed needs trust again. A run in progress keeps its instructions and hooks,
// and a server that is gone or has changed ends once it has answered. If deny rules cannot be read, nothing changes.
func (c *Client) Reload(ctx context.Context) error {
	if err := c.reloadProject(); err != nil {
		return err
	}
	return c.builder.Plugins.Reload(ctx)
}

// Commands returns the slash commands of plugins and MCP servers.
func (c *Client) Commands() []plugins.Command { return c.builder.Features().Commands() }

// Expand returns the prompt that a line such as "/init" stands for. Any other text is returned as it is.
func (c *Client) Expand(ctx context.Context, line string) (string, error) {
	prompt, err := c.ExpandPart(ctx, messages.Text(line))
	return prompt.Text, err
}

// ExpandPart is [Client.Expand] for a part of a prompt. An "@" in the command's own text or in its typed arguments
// then attaches, and one in pasted arguments or in the output of an inline command does not.
func (c *Client) ExpandPart(ctx context.Context, line messages.Part) (messages.Part, error) {
	if err := c.check(); err != nil {
		return messages.Part{}, err
	}
	name, arguments := cutCommand(line.Text)
	if name == "" {
		return line, nil
	}
	commands := c.Commands()
	i := alias.Index(commands, name, func(command plugins.Command) string { return command.Name })
	if i < 0 {
		return line, nil
	}
	text, err := commands[i].Expand(ctx, arguments)
	prompt := line.ExpandedTo(text)
	// A command whose name was piped in attaches nothing.
	if typedName, typed := cutCommand(prompt.Written); err == nil && typedName == name && commands[i].Written != nil {
		if written := commands[i].Written(typed); strings.Contains(written, "@") {
			prompt.Written += "\n" + written
		}
	}
	return prompt, err
}

// cutCommand returns no name for a line that does not start with a slash.
func cutCommand(line string) (name, arguments string) {
	if rest, isCommand := strings.CutPrefix(line, "/"); isCommand {
		for word := range strings.FieldsSeq(rest) {
			_, arguments, _ = strings.Cut(rest, word)
			return word, strings.TrimSpace(arguments)
		}
	}
	return "", ""
}

// Mentions returns what "@" followed by the query could point to: skills, sessions and MCP resources, and then files, the best first.
func (c *Client) Mentions(ctx context.Context, query string, limit int) ([]messages.Mention, error) {
	if err := c.check(); err != nil || limit <= 0 {
		return nil, err
	}
	files, err := c.mentions.Find(ctx, query, limit)
	self := "@" + mail.Handle(c.archive.workspace, c.Session().ID())
	named := slices.DeleteFunc(c.builder.Features().Mentions(query), func(m messages.Mention) bool { return m.Kind == "session" && m.Token == self })
	// Neither kind crowds the other out.
	named = named[:min(len(named), max(limit-len(files), (limit+1)/2))]
	return slices.Concat(named, files[:min(len(files), limit-len(named))]), err
}

// Untrusted returns the workspace's own servers and plugins that wait for the user's trust, with what each would run.
func (c *Client) Untrusted(ctx context.Context) ([]registry.Item, error) {
	return c.builder.Plugins.Untrusted(ctx), c.check()
}

// OfferTrust returns those of [Client.Untrusted] to show the user unasked. It returns one of the home directory only once, in any workspace.
func (c *Client) OfferTrust(ctx context.Context) ([]registry.Item, error) {
	if err := c.check(); err != nil {
		return nil, err
	}
	return c.builder.Plugins.OfferTrust(ctx)
}

// Trust starts some items that [Client.Untrusted] returned, or without any all of them, and remembers each until it changes.
func (c *Client) Trust(ctx context.Context, items ...registry.Item) error {
	if err := c.check(); err != nil {
		return err
	}
	if err := c.builder.Plugins.Trust(ctx, items...); err != nil {
		return err
	}
	return c.changeProject(func(s *settings.Snapshot) error {
		s.Project = registry.MarkTrusted(&s.Config, s.Project)
		return nil
	})
}

// Servers returns the state of each MCP server as it is now.
func (c *Client) Servers(ctx context.Context) ([]mcp.Status, error) {
	return c.builder.Plugins.Servers(ctx), c.check()
}

// CheckServers is [Client.Servers] once each has connected or failed, or ctx has ended.
func (c *Client) CheckServers(ctx context.Context) ([]mcp.Status, error) {
	return c.builder.Plugins.AwaitServers(ctx), c.check()
}

// Reconnect starts an MCP server afresh.
func (c *Client) Reconnect(ctx context.Context, server string) error {
	if err := c.check(); err != nil {
		return err
	}
	return c.builder.Plugins.Reconnect(ctx, server)
}

// Harness reports whether the model may write and call tools of its own.
func (c *Client) Harness() bool { return c.builder.Plugins.Harness() }

// UseHarness switches the harness, from the next model call.
func (c *Client) UseHarness(on bool) error {
	return c.edit(func(s *settings.Snapshot) error {
		c.builder.Plugins.UseHarness(on)
		s.Harness.JIT = on
		return nil
	})
}

// HarnessTools returns the tools that the model has written.
func (c *Client) HarnessTools() []plugins.HarnessTool { return c.builder.Plugins.HarnessTools() }
