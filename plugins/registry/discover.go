package registry

import (
	"github.com/zettcode/zettcode/config"
	"github.com/zettcode/zettcode/internal/project"
	"github.com/zettcode/zettcode/plugins/internal/folder"
	"github.com/zettcode/zettcode/plugins/internal/source"
	"github.com/zettcode/zettcode/plugins/mcp"
)

// extension is something on disk that can run code: a plugin folder, or one server of an mcp.json.
type extension struct {
	// folder is nil for a server of an mcp.json.
	folder  *folder.Folder
	servers []mcp.Server
	dir     source.Dir
	// path is the file that defines it.
	path string
}

// discovery is what the user's and the workspace's files define. Reading them runs nothing.
type discovery struct {
	finder     *source.Finder
	project    []project.File
	extensions []extension
	problems   []error
}

// discover reads every source of extensions that the settings turn on.
func discover(settings *config.Config, files []project.File, finder *source.Finder) (d discovery) {
	d.finder, d.project = finder, files
	if settings.Plugins.Enabled {
		d.addFolders(settings)
		d.noteUnread()
	}
	if usesMCP(settings) {
		d.addServerLists(settings)
	}
	return d
}

func usesMCP(settings *config.Config) bool {
	return settings.MCP.Enabled && !settings.Plugins.Disabled("mcp")
}

func (d *discovery) addFolders(settings *config.Config) {
	folders, problems := folder.Find(d.finder, d.project, settings.Plugins.Disabled)
	d.problems = append(d.problems, problems...)
	for _, f := range folders {
		d.extensions = append(d.extensions, extension{f, f.Servers, f.Dir, f.Path})
	}
}

// noteUnread reports the files of other agents that their authors would expect to have an effect.
func (d *discovery) noteUnread() {
	note := func(reason string, names ...string) {
		for _, found := range d.finder.Find(config.ScopeWorkspace, names...) {
			d.finder.Unused(found.Path(), "", reason)
		}
	}
	note("commands come from .zettcode/commands and .claude/commands", ".cursor/commands", ".github/prompts", ".gemini/commands")
	note("agents come from .zettcode/agents and .claude/agents", ".cursor/agents", ".github/agents")
	note("skills come from .zettcode/skills, .agents/skills and .claude/skills", ".cursor/skills", ".github/skills")
	note("of other agents, only Claude Code's hooks and rules count", ".cursor/hooks.json", ".cursor/cli.json", ".github/hooks", ".gemini/settings.json")
}
