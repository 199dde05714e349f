package actors

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/zettcode/zettcode/internal/store"
	"github.com/zettcode/zettcode/messages"
)

// Options is what a workspace and its sessions work with.
type Options struct {
	// Dir is the absolute path of the workspace.
	Dir   string
	Store *store.Store
	// Spill is a private directory for output that is too long for a result.
	Spill      string
	Permission messages.Permission
	// Keys returns the names of the variables that commands must not inherit, and the keys that results must not hold.
	Keys func() (variables, secrets []string)
	// OnApproval and OnQuestion answer for the user. They may be nil.
	OnApproval func(context.Context, messages.Approval) messages.Decision
	OnQuestion func(context.Context, messages.Question) messages.Answer
	// Titles makes sessions name themselves after the first reply.
	Titles bool
}

// Workspace is the handle of the actor at the top of a tree.
type Workspace struct {
	ref     *ref[workspaceMessage]
	options Options
	workers sync.WaitGroup
	// opening keeps two callers from contending for the lock of one session.
	opening sync.Mutex
}

// StartWorkspace starts the actors for a workspace.
func StartWorkspace(options Options) *Workspace {
	w := &Workspace{options: options}
	root := parent{spawner: system().Root, life: context.Background(), workers: &w.workers}
	w.ref = spawn(root, role[workspaceMessage]{name: "workspace", start: func(s *self[workspaceMessage]) behaviour[workspaceMessage] {
		return &workspace{self: s, options: &w.options, permission: options.Permission, sessions: map[string]*Session{}, shell: spawnSandbox(s.parent, &w.options)}
	}})
	return w
}

// Life ends when the workspace is closed or has crashed.
func (w *Workspace) Life() context.Context { return w.ref.ctx() }

// NewSession starts a session that is stored once it is used.
func (w *Workspace) NewSession() (*Session, error) {
	return w.adopt(newJournal(w.options.Store, store.NewSession(w.options.Dir)))
}

// OpenSession locks and loads a stored session, or returns it if it is open here.
func (w *Workspace) OpenSession(ctx context.Context, id string) (*Session, error) {
	w.opening.Lock()
	defer w.opening.Unlock()
	if open, err := w.Session(id); open != nil || err != nil {
		return open, err
	}
	journal, err := openJournal(ctx, w.options.Store, id, w.options.Dir)
	if err != nil {
		return nil, err
	}
	return w.adopt(journal)
}

func (w *Workspace) adopt(journal *journal) (*Session, error) {
	session, err := ask(context.Background(), w.ref, func(r reply[*Session]) workspaceMessage { return adoptSession{journal, r} })
	if err != nil {
		journal.file.release()
	}
	return session, err
}

// Session returns the open session with this id, or nil.
func (w *Workspace) Session(id string) (*Session, error) {
	return ask(context.Background(), w.ref, func(r reply[*Session]) workspaceMessage { return findSession{id, r} })
}

// UsePermission sets the level of every session, from its next command.
func (w *Workspace) UsePermission(level messages.Permission) error {
	_, err := ask(context.Background(), w.ref, func(r reply[none]) workspaceMessage { return usePermission{level, r} })
	return err
}

// Close ends the runs, stores what they leave, and stops every actor and process.
// Its error is the crash of the workspace, if there was one.
func (w *Workspace) Close() error {
	sessions, _ := ask(context.Background(), w.ref, func(r reply[[]*Session]) workspaceMessage { return closeSessions{r} })
	for _, session := range sessions {
		<-session.ref.gone
	}
	w.ref.tell(stopWorkspace{})
	<-w.ref.gone

	// A tool or a handler that ignores its context must not keep the program from ending.
	const patience = 2 * time.Second
	idle := make(chan struct{})
	go func() { w.workers.Wait(); close(idle) }()
	select {
	case <-idle:
	case <-time.After(patience):
	}
	if crashed, ok := errors.AsType[*crash](context.Cause(w.Life())); ok {
		return fmt.Errorf("%w: %w", ErrClosed, crashed)
	}
	return nil
}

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
	sessionGone   struct{ id string }
	closeSessions struct{ reply reply[[]*Session] }
	stopWorkspace struct{}
)

func (adoptSession) toWorkspace()  {}
func (findSession) toWorkspace()   {}
func (usePermission) toWorkspace() {}
func (sessionGone) toWorkspace()   {}
func (closeSessions) toWorkspace() {}
func (stopWorkspace) toWorkspace() {}

// workspace owns the open sessions and the sandbox. Its crash closes the client.
type workspace struct {
	*self[workspaceMessage]
	options    *Options
	permission messages.Permission
	sessions   map[string]*Session
	shell      *shell
	closing    bool
}

func (w *workspace) receive(message workspaceMessage) {
	switch m := message.(type) {
	case adoptSession:
		if w.closing {
			m.reply.fail(ErrClosed)
			return
		}
		id := m.journal.info.ID
		w.sessions[id] = spawnSession(w.parent, w.options, w.shell, m.journal, w.permission, func() { w.post(sessionGone{id}) })
		m.reply.ok(w.sessions[id])
	case findSession:
		m.reply.ok(w.sessions[m.id])
	case usePermission:
		w.permission = m.level
		for _, session := range w.sessions {
			session.ref.tell(setPermission{m.level})
		}
		m.reply.ok(none{})
	case sessionGone:
		delete(w.sessions, m.id)
	case closeSessions:
		w.closing = true
		for _, session := range w.sessions {
			session.ref.tell(closeSession{})
		}
		m.reply.ok(slices.Collect(maps.Values(w.sessions)))
	case stopWorkspace:
		w.quit()
	default:
		panic(fmt.Sprintf("unknown message %T", message))
	}
}

func (w *workspace) stop(error) {}
