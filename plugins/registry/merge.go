package registry

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/zettcode/zettcode/internal/plain"
	"github.com/zettcode/zettcode/internal/secrets"
	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/plugins"
	"github.com/zettcode/zettcode/plugins/internal/source"
	"github.com/zettcode/zettcode/tools"
)

// maxHookText bounds what one plugin adds to a prompt.
const maxHookText = 256 << 10

// merger makes one set of features from those of many plugins. It is safe for concurrent use.
type merger struct {
	secrets  *secrets.Set
	failures *failures
	// tools outlasts a merge, so that the model sees no change where there is none.
	tools toolset
}

// merge keeps the first of two tools, commands or agents with one name.
func (m *merger) merge(all []*loaded, report *source.Report) plugins.Features {
	merged := plugins.Features{
		Tools:    func(ctx context.Context) []tools.Tool { return m.tools.join(ctx, all) },
		Commands: func() []plugins.Command { return m.commands(all, report) },
		Mentions: func(query string) []messages.Mention { return m.mentions(all, query) },
		Hooks:    m.hooks(all),
	}
	var instructions []string
	for _, p := range all {
		instructions = append(instructions, p.Instructions)
		for _, agent := range p.Agents {
			if !slices.ContainsFunc(merged.Agents, func(other plugins.Agent) bool { return other.Name == agent.Name }) {
				agent.Description, agent.Prompt = m.secrets.Clean(agent.Description), m.secrets.Clean(agent.Prompt)
				merged.Agents = append(merged.Agents, agent)
			}
		}
	}
	merged.Instructions = m.secrets.Clean(paragraphs(instructions))
	return merged
}

func (m *merger) commands(all []*loaded, report *source.Report) (commands []plugins.Command) {
	// taken says where each name comes from.
	taken := map[string]string{}
	for _, p := range all {
		if p.Commands == nil {
			continue
		}
		var own []plugins.Command
		m.failures.add(p.call(func() error { own = p.Commands(); return nil }))
		for _, command := range own {
			name := strings.ToLower(command.Name)
			switch other := taken[name]; {
			case other != "" && command.Source != "":
				report.Unused(command.Source, "/"+command.Name, other+" has a command of that name, and comes first")
				continue
			case other != "":
				m.failures.add(fmt.Errorf("plugin %s: /%s is left out, since another command has its name", p.name, command.Name))
				continue
			}
			taken[name] = cmp.Or(command.Source, "the plugin "+p.name)
			commands = append(commands, m.guarded(p, command))
		}
	}
	return commands
}

// guarded returns a command that recovers from a panic and masks secrets, since its prompt may never reach a session.
func (m *merger) guarded(p *loaded, own plugins.Command) plugins.Command {
	command := own
	command.Expand = func(ctx context.Context, arguments string) (prompt string, err error) {
		err = p.call(func() (err error) { prompt, err = own.Expand(ctx, arguments); return err })
		if err != nil && m.secrets.FoundIn(err.Error()) {
			err = errors.New(m.secrets.Clean(err.Error()))
		}
		return m.secrets.Clean(prompt), err
	}
	if own.Written != nil {
		command.Written = func(arguments string) (written string) {
			m.failures.add(p.call(func() error { written = own.Written(arguments); return nil }))
			return m.secrets.Clean(written)
		}
	}
	return command
}

func (m *merger) mentions(all []*loaded, query string) (found []messages.Mention) {
	for _, p := range all {
		if p.Mentions != nil {
			m.failures.add(p.call(func() error { found = append(found, p.Mentions(query)...); return nil }))
		}
	}
	return found
}

