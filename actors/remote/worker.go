package remote

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/zettcode/zettcode/actors"
	"github.com/zettcode/zettcode/config"
	"github.com/zettcode/zettcode/internal/logging"
	"github.com/zettcode/zettcode/internal/plain"
	"github.com/zettcode/zettcode/internal/worktree"
	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/tools"
)

// WorkerOptions describe a worker.
type WorkerOptions struct {
	Name, Listen string
	// Identity is the file of its keys, and Cache the directory of its snapshots and checkouts.
	Identity, Cache string
	// Patches is the directory for the changes that no parent has fetched.
	Patches string
	// Level is the most that a task may do.
	Level messages.Permission
	// Workspace returns the options of the actors for a checkout.
	Workspace func(dir string) actors.Options
	// Log is told when a task begins and ends.
	Log func(text string)
}

// mostTasks bounds the tasks of all parents together.
const mostTasks = 256

// Worker offers this machine to the holders of its invitation.
type Worker struct {
	WorkerOptions
	// Invitation is the entry for a parent's settings.
	Invitation config.Worker

	transport *transport
	cache     *worktree.Cache
	toolbox   *actors.Toolbox
	life      context.Context
	end       context.CancelFunc
	all       sync.WaitGroup

	mu       sync.Mutex
	stopping bool
	tasks    map[string]*task
	// running has the cancel of each request under way. Parents are by address.
	running map[string]context.CancelFunc
	parents map[string]*peer
}

// StartWorker begins to listen. The worker uses the values of ctx, such as its logger, and ignores its end.
func StartWorker(ctx context.Context, options WorkerOptions) (*Worker, error) {
	id, err := loadIdentity(options.Identity)
	if err != nil {
		return nil, err
	}
	tlsConfig, err := mutualTLS(id.Worker, publicKey(id.Parent))
	if err != nil {
		return nil, err
	}
	w := &Worker{
		WorkerOptions: options, toolbox: actors.NewToolbox(slices.Concat(tools.FileTools(), tools.ShellTools())),
		tasks: map[string]*task{}, running: map[string]context.CancelFunc{}, parents: map[string]*peer{},
	}
	if w.cache, err = worktree.OpenCache(options.Cache); err != nil {
		return nil, err
	}
	w.life, w.end = context.WithCancel(context.WithoutCancel(ctx))
	// A parent may write before the transport is known here.
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.transport, err = listen(options.Listen, tlsConfig, w.receive, w.markDisconnected); err != nil {
		return nil, err
	}
	host, _, _ := net.SplitHostPort(options.Listen)
	w.Invitation = config.Worker{
		Name: options.Name, Address: net.JoinHostPort(reachable(host), w.transport.port()),
		PublicKey: encoding.EncodeToString(publicKey(id.Worker)), Token: encoding.EncodeToString(id.Parent),
	}
	return w, nil
}

// reachable returns an address of this machine in place of one that stands for all.
func reachable(host string) string {
	if host != "" && !net.ParseIP(host).IsUnspecified() {
		return host
	}
	addresses, _ := net.InterfaceAddrs()
	for _, address := range addresses {
		if network, ok := address.(*net.IPNet); ok && network.IP.To4() != nil && network.IP.IsGlobalUnicast() {
			return network.IP.String()
		}
	}
	name, _ := os.Hostname()
	return name
}

// handOver takes no more tasks, and waits while the parents fetch the changes of those that are open.
func (w *Worker) handOver() {
	w.mu.Lock()
	w.stopping = true
	open := slices.DeleteFunc(slices.Collect(maps.Values(w.tasks)), func(t *task) bool { return !t.unfetched.Load() })
	w.mu.Unlock()
	if len(open) > 0 {
		w.Log("Stopping, once the parents have fetched the changes of " + plain.Count(len(open), "task") + ". Another Ctrl-C loses them")
	}
	deadline := time.Now().Add(handOverTimeout)
	for _, t := range open {
		// A parent that is asleep or cut off will fetch nothing, and a long wait invites a kill.
		for t.life.Err() == nil && t.parent.silence() < 3*heartbeat && time.Now().Before(deadline) {
			select {
			case <-t.life.Done():
			case <-time.After(heartbeat / 4):
			}
		}
	}
}

// Close ends the tasks and removes their checkouts. Their changes go to their parents, or else to [WorkerOptions.Patches].
func (w *Worker) Close() {
	w.handOver()
	w.transport.close()
	w.mu.Lock()
	w.end()
	w.mu.Unlock()
	w.all.Wait()
}

