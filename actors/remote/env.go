package remote

import (
	"bufio"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/zettcode/zettcode/actors"
	"github.com/zettcode/zettcode/internal/images"
	"github.com/zettcode/zettcode/internal/permission"
	"github.com/zettcode/zettcode/internal/plain"
	"github.com/zettcode/zettcode/internal/worktree"
	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/tools"
)

// remoteEnv is a checkout on a worker, as its parent sees it. Nothing that comes back is trusted.
type remoteEnv struct {
	link     *link
	task     string
	location actors.Location
	home     actors.ExecEnv
	release  func()
	leftOut  []string
}

func openEnv(ctx context.Context, l *link, options actors.CheckoutOptions, release func()) (actors.IsolatedEnv, error) {
	e := &remoteEnv{link: l, task: rand.Text(), home: options.Home, release: release}
	snapshot, err := worktree.Capture(ctx, options.Source)
	if err == nil {
		e.leftOut, err = snapshot.LeftOut, e.open(ctx, snapshot)
	}
	if err == nil {
		err = l.trackTask(e.task, openTask{ctx, options})
	}
	if err != nil {
		e.Remove()
		return nil, fmt.Errorf("the workspace did not reach the worker %s: %w", l.worker.Name, err)
	}
	return e, nil
}

func (e *remoteEnv) open(ctx context.Context, snapshot *worktree.Snapshot) error {
	e.link.sending.Lock()
	unlock := sync.OnceFunc(e.link.sending.Unlock)
	defer unlock()
	has, err := e.link.call(ctx, request{Op: opIDs}, nil)
	if err != nil {
		return err
	}
	if slices.Contains(has.IDs, snapshot.ID) {
		unlock()
	} else {
		pack := bufio.NewWriterSize(packWriter{ctx, e}, chunkBytes)
		if err := errors.Join(snapshot.WritePack(ctx, pack, has.IDs), pack.Flush()); err != nil {
			return err
		}
	}
	opened, err := e.link.call(ctx, request{Op: opOpen, Task: e.task, Snapshot: snapshot.ID}, nil)
	e.location = actors.Location{Dir: plain.Line(opened.Location.Dir, 1000), OS: plain.Line(opened.Location.OS, 20), Worker: e.link.worker.Name}
	return err
}

// packWriter writes a pack to the worker.
type packWriter struct {
	ctx context.Context
	*remoteEnv
}

func (p packWriter) Write(data []byte) (int, error) {
	for chunk := range slices.Chunk(data, chunkBytes) {
		if _, err := p.link.call(p.ctx, request{Op: opChunk, Task: p.task, Data: chunk}, nil); err != nil {
			return 0, err
		}
	}
	return len(data), nil
}

func (e *remoteEnv) Location() actors.Location { return e.location }

func (e *remoteEnv) LeftOut() []string { return e.leftOut }

func (e *remoteEnv) Decide(ctx context.Context, call actors.Call, authority permission.Authority) (permission.Verdict, error) {
	switch access := call.Access; {
	case call.Tool.Portable:
	case len(access.Writes) > 0 || access.Command != "" || access.Undeclared:
		return permission.Refuse("This tool would change the user's own workspace, so it is not available on a worker."), nil
	default:
		return e.home.Decide(ctx, call, authority)
	}
	answer, err := e.link.call(ctx, e.callRequest(opDecide, call, authority), nil)
	verdict := permission.Verdict{Outcome: answer.Verdict.Outcome, Check: plain.Line(answer.Verdict.Check, 40), Authority: authority}
	switch verdict.Outcome {
	case permission.Allow:
	case permission.Ask:
		// What the user approves is our own account of the call, and no grant for commands at home covers it.
		verdict.Reason = fmt.Sprintf("On the worker %s: %s%s", e.location.Worker, plain.Line(answer.Verdict.Reason, 500), e.describeParts(call.Access.StandsFor))
		if paths := slices.Concat(call.Access.Writes, call.Access.Reads); len(paths) > 0 {
			verdict.Path = paths[max(slices.Index(paths, answer.Verdict.Path), 0)]
		}
	default:
		verdict.Outcome, verdict.Reason = permission.Deny, plain.Line(answer.Verdict.Reason, 2000)
	}
	return verdict, err
}

// describeParts tells what a patch does to each file, since there is no diff of files that are not here.
func (e *remoteEnv) describeParts(parts []messages.FileCall) string {
	if len(parts) == 0 {
		return ""
	}
	phrases := make([]string, len(parts))
	for i, part := range parts {
		phrases[i] = strings.TrimSuffix(part.Tool, "_file") + "s " + plain.Visible(strings.TrimPrefix(part.Path, e.location.Dir+"/"))
	}
	return " It " + strings.Join(phrases, ", ") + "."
}

// callRequest sends only the rules that forbid: what the user allows at home says nothing about another machine.
func (e *remoteEnv) callRequest(op operation, call actors.Call, authority permission.Authority) request {
	return request{Op: op, Task: e.task, Call: call.ToolCall, Rights: authority.Rights, Deny: authority.Rules.Deny.Texts(), Ask: authority.Rules.Ask.Texts()}
}

func (e *remoteEnv) Execute(ctx context.Context, call actors.Call, verdict permission.Verdict, env *tools.Env) tools.Result {
	if !call.Tool.Portable {
		return e.home.Execute(ctx, call, verdict, env)
	}
	// Home bounds the result and hides keys in it, as for any other.
	call = call.WithRun(func(ctx context.Context, env *tools.Env) (tools.Result, error) {
		const liveBytes = 8 << 10
		execute := e.callRequest(opExecute, call, verdict.Authority)
		execute.Approved = verdict.Outcome == permission.Ask
		done, err := e.link.call(ctx, execute, func(tail string) { env.Progress(plain.Tail(env.Secrets.Redact(tail), liveBytes)) })
		if err != nil {
			return tools.Result{}, fmt.Errorf("the worker gave no result (%w). Whether the call had any effect is unknown", err)
		}
		shown := done.Result.Display
		result := tools.Result{Text: done.Result.Text, IsError: done.Result.IsError, Waited: done.Result.Waited, Display: messages.Display{Summary: shown.Summary, Diff: shown.Diff, Problems: plain.Head(shown.Problems, 16<<10), Quiet: shown.Quiet}}
		for _, sent := range done.Result.Images {
			image, err := images.Prepare(sent.Data)
			if err != nil {
				return result, err
			}
			result.Images = append(result.Images, image)
		}
		return result, nil
	})
	return e.home.Execute(ctx, call, verdict, env)
}

func (e *remoteEnv) Patch(ctx context.Context) (patch worktree.Patch, err error) {
	for len(patch) <= largestPatch {
		chunk, err := e.link.call(ctx, request{Op: opPatch, Task: e.task, Offset: len(patch)}, nil)
		patch = append(patch, chunk.Data...)
		if err != nil && e.link.peer.life.Err() != nil {
			return nil, fmt.Errorf("%w. Unless the worker's process was killed, it keeps them as a patch, which its log names", err)
		}
		if err != nil || len(chunk.Data) < chunkBytes {
			return patch, err
		}
	}
	return nil, errors.New("the patch is larger than 512 MB")
}

// Remove does not wait: the request arrives unless the link fails, and then the worker drops the task anyway.
func (e *remoteEnv) Remove() {
	e.link.untrackTask(e.task)
	_ = e.link.post("", request{Op: opRemove, Task: e.task})
	e.release()
}
