package registry

import (
	"path/filepath"
	"slices"

	"github.com/zettcode/zettcode/config"
	"github.com/zettcode/zettcode/internal/safefile"
	"github.com/zettcode/zettcode/plugins/internal/source"
	"github.com/zettcode/zettcode/plugins/mcp"
)

const (
	maxServerList = 1 << 20
	ownList       = source.DirName + "/mcp.json"
	claudeList    = ".mcp.json"
)

// addServerLists adds the user's list, and then the workspace's, the nearest first.
func (d *discovery) addServerLists(settings *config.Config) {
	userList, scope := settings.MCP.Config, settings.MCP.Scope
	var listed []extension
	if scope != config.ScopeWorkspace && userList != "" {
		listed = d.readServerList(source.Found{Base: source.Dir{Path: filepath.Dir(userList)}, Name: filepath.Base(userList)})
	}
	for _, list := range d.finder.Find(scope, ownList, claudeList, ".cursor/mcp.json", ".vscode/mcp.json") {
		// What other agents keep in the home directory is only offered.
		isOwn := list.Name == ownList
		if !list.Base.InWorkspace() && (!isOwn || scope != config.ScopeWorkspace) || list.Path() == userList && scope != config.ScopeWorkspace {
			continue
		}
		rejected := d.rejectedServers(list)
		for _, e := range d.readServerList(list) {
			e.servers[0] = e.servers[0].In(list.Base.Path)
			if slices.Contains(rejected, e.servers[0].Name) {
				d.finder.Unused(e.path, e.servers[0].Name, "disabledMcpjsonServers names it")
			} else if reason := repeated(slices.Concat(d.extensions, listed), e, isOwn, settings); reason != "" {
				d.finder.Unused(e.path, e.servers[0].Name, reason)
			} else {
				listed = append(listed, e)
			}
		}
	}
	d.extensions = append(d.extensions, listed...)
}

func (d *discovery) readServerList(list source.Found) (found []extension) {
	file, err := list.Read(maxServerList)
	if err != nil {
		if !safefile.IsMissing(err) {
			d.problems = append(d.problems, err)
		}
		return nil
	}
	servers, problems := mcp.Read(file, &d.finder.Report)
	d.problems = append(d.problems, problems...)
	for _, server := range servers {
		found = append(found, extension{servers: []mcp.Server{server}, dir: list.Base, path: file.Path})
	}
	return found
}

// rejectedServers returns the servers of a .mcp.json that Claude Code's settings beside it turn off.
func (d *discovery) rejectedServers(list source.Found) (names []string) {
	if list.Name != claudeList {
		return nil
	}
	for _, file := range d.project {
		if safefile.RealPath(file.Dir) == safefile.RealPath(list.Base.Path) {
			names = append(names, file.DisabledServers...)
		}
	}
	return names
}

// refines reports whether an entry of the same name chooses tools or an OAuth client of its own, which would otherwise be lost.
func refines(server, known mcp.Server) bool {
	differ := func(own, other []string) bool { return own != nil && (other == nil || !slices.Equal(own, other)) }
	return server.Name == known.Name && (differ(server.IncludeTools, known.IncludeTools) || differ(server.ExcludeTools, known.ExcludeTools) ||
		server.OAuth.ClientID != "" && server.OAuth.ClientID != known.OAuth.ClientID)
}

// repeated says why an earlier entry makes this one needless, if one does. One of the workspace
// may still replace the user's or a plugin's of its name, and zettcode's own lists may name one server twice.
func repeated(earlier []extension, e extension, isOwn bool, settings *config.Config) string {
	server := e.servers[0]
	for _, other := range earlier {
		if other.path == e.path || other.folder != nil && (isOwn || !other.dir.In(settings.MCP.Scope)) {
			continue
		}
		for _, known := range other.servers {
			switch {
			case (known.Name == server.Name || !isOwn) && server.SameAs(known, settings.Workspace) && !refines(server, known):
				return "it is the same server as " + known.Name + " in " + other.path
			case known.Name == server.Name && other.folder == nil && other.dir.InWorkspace():
				return other.path + " has a server of this name"
			}
		}
	}
	return ""
}
