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
	found atomic.Pointer[messages.Bearings]
	// ready ends when all is found that a request should wait for.
	ready context.Context
}

// scanBearings tells a model that may not read the files nothing of them.
func (r *run) scanBearings() {
	ready, done := context.WithTimeout(r.ctx, scanTimeout)
	r.scan.ready = ready
	r.scan.found.Store(new(messages.Bearings))
	env, local := r.env.(interface{ workspace() bearings.Workspace })
	if !local || !r.Spec.Verifies || !r.toolbox.has(func(tool tools.Tool) bool { return tool.Kind == messages.ToolRead }) {
		done()
		return
	}
	// While a session is open, most changes are the model's own, and telling it of those would waste tokens.
	wantsChanges, clean := r.reminders.sessionStart || !r.conversation.machine.ToldChanges(), r.options.Secrets.Clean
	r.actor.goroutines.Go(func() {
		defer done()
		_ = logging.Recover(r.ctx, func() error { // A run can do without.
			workspace := env.workspace()
			found := workspace.Describe()
			found = messages.Bearings{Branch: clean(found.Branch), Files: clean(found.Files), Project: clean(found.Project)}
			r.scan.found.Store(new(found))
			if !wantsChanges {
				return nil
			}
			if !workspace.IsSmall() {
				done()
			}
			found.Changes = clean(workspace.Changes(r.ctx))
			r.scan.found.Store(&found)
			return nil
		})
	})
}

func (e *localEnv) workspace() bearings.Workspace {
	return bearings.Open(e.Dir, e.Hidden(permission.Authority{Rules: e.options.Rules()}))
}

// bearings returns all that is known by now.
func (r *run) bearings() messages.Bearings {
	now := *r.scan.found.Load()
	if r.hasShell() {
		rules := r.options.Rules()
		rights := prompts.Rights{Level: r.rights().Level, Network: r.options.Sandbox.Network, Directories: rules.Directories, Unattended: r.unattended()}
		// Someone who is there can add rules at any step, and a note for each would be noise.
		if rights.Unattended {
			rights.Allowed = rules.Allow.Texts()
		}
		now.Rights = rights.String()
		if check := r.check(); check != nil {
			now.Rights += prompts.CheckNotice(check.Action.Subject)
		}
		now.Rights = r.options.Secrets.Clean(now.Rights)
	}
	return now
}

func (t *Toolbox) has(matches func(tools.Tool) bool) bool {
	return slices.ContainsFunc(t.tools, matches)
}

func (r *run) hasShell() bool {
	return !r.ceiling.ReadOnly && r.toolbox.has(func(tool tools.Tool) bool { return tool.Effect == tools.Runs })
}

// unattended reports whether a request for approval would find nobody to answer it.
func (r *run) unattended() bool {
	if r.parent != nil {
		return r.Unattended
	}
	handlers := r.requests.handlers
	mayAnswer := func(reader *subscription) bool { return reader != r.reader || !r.Unattended }
	return handlers.Approval == nil && !handlers.Manual && !slices.ContainsFunc(r.events.readers(), mayAnswer)
}
