package actors

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"sync"
	"time"

	"github.com/zettcode/zettcode/internal/checkpoint"
	"github.com/zettcode/zettcode/internal/secrets"
	"github.com/zettcode/zettcode/internal/store"
	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/sandbox"
)

// Options is what a workspace and its sessions work with.
type Options struct {
	// Dir is the absolute path of the workspace.
	Dir   string
	Store *store.Store
	// Spill is a private directory for output that is too long for a result. Close removes it.
	Spill string
	// Checkpoints, Worktrees and Patches are the directories for undo, for isolated subagents and for their patches that did not apply.
	Checkpoints, Worktrees, Patches string
	// Sandbox is the policy of every site, but for its workspace.
	Sandbox sandbox.Options
	// Subagents is how many of one session run at once.
	Subagents  int
	Workers    Workers
	Permission messages.Permission
	Secrets    *secrets.Set
	// OnApproval and OnQuestion answer for the user. They may be nil.
	OnApproval func(context.Context, messages.Approval) messages.Decision
	OnQuestion func(context.Context, messages.Question) messages.Answer
	// Titles makes sessions name themselves after the first reply.
	Titles bool
}

// shared is what a workspace lends to all its sessions. It does not change.
type shared struct {
	options     *Options
	shell       *shell
	home        *localEnv
	checkpoints *checkpoint.Manager
	// storeFile is the real path of the database. Closing any descriptor of it, or of the files beside it, would drop SQLite's locks.
	storeFile func() string
}

func share(options *Options, shell *shell) *shared {
	s := &shared{options: options, shell: shell, storeFile: sync.OnceValue(func() string { return realPath(options.Store.Path()) })}
	s.home = s.newLocalEnv(options.Dir)
	s.checkpoints = checkpoint.New(checkpoint.Options{Workspace: options.Dir, Dir: options.Checkpoints, Skip: s.home.policy.IsCredential})
	return s
}

// Workspace is the handle of the actor at the top of a tree.
type Workspace struct {
	ref     *ref[workspaceMessage]
	shared  *shared
	workers sync.WaitGroup
	// opening keeps two callers from contending for the lock of one session.
	opening sync.Mutex
}

// StartWorkspace starts the actors for a workspace.
func StartWorkspace(options Options) *Workspace {
	w, started := &Workspace{}, make(chan struct{})
	root := parent{spawner: system().Root, life: context.Background(), workers: &w.workers}
	w.ref = spawn(root, role[workspaceMessage]{name: "workspace", start: func(s *self[workspaceMessage]) behaviour[workspaceMessage] {
		defer close(started)
		w.shared = share(&options, spawnSandbox(s.parent, &options))
		return &workspace{self: s, shared: w.shared, permission: options.Permission, sessions: map[string]*Session{}}
	}})
	<-started
	return w
}

// Life ends when the workspace is closed or has crashed.
func (w *Workspace) Life() context.Context { return w.ref.ctx() }

// NewSession starts a session that is stored once it is used.
func (w *Workspace) NewSession() (*Session, error) {
	return w.adopt(newJournal(w.shared.options.Store, store.NewSession(w.shared.options.Dir)))
}

// OpenSession locks and loads a stored session, or returns it if it is open here.
func (w *Workspace) OpenSession(ctx context.Context, id string) (*Session, error) {
	w.opening.Lock()
	defer w.opening.Unlock()
	if open, err := w.Session(id); open != nil || err != nil {
		return open, err
	}
	journal, err := openJournal(ctx, w.shared.options.Store, id, w.shared.options.Dir)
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

// CountSessions counts the open sessions.
func (w *Workspace) CountSessions() int {
	sessions, _ := w.sessions(context.Background())
	return len(sessions)
}

func (w *Workspace) sessions(ctx context.Context) ([]*Session, error) {
	return ask(ctx, w.ref, func(r reply[[]*Session]) workspaceMessage { return listSessions{reply: r} })
}

// Presences returns the open sessions and their running subagents.
func (w *Workspace) Presences(ctx context.Context) (found []Presence, err error) {
	sessions, err := w.sessions(ctx)
	for _, session := range sessions {
		found = append(found, session.presence(ctx)...)
	}
	return found, err
}

// Notify shows a sentence in every session, now or when it is next read.
func (w *Workspace) Notify(text string) { w.ref.tell(broadcast{text}) }

// StartProgram starts a helper that ends with the workspace. Call release to end it, or after its Wait.
func (w *Workspace) StartProgram(program *exec.Cmd) (release func(), err error) {
	if program.Env == nil {
		program.Env = sandbox.Environment(w.shared.options.Secrets.Withheld())
	}
	return ask(context.Background(), w.shared.shell.ref, func(r reply[func()]) sandboxMessage { return adoptProgram{program, r} })
}

// ExecEnv returns where the workspace's tools run.
func (w *Workspace) ExecEnv() ExecEnv { return w.shared.home }

// Jail returns the workspace's sandbox. The first call looks for a back end.
func (w *Workspace) Jail() *sandbox.Jail { return w.shared.home.jail() }

// Close ends the runs, stores what they leave, and stops every actor and process.
// Between the two it calls idle, in which helper programs can be asked to leave.
// Its error is the crash of the workspace, if there was one.
func (w *Workspace) Close(idle func()) error {
	sessions, _ := ask(context.Background(), w.ref, func(r reply[[]*Session]) workspaceMessage { return listSessions{closing: true, reply: r} })
	for _, session := range sessions {
		<-session.ref.gone
	}
	idle()
	w.ref.tell(stopWorkspace{})
	<-w.ref.gone

	// A tool or a handler that ignores its context must not keep the program from ending.
	const patience = 2 * time.Second
	finished := make(chan struct{})
	go func() { w.workers.Wait(); close(finished) }()
	select {
	case <-finished:
	case <-time.After(patience):
	}
	err := errors.Join(w.shared.checkpoints.Close(), removeSpill(w.shared.options.Spill))
	if crashed, ok := errors.AsType[*crash](context.Cause(w.Life())); ok {
		return fmt.Errorf("%w: %w", ErrClosed, crashed)
	}
	return err
}
