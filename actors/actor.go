// Package actors runs the agent as a tree of supervised actors:
//
//	workspace
//	├── sandbox          child processes
//	└── session ...      one conversation; its run is the state machine of package turn
//	    ├── provider     one model call
//	    ├── executor     one batch of tool calls
//	    └── subagent ... a session with a profile
//
// Each actor alone owns its state and takes the messages of one sealed
// interface. None blocks: slow work goes through [self.work]. [Workspace] and
// [Session] are the handles by which the SDK talks to them.
package actors

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/asynkron/protoactor-go/actor"

	"github.com/zettcode/zettcode/internal/store"
)

// ErrClosed is the error of a call to something that has been closed.
var ErrClosed = store.ErrClosed

// system is shared by all workspaces, since making one takes milliseconds. It holds no goroutine.
var system = sync.OnceValue(NewSystem)

// NewSystem returns an actor system that prints nothing.
func NewSystem() *actor.ActorSystem {
	system := actor.NewActorSystem(
		actor.WithLoggerFactory(func(*actor.ActorSystem) *slog.Logger { return slog.New(slog.DiscardHandler) }),
		// A message to a stopped actor starts a goroutine that lives for this long.
		actor.WithDeadLetterThrottleInterval(time.Microsecond),
	)
	// The library spreads actors over thousands of maps, each of which grows on first use and never shrinks. One bucket is plenty.
	registry := system.ProcessRegistry.LocalPIDs
	only := registry.LocalPIDs[0]
	for _, bucket := range registry.LocalPIDs[1:] {
		if !bucket.IsEmpty() {
			only.MSet(bucket.Items())
		}
	}
	registry.LocalPIDs = slices.Clone(registry.LocalPIDs[:1])
	return system
}

// behaviour is one life of an actor. A restart makes a new one.
type behaviour[M any] interface {
	receive(M)
	// stop ends the life. The cause is [ErrClosed], or else a crash of this actor or one above it.
	stop(cause error)
}

// role describes an actor.
type role[M any] struct {
	name  string
	start func(*self[M]) behaviour[M]
	// restarts means that a crash starts a new life. Otherwise the actor stops.
	restarts bool
	// last runs when the actor has stopped for good, and may block.
	last func()
}

// ref is the address of an actor.
type ref[M any] struct {
	pid *actor.PID
	// life ends with the actor's present life.
	life atomic.Pointer[context.Context]
	// gone is closed when the actor has stopped for good.
	gone chan struct{}
}

// envelope carries a message, which is dropped if the life that it belongs to has ended.
type envelope[M any] struct {
	message M
	life    context.Context
}

func (r *ref[M]) ctx() context.Context { return *r.life.Load() }

func (r *ref[M]) tell(message M) { r.tellWithin(context.Background(), message) }

func (r *ref[M]) tellWithin(life context.Context, message M) {
	system().Root.Send(r.pid, envelope[M]{message, life})
}

// reply is where an actor answers a request, once.
type reply[T any] chan answer[T]

type answer[T any] struct {
	value T
	err   error
}

func (r reply[T]) send(value T, err error) { r <- answer[T]{value, err} }
func (r reply[T]) ok(value T)              { r.send(value, nil) }
func (r reply[T]) fail(err error)          { r <- answer[T]{err: err} }

// none is the answer to a request that can only succeed or fail.
type none = struct{}

// ask sends a request and waits for its answer, the end of ctx or the end of the actor's life.
func ask[T, M any](ctx context.Context, to *ref[M], request func(reply[T]) M) (value T, err error) {
	life, answers := to.ctx(), make(reply[T], 1)
	to.tellWithin(life, request(answers))
	select {
	case got := <-answers:
		return got.value, got.err
	case <-ctx.Done():
		err = context.Cause(ctx)
	case <-life.Done():
		err = context.Cause(life)
	}
	if len(answers) > 0 {
		got := <-answers
		return got.value, got.err
	}
	return value, err
}

// parent is what a child needs of the actor above it.
type parent struct {
	spawner actor.SpawnerContext
	// life ends when the actor stops or restarts.
	life context.Context
	// workers counts the goroutines of the whole tree.
	workers *sync.WaitGroup
}

