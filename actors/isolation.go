package actors

import (
	"context"
	"errors"
	"sync"

	"github.com/zettcode/zettcode/internal/merge"
	"github.com/zettcode/zettcode/internal/permission"
	"github.com/zettcode/zettcode/internal/worktree"
	"github.com/zettcode/zettcode/sandbox"
)

// IsolatedEnv is an [ExecEnv] with a copy of the workspace.
type IsolatedEnv interface {
	ExecEnv
	merge.Source
	// LeftOut names the files that the copy lacks although a build may need them.
	LeftOut() []string
	Remove()
}

// Workers makes copies of the workspace on other machines.
type Workers interface {
	Checkout(ctx context.Context, worker string, options CheckoutOptions) (IsolatedEnv, error)
}

// CheckoutOptions is what a copy on another machine needs from this one.
type CheckoutOptions struct {
	Source worktree.Options
	// Home runs the tools that the other machine does not have.
	Home ExecEnv
	// Lost is called if the worker goes away while the copy is in use.
	Lost func(error)
	// Notify tells the user of an outage.
	Notify func(text string)
}

// isolate makes a copy on a worker or, without one, here.
func (s *services) isolate(ctx context.Context, worker string, lost func(error), notify func(string)) (IsolatedEnv, error) {
	set := s.options.Rules()
	// A build may need what an ignore file lists. Only on this machine does it stay closed to the tools.
	if worker == "" {
		set.IgnoreFiles = nil
	}
	source := worktree.Options{Workspace: s.options.Dir, Dir: s.options.Worktrees, Skip: s.home.Hidden(permission.Authority{Rules: set})}
	if worker != "" {
		return s.options.Workers.Checkout(ctx, worker, CheckoutOptions{source, s.home, lost, notify})
	}
	tree, err := worktree.Create(ctx, source)
	if err != nil {
		return nil, err
	}
	env := &worktreeEnv{localEnv: s.newLocalEnv(tree.Dir()), tree: tree}
	env.started = env.track
	return env, nil
}

// worktreeEnv is a copy on this machine. Its commands end with it, also those in the background.
type worktreeEnv struct {
	*localEnv
	tree *worktree.Tree

	mu        sync.Mutex
	processes []*sandbox.Process
}

func (e *worktreeEnv) track(process *sandbox.Process) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.processes = append(e.processes, process)
}

func (e *worktreeEnv) endCommands() {
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, process := range e.processes {
		process.Kill(errors.New("its subagent has ended"))
	}
	for _, process := range e.processes {
		<-process.Gone()
	}
}

func (e *worktreeEnv) LeftOut() []string { return e.tree.LeftOut }

func (e *worktreeEnv) Patch(ctx context.Context) (worktree.Patch, error) {
	e.endCommands()
	return e.tree.Patch(ctx)
}

// Remove has nobody to report a failure to. The next isolated task removes what is left.
func (e *worktreeEnv) Remove() {
	e.endCommands()
	_ = e.tree.Remove()
}
