package acp

import (
	"cmp"
	"context"
	"sync"

	protocol "github.com/coder/acp-go-sdk"

	"github.com/zettcode/zettcode"
	"github.com/zettcode/zettcode/messages"
)

// session is one of the editor's conversations. One goroutine follows its events, past and live, so the updates keep their order.
type session struct {
	*agent
	id     protocol.SessionId
	client *zettcode.Client
	// cwd is the workspace as the editor spells it.
	cwd string

	// turn is held by the prompt whose run is under way, which waits for finished.
	turn     sync.Mutex
	finished chan messages.Finished
	// ended is closed after the last update. streamErr is then why, if the session was not closed.
	ended     chan struct{}
	streamErr error

	commands commandList
}

func newSession(a *agent, client *zettcode.Client, cwd string) *session {
	return &session{
		agent: a, id: protocol.SessionId(client.Session().ID()), client: client, cwd: cwd,
		finished: make(chan messages.Finished, 1), ended: make(chan struct{}),
	}
}

func (s *session) send(update protocol.SessionUpdate) { s.editor.update(s.id, update) }

// start returns once the past has been read and, with replay, sent.
func (s *session) start(request context.Context, replay bool) error {
	replayed := make(chan struct{})
	go s.follow(request, replay, replayed)
	select {
	case <-replayed:
		return nil
	case <-s.ended:
		return cmp.Or(s.streamErr, zettcode.ErrClosed)
	}
}

func (s *session) follow(request context.Context, replay bool, replayed chan<- struct{}) {
	defer close(s.ended)
	var background sync.WaitGroup
	defer background.Wait()
	t := &transcript{session: s, replay: replay, calls: map[string]toolCall{}}
	defer t.cancelRequest()
	for event, err := range s.client.Session().Events(context.Background()) {
		s.streamErr = err
		t.show(event)
		switch event := event.(type) {
		case messages.Replayed:
			close(replayed)
			// An editor drops the updates of a session that it has not been told of. The request's context ends once its answer is written.
			<-request.Done()
			s.sendCommands()
			background.Go(func() {
				// Servers bring commands of their own.
				if _, err := s.client.CheckServers(context.Background()); err == nil {
					s.sendCommands()
				}
			})
		case messages.Finished:
			s.sendCommands()
			s.finished <- event
		}
	}
}

// prompt returns after the last update of its run. The library ends ctx at a cancel, and at a newer prompt.
func (s *session) prompt(ctx context.Context, blocks []protocol.ContentBlock) (protocol.PromptResponse, error) {
	s.turn.Lock()
	defer s.turn.Unlock()
	parts, err := promptParts(blocks, s.cwd)
	if err == nil {
		parts[0].Text, err = s.client.Expand(ctx, parts[0].Text)
	}
	if ctx.Err() != nil {
		return protocol.PromptResponse{StopReason: protocol.StopReasonCancelled}, nil
	}
	if err == nil {
		err = s.client.Session().Send("", parts...)
	}
	if err != nil {
		return protocol.PromptResponse{}, err
	}
	for cancelled := ctx.Done(); ; {
		select {
		case <-cancelled:
			s.client.Session().Cancel()
			cancelled = nil
		case end := <-s.finished:
			return outcome(end, ctx.Err() != nil)
		case <-s.ended:
			return protocol.PromptResponse{StopReason: protocol.StopReasonCancelled}, s.streamErr
		}
	}
}

func outcome(end messages.Finished, cancelled bool) (protocol.PromptResponse, error) {
	response := protocol.PromptResponse{Usage: &protocol.Usage{
		InputTokens: int64(end.Usage.InputTokens), OutputTokens: int64(end.Usage.OutputTokens), TotalTokens: int64(end.Usage.TotalTokens()),
		CachedReadTokens: new(int64(end.Usage.CacheReadTokens)), CachedWriteTokens: new(int64(end.Usage.CacheWriteTokens)),
	}}
	switch {
	case cancelled, end.Stop == messages.StopCancelled:
		response.StopReason = protocol.StopReasonCancelled
	case end.Stop == messages.StopDone:
		response.StopReason = protocol.StopReasonEndTurn
	case end.Stop == messages.StopLength:
		response.StopReason = protocol.StopReasonMaxTokens
	case end.Stop == messages.StopMaxIterations:
		response.StopReason = protocol.StopReasonMaxTurnRequests
	case end.Stop == messages.StopRefused:
		response.StopReason = protocol.StopReasonRefusal
	default:
		return response, end.Err
	}
	return response, nil
}