// self is an actor's view of itself, for one life.
type self[M any] struct {
	parent
	ref *ref[M]
	end context.CancelCauseFunc
}

// post sends a message to this life of the actor, from any goroutine.
func (s *self[M]) post(message M) { s.ref.tellWithin(s.life, message) }

// quit stops the actor for good, before any further message.
func (s *self[M]) quit() {
	s.end(ErrClosed)
	system().Root.Stop(s.ref.pid)
}

// work runs a slow task beside the actor, and posts the message that done makes of its error or panic.
func (s *self[M]) work(task func() error, done func(error) M) {
	s.workers.Go(func() { s.post(done(recovered(task))) })
}

func recovered(task func() error) (err error) {
	defer func() {
		if reason := recover(); reason != nil {
			err = fmt.Errorf("panic: %v", reason)
		}
	}()
	return task()
}

func spawn[M any](above parent, role role[M]) *ref[M] {
	h := &host[M]{role: role, above: above, ref: &ref[M]{gone: make(chan struct{})}, addressed: make(chan struct{})}
	h.renew()
	options := []actor.PropsOption{actor.WithSupervisor(supervisor())}
	if above.spawner == system().Root {
		options = append(options, actor.WithGuardian(supervisor()))
	}
	h.ref.pid = above.spawner.SpawnPrefix(actor.PropsFromProducer(func() actor.Actor { return h }, options...), role.name)
	close(h.addressed)
	return h.ref
}

// supervisor gives each crashed actor the fate that its role names. No restart repeats the message that caused it.
var supervisor = sync.OnceValue(func() actor.SupervisorStrategy {
	return actor.NewOneForOneStrategy(100, time.Second, func(reason any) actor.Directive {
		if directive, ok := reason.(actor.Directive); ok {
			return directive
		}
		return actor.StopDirective
	})
})

// host adapts a role to protoactor.
type host[M any] struct {
	role      role[M]
	above     parent
	ref       *ref[M]
	addressed chan struct{}
	self      *self[M]
	behaviour behaviour[M]
}

func (h *host[M]) renew() {
	life, end := context.WithCancelCause(h.above.life)
	h.self = &self[M]{parent: parent{life: life, workers: h.above.workers}, ref: h.ref, end: end}
	h.ref.life.Store(&life)
}

// Receive implements [actor.Actor].
func (h *host[M]) Receive(c actor.Context) {
	switch message := c.Message().(type) {
	case *actor.Started:
		<-h.addressed
		h.self.spawner = c
		h.supervise(func() { h.behaviour = h.role.start(h.self) })
	case envelope[M]:
		if message.life.Err() == nil && h.self.life.Err() == nil {
			h.supervise(func() { h.behaviour.receive(message.message) })
		}
	case *actor.Stopping:
		h.endLife(h.self, ErrClosed)
	case *actor.Stopped:
		h.self.workers.Go(func() {
			if h.role.last != nil {
				h.role.last()
			}
			close(h.ref.gone)
		})
	}
}

// supervise hands a panic to the supervisor, after the life has ended with it as the cause.
func (h *host[M]) supervise(step func()) {
	err := recovered(func() error { step(); return nil })
	if err == nil {
		return
	}
	crashed, directive := h.self, actor.StopDirective
	if h.role.restarts {
		// Whoever hears of the crash must already reach the next life.
		h.renew()
		directive = actor.RestartDirective
	}
	h.endLife(crashed, &crash{h.role.name, err})
	panic(directive)
}

func (h *host[M]) endLife(s *self[M], cause error) {
	s.end(cause)
	if ended := h.behaviour; ended != nil {
		h.behaviour = nil
		_ = recovered(func() error { ended.stop(context.Cause(s.life)); return nil })
	}
}

// crash is a panic in an actor.
type crash struct {
	actor  string
	reason error
}

func (c *crash) Error() string {
	return fmt.Sprintf("the %s crashed (%v). This is a bug in zettcode; what was stored is safe", c.actor, c.reason)
}
