package providers

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/zettcode/zettcode/messages"
)

// Cache holds the repaired and encoded messages of one conversation, so that
// each is worked on once. Its zero value is ready, and safe for concurrent use.
type Cache struct {
	mu      sync.Mutex
	history *repairedHistory
	value   any
	warned  atomic.Bool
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

// repair returns the repaired history as it is now, its estimated tokens, and a test for the call ids in use.
func (c *Cache) repair(stored []*messages.Message) (repaired []*messages.Message, tokens int, hasCall func(id string) bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.history == nil || !c.history.isPrefixOf(stored) {
		c.history = &repairedHistory{callIDs: map[string]bool{}}
	}
	h := c.history
	h.extend(stored[len(h.stored):])
	return slices.Clip(h.repaired), h.tokens, func(id string) bool {
		c.mu.Lock()
		defer c.mu.Unlock()
		return h.callIDs[id]
	}
}
