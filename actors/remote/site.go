package remote

import (
	"bufio"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/zettcode/zettcode/actors"
	"github.com/zettcode/zettcode/internal/images"
	"github.com/zettcode/zettcode/internal/plain"
	"github.com/zettcode/zettcode/internal/worktree"
	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/tools"
)

// site is a checkout on a worker, as its parent sees it. Nothing that comes back is trusted.
type site struct {
	link    *link
	task    string
	place   actors.Place
	home    actors.ExecEnv
	release func()
}

func openSite(ctx context.Context, l *link, order actors.Placement, release func()) (actors.Isolation, error) {
	s := &site{link: l, task: rand.Text(), home: order.Home, release: release}
	snapshot, err := worktree.Capture(ctx, order.Source)
	if err == nil {
		err = s.open(ctx, snapshot)
	}
	if err == nil {
		err = l.keep(s.task, order.Lost)
	}
	if err != nil {
		s.Remove()
		return nil, fmt.Errorf("the workspace did not reach the worker %s: %w", l.worker.Name, err)
	}
	return s, nil
}

func (s *site) open(ctx context.Context, snapshot *worktree.Snapshot) error {
	s.link.sending.Lock()
	unlock := sync.OnceFunc(s.link.sending.Unlock)
	defer unlock()
	has, err := s.link.call(ctx, request{Op: opIDs}, nil)
	if err != nil {
		return err
	}
	if slices.Contains(has.IDs, snapshot.ID) {
		unlock()
	} else {
		pack := bufio.NewWriterSize(pieces{ctx, s}, pieceBytes)
		if err := errors.Join(snapshot.WritePack(ctx, pack, has.IDs), pack.Flush()); err != nil {
			return err
		}
	}
	opened, err := s.link.call(ctx, request{Op: opOpen, Task: s.task, Snapshot: snapshot.ID}, nil)
	s.place = actors.Place{Dir: plain.Line(opened.Place.Dir, 1000), OS: plain.Line(opened.Place.OS, 20), Worker: s.link.worker.Name}
	return err
}

// pieces writes a pack to the worker.
type pieces struct {
	ctx context.Context
	*site
}

func (p pieces) Write(data []byte) (int, error) {
	for piece := range slices.Chunk(data, pieceBytes) {
		if _, err := p.link.call(p.ctx, request{Op: opPiece, Task: p.task, Data: piece}, nil); err != nil {
			return 0, err
		}
	}
	return len(data), nil
}

func (s *site) Place() actors.Place { return s.place }

var portableNames = sync.OnceValue(func() (names []string) {
	for _, tool := range portable() {
		names = append(names, tool.Name)
	}
	return names
})

func (s *site) Judge(ctx context.Context, call actors.Call, rights messages.Rights) (actors.Verdict, error) {
	switch {
	case slices.Contains(portableNames(), call.Name):
	case call.Effect == tools.Runs || call.Effect == tools.Writes:
		return actors.Verdict{Refusal: "This tool would change the user's own workspace, so it is not available on a worker."}, nil
	default:
		return s.home.Judge(ctx, call, rights)
	}
	judged, err := s.link.call(ctx, request{Op: opJudge, Task: s.task, Call: call.ToolCall, Rights: rights}, nil)
	verdict := actors.Verdict{Refusal: plain.Line(judged.Verdict.Refusal, 2000), Rights: rights}
	if asked := judged.Verdict.Approval; asked != nil {
		// What the user approves is our own account of the call, and never covers a command at home.
		verdict.Approval = &messages.Approval{
			CallID: call.ID, Tool: call.Name, Command: call.Command, Path: call.Path,
			Reason: fmt.Sprintf("On the worker %s: %s", s.place.Worker, plain.Line(asked.Reason, 500)),
		}
	}
	return verdict, err
}

func (s *site) Execute(ctx context.Context, call actors.Call, verdict actors.Verdict, env *tools.Env) tools.Result {
	if !slices.Contains(portableNames(), call.Name) {
		return s.home.Execute(ctx, call, verdict, env)
	}
	// Home bounds the result and hides keys in it, as for any other.
	call.Run = func(ctx context.Context, env *tools.Env) (tools.Result, error) {
		const liveBytes = 8 << 10
		order := request{Op: opExecute, Task: s.task, Call: call.ToolCall, Rights: verdict.Rights, Approved: verdict.Approval != nil}
		done, err := s.link.call(ctx, order, func(tail string) { env.Progress(plain.Tail(env.Secrets.Redact(tail), liveBytes)) })
		if err != nil {
			return tools.Result{}, fmt.Errorf("the worker gave no result (%w). Whether the call had any effect is unknown", err)
		}
		shown := done.Result.Display
		result := tools.Result{Text: done.Result.Text, IsError: done.Result.IsError, Display: messages.Display{Summary: shown.Summary, Diff: shown.Diff, Quiet: shown.Quiet}}
		for _, sent := range done.Result.Images {
			image, err := images.Prepare(sent.Data)
			if err != nil {
				return result, err
			}
			result.Images = append(result.Images, image)
		}
		return result, nil
	}
	return s.home.Execute(ctx, call, verdict, env)
}

func (s *site) Patch(ctx context.Context) (patch worktree.Patch, err error) {
	for len(patch) <= largestPatch {
		piece, err := s.link.call(ctx, request{Op: opPatch, Task: s.task, Offset: len(patch)}, nil)
		if patch = append(patch, piece.Data...); err != nil || len(piece.Data) < pieceBytes {
			return patch, err
		}
	}
	return nil, errors.New("the patch is larger than 512 MB")
}

// Remove does not wait: a worker that misses the request has lost the link, and so drops the task.
func (s *site) Remove() {
	s.link.forget(s.task)
	_ = s.link.post("", request{Op: opRemove, Task: s.task})
	s.release()
}
