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

	"github.com/zettcode/zettcode/internal/logging"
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

// behaviour is one incarnation of an actor: its state from a start to a stop or a crash. A restart makes a new one.
type behaviour[M any] interface {
	receive(M)
	// stop ends the incarnation. The cause is [ErrClosed], or else a crash of this actor or one above it.
	stop(cause error)
}

// role describes an actor.
type role[M any] struct {
	name  string
	start func(*self[M]) behaviour[M]
	// restarts means that a crash starts a new incarnation. Otherwise the actor stops.
	restarts bool
	// afterStop runs when the actor has stopped for good, and may block.
	afterStop func()
}

// ref is the address of an actor.
type ref[M any] struct {
	pid *actor.PID
	// life ends with the current incarnation.
	life atomic.Pointer[context.Context]
	// stopped is closed when the actor has stopped for good.
	stopped chan struct{}
}

// envelope carries a message, which is dropped if the incarnation that it was meant for has ended.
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

// unknown is the end of each actor's switch over its messages.
func unknown[M any](message M) { panic(fmt.Sprintf("unknown message %T", message)) }

// none is the answer to a request that can only succeed or fail.
type none = struct{}

// ask sends a request and waits for its answer, the end of ctx or the end of the incarnation.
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
	// goroutines counts those of the whole tree.
	goroutines *sync.WaitGroup
}

// self is an actor's view of itself, for one incarnation.
type self[M any] struct {
	parent
	ref *ref[M]
	end context.CancelCauseFunc
}

// post sends a message to this incarnation of the actor, from any goroutine.
func (s *self[M]) post(message M) { s.ref.tellWithin(s.life, message) }

// quit stops the actor for good, before any further message.
func (s *self[M]) quit() {
	s.end(ErrClosed)
	system().Root.Stop(s.ref.pid)
}

// work runs a slow task beside the actor, and posts the message that it returns, or else the one that ifPanic does.
func (s *self[M]) work(task func() M, ifPanic func(error) M) {
	s.goroutines.Go(func() {
		if err := logging.Recover(s.life, func() error { s.post(task()); return nil }); err != nil {
			s.post(ifPanic(err))
		}
	})
}

// withGrace returns the context for an actor's work, and calls giveUp some time after its end. Release ends it without that.
func withGrace(ctx context.Context, grace time.Duration, giveUp func()) (_ context.Context, release func()) {
	ctx, cancel := context.WithCancel(ctx)
	unwatch := context.AfterFunc(ctx, func() { time.AfterFunc(grace, giveUp) })
	return ctx, func() { unwatch(); cancel() }
}

func spawn[M any](above parent, role role[M]) *ref[M] {
	a := &adapter[M]{role: role, above: above, ref: &ref[M]{stopped: make(chan struct{})}, addressed: make(chan struct{})}
	a.renew()
	options := []actor.PropsOption{actor.WithSupervisor(supervisor())}
	if above.spawner == system().Root {
		options = append(options, actor.WithGuardian(supervisor()))
	}
	a.ref.pid = above.spawner.SpawnPrefix(actor.PropsFromProducer(func() actor.Actor { return a }, options...), role.name)
	close(a.addressed)
	return a.ref
}

// supervisor restarts or stops a crashed actor, as its role says. No restart repeats the message that caused it.
var supervisor = sync.OnceValue(func() actor.SupervisorStrategy {
	return actor.NewOneForOneStrategy(100, time.Second, func(reason any) actor.Directive {
		if directive, ok := reason.(actor.Directive); ok {
			return directive
		}
		return actor.StopDirective
	})
})

// adapter runs a role on protoactor.
type adapter[M any] struct {
	role      role[M]
	above     parent
	ref       *ref[M]
	addressed chan struct{}
	self      *self[M]
	behaviour behaviour[M]
}

func (a *adapter[M]) renew() {
	life, end := context.WithCancelCause(a.above.life)
	a.self = &self[M]{parent: parent{life: life, goroutines: a.above.goroutines}, ref: a.ref, end: end}
	a.ref.life.Store(&life)
}

// Receive implements [actor.Actor].
func (a *adapter[M]) Receive(c actor.Context) {
	switch message := c.Message().(type) {
	case *actor.Started:
		<-a.addressed
		a.self.spawner = c
		a.supervise(func() { a.behaviour = a.role.start(a.self) })
	case envelope[M]:
		if message.life.Err() == nil && a.self.life.Err() == nil {
			a.supervise(func() { a.behaviour.receive(message.message) })
		}
	case *actor.Stopping:
		a.endIncarnation(a.self, ErrClosed)
	case *actor.Stopped:
		a.self.goroutines.Go(func() {
			if a.role.afterStop != nil {
				a.role.afterStop()
			}
			close(a.ref.stopped)
		})
	}
}

// supervise hands a panic to the supervisor, after it has ended the incarnation.
func (a *adapter[M]) supervise(step func()) {
	err := logging.Recover(a.self.life, func() error { step(); return nil })
	if err == nil {
		return
	}
	crashed, directive := a.self, actor.StopDirective
	if a.role.restarts {
		// Whoever hears of the crash must already reach the next incarnation.
		a.renew()
		directive = actor.RestartDirective
	}
	a.endIncarnation(crashed, &crash{a.role.name, err})
	panic(directive)
}

func (a *adapter[M]) endIncarnation(s *self[M], cause error) {
	s.end(cause)
	if ended := a.behaviour; ended != nil {
		a.behaviour = nil
		_ = logging.Recover(s.life, func() error { ended.stop(context.Cause(s.life)); return nil })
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
