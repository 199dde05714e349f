package actors

import (
	"context"
	"errors"
	"fmt"

	"github.com/zettcode/zettcode/internal/store"
	"github.com/zettcode/zettcode/messages"
)

// profile makes a session a subagent. It runs the session's own code; its rights, its user and its usage are its parent's.
type profile struct {
	parent      *ref[sessionMessage]
	description string
	// spent reports usage, which the parent stores.
	spent func(model string, usage messages.Usage)
}

// Child is a subagent that has not ended.
type Child struct {
	*Session
	stop context.CancelCauseFunc
}

var errStoppedByUser = errors.New("the user stopped it")

// Stop ends the subagent alone. Its parent gets an error result.
func (c Child) Stop() { c.stop(errStoppedByUser) }

// Child returns the session's subagent with this id, if it has not ended.
func (s *Session) Child(id string) (child Child, found bool, err error) {
	now, err := s.inspect(context.Background())
	child, found = now.children[id]
	return child, found, err
}

// spawnChild starts a subagent, which stops for good if it crashes.
func (s *session) spawnChild(m spawnChild) {
	if s.run == nil || s.profile != nil {
		m.reply.fail(errors.New("a subagent cannot start another"))
		return
	}
	info := store.NewSession(s.options.Dir)
	info.Parent, info.Title = s.id, m.description
	kept := &persistentState{shared: s.shared, permission: messages.PermissionFull, profile: &profile{
		parent: s.ref, description: m.description,
		spent: func(model string, usage messages.Usage) { s.post(childSpent{model, usage}) },
	}}
	child := spawnSession(s.parent, kept, newJournal(s.options.Store, info), func() { s.post(childGone{info.ID}) })
	if s.children == nil {
		s.children = map[string]Child{}
	}
	s.children[info.ID] = Child{child, m.stop}
	m.reply.ok(child)
}

func (s *session) addChildUsage(m childSpent) {
	r := s.run
	s.write(s.journal.stage(nil, m.model, m.usage), func(err error) {
		if r != nil {
			r.usage = r.usage.Add(m.usage)
		}
		if err != nil {
			s.publish(messages.Notice{Text: fmt.Sprintf("A subagent's usage was not stored: %v", err)})
		}
		s.publish(s.usage())
	})
}
