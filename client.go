package zettcode

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"sync"
	"sync/atomic"

	"github.com/zettcode/zettcode/config"
	"github.com/zettcode/zettcode/internal/agent"
	"github.com/zettcode/zettcode/internal/models"
	"github.com/zettcode/zettcode/internal/project"
	"github.com/zettcode/zettcode/internal/settings"
	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/providers"
)

// Client is an agent in one workspace. It starts with one session, which its
// Prompt and Stream use, and can hold any number more.
type Client struct {
	parts
	// reload reads the settings again, from where they came.
	reload func() (config.Config, error)
	// readProject reads the settings files around the workspace again.
	readProject func(*config.Config) ([]project.File, error)
	close       func() error
	worktree    *heldWorktree
	dropDeny    bool

	current atomic.Pointer[Session]
	// switching is held while the settings change and the open sessions follow. Opening a session, or changing
	// its own settings, takes it for reading, so that no session ends up with the old ones.
	switching sync.RWMutex
}

// New makes a client for a directory. An empty one means Config.Workspace, or
// else the current directory. Everything is checked here, and an error leaves nothing open.
func New(workspace string, opts ...Option) (*Client, error) {
	o := &options{providers: map[string]providers.Provider{}}
	for _, option := range opts {
		option(o)
	}
	start, err := o.settings(workspace)
	if err != nil {
		return nil, err
	}
	worktree, err := o.enterWorktree(context.Background(), &start)
	if err != nil {
		return nil, err
	}
	live := settings.New(start)
	pool := models.NewPool(o.providers, live.Secrets)
	err = live.Update(func(s *settings.Snapshot) error {
		s.CheckGiven = o.checkGiven
		if err := s.LoadRules(o.fromFile); err != nil {
			return err
		}
		if s.Project, err = o.readProject(&start); err != nil {
			return err
		}
		return o.setDefaults(s, pool)
	})
	if err = cmp.Or(err, agent.CheckTools(&start, o.tools)); err != nil {
		worktree.leave()
		return nil, err
	}

	dir, err := o.newScratch(&start)
	if err != nil {
		worktree.leave()
		return nil, err
	}
	c := &Client{parts: wire(o, live, pool, dir), readProject: o.readProject, reload: func() (config.Config, error) { return o.settings(start.Workspace) }}
	c.worktree, c.dropDeny = worktree, o.dropDeny
	c.close = sync.OnceValue(func() error {
		defer worktree.leave() // once no command can write to it
		return c.stop()
	})
	// The workspace also ends when it crashes.
	context.AfterFunc(c.workspace.Context(), func() { _ = c.close() })
	session, err := c.firstSession(o)
	if err != nil {
		return nil, errors.Join(err, c.Close())
	}
	c.current.Store(session)
	return c, nil
}

// setDefaults sets the model and the effort of new sessions.
func (o *options) setDefaults(s *settings.Snapshot, pool *models.Pool) error {
	s.Active = s.DefaultIndex()
	if o.model == "" && (o.resume != "" || o.latest) {
		// The session has a model of its own, so the default one need not have its key, or accept the effort.
		effort, err := config.ParseEffort(cmp.Or(o.effort, s.ReasoningEffort))
		s.ReasoningEffort = effort.Nearest(s.Models[s.Active].ReasoningEfforts)
		return err
	}
	if err := activate(s, pool, cmp.Or(o.model, s.Models[s.Active].Name())); err != nil || o.effort == "" {
		return err
	}
	return setEffort(s, o.effort)
}

func (c *Client) firstSession(o *options) (*Session, error) {
	ctx, named := context.Background(), *cmp.Or(o.resumeWith, &ResumeOptions{o.model, o.effort})
	if err := c.archive.store.Open(ctx); err != nil {
		return nil, err
	}
	if o.resume == "" && !o.latest {
		return c.open(c.workspace.NewSession)
	}
	stored := c.archive
	if o.ephemeral {
		stored = newArchive(c.settings)
		defer stored.Close()
	}
	id, err := o.sessionToResume(ctx, stored)
	if err == nil && o.ephemeral {
		err = c.archive.copyFrom(ctx, stored, id)
	}
	if err != nil {
		return nil, err
	}
	return c.OpenSessionWith(ctx, id, named)
}

// sessionToResume returns the id that was given, or else that of the workspace's latest session.
func (o *options) sessionToResume(ctx context.Context, a *Archive) (string, error) {
	if o.resume != "" {
		return o.resume, nil
	}
	latest, err := a.Sessions(ctx, SessionFilter{Limit: 1, Interactive: !o.headless})
	if err == nil && len(latest) == 0 {
		latest, err = a.Sessions(ctx, SessionFilter{Limit: 1})
	}
	if err != nil {
		return "", err
	}
	if len(latest) == 0 {
		return "", fmt.Errorf("%w: %s has none to continue. Start one without --continue", ErrSessionNotFound, a.workspace)
	}
	return latest[0].ID, nil
}

// Close stops the runs, ends child processes and frees locks. It can be
// repeated. Afterwards every method that can fail returns [ErrClosed].
func (c *Client) Close() error { return c.close() }

// check returns ErrClosed once the client is closed, with the crash that closed it, if one did.
func (p *parts) check() error {
	err := context.Cause(p.workspace.Context())
	if err == nil || errors.Is(err, ErrClosed) {
		return err
	}
	return fmt.Errorf("%w: %w", ErrClosed, err)
}

// explain prefers ErrClosed to the error by which a call noticed it.
func (p *parts) explain(err error) error {
	if err == nil {
		return nil
	}
	return cmp.Or(p.check(), err)
}

// Format prints the workspace and the current session for every verb, and so never a key.
func (c *Client) Format(f fmt.State, _ rune) {
	fmt.Fprintf(f, "Client(%q, session=%q)", c.archive.workspace, c.Session().ID())
}

// Prompt is [Session.Prompt] in the current session.
func (c *Client) Prompt(ctx context.Context, text string, more ...messages.Part) (Result, error) {
	return c.Session().Prompt(ctx, text, more...)
}

// Stream is [Session.Stream] in the current session.
func (c *Client) Stream(ctx context.Context, text string, more ...messages.Part) iter.Seq2[Event, error] {
	return c.Session().Stream(ctx, text, more...)
}

// Usage is [Session.Usage] of the current session.
func (c *Client) Usage() (messages.Usage, error) { return c.Session().Usage() }

// UsageLedger returns what the workspace has spent, by session, model and day.
func (c *Client) UsageLedger(ctx context.Context) (messages.Ledger, error) {
	return c.archive.UsageLedger(ctx, false)
}

// AvailableUpdate returns a newer version of zettcode, if the update check is on and has found one.
func (c *Client) AvailableUpdate() string { return c.update.Newer() }