func (m *merger) hooks(all []*loaded) (hooks plugins.Hooks) {
	having := func(has func(plugins.Hooks) bool) []*loaded {
		return slices.DeleteFunc(slices.Clone(all), func(p *loaded) bool { return !has(p.Hooks) })
	}
	if some := having(func(h plugins.Hooks) bool { return h.SessionStart != nil }); len(some) > 0 {
		hooks.SessionStart = func(ctx context.Context, session string) (string, error) {
			return m.callEach(some, func(h plugins.Hooks) (string, error) { return h.SessionStart(ctx, session) })
		}
	}
	if some := having(func(h plugins.Hooks) bool { return h.Prompt != nil }); len(some) > 0 {
		hooks.Prompt = func(ctx context.Context, session, prompt string) (string, error) {
			return m.callEach(some, func(h plugins.Hooks) (string, error) { return h.Prompt(ctx, session, prompt) })
		}
	}
	if some := having(func(h plugins.Hooks) bool { return h.ReviewTool != nil }); len(some) > 0 {
		hooks.ReviewTool = func(ctx context.Context, use plugins.ToolUse) (plugins.Review, error) {
			return m.review(ctx, some, use)
		}
	}
	if some := having(func(h plugins.Hooks) bool { return h.BeforeTool != nil }); len(some) > 0 {
		hooks.BeforeTool = func(ctx context.Context, use plugins.ToolUse) error {
			for _, p := range some {
				if err := p.call(func() error { return p.Hooks.BeforeTool(ctx, use) }); err != nil {
					return err
				}
			}
			return nil
		}
	}
	if some := having(func(h plugins.Hooks) bool { return h.AfterTool != nil }); len(some) > 0 {
		hooks.AfterTool = func(ctx context.Context, use plugins.ToolUse, result *tools.Result) error {
			before := result.Text
			_, err := m.callEach(some, func(h plugins.Hooks) (string, error) { return "", h.AfterTool(ctx, use, result) })
			if result.Text != before {
				result.Text = plain.Head(m.secrets.Clean(result.Text), len(before)+maxHookText)
			}
			return err
		}
	}
	if some := having(func(h plugins.Hooks) bool { return h.Stop != nil }); len(some) > 0 {
		hooks.Stop = func(ctx context.Context, result messages.Result) error {
			_, err := m.callEach(some, func(h plugins.Hooks) (string, error) { return "", h.Stop(ctx, result) })
			return err
		}
	}
	if some := having(func(h plugins.Hooks) bool { return h.SubagentStop != nil }); len(some) > 0 {
		hooks.SubagentStop = func(ctx context.Context, result messages.Result) error {
			_, err := m.callEach(some, func(h plugins.Hooks) (string, error) { return "", h.SubagentStop(ctx, result) })
			return err
		}
	}
	return hooks
}

// review joins those of the plugins, up to the first that blocks the call.
func (m *merger) review(ctx context.Context, some []*loaded, use plugins.ToolUse) (joined plugins.Review, err error) {
	for _, p := range some {
		var review plugins.Review
		err = p.call(func() (err error) { review, err = p.Hooks.ReviewTool(ctx, use); return err })
		review.Reason, review.Text = m.secrets.Clean(review.Reason), plain.Head(m.secrets.Clean(review.Text), maxHookText)
		joined = joined.Join(review)
		if err != nil {
			break
		}
	}
	return joined, err
}

// callEach calls a hook of each plugin in turn, also after one has failed.
func (m *merger) callEach(some []*loaded, call func(plugins.Hooks) (string, error)) (string, error) {
	texts, errs := make([]string, len(some)), make([]error, len(some))
	for i, p := range some {
		errs[i] = p.call(func() (err error) { texts[i], err = call(p.Hooks); return err })
		// A cut could leave half a secret, which nothing would hide later.
		texts[i] = m.secrets.Clean(texts[i])
		if len(texts[i]) > maxHookText {
			texts[i] = plain.Head(texts[i], maxHookText) + "\n[… cut here]"
		}
	}
	return paragraphs(texts), errors.Join(errs...)
}

func paragraphs(texts []string) string {
	return strings.Join(slices.DeleteFunc(texts, func(text string) bool { return strings.TrimSpace(text) == "" }), "\n\n")
}
