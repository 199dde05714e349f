// Package registry finds a client's plugins, loads those that are allowed, and merges what they add.
//
// Each step has its own type and file: a discovery reads the extensions on disk, the trustGate holds back the
// workspace's, the loader orders and loads the plugins, and the merger joins their features.
package registry

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/zettcode/zettcode/internal/logging"
	"github.com/zettcode/zettcode/internal/plain"
	"github.com/zettcode/zettcode/internal/project"
	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/plugins"
	"github.com/zettcode/zettcode/plugins/internal/agents"
	"github.com/zettcode/zettcode/plugins/internal/harness"
	"github.com/zettcode/zettcode/plugins/internal/source"
	"github.com/zettcode/zettcode/plugins/mcp"
)

// Options are what a client adds to the settings.
type Options struct {
	// Before come first, and are built in. After come last, and are off with the plugin folders.
	Before, After []plugins.Plugin
	// Trust trusts the workspace for this client only.
	Trust bool
	// Servers are more MCP servers. They replace those of the same name.
	Servers []mcp.Server
	// Hidden reports whether a rule denies a file, or it holds credentials. No link or import of a repository may lead to one. It may be nil.
	Hidden func(realPath string) bool
	// Project returns the settings files around the workspace as they were last read. It may be nil.
	Project func() []project.File
}

// Report says what became of the plugins.
type Report struct {
	Loaded []string `json:"loaded"`
	// Failures has a sentence for each plugin, or part of one, that is left out.
	Failures []string `json:"failures"`
	// Files has each file that was read, and each file or key that was found and is not used.
	Files []plugins.File `json:"files"`
}

// Registry holds a client's plugins. It is safe for concurrent use.
type Registry struct {
	host     *plugins.Host
	failures *failures
	merger   *merger
	servers  *mcp.Plugin
	harness  *harness.Plugin
	close    func()
	// current is set before ready is closed.
	current atomic.Pointer[snapshot]
	ready   chan struct{}

	// loading guards the fields below.
	loading       sync.Mutex
	trust         *trustGate
	loader        *loader
	settingsHooks []settingsHooks
}

// snapshot is the outcome of a load. It is replaced, never changed.
type snapshot struct {
	features  plugins.Features
	names     []string
	untrusted []Item
	reports   []*source.Report
}

// notLoaded has no features, and blocks every call, since the hooks that would guard it are missing.
func notLoaded(cause error) *snapshot {
	return &snapshot{features: plugins.Features{
		Tools:    plugins.Offer(),
		Commands: func() []plugins.Command { return nil },
		Mentions: func(string) []messages.Mention { return nil },
		Hooks:    plugins.Hooks{BeforeTool: func(context.Context, plugins.ToolUse) error { return cause }},
	}}
}

// New returns at once, and loads the plugins in the background.
func New(client *plugins.Host, options Options) *Registry {
	host := new(*client)
	ctx, cancel := context.WithCancel(client.Context)
	host.Context = ctx
	host.Notify = func(text string) { client.Notify(plain.Visible(text)) }

	r := &Registry{host: host, failures: &failures{host: host}, servers: mcp.New(host), ready: make(chan struct{})}
	r.merger = &merger{secrets: host.Secrets, failures: r.failures, tools: toolset{failures: r.failures}}
	r.harness = harness.New(host, func(name string) bool {
		tool, ok := r.merger.tools.lookup(name)
		return ok && tool.plugin != r.harness.Name()
	})
	r.loader = &loader{host: host, options: options, expander: r.expander(), trustsModel: r.trustsModel, failures: r.failures, servers: r.servers, harness: r.harness, cache: map[cacheKey]outcome{}}
	r.close = sync.OnceFunc(func() {
		cancel()
		<-r.ready
		// No load begins from now on. The lock is not kept, since the work that is waited for may be asking for it.
		r.loading.Lock()
		closers := r.loader.closers
		r.loading.Unlock()
		for _, p := range closers {
			r.failures.add(p.call(func() error { p.Close(); return nil }))
		}
	})
	go func() {
		defer close(r.ready)
		r.loading.Lock()
		defer r.loading.Unlock()
		if err := logging.Recover(ctx, func() error { r.read(); return nil }); err != nil {
			err = fmt.Errorf("the plugins could not be loaded: %w", err)
			r.failures.add(err)
			r.current.Store(notLoaded(err))
		}
	}()
	return r
}

// Close ends the plugins' work and waits for it. It can be repeated.
func (r *Registry) Close() { r.close() }

// read finds the extensions on disk, and loads those that are trusted.
func (r *Registry) read() {
	var files []project.File
	if read := r.loader.options.Project; read != nil {
		files = read()
	}
	found := discover(&r.host.Config, files, r.newFinder())
	trust, problems := newTrustGate(r.host, found.extensions, r.loader.options.Trust)
	r.failures.add(append(found.problems, problems...)...)
	r.trust, r.loader.finder, r.loader.instructions = trust, found.finder, found.finder.Fork()
	r.settingsHooks = r.reviewProject(files)
	r.loader.reviewPrompts(trust.entries)
	r.load()
	r.announceUntrusted()
}

func (r *Registry) announceUntrusted() {
	names := map[bool][]string{}
	for _, entry := range r.trust.toOffer() {
		item := entry.shown()
		names[item.InHome] = append(names[item.InHome], item.Kind+" "+item.Name)
	}
	announce := func(owner string, names []string) {
		if len(names) > 0 {
			r.host.Notify(owner + " has extensions that stay off until you trust them: " + plain.Line(plain.List(names), 200) +
				". Review them with /trust, or pass --trust.")
		}
	}
	announce("This workspace", names[false])
	announce("Your home directory", names[true])
}

