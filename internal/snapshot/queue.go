package snapshot

import (
	"runtime"
	"slices"
	"sync"
)

func workers() int { return min(runtime.GOMAXPROCS(0), 8) }

// queue has the directories that a pass has yet to enter. The newest comes first, so few are unfinished at a time.
type queue struct {
	mu     sync.Mutex
	places []*place
	// helpers is the number of workers, less one.
	helpers int
	running sync.WaitGroup
}

// add queues directories, and starts another worker for them if that is worth it.
func (q *queue) add(places []*place, enter func(*place)) {
	if len(places) == 0 {
		return
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	slices.Reverse(places)
	q.places = append(q.places, places...)
	if len(q.places) > 1 && places[0].full && q.helpers < workers()-1 {
		q.helpers++
		q.running.Go(func() { q.work(enter) })
	}
}

func (q *queue) work(enter func(*place)) {
	for at := q.take(); at != nil; at = q.take() {
		enter(at)
	}
}

// take returns nil if there is nothing left for the worker, which then ends.
func (q *queue) take() *place {
	q.mu.Lock()
	defer q.mu.Unlock()
	last := len(q.places) - 1
	if last < 0 {
		q.helpers--
		return nil
	}
	at := q.places[last]
	q.places = slices.Delete(q.places, last, last+1)
	return at
}

// run returns when the directories, and all that are added meanwhile, have been entered.
func (q *queue) run(places []*place, enter func(*place)) {
	q.add(places, enter)
	q.work(enter)
	q.running.Wait()
}
