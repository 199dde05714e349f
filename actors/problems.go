package actors

import (
	"context"
	"strings"

	"github.com/zettcode/zettcode/internal/diagnostics"
	"github.com/zettcode/zettcode/internal/permission"
	"github.com/zettcode/zettcode/internal/rules"
	"github.com/zettcode/zettcode/messages"
)

// scope is where the changes of calls in a directory are checked. A copy of the workspace gets no language
// servers: it lacks the ignored files, such as installed libraries, and each copy would need its own.
func (e *localEnv) scope(current func() rules.Set) diagnostics.Scope {
	scope := diagnostics.Scope{Dir: e.Dir, Secrets: e.options.Secrets, Hidden: func(path string) bool {
		return e.Hidden(permission.Authority{Rules: current()})(path)
	}}
	if e == e.home && e.servers != nil {
		scope.Servers = e.servers
	}
	return scope
}

// ScopeOf returns where the changes of an environment are checked, under the current rules.
// It is not ok for one on a worker, which checks them itself.
func ScopeOf(env ExecEnv, current func() rules.Set) (scope diagnostics.Scope, ok bool) {
	if local, ok := env.(interface {
		scope(func() rules.Set) diagnostics.Scope
	}); ok {
		return local.scope(current), true
	}
	return scope, false
}

// watch notes what a call does to the files that it declares, until done is called.
func (b *batch) watch(c Call) (done func()) {
	if len(c.Access.Writes) > 0 {
		if scope, ok := ScopeOf(b.guard.env, b.options.Rules); ok {
			return b.problems.Watch(scope, c.Access.Writes)
		}
	}
	return func() {}
}

// reportProblems gives the problems of all the batch's changes to the last of them that ends, so that there is one
// wait, and no word of what a later change mends. Other results carry what a server found too late for that.
func (b *batch) reportProblems(ctx context.Context, c *scheduledCall, message *messages.Message) {
	writes := len(c.Access.Writes) > 0
	if writes && b.writers.Add(-1) > 0 || b.writers.Load() > 0 || b.guard.trusted || ctx.Err() != nil {
		return
	}
	scope, ok := ScopeOf(b.guard.env, b.options.Rules)
	switch {
	case ok && writes:
		AddProblems(&message.Parts[0].Text, &message.Result.Display, b.problems.Report(ctx, scope))
	case ok:
		AddProblems(&message.Parts[0].Text, &message.Result.Display, b.problems.Late(scope))
	}
}

// awaitProblems gets a run that is about to end what no result can carry any more.
func (r *runScope) awaitProblems() {
	env, tracker := r.env, r.conversation.problems
	r.steps.await(problemsFound{}, func(func(error)) stepOutput {
		if scope, ok := ScopeOf(env, r.options.Rules); ok {
			return problemsFound{tracker.Final(r.ctx, scope)}
		}
		return problemsFound{}
	})
}

// AddProblems puts a report, unless it is empty, into the text and the display of a result.
func AddProblems(text *string, display *messages.Display, report string) {
	if report != "" {
		*text, display.Problems = strings.TrimSuffix(*text, "\n")+"\n\n"+report, report
	}
}