func (w *Worker) markDisconnected(address string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if parent := w.parents[address]; parent != nil {
		parent.markDisconnected()
	}
}

// parentOf returns the sender of a frame, or nil if it has been given up. It needs the lock.
func (w *Worker) parentOf(f frame) *peer {
	known := w.parents[f.Parent]
	switch {
	case known != nil && known.link == f.Link:
		return known
	case f.Seq > 1:
		return nil
	case known != nil:
		known.end(errStopped) // Another process has its address now.
	}
	parent := newPeer(w.life, w.transport, f.Parent, f.Link)
	w.parents[f.Parent] = parent
	w.all.Go(func() {
		parent.close(parent.keepConnected(func() bool {
			own, _ := w.countTasks(parent)
			return own > 0
		}))
		w.mu.Lock()
		defer w.mu.Unlock()
		if w.parents[f.Parent] == parent {
			delete(w.parents, f.Parent)
		}
	})
	return parent
}

// receive answers each request on a goroutine of its own.
func (w *Worker) receive(f frame) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.life.Err() != nil || f.Parent == "" {
		return
	}
	parent := w.parentOf(f)
	if parent == nil {
		refusal, _ := frame{Version: version, Link: f.Link, Error: "it has been restarted, or has dropped the task"}.encode()
		w.transport.send(f.Parent, refusal)
		return
	}
	if !parent.accept(f) {
		return
	}
	ctx, cancel := context.WithCancel(parent.life)
	w.running[f.ID] = cancel
	w.all.Go(func() {
		defer cancel()
		answer := frame{ID: f.ID}
		if done, err := w.answer(ctx, parent, f); err != nil {
			answer.Error = err.Error()
		} else {
			answer.Reply = &done
		}
		w.mu.Lock()
		delete(w.running, f.ID)
		w.mu.Unlock()
		if f.ID != "" {
			if err := parent.send(answer); err != nil {
				_ = parent.send(frame{ID: f.ID, Error: err.Error()})
			}
		}
	})
}

func (w *Worker) answer(ctx context.Context, parent *peer, f frame) (done reply, err error) {
	defer func() {
		if reason := recover(); reason != nil {
			err = fmt.Errorf("the worker crashed on this request: %w", logging.Panic(ctx, reason))
		}
	}()
	if f.Version != version || f.Request == nil {
		return done, fmt.Errorf("it speaks protocol %d, and this zettcode %d. Install the same version on both machines", version, f.Version)
	}
	switch r := f.Request; r.Op {
	case opStatus:
		_, others := w.countTasks(parent)
		w.mu.Lock()
		defer w.mu.Unlock()
		return reply{Level: w.Level, Others: others, Stopping: w.stopping}, nil
	case opIDs:
		done.IDs, err = w.cache.IDs(ctx)
		return done, err
	case opCancel:
		w.mu.Lock()
		defer w.mu.Unlock()
		if cancel := w.running[r.Target]; cancel != nil {
			cancel()
		}
		return done, nil
	default:
		t, err := w.enter(parent, r)
		if err != nil {
			return done, err
		}
		defer t.requests.Done()
		return t.answer(ctx, r, func(tail string) { _ = parent.send(frame{ID: f.ID, Progress: &tail}) })
	}
}

func (w *Worker) countTasks(parent *peer) (own, others int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, t := range w.tasks {
		if t.parent == parent {
			own++
		}
	}
	return own, len(w.tasks) - own
}

// enter returns a request's task, which its first chunk or its opening creates, and counts the request.
func (w *Worker) enter(parent *peer, r *request) (*task, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	t := w.tasks[r.Task]
	if t == nil && (r.Op == opChunk || r.Op == opOpen) && w.life.Err() == nil {
		if w.stopping {
			return nil, errors.New("it is stopping")
		}
		if len(w.tasks) >= mostTasks {
			return nil, fmt.Errorf("it already has %d tasks", mostTasks)
		}
		t = &task{worker: w, parent: parent}
		t.life, t.end = context.WithCancel(parent.life)
		w.tasks[r.Task] = t
		w.all.Go(func() {
			<-t.life.Done()
			w.mu.Lock()
			delete(w.tasks, r.Task)
			w.mu.Unlock()
			t.cleanUp()
		})
	}
	if t == nil || t.parent != parent {
		return nil, errors.New("it has no such task")
	}
	t.requests.Add(1)
	return t, nil
}
