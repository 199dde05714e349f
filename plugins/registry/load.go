package registry

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/zettcode/zettcode/config"
	"github.com/zettcode/zettcode/plugins"
	"github.com/zettcode/zettcode/plugins/internal/agents"
	"github.com/zettcode/zettcode/plugins/internal/agentsmd"
	"github.com/zettcode/zettcode/plugins/internal/folder"
	"github.com/zettcode/zettcode/plugins/internal/skills"
	"github.com/zettcode/zettcode/plugins/internal/source"
	"github.com/zettcode/zettcode/plugins/mcp"
)

const maxServerList = 1 << 20

// find is a plugin folder, or a server of an mcp.json.
type find struct {
	folder  *folder.Folder
	servers []mcp.Server
	dir     source.Dir
	// item is set while the find waits for trust, and digest if it needs any.
	item   *Item
	digest string
}

func (r *Registry) disabled(name string) bool {
	return slices.ContainsFunc(r.host.Config.Plugins.Disable, func(other string) bool { return strings.EqualFold(other, name) })
}

func (r *Registry) usesMCP() bool { return r.host.Config.MCP.Enabled && !r.disabled(r.servers.Name()) }

func (r *Registry) start() {
	if r.host.Config.Plugins.Enabled {
		r.findFolders()
	}
	if r.usesMCP() {
		r.findServers()
	}
	r.recallTrust()
	r.load()
	r.announce()
}

func (r *Registry) findFolders() {
	folders, problems := folder.Find(r.host.Config.Workspace, r.disabled)
	for _, err := range problems {
		r.fail(err)
	}
	// The user's come first: a workspace cannot take the name of a plugin that guards it.
	for _, inWorkspace := range []bool{false, true} {
		for _, f := range folders {
			if f.Dir.InWorkspace() == inWorkspace {
				r.admit(&find{folder: f, servers: f.Servers, dir: f.Dir}, filepath.Join(f.Dir.Path, folder.Manifest))
			}
		}
	}
}

func (r *Registry) findServers() {
	settings := &r.host.Config
	if settings.MCP.Scope != config.ScopeWorkspace && settings.MCP.Config != "" {
		r.readServers(source.Dir{Path: filepath.Dir(settings.MCP.Config)}, filepath.Base(settings.MCP.Config))
	}
	for _, base := range source.Bases(settings.Workspace, settings.MCP.Scope) {
		dir := base.Join(source.Own)
		isRead := settings.MCP.Scope != config.ScopeWorkspace && filepath.Join(dir.Path, "mcp.json") == settings.MCP.Config
		if !isRead && (base.InWorkspace() || settings.MCP.Scope == config.ScopeWorkspace) {
			r.readServers(dir, "mcp.json")
		}
	}
}

func (r *Registry) readServers(dir source.Dir, name string) {
	file, err := dir.Read(name, maxServerList)
	if !source.Missing(err) {
		r.fail(err)
	}
	servers, problems := mcp.Parse(file.Text())
	for _, err := range problems {
		r.fail(fmt.Errorf("%s: %w", file.Path, err))
	}
	for _, server := range servers {
		r.admit(&find{servers: []mcp.Server{server}, dir: dir}, file.Path)
	}
}

// slot is a plugin's place in the order. It is loaded once, unless what it is made of can change with trust.
type slot struct {
	plugins.Plugin
	key string
}

// lineUp returns the plugins that may load, in order, and starts the servers that may run.
func (r *Registry) lineUp() (slots []slot) {
	settings := &r.host.Config
	var (
		folders              []slot
		skillDirs, agentDirs []source.Dir
		servers              []mcp.Server
		taken                = []string{"agents-md", "skills", "mcp", "harness", "agents"}
	)
	for _, plugin := range r.options.Before {
		slots, taken = append(slots, slot{plugin, fmt.Sprint("before ", len(slots))}), append(taken, plugin.Name())
	}
	for _, f := range r.finds {
		if f.item != nil {
			continue
		}
		if f.folder != nil {
			if slices.Contains(taken, f.folder.Name()) {
				r.fail(fmt.Errorf("plugin %s in %s is left out, since another has its name", f.folder.Name(), f.dir.Path))
				continue
			}
			folders, taken = append(folders, slot{f.folder, f.dir.Path}), append(taken, f.folder.Name())
			skillDirs, agentDirs = append(skillDirs, f.dir.Join("skills")), append(agentDirs, f.dir.Join("agents"))
		}
		if f.folder == nil || f.dir.In(settings.MCP.Scope) {
			servers = append(servers, f.servers...)
		}
	}
	if servers = append(servers, r.options.Servers...); r.usesMCP() {
		r.servers.Start(servers)
	}
	add := func(on bool, plugin plugins.Plugin, madeOf int) {
		if on {
			slots = append(slots, slot{plugin, fmt.Sprint(plugin.Name(), " ", madeOf)})
		}
	}
	add(settings.AgentsMD.Enabled, agentsmd.New(), 0)
	add(settings.Skills.Enabled, skills.New(skillDirs), len(skillDirs))
	add(settings.MCP.Enabled, r.servers, len(servers))
	add(true, r.harness, 0)
	add(settings.Harness.Subagent, agents.New(agentDirs), len(agentDirs))
	slots = append(slots, folders...)
	for i, plugin := range r.options.After {
		if settings.Plugins.Enabled {
			slots = append(slots, slot{plugin, fmt.Sprint("after ", i)})
		}
	}
	return slots
}

// load loads what is not loaded yet, and publishes the outcome.
func (r *Registry) load() {
	var all []*loaded
	next := &state{}
	for _, s := range r.lineUp() {
		p, done := r.plugins[s.key]
		if !done {
			p = r.loadOne(s.Plugin)
			r.plugins[s.key] = p
		}
		if p != nil {
			all, next.names = append(all, p), append(next.names, p.name)
		}
	}
	for _, f := range r.finds {
		if f.item != nil {
			next.waiting = append(next.waiting, *f.item)
		}
	}
	next.features = r.merge(all)
	r.current.Store(next)
}

// loadOne returns nil for a plugin that is disabled or fails.
func (r *Registry) loadOne(plugin plugins.Plugin) *loaded {
	p, off := &loaded{name: fmt.Sprintf("%T", plugin)}, false
	err := p.guard(func() (err error) {
		if p.name = plugin.Name(); r.disabled(p.name) {
			off = true
			return nil
		}
		p.Features, err = plugin.Load(r.host)
		return err
	})
	if r.fail(err); off || err != nil {
		return nil
	}
	for _, problem := range p.Problems {
		r.fail(p.guard(func() error { return problem }))
	}
	return p
}

func (r *Registry) unload() {
	r.loading.Lock()
	defer r.loading.Unlock()
	for _, p := range r.plugins {
		if p != nil && p.Close != nil {
			r.fail(p.guard(func() error { p.Close(); return nil }))
		}
	}
}
