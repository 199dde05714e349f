package providers

import (
	"slices"
	"sync"

	"github.com/zettcode/zettcode/messages"
)

// Cache holds the repaired and encoded messages of one conversation, so that
// each is worked on once. Its zero value is ready, and safe for concurrent use.
type Cache struct {
	mu      sync.Mutex
	history *repairedHistory
	value   any
	warned  bool
}

// Swap stores what a provider wants back at the conversation's next request,
// and returns what was stored before, perhaps by another provider.
// A nil Cache keeps nothing.
func (c *Cache) Swap(value any) any {
	if c == nil {
		return nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	value, c.value = c.value, value
	return value
}

// snapshot is a repaired history, as one request saw it.
type snapshot struct {
	messages []*messages.Message
	tokens   int
	hasCall  func(id string) bool
}

func (c *Cache) repair(stored []*messages.Message) snapshot {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.history == nil || !c.history.isPrefixOf(stored) {
		c.history = &repairedHistory{callIDs: map[string]bool{}}
	}
	h := c.history
	h.extend(stored[len(h.stored):])
	return snapshot{slices.Clip(h.repaired), h.tokens, func(id string) bool {
		c.mu.Lock()
		defer c.mu.Unlock()
		return h.callIDs[id]
	}}
}

// firstWarning is true once.
func (c *Cache) firstWarning() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	first := !c.warned
	c.warned = true
	return first
}
