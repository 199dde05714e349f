package zettcode

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/zettcode/zettcode/actors"
	"github.com/zettcode/zettcode/internal/plain"
	"github.com/zettcode/zettcode/internal/store"
	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/plugins"
	"github.com/zettcode/zettcode/tools"
)

// Subagent is the child session of one call of the task tool, running or ended.
type Subagent struct {
	parent *Session
	id     string
}

// Subagent returns the child whose id is in a [messages.SubagentUpdated] or a task's result.
func (s *Session) Subagent(id string) Subagent { return Subagent{s, id} }

// Subagents lists the session's stored children, the latest first.
func (s *Session) Subagents(ctx context.Context) ([]messages.SessionInfo, error) {
	if err := s.check(); err != nil {
		return nil, err
	}
	return s.client.archive.store.List(ctx, store.Filter{Parent: s.ID()})
}

// Events is [Session.Events] for the child. They end when it does.
func (a Subagent) Events(ctx context.Context) iter.Seq2[Event, error] {
	return func(yield func(Event, error) bool) {
		child, err := a.running()
		if err != nil && !errors.Is(err, ErrIdle) {
			yield(nil, err)
			return
		}
		if err == nil {
			began := false
			for event, err := range child.Events(ctx) {
				// If it ended just now, its transcript is in the store.
				if began = began || err == nil; began && !yield(event, err) {
					return
				}
			}
			if began {
				return
			}
		}
		_, history, err := a.parent.client.archive.load(ctx, a.id)
		if err != nil {
			yield(nil, err)
			return
		}
		actors.Replay(history, yield)
	}
}

// Steer is [Session.Steer] for the child. It returns [ErrIdle] while the child is queued and once it has ended.
func (a Subagent) Steer(text string) error {
	child, err := a.running()
	if err != nil {
		return err
	}
	err = (&Session{a.parent.client, child.Session}).Steer(text)
	if errors.Is(err, ErrClosed) && a.parent.client.check() == nil {
		return ErrIdle
	}
	return err
}

// Stop ends the child alone. The parent's model gets an error result with what it had done.
func (a Subagent) Stop() error {
	child, err := a.running()
	if err == nil {
		child.Stop()
	}
	return err
}

func (a Subagent) running() (actors.Child, error) {
	child, found, err := a.parent.actor.Child(a.id)
	if err == nil && !found {
		err = ErrIdle
	}
	return child, a.parent.client.explain(err)
}

const subagentRole = `
# You are a subagent
Another agent gave you the request, and it reads only your last reply. Nobody can answer questions. Stay within the request, and end with all that it needs: findings with path:line, what you changed, what you checked, and what is left.
`

// agents returns the kinds of subagent. One that a plugin or a file defines replaces a built-in one of the same name.
func agents(features plugins.Features) []plugins.Agent {
	all := slices.Clone(features.Agents)
	for _, standard := range []plugins.Agent{
		{Name: "explore", Description: "searches and reads; changes nothing", ReadOnly: true},
		{Name: "coding", Description: "has your tools (the default)"},
	} {
		if !slices.ContainsFunc(all, func(agent plugins.Agent) bool { return strings.EqualFold(agent.Name, standard.Name) }) {
			all = append(all, standard)
		}
	}
	return all
}

func findAgent(features plugins.Features, name string) (plugins.Agent, error) {
	if name = strings.TrimSpace(name); name == "" {
		name = "coding"
	}
	var names []string
	for _, agent := range agents(features) {
		if names = append(names, agent.Name); strings.EqualFold(agent.Name, name) {
			return agent, nil
		}
	}
	return plugins.Agent{}, fmt.Errorf("there is no agent %q. Try one of: %s", name, plain.List(names))
}

// brief checks an assignment, and returns what makes the child's setup from its parent's.
func (c *Client) brief(parent actors.Setup, session *actors.Session, work tools.Assignment) (func(actors.Place) *actors.Setup, error) {
	features := c.features()
	agent, err := findAgent(features, work.Agent)
	if err != nil {
		return nil, err
	}
	child := parent
	if name := strings.TrimSpace(work.Model); name != "" || agent.Model != "" {
		if name == "" {
			name = agent.Model
		}
		if child.Model, err = c.findModel(name); err != nil {
			return nil, err
		}
	}
	child.Effort, child.MaxIterations = child.Effort.Nearest(child.Model.ReasoningEfforts), c.fixed.Harness.SubagentMaxIterations
	child.Tools = c.offer(child.Model, func(tool tools.Tool) bool {
		switch {
		case tool.Name == "task" || tool.Name == "todo_write" || tool.Effect == tools.Asks:
			return false
		case agent.Tools != nil && !slices.Contains(agent.Tools, tool.Name), slices.Contains(agent.Without, tool.Name):
			return false
		case tool.Name == "list_sessions" || tool.Name == "send_message":
			return c.fixed.Harness.SubagentMessaging && (!agent.ReadOnly || readOnly(tool))
		}
		return !agent.ReadOnly || readOnly(tool)
	})
	return func(place actors.Place) *actors.Setup {
		child.System = systemPrompt(features.Instructions+subagentRole+agent.Prompt, place, session)
		return &child
	}, nil
}

func (c *Client) findModel(name string) (model actors.Model, err error) {
	err = c.change(func() error {
		index, err := c.settings.FindModel(name)
		if err == nil {
			model, err = c.connect(c.settings.Models[index])
		}
		return err
	})
	return model, err
}
