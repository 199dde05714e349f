package zettcode

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"net/http"
	"sync"

	"github.com/zettcode/zettcode/actors"
	"github.com/zettcode/zettcode/actors/remote"
	"github.com/zettcode/zettcode/config"
	"github.com/zettcode/zettcode/internal/mail"
	"github.com/zettcode/zettcode/internal/mention"
	"github.com/zettcode/zettcode/internal/secrets"
	"github.com/zettcode/zettcode/internal/update"
	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/plugins"
	"github.com/zettcode/zettcode/plugins/registry"
	"github.com/zettcode/zettcode/providers"
)

// Client is an agent in one workspace. It starts with one session, which its
// Prompt and Stream use, and can hold any number more.
type Client struct {
	options options
	// fixed is the settings as they were at the start. Those that can change are read from settings.
	fixed     config.Config
	registry  *registry.Registry
	router    *mail.Router
	workspace *actors.Workspace
	archive   *Archive
	http      *http.Client
	mentions  *mention.Index
	update    *update.Check
	workers   *remote.Pool
	secrets   *secrets.Set
	close     func() error

	mu       sync.Mutex
	settings config.Config
	// model is the active one, with its key. Providers keeps those in use, since they learn what an endpoint accepts.
	model     actors.Model
	providers map[string]actors.Model
	session   *Session
}

// New makes a client for a directory. An empty one means Config.Workspace, or
// else the current directory. Everything is checked here, and an error leaves nothing open.
func New(workspace string, opts ...Option) (*Client, error) {
	c := &Client{
		options:   options{providers: map[string]providers.Provider{}},
		providers: map[string]actors.Model{},
		http:      providers.NewHTTPClient(),
	}
	for _, option := range opts {
		option(&c.options)
	}
	if err := c.configure(workspace); err != nil {
		return nil, err
	}
	builtins, err := c.builtins()
	if err != nil {
		return nil, err
	}
	c.start(builtins)
	session, err := c.firstSession()
	if err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return c, c.UseSession(session)
}

// start wires the parts together. None of them waits for the disk or the network here.
func (c *Client) start(builtins []plugins.Plugin) {
	c.archive, c.mentions = newArchive(c.fixed), mention.New(c.fixed.Workspace)
	options := places(c.fixed)
	options.Store, options.Permission, options.Secrets, options.Subagents = c.archive.store, c.fixed.ShellApproval, c.secrets, c.fixed.Harness.SubagentConcurrency
	options.OnApproval, options.OnQuestion, options.Titles = c.options.onApproval, c.options.onQuestion, c.options.titles
	c.workers = remote.NewPool(c.fixed.Workers)
	options.Workers = c.workers
	c.workspace = actors.StartWorkspace(options)
	c.router = c.openRouter()
	host := &plugins.Host{Context: c.workspace.Life(), Version: Version(), Config: c.fixed.Clone(), Secrets: c.secrets, Notify: c.workspace.Notify, Start: c.workspace.StartProgram}
	c.registry = registry.New(host, registry.Options{Before: builtins, After: c.options.plugins, Trust: c.options.trust, Servers: c.options.servers})
	if c.fixed.Update.Enabled {
		c.update = update.Start(module, Version(), c.fixed.UpdateFile)
	}
	c.close = sync.OnceValue(c.release)
	// The workspace's life also ends when it crashes.
	context.AfterFunc(c.workspace.Life(), func() { _ = c.close() })
}

func (c *Client) configure(workspace string) (err error) {
	if c.settings, err = c.options.settings(workspace); err != nil {
		return err
	}
	first := 0
	if c.options.model != "" {
		if first, err = c.settings.FindModel(c.options.model); err != nil {
			return err
		}
	}
	if err := c.activate(c.settings.Models[first]); err != nil {
		return err
	}
	if c.options.effort != "" {
		if err := c.setEffort(c.options.effort); err != nil {
			return err
		}
	}
	c.fixed, c.secrets = c.settings.Clone(), secrets.New()
	guardKeys(c.secrets, &c.settings)
	return nil
}

func (c *Client) firstSession() (*Session, error) {
	ctx, id := context.Background(), c.options.resume
	if err := c.archive.store.Open(ctx); err != nil {
		return nil, err
	}
	if id == "" && c.options.latest {
		latest, err := c.Sessions(ctx, SessionFilter{Limit: 1})
		if err != nil {
			return nil, err
		}
		if len(latest) == 0 {
			return nil, fmt.Errorf("%w: %s has none to continue. Start one without --continue", ErrSessionNotFound, c.settings.Workspace)
		}
		id = latest[0].ID
	}
	if id == "" {
		return c.NewSession()
	}
	return c.OpenSession(ctx, id)
}

// Close stops the runs, ends child processes and frees locks. It can be
// repeated. Afterwards every method that can fail returns [ErrClosed].
func (c *Client) Close() error { return c.close() }

func (c *Client) release() error {
	c.router.Close()
	err := c.workspace.Close(c.registry.Close)
	c.workers.Close()
	c.update.Stop()
	c.mentions.Close()
	c.http.CloseIdleConnections()
	return errors.Join(err, c.archive.Close())
}

// check returns ErrClosed once the client is closed, with the crash that closed it, if one did.
func (c *Client) check() error {
	err := context.Cause(c.workspace.Life())
	if err == nil || errors.Is(err, ErrClosed) {
		return err
	}
	return fmt.Errorf("%w: %w", ErrClosed, err)
}

// Config returns a copy of the settings in effect.
func (c *Client) Config() config.Config {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.settings.Clone()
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

func guardKeys(set *secrets.Set, settings *config.Config) {
	set.Add(settings.Secrets()...)
	set.Withhold(settings.KeyVariables()...)
}
