package remote

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/zettcode/zettcode/actors"
	"github.com/zettcode/zettcode/config"
	"github.com/zettcode/zettcode/internal/plain"
)

// Pool is a parent's workers. It connects to each when it is first needed, and implements [actors.Workers].
type Pool struct {
	entries []*poolEntry
	// placing makes the choice of the least busy worker and the count of its tasks one step.
	placing sync.Mutex
}

type poolEntry struct {
	config.Worker
	// own counts our tasks there.
	own int

	mu     sync.Mutex
	link   *link
	closed bool
	// failure is that of the last attempt, which ended at failed.
	failure error
	failed  time.Time
}

// NewPool does no I/O.
func NewPool(workers []config.Worker) *Pool {
	p := &Pool{}
	for _, worker := range workers {
		p.entries = append(p.entries, &poolEntry{Worker: worker})
	}
	return p
}

// connect returns a working link. An attempt that failed after since is not repeated.
func (e *poolEntry) connect(ctx context.Context, since time.Time) (*link, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	switch {
	case e.closed:
		return nil, actors.ErrClosed
	case e.link != nil && e.link.peer.life.Err() == nil && !e.link.peer.isDisconnected():
		return e.link, nil
	case e.link != nil && e.link.hasTasks():
		return nil, fmt.Errorf("the worker %s at %s does not answer. Try again later", e.Name, e.Address)
	case e.failed.After(since):
		return nil, e.failure
	case e.link != nil:
		e.link.close()
	}
	var err error
	if e.link, err = dial(ctx, e.Worker); err != nil {
		err = fmt.Errorf("the worker %s at %s: %w", e.Name, e.Address, err)
		if ctx.Err() == nil {
			e.failure, e.failed = err, time.Now()
		}
	}
	return e.link, err
}

func connectAll(ctx context.Context, entries []*poolEntry, since time.Time) ([]*link, []error) {
	links, failures := make([]*link, len(entries)), make([]error, len(entries))
	var all sync.WaitGroup
	for i, e := range entries {
		all.Go(func() {
			links[i], failures[i] = e.connect(ctx, since)
			if links[i] != nil && links[i].status.Load().Stopping {
				links[i], failures[i] = nil, fmt.Errorf("the worker %s is stopping", e.Name)
			}
		})
	}
	all.Wait()
	return links, failures
}

// Checkout implements [actors.Workers].
func (p *Pool) Checkout(ctx context.Context, name string, options actors.CheckoutOptions) (actors.IsolatedEnv, error) {
	// A worker that is down must not hold up every task that any worker could take.
	const rest = 30 * time.Second
	var candidates []*poolEntry
	names, since := []string{"any"}, time.Now()
	for _, e := range p.entries {
		names = append(names, e.Name)
		if strings.EqualFold(name, e.Name) || strings.EqualFold(name, "any") {
			candidates = append(candidates, e)
		}
	}
	if len(candidates) == 0 {
		return nil, fmt.Errorf("there is no worker %q. Try one of: %s", plain.Head(name, 100), plain.List(names))
	}
	if len(candidates) > 1 {
		since = since.Add(-rest)
	}
	links, failures := connectAll(ctx, candidates, since)
	chosen := p.reserve(candidates, links)
	if chosen < 0 {
		return nil, errors.Join(failures...)
	}
	return openEnv(ctx, links[chosen], options, func() {
		p.placing.Lock()
		defer p.placing.Unlock()
		candidates[chosen].own--
	})
}

// reserve counts a task for the least busy of the connected candidates, and returns its index or -1.
func (p *Pool) reserve(candidates []*poolEntry, links []*link) (chosen int) {
	p.placing.Lock()
	defer p.placing.Unlock()
	chosen, least := -1, 0
	for i, l := range links {
		if l == nil {
			continue
		}
		if load := candidates[i].own + l.status.Load().Others; chosen < 0 || load < least {
			chosen, least = i, load
		}
	}
	if chosen >= 0 {
		candidates[chosen].own++
	}
	return chosen
}

// Check connects to each worker, in both directions, and reports on them in order.
func (p *Pool) Check(ctx context.Context, report func(worker string, ok bool, detail string)) {
	links, failures := connectAll(ctx, p.entries, time.Now())
	for i, l := range links {
		if l == nil {
			report(p.entries[i].Name, false, failures[i].Error())
		} else {
			report(l.worker.Name, true, fmt.Sprintf("%s, at most %s, replies to %s", l.worker.Address, l.status.Load().Level, l.self))
		}
	}
}

// Close ends the connections, and so the tasks on the workers.
func (p *Pool) Close() {
	for _, e := range p.entries {
		e.mu.Lock()
		e.closed = true
		if e.link != nil {
			e.link.close()
		}
		e.mu.Unlock()
	}
}
