// Package registry finds a client's plugins, loads those that are allowed, and merges what they add.
package registry

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/zettcode/zettcode/internal/plain"
	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/plugins"
	"github.com/zettcode/zettcode/plugins/internal/harness"
	"github.com/zettcode/zettcode/plugins/mcp"
)

// maxNotices is how many failures are shown unasked. The report has them all.
const maxNotices = 8

// Options are what a client adds to the settings.
type Options struct {
	// Before come first, and are built in. After come last, and are off with the plugin folders.
	Before, After []plugins.Plugin
	// Trust trusts the workspace for this client only.
	Trust bool
	// Servers are more MCP servers. They replace those of the same name.
	Servers []mcp.Server
}

// Report says what became of the plugins.
type Report struct {
	Loaded []string `json:"loaded"`
	// Failures has a sentence for each plugin, or part of one, that is left out.
	Failures []string `json:"failures"`
}

// Registry holds a client's plugins. It is safe for concurrent use.
type Registry struct {
	host    *plugins.Host
	options Options
	servers *mcp.Plugin
	harness *harness.Plugin
	toolset toolset
	ready   chan struct{}
	close   func()
	current atomic.Pointer[state]

	// loading is held while plugins are loaded or closed.
	loading sync.Mutex
	finds   []*find
	plugins map[string]*loaded

	mu       sync.Mutex
	failures []string
}

// state is the outcome of a load. It is replaced when the workspace is trusted.
type state struct {
	features plugins.Features
	names    []string
	waiting  []Item
}

// New returns at once, and loads the plugins in the background.
func New(host *plugins.Host, options Options) *Registry {
	own := *host
	r := &Registry{
		host: &own, options: options,
		ready: make(chan struct{}), plugins: map[string]*loaded{},
	}
	ctx, cancel := context.WithCancel(host.Context)
	own.Context = ctx
	own.Notify = func(text string) { host.Notify(plain.Visible(r.host.Secrets.Clean(text))) }
	r.toolset.fail = r.fail
	r.servers = mcp.New(r.host)
	r.harness = harness.New(r.host, func(name string) bool {
		tool, ok := r.toolset.find(name)
		return ok && tool.plugin != r.harness.Name()
	})
	r.close = sync.OnceFunc(func() {
		cancel()
		r.unload()
	})
	r.loading.Lock()
	go func() {
		defer close(r.ready)
		defer r.loading.Unlock()
		r.start()
	}()
	return r
}

// Close ends the plugins' work and waits for it. It can be repeated.
func (r *Registry) Close() { r.close() }

// wait returns the state once there is one.
func (r *Registry) wait(ctx context.Context) (*state, error) {
	if current := r.current.Load(); current != nil {
		return current, nil
	}
	select {
	case <-r.ready:
		return r.current.Load(), nil
	case <-ctx.Done():
		return &state{}, ctx.Err()
	}
}

// Features returns what all plugins add. Tools, Commands and Mentions are never nil; a hook is nil if no plugin has it.
// If ctx ends before the plugins are loaded, there are no features and every call is blocked.
func (r *Registry) Features(ctx context.Context) plugins.Features {
	current, err := r.wait(ctx)
	if err != nil {
		return plugins.Features{
			Tools:    plugins.Offer(),
			Commands: func() []plugins.Command { return nil },
			Mentions: func(string) []messages.Mention { return nil },
			Hooks:    plugins.Hooks{BeforeTool: func(context.Context, plugins.ToolUse) error { return err }},
		}
	}
	return current.features
}

// Report returns the plugins that are loaded, in order, and the failures so far.
func (r *Registry) Report(ctx context.Context) Report {
	current, _ := r.wait(ctx)
	r.mu.Lock()
	defer r.mu.Unlock()
	return Report{Loaded: slices.Clone(current.names), Failures: slices.Clone(r.failures)}
}

// fail records a failure, if it is one and is new, and tells the user.
func (r *Registry) fail(err error) {
	if err == nil {
		return
	}
	text := plain.Visible(r.host.Secrets.Clean(err.Error()))
	r.mu.Lock()
	defer r.mu.Unlock()
	if slices.Contains(r.failures, text) {
		return
	}
	switch r.failures = append(r.failures, text); {
	case len(r.failures) <= maxNotices:
		r.host.Notify(text)
	case len(r.failures) == maxNotices+1:
		r.host.Notify("More extensions are left out: /plugins lists them.")
	}
}

// Servers returns the state of each MCP server, without waiting for those that are starting.
func (r *Registry) Servers(ctx context.Context) []mcp.Status {
	current, _ := r.wait(ctx)
	statuses := r.servers.Statuses()
	for _, item := range current.waiting {
		if item.Kind == KindServer {
			statuses = append(statuses, mcp.Status{Name: item.Name, State: mcp.Untrusted, Detail: "waits until you trust the workspace"})
		}
	}
	return statuses
}

// AwaitServers is Servers once each has connected or failed, or ctx has ended.
func (r *Registry) AwaitServers(ctx context.Context) []mcp.Status {
	_, _ = r.wait(ctx)
	r.servers.Await(ctx)
	return r.Servers(ctx)
}

// Reconnect starts an MCP server afresh, and returns when it has connected or failed.
func (r *Registry) Reconnect(ctx context.Context, name string) error {
	current, err := r.wait(ctx)
	if err != nil {
		return err
	}
	err = r.servers.Reconnect(ctx, name)
	if err != nil && slices.ContainsFunc(current.waiting, func(item Item) bool { return item.Kind == KindServer && item.Name == name }) {
		return fmt.Errorf("the MCP server %s belongs to the workspace: trust that first", name)
	}
	return err
}

// Harness reports whether the model may write and call tools of its own.
func (r *Registry) Harness() bool { return r.harness.On() && !r.disabled(r.harness.Name()) }

// UseHarness turns the harness on or off, from the next model call.
func (r *Registry) UseHarness(on bool) { r.harness.Use(on) }

// HarnessTools returns the tools that the model has written, by name.
func (r *Registry) HarnessTools() (defined []HarnessTool) {
	for _, tool := range r.harness.Defined() {
		defined = append(defined, HarnessTool(tool))
	}
	return defined
}

// HarnessTool describes a tool that the model has written.
type HarnessTool struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	// Path is its script. Deleting the file removes the tool.
	Path string `json:"path"`
}
