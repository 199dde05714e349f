// Package mcp connects to Model Context Protocol servers. Their tools become tools, their prompts
// commands and their resources mentions.
//
// The [Plugin] has a peer for each [Server]. A peer has one link at a time: a process or an HTTP session.
package mcp

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/zettcode/zettcode/internal/plain"
	"github.com/zettcode/zettcode/plugins"
	"github.com/zettcode/zettcode/plugins/internal/schema"
	"github.com/zettcode/zettcode/tools"
)

// patience is how long after a server's start a request waits for its tools.
const patience = 3 * time.Second

// State is how far a server is.
type State string

// The states of a server.
const (
	Starting  State = "starting"
	Connected State = "connected"
	Failed    State = "failed"
	Untrusted State = "untrusted"
)

// Status describes a server to people.
type Status struct {
	Name  string `json:"name"`
	State State  `json:"state"`
	// Detail says what is wrong, if anything is.
	Detail string `json:"detail,omitempty"`
	Tools  int    `json:"tools"`
}

// Plugin is the plugin "mcp". It is safe for concurrent use.
type Plugin struct {
	host *plugins.Host

	mu    sync.Mutex
	peers []*peer
	// joined is the peers' tools in one slice, and parts what it was made from.
	parts  [][]tools.Tool
	joined []tools.Tool
}

// New returns the plugin, with no servers.
func New(host *plugins.Host) *Plugin { return &Plugin{host: host} }

// Name returns "mcp".
func (*Plugin) Name() string { return "mcp" }

// Load returns the features of the servers that [Plugin.Start] was given.
func (m *Plugin) Load(*plugins.Host) (plugins.Features, error) {
	features := plugins.Features{Close: m.wait}
	if len(m.list()) > 0 {
		features.Tools, features.Commands, features.Mentions, features.Hooks.Prompt = m.tools, m.commands, m.mentions, m.attach
	}
	return features, nil
}

// Start starts, in the background, each server that does not run yet. Of two with one name, the later counts.
func (m *Plugin) Start(servers []Server) {
	m.mu.Lock()
	defer m.mu.Unlock()
	peers := slices.Clone(m.peers)
	for at, server := range servers {
		if slices.ContainsFunc(servers[at+1:], func(later Server) bool { return later.Name == server.Name }) {
			continue
		}
		if i := slices.IndexFunc(peers, func(p *peer) bool { return p.server.Name == server.Name }); i < 0 {
			peers = append(peers, newPeer(m.host, server, nil))
		} else if !reflect.DeepEqual(peers[i].server, server) {
			peers[i] = newPeer(m.host, server, peers[i].retire())
		}
	}
	// A fixed order keeps the provider's cache when a session is resumed.
	slices.SortFunc(peers, func(a, b *peer) int { return strings.Compare(a.server.Name, b.server.Name) })
	m.peers = peers
}

func (m *Plugin) list() []*peer {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.peers
}

// wait returns when no server is left, after the host's context has ended.
func (m *Plugin) wait() {
	for _, p := range m.list() {
		<-p.retire().done
	}
}

func (m *Plugin) tools(ctx context.Context) []tools.Tool {
	peers := m.list()
	parts := make([][]tools.Tool, len(peers))
	for _, p := range peers {
		p.settle(ctx)
	}
	for i, p := range peers {
		_, offered := p.current()
		parts[i] = offered.tools
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if !slices.EqualFunc(parts, m.parts, schema.SameSlice) {
		m.parts, m.joined = parts, slices.Concat(parts...)
	}
	return m.joined
}

// Statuses returns the state of each server, by name.
func (m *Plugin) Statuses() (statuses []Status) {
	for _, p := range m.list() {
		_, offered := p.current()
		statuses = append(statuses, Status{plain.Visible(p.server.Name), offered.state, offered.detail, len(offered.tools)})
	}
	return statuses
}

// Await returns when each server has connected or failed, or ctx has ended.
func (m *Plugin) Await(ctx context.Context) {
	for _, p := range m.list() {
		l, _ := p.current()
		_ = l.await(ctx) // the status has it
	}
}

// Reconnect ends a server and starts it again. It returns when that has worked or failed.
func (m *Plugin) Reconnect(ctx context.Context, name string) error {
	var names []string
	for _, p := range m.list() {
		if p.server.Name == name {
			return p.restart(true).await(ctx)
		}
		names = append(names, p.server.Name)
	}
	if len(names) == 0 {
		return fmt.Errorf("there is no MCP server %s, nor any other", name)
	}
	return fmt.Errorf("there is no MCP server %s. %s", name, plain.Suggest(name, names))
}
