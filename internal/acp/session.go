package acp

import (
	"cmp"
	"context"
	"slices"
	"sync"

	protocol "github.com/coder/acp-go-sdk"

	"github.com/zettcode/zettcode"
	"github.com/zettcode/zettcode/internal/logging"
	"github.com/zettcode/zettcode/messages"
)

// session is one of the editor's conversations. One goroutine follows its events, past and live, so the updates keep their order.
type session struct {
	*agent
	lease
	id protocol.SessionId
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

func (s *session) send(update protocol.SessionUpdate) { s.editor.update(s.id, update) }

// start returns once the past has been read and, with replay, sent.
func (s *session) start(request context.Context, replay bool) error {
	replayed := make(chan struct{})
	go func() {
		defer close(s.ended)
		s.streamErr = logging.Recover(s.ctx, func() error { return s.follow(request, replay, replayed) })
	}()
	select {
	case <-replayed:
		return nil
	case <-s.ended:
		return cmp.Or(s.streamErr, zettcode.ErrClosed)
	}
}

func (s *session) follow(request context.Context, replay bool, replayed chan<- struct{}) error {
	var background sync.WaitGroup
	defer background.Wait()
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	t := &transcript{session: s, replay: replay, calls: map[string]toolCall{}}
	defer t.cancelRequest()
	for event, err := range s.conversation.Follow(ctx) {
		if err != nil {
			return err
		}
		t.show(event)
		switch event := event.(type) {
		case messages.Replayed:
			close(replayed)
			// An editor drops the updates of a session that it has not been told of. The request's context ends once its answer is written.
			<-request.Done()
			for _, text := range s.missed {
				t.notice(protocol.NoticeSeverityWarning, text)
			}
			s.sendCommands()
			background.Go(func() {
				// Servers bring commands of their own.
				if _, err := s.client.CheckServers(ctx); err == nil && ctx.Err() == nil {
					s.sendCommands()
				}
			})
		case messages.Notice:
			if event.Run == "" {
				s.client.keepNotice(event.Text)
			}
		case messages.Finished:
			s.sendCommands()
			s.finished <- event
		}
	}
	return nil
}

// close cancels the run, kills the background jobs of the session and its subagents, and releases its client.
// Its other calls fail only once the client or a job has ended anyway.
func (s *session) close() error {
	s.conversation.Cancel()
	subagents, _ := s.conversation.Subagents(context.Background())
	s.conversation.Close()
	owners := []string{s.conversation.ID()}
	for _, subagent := range subagents {
		owners = append(owners, subagent.ID)
	}
	// Only a closed session is sure to start no more jobs.
	jobs, _ := s.client.Jobs()
	for _, job := range jobs {
		if job.Running && slices.Contains(owners, job.Session) {
			_ = s.client.KillJob(job.ID)
		}
	}
	return s.clients.release(s.client)
}

// prompt returns after the last update of its run. The library ends ctx at a cancel, and at a newer prompt.
func (s *session) prompt(ctx context.Context, blocks []protocol.ContentBlock) (protocol.PromptResponse, error) {
	s.turn.Lock()
	defer s.turn.Unlock()
	parts, err := promptParts(blocks, s.cwd)
	if err == nil {
		parts[0], err = s.client.ExpandPart(ctx, parts[0])
	}
	if ctx.Err() != nil {
		return protocol.PromptResponse{StopReason: protocol.StopReasonCancelled}, nil
	}
	if err == nil {
		err = s.conversation.Send("", parts...)
	}
	if err != nil {
		return protocol.PromptResponse{}, err
	}
	for cancelled := ctx.Done(); ; {
		select {
		case <-cancelled:
			s.conversation.Cancel()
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
	case end.Stop == messages.StopMaxIterations, end.Stop == messages.StopLoop:
		response.StopReason = protocol.StopReasonMaxTurnRequests
	case end.Stop == messages.StopRefused:
		response.StopReason = protocol.StopReasonRefusal
	default:
		return response, end.Err
	}
	return response, nil
}