func (r *Registry) newFinder() *source.Finder {
	finder := source.NewFinder(&r.host.Config)
	finder.Hidden = r.loader.options.Hidden
	return finder
}

// load loads what is trusted, and publishes the outcome.
func (r *Registry) load() {
	r.loader.hooks = r.trustedHooks()
	trusted, _ := r.trust.split()
	all := r.loader.load(trusted)
	// The plugins may have asked for more.
	_, untrusted := r.trust.split()
	next := &snapshot{features: r.merger.merge(all, &r.loader.finder.Report), untrusted: untrusted}
	next.reports = []*source.Report{&r.loader.instructions.Report, &r.loader.finder.Report}
	for _, p := range all {
		next.names = append(next.names, p.name)
	}
	r.current.Store(next)
}

// wait returns the snapshot once there is one, or [notLoaded] if ctx ends first.
func (r *Registry) wait(ctx context.Context) (*snapshot, error) {
	if current := r.current.Load(); current != nil {
		return current, nil
	}
	select {
	case <-r.ready:
		return r.current.Load(), nil
	case <-ctx.Done():
		return notLoaded(ctx.Err()), ctx.Err()
	}
}

// Features returns what all plugins add. Tools, Commands and Mentions are never nil; a hook is nil if no plugin has it.
// If ctx ends before the plugins are loaded, there are no features and every call is blocked.
func (r *Registry) Features(ctx context.Context) plugins.Features {
	current, _ := r.wait(ctx)
	return current.features
}

// Report returns the plugins that are loaded, in order, and the failures so far.
func (r *Registry) Report(ctx context.Context) Report {
	current, _ := r.wait(ctx)
	current.features.Commands() // which notes those that are left out
	var files []plugins.File
	for _, report := range current.reports {
		files = append(files, report.Files()...)
	}
	for i := range files {
		for _, text := range []*string{&files[i].Path, &files[i].Key, &files[i].Unused} {
			*text = plain.Visible(r.host.Secrets.Clean(*text))
		}
	}
	return Report{Loaded: slices.Clone(current.names), Failures: r.failures.list(), Files: files}
}

// Untrusted returns what waits for the user's trust.
func (r *Registry) Untrusted(ctx context.Context) []Item {
	current, _ := r.wait(ctx)
	return slices.Clone(current.untrusted)
}

// OfferTrust returns those of Untrusted to show the user unasked. It returns one of the home directory only once.
func (r *Registry) OfferTrust(ctx context.Context) ([]Item, error) {
	if current, err := r.wait(ctx); err != nil || len(current.untrusted) == 0 {
		return nil, err
	}
	r.loading.Lock()
	defer r.loading.Unlock()
	return r.trust.offer()
}

// Trust remembers exactly some items that Untrusted returned, or without any all of them, and starts them. A change to one needs trust again.
func (r *Registry) Trust(ctx context.Context, items ...Item) error {
	if _, err := r.wait(ctx); err != nil {
		return err
	}
	r.loading.Lock()
	defer r.loading.Unlock()
	if err := r.host.Context.Err(); err != nil || len(r.current.Load().untrusted) == 0 {
		return err
	}
	if len(items) == 0 {
		items = r.current.Load().untrusted
	}
	if err := r.trust.grant(items); err != nil {
		return err
	}
	r.loader.forget(func(key cacheKey) bool { return key.origin == agents.Name })
	r.load()
	return nil
}

// Trusts reports whether the user trusts a language server in this workspace. If not, Untrusted returns it from now on.
func (r *Registry) Trusts(ctx context.Context, server Item) bool {
	return r.requestTrust(ctx, func() bool { return r.trust.request(server) })
}

// requestTrust asks the trustGate after a load, and publishes what then waits for trust.
func (r *Registry) requestTrust(ctx context.Context, request func() bool) bool {
	if _, err := r.wait(ctx); err != nil {
		return false
	}
	r.loading.Lock()
	defer r.loading.Unlock()
	if r.trust == nil {
		return false
	}
	trusted, next := request(), *r.current.Load()
	_, next.untrusted = r.trust.split()
	r.current.Store(&next)
	return trusted
}

// Servers returns the state of each MCP server, without waiting for those that are starting.
func (r *Registry) Servers(ctx context.Context) []mcp.Status {
	current, _ := r.wait(ctx)
	statuses := r.servers.Statuses()
	for _, item := range current.untrusted {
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
	if err != nil && slices.ContainsFunc(current.untrusted, func(item Item) bool { return item.Kind == KindServer && item.Name == name }) {
		return fmt.Errorf("the MCP server %s belongs to the workspace: trust that first", name)
	}
	return err
}

// ServerList returns the list of MCP servers as it is on disk.
func (r *Registry) ServerList() *ServerList { return NewServerList(r.host, r.loader.options.Trust) }

// Harness reports whether the model may write and call tools of its own.
func (r *Registry) Harness() bool {
	return r.harness.On() && !r.host.Config.Plugins.Disabled(r.harness.Name())
}

// UseHarness turns the harness on or off, from the next model call.
func (r *Registry) UseHarness(on bool) { r.harness.Use(on) }

// HarnessTools returns the tools that the model has written, by name.
func (r *Registry) HarnessTools() []plugins.HarnessTool { return r.harness.Defined() }
