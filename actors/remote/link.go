package remote

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/zettcode/zettcode/actors"
	"github.com/zettcode/zettcode/config"
	"github.com/zettcode/zettcode/internal/plain"
)

// link is a parent's connection to one worker, which outlasts an outage. Once it fails it stays failed, and the pool makes a new one.
type link struct {
	worker config.Worker
	peer   *peer
	// self is the address that the worker replies to.
	self string
	done chan struct{}
	// status is the worker's latest. A link that has been dialled has one.
	status atomic.Pointer[reply]
	// sending keeps tasks that start together from each sending the same pack.
	sending sync.Mutex

	mu      sync.Mutex
	waiting map[string]waiter
	tasks   map[string]openTask
}

// openTask is a task that has its checkout. Its context ends when it is cancelled.
type openTask struct {
	ctx context.Context
	actors.CheckoutOptions
}

type waiter struct {
	answer   chan frame
	progress func(string)
}

// dial connects to a worker, and says what is wrong if either direction does not work.
func dial(ctx context.Context, worker config.Worker) (*link, error) {
	seed, _ := encoding.DecodeString(worker.Token) // The settings have been checked.
	peer, _ := encoding.DecodeString(worker.PublicKey)
	tlsConfig, err := mutualTLS(seed, peer)
	if err != nil {
		return nil, err
	}
	route, err := probe(ctx, worker.Address, tlsConfig)
	if err != nil {
		return nil, err
	}
	local, host := net.JoinHostPort(route, "0"), route
	if worker.ParentAddress != "" {
		var port string
		host, port, _ = net.SplitHostPort(worker.ParentAddress)
		local = net.JoinHostPort(route, port)
	}
	l := &link{worker: worker, waiting: map[string]waiter{}, tasks: map[string]openTask{}, done: make(chan struct{})}
	l.peer = newPeer(context.Background(), nil, worker.Address, rand.Text())
	if l.peer.transport, err = listen(local, tlsConfig, l.receive, func(string) { l.peer.markDisconnected() }); err != nil {
		l.fail(err)
		return nil, fmt.Errorf("cannot listen for its replies: %w", err)
	}
	l.self = net.JoinHostPort(host, l.peer.transport.port())
	go l.watch()
	if err := l.refresh(ctx); err != nil {
		l.close()
		if errors.Is(err, errSilent) {
			err = fmt.Errorf("it cannot reach this machine at %s. Open that address to it, or set parent_address to one that it can reach", l.self)
		}
		return nil, err
	}
	return l, nil
}

// probe shakes hands with a worker, for a clear error, and returns the address of ours that leads to it.
func probe(ctx context.Context, address string, tlsConfig *tls.Config) (route string, err error) {
	ctx, cancel := context.WithTimeout(ctx, idleTimeout/2)
	defer cancel()
	connection, err := (&tls.Dialer{Config: tlsConfig}).DialContext(ctx, "tcp", address)
	if err == nil {
		defer connection.Close()
		// In TLS 1.3 the refusal of our own certificate comes with the first read.
		deadline, _ := ctx.Deadline()
		_ = connection.SetReadDeadline(deadline)
		_, err = connection.Read(make([]byte, 1))
	}
	failure, _ := errors.AsType[*net.OpError](err)
	switch {
	case errors.Is(err, errWrongCertificate):
		return "", fmt.Errorf("%w. Replace its [[workers]] entry by its present invitation", err)
	case failure != nil && failure.Op == "remote error":
		return "", errors.New("it refuses our certificate. Replace its [[workers]] entry by its present invitation")
	case err != nil:
		return "", fmt.Errorf("it cannot be reached (%w). Check that `zettcode worker` runs there, and the address", err)
	}
	route, _, err = net.SplitHostPort(connection.LocalAddr().String())
	return route, err
}

// watch keeps the link up until it fails, and then disconnects.
func (l *link) watch() {
	defer close(l.done)
	var pings sync.WaitGroup
	pings.Go(l.ping)
	l.fail(l.peer.keepConnected(l.hasTasks))
	pings.Wait()
	l.peer.close(nil)
	l.peer.transport.close()
}

