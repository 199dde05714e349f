package actors

import (
	"maps"
	"slices"

	"github.com/zettcode/zettcode/messages"
)

//sumtype:decl
type workspaceMessage interface{ toWorkspace() }

type (
	startSession struct {
		storage  *storage
		state    stored
		settings messages.Settings
		reply    reply[*Session]
	}
	listSessions struct {
		// closing also closes them, and refuses new ones.
		closing bool
		reply   reply[[]*Session]
	}
	sessionStopped struct{ id string }
	broadcast      struct{ text string }
	stopWorkspace  struct{}
)

func (startSession) toWorkspace()   {}
func (listSessions) toWorkspace()   {}
func (sessionStopped) toWorkspace() {}
func (broadcast) toWorkspace()      {}
func (stopWorkspace) toWorkspace()  {}

// workspace is the actor that owns the open sessions and the sandbox. Its crash closes the client.
type workspace struct {
	*self[workspaceMessage]
	*services
	sessions map[string]*Session
	// unread are the notices that came while no session was open.
	unread  noticeBacklog
	closing bool
}

func (w *workspace) receive(message workspaceMessage) {
	switch m := message.(type) {
	case startSession:
		if w.closing {
			m.reply.fail(ErrClosed)
			return
		}
		id := m.storage.id
		state := &persistentState{services: w.services, storage: m.storage, settings: m.settings, handlers: w.options.Handlers}
		state.events.unread = w.unread.take()
		w.sessions[id] = spawnSession(w.parent, state, m.state, func() { w.post(sessionStopped{id}) })
		m.reply.ok(w.sessions[id])
	case listSessions:
		if m.closing {
			w.closing = true
			w.tellAll(closeSession{})
		}
		m.reply.ok(slices.Collect(maps.Values(w.sessions)))
	case sessionStopped:
		delete(w.sessions, m.id)
		w.sandbox.tell(endCommands{m.id})
	case broadcast:
		if len(w.sessions) == 0 {
			w.unread.add(m.text)
		}
		w.tellAll(notify(m))
	case stopWorkspace:
		w.quit()
	default:
		unknown(message)
	}
}

func (w *workspace) tellAll(message sessionMessage) {
	for _, session := range w.sessions {
		session.ref.tell(message)
	}
}

func (w *workspace) stop(error) {}
