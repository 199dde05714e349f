package actors

import (
	"context"
	"slices"
	"sync/atomic"
	"time"

	"github.com/zettcode/zettcode/internal/bearings"
	"github.com/zettcode/zettcode/internal/logging"
	"github.com/zettcode/zettcode/internal/permission"
	"github.com/zettcode/zettcode/internal/prompts"
	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/tools"
)

// scanTimeout is how long a request waits for its bearings on a slow disk. They then come as a note.
const scanTimeout = 250 * time.Millisecond

// bearingsScan gathers the bearings of a workspace while the run's prompt is being stored.
type bearingsScan struct {
	*runScope
	found atomic.Pointer[messages.Bearings]
	// ready ends when all is found that a request should wait for.
	ready context.Context
}

// start tells a model that may not read the files nothing of them.
func (s *bearingsScan) start() {
	ready, done := context.WithTimeout(s.ctx, scanTimeout)
	s.ready = ready
	s.found.Store(new(messages.Bearings))
	env, local := s.env.(interface{ workspace() bearings.Workspace })
	if !local || !s.Spec.Verifies || !s.toolbox.has(func(tool tools.Tool) bool { return tool.Kind == messages.ToolRead }) {
		done()
		return
	}
	// While a session is open, most changes are the model's own, and telling it of those would waste tokens.
	wantsChanges, clean := s.reminders.sessionStart || !s.conversation.machine.ToldChanges(), s.options.Secrets.Clean
	s.actor.goroutines.Go(func() {
		defer done()
		_ = logging.Recover(s.ctx, func() error { // A run can do without.
			workspace := env.workspace()
			found := workspace.Describe()
			found = messages.Bearings{Branch: clean(found.Branch), Files: clean(found.Files), Project: clean(found.Project)}
			s.found.Store(new(found))
			if !wantsChanges {
				return nil
			}
			if !workspace.IsSmall() {
				done()
			}
			found.Changes = clean(workspace.Changes(s.ctx))
			s.found.Store(&found)
			return nil
		})
	})
}

func (e *localEnv) workspace() bearings.Workspace {
	return bearings.Open(e.Dir, e.Hidden(permission.Authority{Rules: e.options.Rules()}))
}

// known returns all that is known by now.
func (s *bearingsScan) known() messages.Bearings {
	now := *s.found.Load()
	if s.hasShell() {
		rules := s.options.Rules()
		rights := prompts.Rights{Level: s.rights().Level, Network: s.options.Sandbox.Network, Directories: rules.Directories, Unattended: s.unattended()}
		// Someone who is there can add rules at any step, and a note for each would be noise.
		if rights.Unattended {
			rights.Allowed = rules.Allow.Texts()
		}
		now.Rights = rights.String()
		if check := s.check(); check != nil {
			now.Rights += prompts.CheckNotice(check.Action.Subject)
		}
		now.Rights = s.options.Secrets.Clean(now.Rights)
	}
	return now
}

func (t *Toolbox) has(matches func(tools.Tool) bool) bool {
	return slices.ContainsFunc(t.tools, matches)
}
