package models

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/zettcode/zettcode/providers"
)

// ErrBudget is the cause of a request that a [Budget] has refused.
var ErrBudget = errors.New("stopped by the limit on cost")

// Budget is the most that the requests of several models may cost together. It is safe for concurrent use, and a nil one has no limit.
type Budget struct {
	Limit float64

	mu        sync.Mutex
	spent     float64
	uncounted bool
	// The end of each request under way closes and replaces released.
	underWay []*reservation
	released chan struct{}
}

// reservation is a request under way. The most that it can cost is only worked out if another wants to start.
type reservation struct{ highestCost func() float64 }

// NewBudget returns nil for a limit of zero.
func NewBudget(limit float64) *Budget {
	if limit == 0 {
		return nil
	}
	return &Budget{Limit: limit, released: make(chan struct{})}
}

// reserve waits while the requests under way could use up the rest, so that only the last one to start can pass the limit.
func (b *Budget) reserve(ctx context.Context, r *reservation) error {
	for {
		b.mu.Lock()
		err, released, most := b.check(), b.released, b.spent
		for _, other := range b.underWay {
			most += other.highestCost()
		}
		starts := err == nil && most < b.Limit
		if starts {
			b.underWay = append(b.underWay, r)
		}
		b.mu.Unlock()
		if starts || err != nil {
			return err
		}
		select {
		case <-released:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

func (b *Budget) release(r *reservation) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.underWay = slices.DeleteFunc(b.underWay, func(other *reservation) bool { return other == r })
	close(b.released)
	b.released = make(chan struct{})
}

// spend takes the outcome of one attempt.
func (b *Budget) spend(reply providers.Reply, err error) {
	if b == nil {
		return
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.spent += reply.Usage.Cost
	replied := err == nil && reply.Message != nil && len(reply.Message.Parts) > 0
	b.uncounted = b.uncounted || replied && reply.Usage.TotalTokens() == 0
}

// Check returns why no further request may start, or nil.
func (b *Budget) Check() error {
	if b == nil {
		return nil
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.check()
}

func (b *Budget) check() error {
	switch {
	case b.spent >= b.Limit:
		return fmt.Errorf("%w: %.4f is spent, and the limit is %g. Raise it to go on", ErrBudget, b.spent, b.Limit)
	case b.uncounted:
		return fmt.Errorf("%w, which cannot be kept since the server reports no token counts. Limit the turns instead", ErrBudget)
	}
	return nil
}
