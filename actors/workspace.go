package actors

import (
	"fmt"
	"maps"
	"slices"

	"github.com/zettcode/zettcode/messages"
)

//sumtype:decl
type workspaceMessage interface{ toWorkspace() }

type (
	adoptSession struct {
		journal *journal
		reply   reply[*Session]
	}
	findSession struct {
		id    string
		reply reply[*Session]
	}
	usePermission struct {
		level messages.Permission
		reply reply[none]
	}
	sessionGone  struct{ id string }
	listSessions struct {
		// closing also closes them, and refuses new ones.
		closing bool
		reply   reply[[]*Session]
	}
	broadcast     struct{ text string }
	stopWorkspace struct{}
)

func (adoptSession) toWorkspace()  {}
func (findSession) toWorkspace()   {}
func (usePermission) toWorkspace() {}
func (sessionGone) toWorkspace()   {}
func (listSessions) toWorkspace()  {}
func (broadcast) toWorkspace()     {}
func (stopWorkspace) toWorkspace() {}

// workspace owns the open sessions and the sandbox. Its crash closes the client.
type workspace struct {
	*self[workspaceMessage]
	*shared
	permission messages.Permission
	sessions   map[string]*Session
	// notices wait for the first session.
	notices []messages.Event
	closing bool
}

func (w *workspace) receive(message workspaceMessage) {
	switch m := message.(type) {
	case adoptSession:
		if w.closing {
			m.reply.fail(ErrClosed)
			return
		}
		id := m.journal.info.ID
		kept := &persistentState{shared: w.shared, permission: w.permission, notices: w.notices}
		w.notices = nil
		w.sessions[id] = spawnSession(w.parent, kept, m.journal, func() { w.post(sessionGone{id}) })
		m.reply.ok(w.sessions[id])
	case findSession:
		m.reply.ok(w.sessions[m.id])
	case usePermission:
		w.permission = m.level
		w.tellAll(setPermission{m.level})
		m.reply.ok(none{})
	case sessionGone:
		delete(w.sessions, m.id)
	case broadcast:
		if w.tellAll(notify(m)); len(w.sessions) == 0 {
			w.notices = keepNotice(w.notices, m.text)
		}
	case listSessions:
		if m.closing {
			w.closing = true
			w.tellAll(closeSession{})
		}
		m.reply.ok(slices.Collect(maps.Values(w.sessions)))
	case stopWorkspace:
		w.quit()
	default:
		panic(fmt.Sprintf("unknown message %T", message))
	}
}

func (w *workspace) tellAll(message sessionMessage) {
	for _, session := range w.sessions {
		session.ref.tell(message)
	}
}

func (w *workspace) stop(error) {}

// keepNotice adds to the notices that nobody has read, of which it keeps the latest.
func keepNotice(notices []messages.Event, text string) []messages.Event {
	const most = 50
	return append(notices[max(len(notices)-most+1, 0):], messages.Notice{Text: text})
}
