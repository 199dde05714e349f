package remote

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/zettcode/zettcode/actors"
	"github.com/zettcode/zettcode/config"
	"github.com/zettcode/zettcode/internal/logging"
	"github.com/zettcode/zettcode/internal/worktree"
	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/tools"
)

// WorkerOptions describe a worker.
type WorkerOptions struct {
	Name, Listen string
	// Identity is the file of its keys, and Cache the directory of its snapshots and checkouts.
	Identity, Cache string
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

	mu    sync.Mutex
	tasks map[string]*task
	// running has the cancel of each request under way, and parents the timer that gives each up once it falls silent.
	running map[string]context.CancelFunc
	parents map[string]*time.Timer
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
		tasks: map[string]*task{}, running: map[string]context.CancelFunc{}, parents: map[string]*time.Timer{},
	}
	if w.cache, err = worktree.OpenCache(options.Cache); err != nil {
		return nil, err
	}
	w.life, w.end = context.WithCancel(context.WithoutCancel(ctx))
	// A parent may write before the transport is known here.
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.transport, err = listen(options.Listen, tlsConfig, w.receive, w.dropParent); err != nil {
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

// Close ends the tasks and removes their checkouts.
func (w *Worker) Close() {
	w.transport.close()
	w.mu.Lock()
	w.end()
	for _, silence := range w.parents {
		silence.Stop()
	}
	w.mu.Unlock()
	w.all.Wait()
}

func (w *Worker) dropParent(parent string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if silence := w.parents[parent]; silence != nil {
		silence.Stop()
	}
	delete(w.parents, parent)
	for _, t := range w.tasks {
		if t.parent == parent {
			t.end()
		}
	}
}

// receive answers each request on a goroutine of its own.
func (w *Worker) receive(f frame) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.life.Err() != nil || f.Parent == "" {
		return
	}
	if w.parents[f.Parent] == nil {
		w.parents[f.Parent] = time.AfterFunc(idleTimeout, func() { w.transport.disconnect(f.Parent) })
	}
	w.parents[f.Parent].Reset(idleTimeout)
	ctx, cancel := context.WithCancel(w.life)
	w.running[f.ID] = cancel
	w.all.Go(func() {
		defer cancel()
		answer := frame{Version: version, ID: f.ID}
		if done, err := w.answer(ctx, f); err != nil {
			answer.Error = err.Error()
		} else {
			answer.Reply = &done
		}
		w.mu.Lock()
		delete(w.running, f.ID)
		_, awaited := w.parents[f.Parent]
		w.mu.Unlock()
		if awaited && f.ID != "" {
			if err := w.transport.send(f.Parent, answer); err != nil {
				_ = w.transport.send(f.Parent, frame{Version: version, ID: f.ID, Error: err.Error()})
			}
		}
	})
}

func (w *Worker) answer(ctx context.Context, f frame) (done reply, err error) {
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
		return w.status(f.Parent, r.Tasks), nil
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
		t, err := w.enter(f.Parent, r)
		if err != nil {
			return done, err
		}
		defer t.requests.Done()
		return t.answer(ctx, r, func(tail string) { _ = w.transport.send(f.Parent, frame{Version: version, ID: f.ID, Progress: &tail}) })
	}
}

func (w *Worker) status(parent string, tasks []string) reply {
	w.mu.Lock()
	defer w.mu.Unlock()
	status := reply{Level: w.Level, Unknown: slices.DeleteFunc(tasks, func(id string) bool { return w.tasks[id] != nil })}
	for _, t := range w.tasks {
		if t.parent != parent {
			status.Others++
		}
	}
	return status
}

// enter returns a request's task, which its first chunk or its opening creates, and counts the request.
func (w *Worker) enter(parent string, r *request) (*task, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	t := w.tasks[r.Task]
	if t == nil && (r.Op == opChunk || r.Op == opOpen) && w.life.Err() == nil {
		if len(w.tasks) >= mostTasks {
			return nil, fmt.Errorf("it already has %d tasks", mostTasks)
		}
		t = &task{worker: w, parent: parent}
		t.life, t.end = context.WithCancel(w.life)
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
