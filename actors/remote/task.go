package remote

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/zettcode/zettcode/actors"
	"github.com/zettcode/zettcode/internal/diagnostics"
	"github.com/zettcode/zettcode/internal/merge"
	"github.com/zettcode/zettcode/internal/permission"
	"github.com/zettcode/zettcode/internal/rules"
	"github.com/zettcode/zettcode/internal/secrets"
	"github.com/zettcode/zettcode/internal/worktree"
	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/tools"
)

// task is one checkout on a worker, with actors of its own, so that its commands end with it.
type task struct {
	worker   *Worker
	parent   *peer
	life     context.Context
	end      context.CancelFunc
	requests sync.WaitGroup
	seen     tools.Seen
	// unfetched holds from the checkout until the parent is done with its changes.
	unfetched atomic.Bool

	mu        sync.Mutex
	pack      *os.File
	tree      *worktree.Tree
	workspace *actors.Workspace
	secrets   *secrets.Set
	patch     worktree.Patch
}

func (t *task) answer(ctx context.Context, r *request, progress func(string)) (reply, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(t.life, cancel)()
	switch r.Op {
	case opRemove:
		t.unfetched.Store(false)
		t.end()
		return reply{}, nil
	case opChunk:
		return reply{}, t.addChunk(r.Data)
	case opOpen:
		return t.open(ctx, r.Snapshot)
	case opPatch:
		return t.readPatch(ctx, r.Offset)
	case opDecide, opExecute:
		return t.call(ctx, r, progress)
	}
	return reply{}, fmt.Errorf("it does not know the operation %q", r.Op)
}

func (t *task) addChunk(data []byte) (err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.pack == nil {
		if t.pack, err = os.CreateTemp("", "zettcode-pack"); err != nil {
			return err
		}
		// Without a name it is out of other tasks' reach, and goes away even after a kill.
		_ = os.Remove(t.pack.Name())
	}
	_, err = t.pack.Write(data)
	return err
}

func (t *task) open(ctx context.Context, snapshot string) (opened reply, err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.tree != nil {
		return opened, errors.New("the task is already open")
	}
	if t.pack != nil {
		if _, err = t.pack.Seek(0, io.SeekStart); err == nil {
			err = t.worker.cache.Receive(ctx, snapshot, t.pack)
		}
	}
	if err == nil {
		t.tree, err = t.worker.cache.Checkout(ctx, snapshot)
	}
	if err != nil {
		return opened, err
	}
	t.unfetched.Store(true)
	options := t.worker.Workspace(t.tree.Dir())
	options.Ceiling = t.worker.Level
	t.workspace, t.secrets = actors.StartWorkspace(t.life, options), options.Secrets
	t.worker.Log(fmt.Sprintf("A task for %s began in %s", t.parent.address, t.tree.Dir()))
	return reply{Location: t.workspace.Env().Location()}, nil
}

var errNotOpen = errors.New("the task is not open")

func (t *task) readPatch(ctx context.Context, offset int) (chunk reply, err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.tree == nil {
		return chunk, errNotOpen
	}
	if offset == 0 {
		t.patch, err = t.tree.Patch(ctx)
	}
	rest := t.patch[min(max(offset, 0), len(t.patch)):]
	return reply{Data: rest[:min(len(rest), chunkBytes)]}, err
}

// call decides on a tool call, and runs it if asked to. The parent's word is taken only for what the worker's level allows.
func (t *task) call(ctx context.Context, r *request, progress func(string)) (reply, error) {
	t.mu.Lock()
	workspace, hidden := t.workspace, t.secrets
	t.mu.Unlock()
	if workspace == nil || r.Call == nil {
		return reply{}, errNotOpen
	}
	env := workspace.Env()
	call := t.worker.toolbox.Prepare(ctx, env.Location().Dir, r.Call)
	if call.Err != nil {
		return reply{}, call.Err
	}
	authority := permission.Authority{Rights: r.Rights}
	for action, texts := range map[messages.RuleAction][]string{messages.RuleDeny: r.Deny, messages.RuleAsk: r.Ask} {
		for _, text := range texts {
			if err := authority.Rules.Add(action, text); err != nil {
				return reply{}, err
			}
		}
	}
	verdict, err := env.Decide(ctx, call, authority)
	switch {
	case err != nil || r.Op == opDecide:
		return reply{Verdict: verdict}, err
	case verdict.Outcome == permission.Deny:
		return reply{Result: tools.Result{Text: verdict.Reason, IsError: true}}, nil
	case verdict.Outcome == permission.Ask && !r.Approved:
		return reply{Result: tools.Result{Text: "It needs approval, and did not run.", IsError: true}}, nil
	}
	var problems diagnostics.Tracker
	scope, _ := actors.ScopeOf(env, func() rules.Set { return authority.Rules })
	done := problems.Watch(scope, call.Access.Writes)
	result := env.Execute(ctx, call, verdict, &tools.Env{Secrets: hidden, Seen: &t.seen, Progress: progress})
	done()
	actors.AddProblems(&result.Text, &result.Display, problems.Report(ctx, scope))
	return reply{Result: result}, nil
}

func (t *task) cleanUp() {
	t.requests.Wait()
	if t.pack != nil {
		_ = t.pack.Close()
		_ = os.Remove(t.pack.Name())
	}
	if t.tree != nil {
		err := errors.Join(t.workspace.Close(), t.keepChanges(), t.tree.Remove())
		t.worker.Log(fmt.Sprintf("A task for %s ended", t.parent.address))
		if err != nil {
			t.worker.Log(err.Error())
		}
	}
}

// keepChanges saves those of a task that has lost its parent.
func (t *task) keepChanges() error {
	if !t.unfetched.Load() {
		return nil
	}
	patch, err := t.tree.Patch(context.WithoutCancel(t.life))
	if err != nil || len(patch) == 0 {
		return err
	}
	file := filepath.Join(t.worker.Patches, time.Now().Format("2006-01-02-150405-")+rand.Text()[:4]+".patch")
	if err := merge.Keep(file, patch); err != nil {
		return err
	}
	t.worker.Log(fmt.Sprintf("%s has not fetched the changes of a task. They are kept in %s", t.parent.address, file))
	return nil
}