// ping asks for the worker's status at each heartbeat, and tells the user if the answer is overdue.
func (l *link) ping() {
	for ticks := time.Tick(heartbeat); ; {
		select {
		case <-l.peer.life.Done():
			return
		case <-ticks:
			overdue := time.AfterFunc(idleTimeout, l.reportOutage)
			_ = l.refresh(l.peer.life)
			overdue.Stop()
		}
	}
}

func (l *link) reportOutage() {
	if task, found := l.liveTask(); found {
		task.Notify(fmt.Sprintf("The worker %s does not answer. Its tasks wait for it, for up to %.0f minutes.", l.worker.Name, longestOutage.Minutes()))
	}
}

// liveTask returns any task that has not been cancelled.
func (l *link) liveTask() (task openTask, found bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, task := range l.tasks {
		if task.ctx.Err() == nil {
			return task, true
		}
	}
	return task, false
}

func (l *link) hasTasks() bool {
	_, found := l.liveTask()
	return found
}

func (l *link) refresh(ctx context.Context) error {
	status, err := l.call(ctx, request{Op: opStatus}, nil)
	if err == nil {
		l.status.Store(&status)
	}
	if status.Stopping {
		l.stopTasks(fmt.Errorf("the worker %s was stopped. The task was not repeated", l.worker.Name))
	}
	return err
}

// stopTasks leaves the link up, so that they can fetch their changes.
func (l *link) stopTasks(cause error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, task := range l.tasks {
		task.Lost(cause)
	}
}

// fail stops the tasks before their calls return, or a subagent would go on without its worker.
func (l *link) fail(cause error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, task := range l.tasks {
		task.Lost(fmt.Errorf("the worker %s was lost: %w. The task was not repeated", l.worker.Name, cause))
	}
	clear(l.tasks)
	l.peer.end(cause)
}

// trackTask notes an open task. Its error is the failure of the link, which would never be reported.
func (l *link) trackTask(id string, task openTask) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.tasks[id] = task
	return context.Cause(l.peer.life)
}

func (l *link) untrackTask(task string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.tasks, task)
}

func (l *link) close() {
	l.fail(errors.New("the connection was closed"))
	<-l.done
}

func (l *link) receive(f frame) {
	// With a fixed address, a frame may be meant for an earlier link.
	if f.Version == version && (f.Link != l.peer.link || !l.peer.accept(f)) {
		return
	}
	if f.ID == "" {
		l.fail(errors.New(plain.Line(f.Error, 2000)))
		return
	}
	l.mu.Lock()
	w, known := l.waiting[f.ID]
	if f.Progress == nil {
		delete(l.waiting, f.ID)
	}
	l.mu.Unlock()
	switch {
	case !known:
	case f.Progress == nil:
		w.answer <- f
	case w.progress != nil:
		w.progress(*f.Progress)
	}
}

// call sends a request and waits for its reply. After a cancel it waits a moment more, for what a command had printed.
func (l *link) call(ctx context.Context, r request, progress func(string)) (reply, error) {
	const grace = 50 * time.Millisecond
	id, w := rand.Text(), waiter{make(chan frame, 1), progress}
	l.mu.Lock()
	l.waiting[id] = w
	l.mu.Unlock()
	defer func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		delete(l.waiting, id)
	}()
	if err := l.post(id, r); err != nil {
		return reply{}, err
	}
	var late <-chan time.Time
	for cancelled := ctx.Done(); ; {
		select {
		case f := <-w.answer:
			if f.Reply == nil {
				return reply{}, errors.New(cmp.Or(plain.Line(f.Error, 2000), "the worker's reply is empty"))
			}
			return *f.Reply, nil
		case <-cancelled:
			_ = l.post("", request{Op: opCancel, Target: id})
			cancelled, late = nil, time.After(grace)
		case <-late:
			return reply{}, context.Cause(ctx)
		case <-l.peer.life.Done():
			return reply{}, context.Cause(l.peer.life)
		}
	}
}

func (l *link) post(id string, r request) error {
	return l.peer.send(frame{ID: id, Parent: l.self, Request: &r})
}
