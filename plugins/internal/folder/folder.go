// Package folder reads plugin folders: a plugin.toml with commands, MCP servers and hooks, beside skills and agents.
// A folder without one may have the layout of Claude Code's plugins.
package folder

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/zettcode/zettcode/internal/plain"
	"github.com/zettcode/zettcode/internal/tomldoc"
	"github.com/zettcode/zettcode/plugins"
	"github.com/zettcode/zettcode/plugins/internal/hooks"
	prompts "github.com/zettcode/zettcode/plugins/internal/prompt"
	"github.com/zettcode/zettcode/plugins/internal/source"
	"github.com/zettcode/zettcode/plugins/mcp"
)

const (
	// Manifest is the file that makes a folder a plugin.
	Manifest = "plugin.toml"
	// dirVariable names the plugin's folder for its hooks and servers.
	dirVariable = "ZETTCODE_PLUGIN_DIR"
	maxFile     = 256 << 10
)

type manifest struct {
	Name        string               `toml:"name"`
	Description string               `toml:"description"`
	Version     string               `toml:"version"`
	Commands    []command            `toml:"commands"`
	Servers     map[string]mcp.Entry `toml:"servers"`
	Hooks       []hook               `toml:"hooks"`
}

type command struct {
	Name        string `toml:"name"`
	Description string `toml:"description"`
	Prompt      string `toml:"prompt"`
}

// Folder is a plugin folder whose manifest has been read. Nothing of it runs before its Load.
type Folder struct {
	Dir source.Dir
	// Path is the manifest's, or else the folder's.
	Path    string
	Servers []mcp.Server
	// Foreign means that it lies in another agent's directory.
	Foreign bool
	// EnabledByProject means that it lies in the home directory, and only a file of the repository turns it on.
	EnabledByProject bool

	manifest manifest
	// claudePaths has the places of each kind of files, and is nil unless the folder has Claude Code's layout.
	claudePaths map[string][]string
	claudeHooks []hooks.Hook
	// texts are the files that say what runs, as they were read.
	texts map[string][]byte
	// pinned is the fingerprint that the files must keep, if there is one.
	pinned string
}

func openOwn(dir source.Dir, name string) (*Folder, error) {
	file, err := dir.Read(Manifest, maxFile)
	if err != nil {
		return nil, err
	}
	f := &Folder{Dir: dir, Path: file.Path, texts: map[string][]byte{Manifest: file.Data}}
	document := tomldoc.Parse(file.Text())
	if problem := tomldoc.Decode(document, &f.manifest); problem != nil {
		return nil, fmt.Errorf("%s: %w", file.Path, problem)
	}
	if key, err := f.check(); err != nil {
		return nil, fmt.Errorf("%s: %w", file.Path, &tomldoc.Problem{Line: document.Line(key), Key: key, Message: err.Error()})
	}
	f.manifest.Name = cmp.Or(source.Name(f.manifest.Name), name)
	return f, nil
}

// check settles the manifest's entries, and returns the first that is wrong.
func (f *Folder) check() (key string, err error) {
	for i, c := range f.manifest.Commands {
		if source.Name(c.Name) == "" || strings.TrimSpace(c.Prompt) == "" {
			return fmt.Sprintf("commands.%d", i), errors.New("needs a name and a prompt")
		}
	}
	for i := range f.manifest.Hooks {
		if key, err := f.manifest.Hooks[i].check(); err != nil {
			return fmt.Sprintf("hooks.%d.%s", i, key), err
		}
	}
	for _, name := range slices.Sorted(maps.Keys(f.manifest.Servers)) {
		server, err := f.manifest.Servers[name].Server(name, map[string]string{dirVariable: f.Dir.Path})
		if err != nil {
			return "servers." + strings.ToLower(name), err
		}
		f.Servers = append(f.Servers, server)
	}
	return "", nil
}

// Name returns the manifest's name, or else the folder's.
func (f *Folder) Name() string { return f.manifest.Name }

// Load returns the manifest's commands, and the hooks. The plugins "skills", "agents", "commands" and "mcp" take the rest.
func (f *Folder) Load(host *plugins.Host) (plugins.Features, error) {
	if f.claudePaths != nil {
		return hooks.Features(host, hooks.Group{
			Name: f.Name(), Hooks: f.claudeHooks, ProjectDir: host.Config.Workspace, PluginDir: f.Dir.Path, PluginOf: PluginOf(f),
			Verify: func(string) error { return f.Verify() },
		}), nil
	}
	var commands []plugins.Command
	for _, c := range f.manifest.Commands {
		commands = append(commands, c.command())
	}
	runner := ownHooks{host, f}
	return plugins.Features{Commands: func() []plugins.Command { return commands }, Hooks: runner.hooks()}, nil
}

func (c command) command() plugins.Command {
	template := prompts.Template{Name: source.Name(strings.TrimPrefix(c.Name, "/")), Text: c.Prompt}
	template.Description = cmp.Or(c.Description, c.Prompt)
	return prompts.Expander{}.Command(template, func() (prompts.Template, error) { return template, nil })
}

// PluginOf returns the name of the folder in Claude Code's layout that brings each server.
func PluginOf(folders ...*Folder) map[string]string {
	names := map[string]string{}
	for _, f := range folders {
		for _, server := range f.Servers {
			if f.claudePaths != nil {
				names[server.Name] = f.Name()
			}
		}
	}
	return names
}

// Locations returns where the folder keeps one kind of files: "skills", "agents" or "commands".
func (f *Folder) Locations(kind string) (all []source.Location) {
	if f.claudePaths == nil {
		return []source.Location{{Dir: f.Dir.Join(kind), PluginDir: f.Dir.Path}}
	}
	for _, name := range f.claudePaths[kind] {
		all = append(all, source.Location{Dir: f.Dir.Join(name), Foreign: true, Namespace: f.Name() + ":", PluginDir: f.Dir.Path})
	}
	return all
}

// Describe returns lines that say all that the plugin would run.
func (f *Folder) Describe(host *plugins.Host) (lines []string) {
	for _, h := range f.manifest.Hooks {
		event := h.Event
		if len(h.Tools) > 0 {
			event += " (" + plain.List(h.Tools) + ")"
		}
		lines = append(lines, fmt.Sprintf("hook at %s runs %s", event, h.Command))
	}
	for _, hook := range f.claudeHooks {
		lines = append(lines, hook.Describe())
	}
	for _, server := range f.Servers {
		for _, line := range server.Describe(host) {
			lines = append(lines, "MCP server "+server.Name+" "+line)
		}
	}
	return lines
}
