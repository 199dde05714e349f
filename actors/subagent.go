package actors

import (
	"context"
	"errors"

	"github.com/zettcode/zettcode/internal/models"
	"github.com/zettcode/zettcode/internal/store"
	"github.com/zettcode/zettcode/messages"
)

// parentLink makes a session a subagent. It runs the session's own code; its rights, its user and its usage are its parent's.
type parentLink struct {
	session *ref[sessionMessage]
	// description is how the user knows the subagent.
	description string
	// report sends to the incarnation of the parent that started the subagent.
	report func(sessionMessage)
}

// Subagent is a child session that has not ended.
type Subagent struct {
	*Session
	stop context.CancelCauseFunc
}

var errStoppedByUser = errors.New("the user stopped it")

// Stop ends the subagent alone. Its parent gets an error result.
func (s Subagent) Stop() { s.stop(errStoppedByUser) }

// Subagent returns the session's child with this id, if it has not ended.
func (s *Session) Subagent(id string) (child Subagent, found bool, err error) {
	now, err := s.inspect(context.Background())
	child, found = now.subagents[id]
	return child, found, err
}

// subagents are the children of one session.
type subagents struct {
	running map[string]Subagent
	// slots has room for as many as may run at once.
	slots chan struct{}
}

// spawn starts a subagent, which stops for good if it crashes.
func (g *subagents) spawn(actor *self[sessionMessage], parent *persistentState, m spawnSubagent) *Session {
	info := store.NewSession(parent.options.Dir)
	info.Parent, info.Title = parent.storage.id, m.description
	state := &persistentState{
		services: parent.services, storage: &storage{store: parent.options.Store, id: info.ID},
		link:     &parentLink{actor.ref, m.description, actor.post},
		settings: messages.Settings{Model: models.Info(m.setup.Model.Model, true), Effort: m.setup.Effort, Permission: parent.settings.Permission},
	}
	child := spawnSession(actor.parent, state, stored{info: info}, func() { actor.post(subagentStopped{info.ID}) })
	g.running[info.ID] = Subagent{child, m.stop}
	return child
}

func (g *subagents) tellAll(message sessionMessage) {
	for _, child := range g.running {
		child.ref.tell(message)
	}
}
