package mcp

import (
	"context"
	"fmt"
	"reflect"
	"sync"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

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

// peer is one server, over all of its links.
type peer struct {
	host   *plugins.Host
	server Server
	// first is the first link's ready, and patience is when requests stop waiting for it.
	first    <-chan struct{}
	patience time.Time
	late     sync.Once

	mu      sync.Mutex
	link    *link
	catalog catalog
	retired bool
}

// newPeer starts a server, once the one that it replaces has ended.
func newPeer(host *plugins.Host, server Server, replaced *link) *peer {
	p := &peer{host: host, server: server, link: replaced, patience: time.Now().Add(patience)}
	p.first = p.restart(true).ready
	return p
}

// restart returns the link to use. It starts a new one if it must, or if the last has failed.
func (p *peer) restart(must bool) *link {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.retired || !must && p.catalog.state != Failed {
		return p.link
	}
	l := &link{
		peer: p, server: p.server.expand(p.host), started: time.Now(),
		ready: make(chan struct{}), done: make(chan struct{}), changed: make(chan struct{}, 1),
	}
	l.life, l.stop = context.WithCancelCause(p.host.Context)
	go l.run(p.link)
	p.link, p.catalog.state, p.catalog.detail = l, Starting, ""
	return l
}

// retire returns the peer's last link.
func (p *peer) retire() *link {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.retired = true
	return p.link
}

func (p *peer) current() (*link, catalog) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.link, p.catalog
}

// update changes the catalog, unless a newer link owns it.
func (l *link) update(change func(*catalog)) {
	l.peer.mu.Lock()
	defer l.peer.mu.Unlock()
	if l.peer.link == l {
		change(&l.peer.catalog)
	}
}

func (l *link) setTools(listed []*sdk.Tool) {
	if _, old := l.peer.current(); !reflect.DeepEqual(old.listed, listed) {
		adapted := l.peer.adapt(listed, l.session.InitializeResult().Instructions)
		l.update(func(c *catalog) { c.listed, c.tools = listed, adapted })
	}
}

func (l *link) fail(err error) {
	l.failure = fmt.Errorf("the MCP server %s failed: %s", l.server.Name, l.tell(err))
	l.update(func(c *catalog) { c.state, c.detail = Failed, l.tell(err) })
	if l.life.Err() == nil {
		l.peer.host.Notify(fmt.Sprintf("The MCP server %s failed: %s (/mcp reconnects it)", l.server.Name, l.tell(err)))
		l.log().Warn("MCP server failed", "error", l.tell(err), "uptime", time.Since(l.started))
	} else {
		l.log().Info("MCP server stopped", "uptime", time.Since(l.started))
	}
	l.stop(err)
}

// settle waits for the server's first start, but only within its first seconds.
func (p *peer) settle(ctx context.Context) {
	select {
	case <-p.first:
		return
	default:
	}
	select {
	case <-p.first:
	case <-ctx.Done():
	case <-time.After(time.Until(p.patience)):
		p.late.Do(func() {
			p.host.Notify("The MCP server " + p.server.Name + " is still starting. Its tools join when it is ready.")
		})
	}
}
