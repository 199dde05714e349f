package acp

import (
	"context"
	"sync"
	"time"

	protocol "github.com/coder/acp-go-sdk"
)

const (
	// window is half of the notifications that a client built on the Go library holds before it hangs up.
	window = 512
	// syncMethod is a request that means nothing. Its answer, also "method not found", shows that the editor has caught up.
	syncMethod  = "_zettcode/sync"
	syncTimeout = 5 * time.Second
)

// editor is the other end of the connection.
type editor struct {
	*protocol.AgentSideConnection

	mu   sync.Mutex
	sent int
	// ignoresSync means that the editor has left a sync unanswered, and is not asked again.
	ignoresSync bool
}

// update waits for an editor that is a window behind. The SDK merges deltas meanwhile.
func (e *editor) update(id protocol.SessionId, update protocol.SessionUpdate) {
	e.mu.Lock()
	defer e.mu.Unlock()
	// A write that fails ends the connection.
	_ = e.SessionUpdate(context.Background(), protocol.SessionNotification{SessionId: id, Update: update})
	e.sent++
	if e.sent%window == 0 && !e.ignoresSync {
		ctx, cancel := context.WithTimeout(context.Background(), syncTimeout)
		defer cancel()
		_, _ = e.CallExtension(ctx, syncMethod, struct{}{})
		e.ignoresSync = ctx.Err() != nil
	}
}
