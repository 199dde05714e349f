package diagnostics

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/zettcode/zettcode/internal/chans"
	"github.com/zettcode/zettcode/internal/safefile"
	"github.com/zettcode/zettcode/internal/secrets"
)

// How long a report waits for servers. An edit has the rest of a second, and the end of a run has no later report to count on.
const (
	editTimeout  = 900 * time.Millisecond
	finalTimeout = 5 * time.Second
)

// Servers check changes in the background.
type Servers interface {
	// Handles reports at once whether a server would check the file.
	Handles(path string) bool
	// Check returns at once, with the checks of the servers that the changes concern.
	Check(changes []Change) []*Check
}

// Check is one server's work on some changes.
type Check struct {
	Server string
	// Busy means that the server has been at an earlier check for long, so that there is no point in waiting.
	Busy bool
	// Done is closed once the findings are set.
	Done chan struct{}
	Findings
}

// Findings are the outcome of a check. The zero value says nothing.
type Findings struct {
	// Covers reports whether All has every problem that a file has after the changes.
	Covers          func(path string) bool
	All, Introduced []Problem
	// Outdated reports whether the project's settings or libraries have changed since. It may be nil.
	Outdated func() bool
}

// news returns the problems that were introduced, unless the installation of a library, say, may have mended them.
func (f Findings) news() []Problem {
	if len(f.Introduced) > 0 && f.Outdated != nil && f.Outdated() {
		return nil
	}
	return f.Introduced
}

func (c *Check) isDone() bool { return chans.IsClosed(c.Done) }

func allDone(checks []*Check) bool {
	return !slices.ContainsFunc(checks, func(c *Check) bool { return !c.isDone() })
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
	// latest are the checks of the last changes that were sent, and earlier the ones before. None has been reported.
	earlier, latest []*Check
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
	deadline := time.Now().Add(editTimeout)
	problems := syntaxProblems(t.unparsed)
	t.unparsed = nil

	checks := t.send(scope.Servers)
	if len(checks) == 0 {
		earlier, latest := t.takeDone(false)
		return scope.report(problems, append(earlier, latest...))
	}
	t.earlier, t.latest = append(t.earlier, t.latest...), checks
	// What was ready goes out even if the new checks are late: a run of edits must not silence a slow server.
	ready := allDone(t.earlier)
	await(ctx, slices.DeleteFunc(slices.Clone(checks), func(c *Check) bool { return c.Busy }), deadline)
	earlier, latest := t.takeDone(ready)
	return scope.report(append(problems, latest...), earlier)
}

// Late lists what servers have found since the last report. It does not wait.
func (t *Tracker) Late(scope Scope) string {
	t.mu.Lock()
	defer t.mu.Unlock()
	earlier, latest := t.takeDone(false)
	return scope.report(nil, append(earlier, latest...))
}

// Final is [Tracker.Late] for the end of a run, and waits for the checks that are under way.
func (t *Tracker) Final(ctx context.Context, scope Scope) string {
	t.mu.Lock()
	checks := slices.Concat(t.earlier, t.latest)
	t.mu.Unlock()
	await(ctx, checks, time.Now().Add(finalTimeout))
	if ctx.Err() != nil {
		return ""
	}
	return t.Late(scope)
}

// send holds back a file whose syntax was broken. A server would only repeat that, and
// would lose sight of the file's old problems, which would then seem new when it is mended.
func (t *Tracker) send(servers Servers) []*Check {
	var sound, broken []Change
	for _, change := range t.unsent {
		// A command or an undo may have changed the file since, and a server must not be shown a text that is gone.
		if now, _ := Read(change.Path); now != change.After {
			continue
		}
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
		select {
		case <-check.Done:
		case <-ctx.Done():
		}
	}
}

// takeDone returns what the checks that are done have found. Unless forced, it takes no
// earlier one before the latest are done, whose changes may have mended what earlier ones found.
func (t *Tracker) takeDone(force bool) (earlier, latest []Problem) {
	var done, open []*Check
	for _, check := range t.latest {
		if check.isDone() {
			done = append(done, check)
		} else {
			open = append(open, check)
		}
	}
	if allDone(t.earlier) && (len(open) == 0 || force) {
		for i, check := range t.earlier {
			earlier = append(earlier, remaining(check, slices.Concat(t.earlier[i+1:], done))...)
		}
		t.earlier = nil
	}
	if len(t.earlier) == 0 {
		for _, check := range done {
			latest = append(latest, check.news()...)
		}
		t.latest = open
	}
	return earlier, latest
}

// remaining returns what a check found new, less what a later one no longer found.
func remaining(check *Check, later []*Check) []Problem {
	problems := check.news()
	for _, next := range later {
		if next.Covers != nil && next.Server == check.Server {
			kept, _ := Compare(problems, next.All)
			kept = slices.DeleteFunc(kept, func(p Problem) bool { return !next.Covers(p.Path) })
			problems = slices.Concat(kept, slices.DeleteFunc(slices.Clone(problems), func(p Problem) bool { return next.Covers(p.Path) }))
		}
	}
	return problems
}
