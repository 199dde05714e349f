package registry

import (
	"fmt"
	"maps"
	"slices"

	"github.com/zettcode/zettcode/plugins"
	"github.com/zettcode/zettcode/plugins/internal/agents"
	"github.com/zettcode/zettcode/plugins/internal/agentsmd"
	"github.com/zettcode/zettcode/plugins/internal/commands"
	"github.com/zettcode/zettcode/plugins/internal/folder"
	"github.com/zettcode/zettcode/plugins/internal/hooks"
	"github.com/zettcode/zettcode/plugins/internal/prompt"
	"github.com/zettcode/zettcode/plugins/internal/skills"
	"github.com/zettcode/zettcode/plugins/internal/source"
	"github.com/zettcode/zettcode/plugins/mcp"
)

// loader puts the plugins in order, and loads each once.
type loader struct {
	host    *plugins.Host
	options Options
	// instructions has its own finder, since a new session reads them again without the rest.
	finder, instructions *source.Finder
	expander             prompt.Expander
	trustsModel          agents.TrustsModel
	failures             *failures
	servers              *mcp.Plugin
	harness              plugins.Plugin
	// hooks are those of the settings files that are trusted.
	hooks []hooks.Group
	cache map[cacheKey]outcome
	// closers are the plugins that have a Close, also those that a reload has replaced.
	closers []*loaded
}

// outcome is what loading a plugin gave.
type outcome struct {
	// plugin is nil if it is disabled or has failed.
	plugin   *loaded
	problems []error
}

// The origins of the plugins of [Options].
const (
	before = "before"
	after  = "after"
)

// cacheKey identifies a plugin from one load to the next.
type cacheKey struct {
	origin string
	// n is an option's index, or the number of a built-in plugin's inputs. Trust adds to those, and it is then loaded again.
	n int
}

// contents is what extensions bring, by kind.
type contents struct {
	folders                           []*folder.Folder
	skillDirs, agentDirs, commandDirs []source.Location
	servers                           []mcp.Server
}

func (c *contents) addFolder(f *folder.Folder) {
	c.folders = append(c.folders, f)
	c.skillDirs = append(c.skillDirs, f.Locations("skills")...)
	c.agentDirs = append(c.agentDirs, f.Locations("agents")...)
	c.commandDirs = append(c.commandDirs, f.Locations("commands")...)
}

// reviewPrompts reads the commands and skills of the folders that wait for trust, so that one review has their inline commands too.
func (l *loader) reviewPrompts(entries []trustEntry) {
	var c contents
	for _, entry := range entries {
		if !entry.trusted && entry.folder != nil {
			c.addFolder(entry.folder)
		}
	}
	if len(c.folders) == 0 {
		return
	}
	finder := l.finder.Fork()
	if l.host.Config.Skills.Enabled {
		l.loadOne(skills.New(finder, c.skillDirs, l.expander))
	}
	l.loadOne(commands.New(finder, c.commandDirs, l.expander))
}

// load starts the servers of the extensions, and returns all plugins in order.
func (l *loader) load(extensions []extension) (all []*loaded) {
	c := l.unpack(extensions)
	if usesMCP(&l.host.Config) {
		l.servers.Start(c.servers)
	}
	add := func(plugin plugins.Plugin, key cacheKey) {
		if _, cached := l.cache[key]; !cached {
			l.cache[key] = l.loadOne(plugin)
		}
		l.failures.add(l.cache[key].problems...)
		if p := l.cache[key].plugin; p != nil {
			all = append(all, p)
		}
	}
	for i, plugin := range l.options.Before {
		add(plugin, cacheKey{before, i})
	}
	for _, b := range l.builtins(c) {
		if b.enabled {
			add(b.Plugin, cacheKey{b.Name(), b.inputs})
		}
	}
	for _, f := range c.folders {
		add(f, cacheKey{origin: f.Dir.Path})
	}
	if l.host.Config.Plugins.Enabled {
		for i, plugin := range l.options.After {
			add(plugin, cacheKey{after, i})
		}
	}
	return all
}

// unpack leaves out a folder that has the name of an earlier plugin.
func (l *loader) unpack(extensions []extension) (c contents) {
	var taken []string
	for _, b := range l.builtins(c) {
		taken = append(taken, b.Name())
	}
	for _, plugin := range l.options.Before {
		taken = append(taken, plugin.Name())
	}
	// serverPaths has the file of each server, by name.
	serverPaths := map[string]string{}
	for _, e := range extensions {
		if e.folder != nil {
			if slices.Contains(taken, e.folder.Name()) {
				l.failures.add(fmt.Errorf("plugin %s in %s is left out, since another has its name", e.folder.Name(), e.dir.Path))
				continue
			}
			taken = append(taken, e.folder.Name())
			c.addFolder(e.folder)
		}
		if e.folder == nil || e.dir.In(l.host.Config.MCP.Scope) {
			for _, server := range e.servers {
				if replaced := serverPaths[server.Name]; replaced != "" {
					l.finder.Unused(replaced, server.Name, e.path+" has a server of this name")
				}
				c.servers, serverPaths[server.Name] = append(c.servers, server), e.path
			}
		}
	}
	c.servers = append(c.servers, l.options.Servers...)
	return c
}

type builtin struct {
	plugins.Plugin
	enabled bool
	inputs  int
}

// builtins has a row for each plugin of this module.
func (l *loader) builtins(c contents) []builtin {
	settings := &l.host.Config
	return []builtin{
		{agentsmd.New(l.instructions), settings.AgentsMD.Enabled, 0},
		{skills.New(l.finder, c.skillDirs, l.expander), settings.Skills.Enabled, len(c.skillDirs)},
		{l.servers, settings.MCP.Enabled, len(c.servers)},
		{l.harness, true, 0},
		{agents.New(l.finder, c.agentDirs, l.trustsModel), settings.Harness.Subagent, len(c.agentDirs)},
		{commands.New(l.finder, c.commandDirs, l.expander), settings.Plugins.Enabled, len(c.commandDirs)},
		{hooks.New(l.hooks, folder.PluginOf(c.folders...)), len(l.hooks) > 0, len(l.hooks) + len(c.folders)},
	}
}

func (l *loader) loadOne(plugin plugins.Plugin) outcome {
	// Name is the plugin's code too, so until it has returned the type stands for it.
	p := &loaded{name: fmt.Sprintf("%T", plugin), ctx: l.host.Context, panics: map[string]error{}}
	err := p.call(func() (err error) {
		p.name = plugin.Name()
		if !l.host.Config.Plugins.Disabled(p.name) {
			p.Features, err = plugin.Load(l.host)
		}
		return err
	})
	if err != nil || l.host.Config.Plugins.Disabled(p.name) {
		return outcome{problems: []error{err}}
	}
	if p.Close != nil {
		l.closers = append(l.closers, p)
	}
	result := outcome{plugin: p}
	for _, problem := range p.Problems {
		result.problems = append(result.problems, p.call(func() error { return problem }))
	}
	return result
}

// forget has the next load read some plugins again. Runs in progress keep the old ones.
func (l *loader) forget(matches func(cacheKey) bool) {
	maps.DeleteFunc(l.cache, func(key cacheKey, _ outcome) bool { return matches(key) })
}
