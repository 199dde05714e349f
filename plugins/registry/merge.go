package registry

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/zettcode/zettcode/internal/plain"
	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/plugins"
	"github.com/zettcode/zettcode/tools"
)

// maxHookText bounds what one plugin adds to a prompt.
const maxHookText = 256 << 10

// loaded is a plugin after its Load.
type loaded struct {
	name string
	plugins.Features
}

// guard runs a plugin's code. Its error, or its panic, comes back with the plugin's name.
func (p *loaded) guard(run func() error) (err error) {
	defer func() {
		if crash := recover(); crash != nil {
			err = fmt.Errorf("crashed: %v", crash)
		}
		if err != nil {
			err = fmt.Errorf("plugin %s: %w", p.name, err)
		}
	}()
	return run()
}

// merge makes one set of features from many. Of two commands or agents with one name, the first counts.
func (r *Registry) merge(all []*loaded) plugins.Features {
	merged := plugins.Features{
		Tools:    func(ctx context.Context) []tools.Tool { return r.toolset.offer(ctx, all) },
		Commands: func() []plugins.Command { return r.commands(all) },
		Mentions: func(query string) []messages.Mention { return r.mentions(all, query) },
		Hooks:    r.mergeHooks(all),
	}
	var instructions []string
	for _, p := range all {
		instructions = append(instructions, p.Instructions)
		for _, agent := range p.Agents {
			if !slices.ContainsFunc(merged.Agents, func(other plugins.Agent) bool { return other.Name == agent.Name }) {
				agent.Description, agent.Prompt = r.host.Secrets.Clean(agent.Description), r.host.Secrets.Clean(agent.Prompt)
				merged.Agents = append(merged.Agents, agent)
			}
		}
	}
	merged.Instructions = r.host.Secrets.Clean(paragraphs(instructions))
	return merged
}

func (r *Registry) commands(all []*loaded) (commands []plugins.Command) {
	taken := map[string]bool{}
	for _, p := range all {
		if p.Commands == nil {
			continue
		}
		var own []plugins.Command
		r.fail(p.guard(func() error { own = p.Commands(); return nil }))
		for _, command := range own {
			if taken[command.Name] {
				r.fail(fmt.Errorf("plugin %s: /%s is left out, since another command has its name", p.name, command.Name))
				continue
			}
			taken[command.Name] = true
			expand := command.Expand
			command.Expand = func(ctx context.Context, arguments string) (prompt string, err error) {
				err = p.guard(func() (err error) { prompt, err = expand(ctx, arguments); return err })
				return r.host.Secrets.Clean(prompt), r.cleanError(err)
			}
			commands = append(commands, command)
		}
	}
	return commands
}

func (r *Registry) mentions(all []*loaded, query string) (found []messages.Mention) {
	for _, p := range all {
		if p.Mentions != nil {
			r.fail(p.guard(func() error { found = append(found, p.Mentions(query)...); return nil }))
		}
	}
	return found
}

func (r *Registry) mergeHooks(all []*loaded) (hooks plugins.Hooks) {
	having := func(has func(plugins.Hooks) bool) []*loaded {
		return slices.DeleteFunc(slices.Clone(all), func(p *loaded) bool { return !has(p.Hooks) })
	}
	if some := having(func(h plugins.Hooks) bool { return h.SessionStart != nil }); len(some) > 0 {
		hooks.SessionStart = func(ctx context.Context, session string) (string, error) {
			return r.gather(some, func(h plugins.Hooks) (string, error) { return h.SessionStart(ctx, session) })
		}
	}
	if some := having(func(h plugins.Hooks) bool { return h.Prompt != nil }); len(some) > 0 {
		hooks.Prompt = func(ctx context.Context, session, prompt string) (string, error) {
			return r.gather(some, func(h plugins.Hooks) (string, error) { return h.Prompt(ctx, session, prompt) })
		}
	}
	if some := having(func(h plugins.Hooks) bool { return h.BeforeTool != nil }); len(some) > 0 {
		hooks.BeforeTool = func(ctx context.Context, use plugins.ToolUse) error {
			for _, p := range some {
				if err := p.guard(func() error { return p.Hooks.BeforeTool(ctx, use) }); err != nil {
					return r.cleanError(err)
				}
			}
			return nil
		}
	}
	if some := having(func(h plugins.Hooks) bool { return h.AfterTool != nil }); len(some) > 0 {
		hooks.AfterTool = func(ctx context.Context, use plugins.ToolUse, result *tools.Result) error {
			before := result.Text
			_, err := r.gather(some, func(h plugins.Hooks) (string, error) { return "", h.AfterTool(ctx, use, result) })
			if result.Text != before {
				result.Text = plain.Head(r.host.Secrets.Clean(result.Text), len(before)+maxHookText)
			}
			return err
		}
	}
	if some := having(func(h plugins.Hooks) bool { return h.Stop != nil }); len(some) > 0 {
		hooks.Stop = func(ctx context.Context, result messages.Result) error {
			_, err := r.gather(some, func(h plugins.Hooks) (string, error) { return "", h.Stop(ctx, result) })
			return err
		}
	}
	return hooks
}

// gather calls a hook of each plugin in turn, also after one has failed.
func (r *Registry) gather(some []*loaded, call func(plugins.Hooks) (string, error)) (string, error) {
	texts, failures := make([]string, len(some)), make([]error, len(some))
	for i, p := range some {
		failures[i] = p.guard(func() (err error) { texts[i], err = call(p.Hooks); return err })
		if texts[i] = r.host.Secrets.Clean(texts[i]); len(texts[i]) > maxHookText {
			texts[i] = plain.Head(texts[i], maxHookText) + "\n[… cut here]"
		}
	}
	return paragraphs(texts), r.cleanError(errors.Join(failures...))
}

func (r *Registry) cleanError(err error) error {
	if err != nil && r.host.Secrets.Clean(err.Error()) != err.Error() {
		return errors.New(r.host.Secrets.Clean(err.Error()))
	}
	return err
}

func paragraphs(texts []string) string {
	return strings.Join(slices.DeleteFunc(texts, func(text string) bool { return strings.TrimSpace(text) == "" }), "\n\n")
}
