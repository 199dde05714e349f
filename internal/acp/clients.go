package acp

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"sync"

	"github.com/zettcode/zettcode"
	"github.com/zettcode/zettcode/config"
	"github.com/zettcode/zettcode/internal/safefile"
	"github.com/zettcode/zettcode/plugins/mcp"
)

// clientPool has one client for each workspace and list of MCP servers, for as long as a session uses it.
type clientPool struct {
	open func(workspace string, options ...zettcode.Option) (*zettcode.Client, error)

	mu sync.Mutex
	// clients is nil once the pool is closed.
	clients map[clientKey]*sharedClient
}

type clientKey struct{ workspace, servers string }

// sharedClient is a client of the pool.
type sharedClient struct {
	*zettcode.Client
	key clientKey
	// users is guarded by the pool's lock.
	users int

	mu sync.Mutex
	// notices are those from between runs, such as that a server failed, for sessions that open later.
	notices []string
}

// lease is an open session with its share of a client.
type lease struct {
	client       *sharedClient
	conversation *zettcode.Session
	// missed are the client's notices from before the session.
	missed []string
}

// acquire opens a stored session, or a new one if id is empty, and if need be its client. The lease needs a release.
func (p *clientPool) acquire(ctx context.Context, workspace string, servers []mcp.Server, id string) (lease, error) {
	list, _ := json.Marshal(servers) // it is only text
	key := clientKey{safefile.RealPath(workspace), string(list)}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.clients == nil {
		return lease{}, zettcode.ErrClosed
	}
	// A client that has crashed is replaced.
	if shared := p.clients[key]; shared != nil {
		if l, err := shared.join(ctx, id); !errors.Is(err, zettcode.ErrClosed) {
			return l, err
		}
	}
	// The model on an editor's command line is its default, and no choice for this session.
	client, err := p.open(workspace, zettcode.WithResume(id), zettcode.WithResumeOptions(zettcode.ResumeOptions{}),
		zettcode.WithServers(servers...), zettcode.WithTitles(), zettcode.WithManualAnswers(), zettcode.Configure(forEditor))
	if err != nil {
		return lease{}, err
	}
	p.clients[key] = &sharedClient{Client: client, key: key, users: 1}
	// The client's first session gets its start-up notices, so that must be one which the editor shows.
	return lease{client: p.clients[key], conversation: client.Session()}, nil
}

// forEditor turns off what the protocol has no place for: questions, and runs that another session's message starts.
func forEditor(c *config.Config) {
	c.AskUser.Enabled, c.Sessions.Enabled, c.Harness.SubagentMessaging = false, new(false), false
}

// release closes the client with its last user.
func (p *clientPool) release(shared *sharedClient) error {
	p.mu.Lock()
	shared.users--
	unused := shared.users == 0
	if unused && p.clients[shared.key] == shared {
		delete(p.clients, shared.key)
	}
	p.mu.Unlock()
	if unused {
		return shared.Close()
	}
	return nil
}

// close closes all clients at once, and so their sessions.
func (p *clientPool) close() (err error) {
	p.mu.Lock()
	clients := p.clients
	p.clients = nil
	p.mu.Unlock()
	results := make(chan error)
	for _, shared := range clients {
		go func() { results <- shared.Close() }()
	}
	for range clients {
		err = errors.Join(err, <-results)
	}
	return err
}

// join opens one more session. The caller holds the pool's lock.
func (c *sharedClient) join(ctx context.Context, id string) (l lease, err error) {
	c.mu.Lock()
	l = lease{client: c, missed: slices.Clone(c.notices)}
	c.mu.Unlock()
	if id == "" {
		l.conversation, err = c.NewSession()
	} else {
		l.conversation, err = c.OpenSession(ctx, id)
	}
	if err == nil {
		c.users++
	}
	return l, err
}

func (c *sharedClient) keepNotice(text string) {
	const maxNotices = 50
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.notices) < maxNotices && !slices.Contains(c.notices, text) {
		c.notices = append(c.notices, text)
	}
}
