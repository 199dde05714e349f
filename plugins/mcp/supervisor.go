package mcp

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"sync"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/zettcode/zettcode/internal/chans"
	"github.com/zettcode/zettcode/plugins"
	"github.com/zettcode/zettcode/tools"
)

// catalog is what a server offers. It outlasts a failure, so that requests keep their tools and a call can start the server again.
type catalog struct {
	state     State
	detail    string
	listed    []*sdk.Tool
	tools     []tools.Tool
	prompts   []*sdk.Prompt
	resources []*sdk.Resource
}

// supervisor is one server, over all of its connections.
type supervisor struct {
	host   *plugins.Host
	server Server
	// first is the first connection's ready, and toolsDeadline is when requests stop waiting for it.
	first                   <-chan struct{}
	toolsDeadline           time.Time
	lateNotice, loginNotice sync.Once

	mu         sync.Mutex
	connection *connection
	catalog    catalog
	retired    bool
}

// newSupervisor starts a server, once the one that it replaces has ended.
func newSupervisor(host *plugins.Host, server Server, replaced *connection) *supervisor {
	s := &supervisor{host: host, server: server, connection: replaced, toolsDeadline: time.Now().Add(toolsWait)}
	s.first = s.restart(true).ready
	return s
}

// restart returns the connection to use. It starts a new one with force, or if the last has failed or expired.
func (s *supervisor) restart(force bool) *connection {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.retired || !force && s.catalog.state != Failed && s.catalog.state != SignedOut && !s.connection.expired.Load() {
		return s.connection
	}
	conn := &connection{
		supervisor: s, server: s.server.resolve(s.host), started: time.Now(),
		ready: make(chan struct{}), done: make(chan struct{}), changed: make(chan struct{}, 1),
	}
	conn.lifetime, conn.stop = context.WithCancelCause(s.host.Context)
	go conn.run(s.connection)
	s.connection, s.catalog.state, s.catalog.detail = conn, Starting, ""
	return conn
}

// retire returns the supervisor's last connection.
func (s *supervisor) retire() *connection {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.retired = true
	return s.connection
}

func (s *supervisor) current() (*connection, catalog) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.connection, s.catalog
}

// update changes the catalog, unless a newer connection owns it.
func (conn *connection) update(change func(*catalog)) {
	conn.supervisor.mu.Lock()
	defer conn.supervisor.mu.Unlock()
	if conn.supervisor.connection == conn {
		change(&conn.supervisor.catalog)
	}
}

func (conn *connection) setTools(listed []*sdk.Tool) {
	if _, old := conn.supervisor.current(); !reflect.DeepEqual(old.listed, listed) {
		adapted := conn.supervisor.adapt(listed, conn.session.InitializeResult())
		conn.update(func(c *catalog) { c.listed, c.tools = listed, adapted })
	}
}

func (conn *connection) fail(err error) {
	if errors.Is(err, sdk.ErrSessionMissing) || errors.Is(err, errSessionExpired) {
		conn.expired.Store(true)
		err = errSessionExpired
	}
	conn.failure = fmt.Errorf("the MCP server %s failed: %s", conn.server.Name, conn.errorText(err))
	state := Failed
	if denial, ok := errors.AsType[*loginError](err); ok && denial.curable {
		state = SignedOut
	}
	conn.update(func(c *catalog) { c.state, c.detail = state, conn.errorText(err) })
	s := conn.supervisor
	switch {
	case conn.lifetime.Err() != nil, conn.expired.Load() && conn.isReady(): // The next call mends an expired session.
		conn.log().Info("MCP server stopped", "uptime", time.Since(conn.started))
	case state == SignedOut:
		s.loginNotice.Do(func() {
			s.host.Notify(fmt.Sprintf("The MCP server %s is off: %s", conn.server.Name, conn.errorText(err)))
		})
		conn.log().Info("MCP server needs a login")
	default:
		s.host.Notify(fmt.Sprintf("The MCP server %s failed: %s (/mcp reconnects it)", conn.server.Name, conn.errorText(err)))
		conn.log().Warn("MCP server failed", "error", conn.errorText(err), "uptime", time.Since(conn.started))
	}
	conn.stop(err)
}

// awaitFirstStart waits for the server's first start, but only within its first seconds.
func (s *supervisor) awaitFirstStart(ctx context.Context) {
	if chans.IsClosed(s.first) {
		return
	}
	select {
	case <-s.first:
	case <-ctx.Done():
	case <-time.After(time.Until(s.toolsDeadline)):
		s.lateNotice.Do(func() {
			s.host.Notify("The MCP server " + s.server.Name + " is still starting. Its tools join when it is ready.")
		})
	}
}
