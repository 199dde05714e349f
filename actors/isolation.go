package actors

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"

	"github.com/zettcode/zettcode/internal/checkpoint"
	"github.com/zettcode/zettcode/internal/plain"
	"github.com/zettcode/zettcode/internal/safefile"
	"github.com/zettcode/zettcode/internal/worktree"
	"github.com/zettcode/zettcode/sandbox"
	"github.com/zettcode/zettcode/tools"
)

// Isolation is a site with a copy of the workspace.
type Isolation interface {
	ExecEnv
	// Patch returns what has changed in the copy.
	Patch(ctx context.Context) (worktree.Patch, error)
	Remove()
}

// Workers makes copies of the workspace on other machines.
type Workers interface {
	Place(ctx context.Context, worker string, order Placement) (Isolation, error)
}

// Placement is what a copy on another machine needs from this one.
type Placement struct {
	Source worktree.Options
	// Home runs the tools that the other machine does not have.
	Home ExecEnv
	// Lost is called if the worker goes away while the copy is in use.
	Lost func(error)
}

// localTree is a worktree on this machine. Its commands end with it, also those in the background.
type localTree struct {
	*localEnv
	tree *worktree.Tree

	mu        sync.Mutex
	processes []*sandbox.Process
}

func (t *localTree) own(process *sandbox.Process) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.processes = append(t.processes, process)
}

func (t *localTree) endCommands() {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, process := range t.processes {
		process.Kill(errors.New("its subagent has ended"))
	}
	for _, process := range t.processes {
		<-process.Done()
	}
}

func (t *localTree) Patch(ctx context.Context) (worktree.Patch, error) {
	t.endCommands()
	return t.tree.Patch(ctx)
}

// Remove has nobody to report a failure to. What is left is swept later.
func (t *localTree) Remove() {
	t.endCommands()
	_ = t.tree.Remove()
}

func (s *shared) isolate(ctx context.Context, worker string, lost func(error)) (Isolation, error) {
	source := worktree.Options{Workspace: s.home.dir, Dir: s.options.Worktrees, Skip: s.home.policy.IsCredential}
	if worker != "" {
		return s.options.Workers.Place(ctx, worker, Placement{source, s.home, lost})
	}
	tree, err := worktree.Create(ctx, source)
	if err != nil {
		return nil, err
	}
	apart := &localTree{localEnv: s.newLocalEnv(tree.Dir()), tree: tree}
	apart.started = apart.own
	return apart, nil
}

// mergeBack applies the subagent's changes, or else keeps them as a patch, and adds to the result which it was.
func (t *task) mergeBack(ctx context.Context, apart Isolation, name string, result *tools.Result) {
	// Work that a cancel cut short is still worth keeping.
	patch, err := apart.Patch(context.WithoutCancel(ctx))
	if err != nil {
		result.Text, result.IsError = fmt.Sprintf("%s\n\nIts changes are lost, and nothing here was changed: %v", result.Text, err), true
		return
	}
	if left := patch.LeftOut(); len(left) > 0 {
		result.Text += "\n\nThese changes are outside the workspace, too large or unreadable, and are not brought back: " + plain.Line(plain.List(left), 2000)
	}
	paths, err := worktree.Paths(patch)
	switch {
	case err != nil:
	case len(paths) == 0:
		result.Text += "\n\nIt changed no file."
		return
	case result.IsError:
		err = errors.New("its work is unfinished")
	default:
		err = t.apply(ctx, patch, paths)
	}
	if err == nil {
		result.Text += fmt.Sprintf("\n\nIts changes to %s are applied: %s", plain.Count(len(paths), "file"), plain.Line(plain.List(paths), 2000))
		return
	}
	result.Text, result.IsError = fmt.Sprintf("%s\n\nIts changes were not applied, and nothing here was changed: %v", result.Text, err), true
	removeOlder(t.options.Patches, "", patchesKept)
	file := filepath.Join(t.options.Patches, name+".patch")
	if err = os.MkdirAll(t.options.Patches, 0o700); err == nil {
		err = safefile.Write(file, patch, 0o600)
	}
	if err != nil {
		result.Text += fmt.Sprintf("\nThe patch could not be kept: %v", err)
	} else {
		result.Text += "\nThe patch is kept in " + file
	}
}

// apply treats each path as a file tool's, for permission and for undo.
func (t *task) apply(ctx context.Context, patch worktree.Patch, paths []string) error {
	var scope checkpoint.Scope
	for _, path := range paths {
		write := Call{ToolCall: t.call.ToolCall, Effect: tools.Writes}
		write.Path = filepath.Join(t.home.dir, filepath.FromSlash(path))
		guard := t.guard
		guard.agent = t.Description
		if verdict := guard.admit(ctx, write, nil); verdict.Refusal != "" {
			return fmt.Errorf("%s: %s", path, verdict.Refusal)
		}
		scope.Paths = append(scope.Paths, write.Path)
	}
	defer t.recorder.begin(ctx, scope, t.publish)()
	return worktree.Apply(ctx, t.home.dir, patch)
}
