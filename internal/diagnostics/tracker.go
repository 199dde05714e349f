package diagnostics

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/zettcode/zettcode/internal/safefile"
	"github.com/zettcode/zettcode/internal/secrets"
)

// patience is how long a report waits for servers. It leaves an edit the rest of a second.
const patience = 900 * time.Millisecond

// Servers check changes in the background.
type Servers interface {
	// Handles reports at once whether a server would check the file.
	Handles(path string) bool
	// Check returns at once, with a check for each server that the changes concern.
	Check(changes []Change) []*Check
}

// Check is one server's work on some changes.
type Check struct {
	Server string
	// Busy means that the server has been at an earlier check for long, so that there is no point in waiting.
	Busy bool
	// Done is closed once the fields below are set.
	Done chan struct{}
	// OK means that the server answered. All is then every problem that it knows after the changes.
	OK              bool
	All, Introduced []Problem
}

func finished(checks []*Check) bool {
	for _, check := range checks {
		select {
		case <-check.Done:
		default:
			return false
		}
	}
	return true
}

// Scope is where a session's tools run.
type Scope struct {
	Dir string
	// Servers may be nil.
	Servers Servers
	// Hidden reports whether nothing of a file may be shown.
	Hidden  func(realPath string) bool
	Secrets *secrets.Set
}

func (s Scope) hasServer(path string) bool { return s.Servers != nil && s.Servers.Handles(path) }

// Tracker follows the changes of one session until their problems are reported. Its zero value is ready, and it is safe for concurrent use.
type Tracker struct {
	mu sync.Mutex
	// unparsed await the check of their syntax, and unsent a server.
	unparsed, unsent []Change
	// checks have not been reported yet. The oldest is first.
	checks []*Check
}

// Watch notes what happens to the files until done is called.
func (t *Tracker) Watch(scope Scope, paths []string) (done func()) {
	var changes []Change
	for _, path := range paths {
		if _, builtIn := formatOf(path); !builtIn && !scope.hasServer(path) {
			continue
		}
		path = safefile.RealPath(path)
		if scope.Hidden(path) || slices.ContainsFunc(changes, func(c Change) bool { return c.Path == path }) {
			continue
		}
		if before, ok := Read(path); ok {
			changes = append(changes, Change{Path: path, Before: before})
		}
	}
	return func() {
		for _, change := range changes {
			if after, ok := Read(change.Path); ok && after != change.Before {
				change.After = after
				t.add(change, scope.hasServer(change.Path))
			}
		}
	}
}

func (t *Tracker) add(change Change, hasServer bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.unparsed = extend(t.unparsed, change)
	if hasServer {
		t.unsent = extend(t.unsent, change)
	}
}

// Report checks the changes since the last report, all as one, and lists their problems. What servers find too late is left for a later one.
func (t *Tracker) Report(ctx context.Context, scope Scope) string {
	t.mu.Lock()
	defer t.mu.Unlock()
	deadline := time.Now().Add(patience)
	var problems []Problem
	for _, change := range t.unparsed {
		if problem, found := checkSyntax(change); found {
			problems = append(problems, problem)
		}
	}
	t.unparsed = nil

	earlier, checks := t.checks, t.send(scope.Servers)
	wasFinished := finished(earlier)
	t.checks = slices.Concat(earlier, checks)
	await(ctx, checks, deadline)
	switch {
	case finished(t.checks):
		return scope.report(append(problems, remaining(checks)...), t.takeFinished())
	case wasFinished:
		// A run of edits must not silence a slow server.
		t.checks = checks
		return scope.report(problems, remaining(earlier))
	}
	return scope.report(problems, nil)
}

// Late lists what servers have found since the last report. It does not wait.
func (t *Tracker) Late(scope Scope) string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return scope.report(nil, t.takeFinished())
}

// send holds back a file whose syntax was broken. A server would only repeat that, and
// would lose sight of the file's old problems, which would then seem new when it is mended.
func (t *Tracker) send(servers Servers) []*Check {
	var sound, broken []Change
	for _, change := range t.unsent {
		if _, found := checkSyntax(change); found {
			broken = append(broken, change)
		} else if change.Before != change.After {
			sound = append(sound, change)
		}
	}
	t.unsent = broken
	if len(sound) == 0 {
		return nil
	}
	return servers.Check(sound)
}

func await(ctx context.Context, checks []*Check, deadline time.Time) {
	ctx, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	for _, check := range checks {
		if !check.Busy {
			select {
			case <-check.Done:
			case <-ctx.Done():
			}
		}
	}
}

// takeFinished takes nothing while a check is under way, whose change may have mended what earlier ones found.
func (t *Tracker) takeFinished() []Problem {
	if !finished(t.checks) {
		return nil
	}
	problems := remaining(t.checks)
	t.checks = nil
	return problems
}

// remaining returns what the checks introduced, less what a later one no longer found.
func remaining(checks []*Check) (problems []Problem) {
	for i, check := range checks {
		introduced := check.Introduced
		for _, later := range checks[i+1:] {
			if later.OK && later.Server == check.Server {
				introduced, _ = Compare(introduced, later.All)
			}
		}
		problems = append(problems, introduced...)
	}
	return problems
}
