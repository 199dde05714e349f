package registry

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/zettcode/zettcode/config"
	"github.com/zettcode/zettcode/internal/gitrepo"
	"github.com/zettcode/zettcode/internal/plain"
	"github.com/zettcode/zettcode/internal/project"
	"github.com/zettcode/zettcode/internal/safefile"
	"github.com/zettcode/zettcode/plugins"
	"github.com/zettcode/zettcode/plugins/internal/source"
	"github.com/zettcode/zettcode/plugins/mcp"
)

// ServerList lists and changes the MCP servers of the user and a workspace. It starts none, and reads the files at each call.
type ServerList struct {
	host     *plugins.Host
	trustAll bool
}

// NewServerList needs only the host's settings and secrets.
func NewServerList(host *plugins.Host, trustAll bool) *ServerList { return &ServerList{host, trustAll} }

// ServerInfo describes a server. Its texts hold no secret, and are safe to print on a terminal.
type ServerInfo struct {
	Name string `json:"name"`
	// Target is the command or the address, and Source the file that defines it.
	Target    string `json:"target"`
	Source    string `json:"source"`
	Untrusted bool   `json:"untrusted,omitempty"`
	SignedIn  bool   `json:"signed_in,omitempty"`
	// OfferedBy names the agent whose server it is. Such a one runs only after [ServerList.Import].
	OfferedBy string `json:"offered_by,omitempty"`
}

// listedServer is a server with its place.
type listedServer struct {
	mcp.Server
	path, agent string
	untrusted   bool
}

// configured returns the servers that a client would have, by precedence, and then those that wait for trust.
func (l *ServerList) configured() (servers []listedServer, problems []error) {
	if !usesMCP(&l.host.Config) {
		return nil, []error{errors.New("MCP is turned off in the settings")}
	}
	files, _ := project.Read(&l.host.Config, false) // no rule of a broken file matters to a list
	found := discover(&l.host.Config, files, source.NewFinder(&l.host.Config))
	gate, problems := newTrustGate(l.host, found.extensions, l.trustAll)
	var untrusted []listedServer
	for _, entry := range slices.Backward(gate.entries) {
		if entry.folder != nil && !entry.dir.In(l.host.Config.MCP.Scope) {
			continue
		}
		for _, server := range entry.servers {
			if !entry.trusted {
				untrusted = append(untrusted, listedServer{Server: server, path: entry.path, untrusted: true})
			} else if indexOf(servers, server.Name) < 0 {
				servers = append(servers, listedServer{Server: server, path: entry.path})
			}
		}
	}
	return append(servers, untrusted...), append(found.problems, problems...)
}

func indexOf(servers []listedServer, name string) int {
	return slices.IndexFunc(servers, func(s listedServer) bool { return s.Name == name })
}

func find(servers []listedServer, name string) (listedServer, error) {
	if i := indexOf(servers, name); i >= 0 {
		return servers[i], nil
	}
	names := make([]string, len(servers))
	for i, server := range servers {
		names[i] = server.Name
	}
	return listedServer{}, mcp.Missing(name, names)
}

func (l *ServerList) printable(text string) string { return plain.Visible(l.host.Secrets.Clean(text)) }

func (l *ServerList) describe(servers []listedServer) []ServerInfo {
	infos := make([]ServerInfo, len(servers))
	for i, s := range servers {
		infos[i] = ServerInfo{
			Name: l.printable(s.Name), Target: l.printable(s.Target()), Source: l.printable(s.path),
			Untrusted: s.untrusted, SignedIn: mcp.SignedIn(l.host, s.Server), OfferedBy: s.agent,
		}
	}
	slices.SortStableFunc(infos, func(a, b ServerInfo) int {
		return cmp.Or(cmp.Compare(a.OfferedBy, b.OfferedBy), cmp.Compare(a.Name, b.Name))
	})
	return infos
}

// List returns the servers, those that other agents offer last, and a sentence for each file or entry that is broken.
func (l *ServerList) List() (servers []ServerInfo, problems []string) {
	configured, errs := l.configured()
	offered, more := l.offers(configured, l.agentFiles())
	for _, err := range slices.Concat(errs, more) {
		problems = append(problems, l.printable(err.Error()))
	}
	return l.describe(slices.Concat(configured, offered)), problems
}

// path returns the user's list for [config.ScopeGlobal], and the workspace's for [config.ScopeWorkspace].
func (l *ServerList) path(scope config.Scope) (string, error) {
	settings := &l.host.Config
	switch scope {
	case config.ScopeGlobal:
		if settings.MCP.Config == "" {
			return "", errors.New("mcp.config is empty, so you have no list of your own. Set it to a file")
		}
		return settings.MCP.Config, nil
	case config.ScopeWorkspace:
		path := filepath.Join(settings.Workspace, ownList)
		if !safefile.Within(safefile.RealPath(path), gitrepo.ProjectRoot(settings.Workspace)) {
			return "", fmt.Errorf("%s is not changed, since a link leads it out of the repository", path)
		}
		return path, nil
	}
	return "", fmt.Errorf("the scope must be global or workspace, not %q", scope)
}

// Add adds a server to the user's list or the workspace's, and returns that file. Its ${VAR} are filled in at each start.
func (l *ServerList) Add(ctx context.Context, scope config.Scope, server mcp.Server) (path string, err error) {
	if path, err = l.path(scope); err != nil {
		return "", err
	}
	return path, mcp.Add(ctx, path, server)
}

// Remove removes a server from the user's list or the workspace's, and returns that file. With [config.ScopeBoth] it
// takes the one that has the server, the user's first. It changes no file of another agent.
// It also deletes the server's tokens, unless another server in the lists has the same address.
func (l *ServerList) Remove(ctx context.Context, scope config.Scope, name string) (path string, err error) {
	before, _ := l.configured()
	if path, err = l.remove(ctx, scope, name); err != nil {
		return path, err
	}
	after, _ := l.configured()
	for _, server := range before {
		// Tokens go by the address, so another server may still need them.
		sharesTokens := func(s listedServer) bool { return s.URL == server.URL && s.OAuth.ClientID == server.OAuth.ClientID }
		if server.Name != name || slices.ContainsFunc(after, sharesTokens) || !mcp.SignedIn(l.host, server.Server) {
			continue
		}
		if _, err := mcp.Logout(ctx, l.host, server.Server); err != nil {
			return path, fmt.Errorf("the server is removed from %s, but its tokens are not: %w", path, err)
		}
	}
	return path, nil
}

func (l *ServerList) remove(ctx context.Context, scope config.Scope, name string) (path string, err error) {
	if scope != config.ScopeBoth {
		if path, err = l.path(scope); err != nil {
			return "", err
		}
		return path, mcp.Remove(ctx, path, name)
	}
	for _, scope := range []config.Scope{config.ScopeGlobal, config.ScopeWorkspace} {
		path, err = l.remove(ctx, scope, name)
		if !errors.Is(err, mcp.ErrMissing) {
			return path, err
		}
	}
	servers, _ := l.configured()
	server, err := find(servers, name)
	if err != nil {
		return "", err
	}
	return "", fmt.Errorf("the MCP server %s is defined in %s, which this does not change. Remove it there", name, server.path)
}

func (l *ServerList) trusted(name string) (mcp.Server, error) {
	servers, _ := l.configured()
	server, err := find(servers, name)
	if server.untrusted {
		err = fmt.Errorf("the MCP server %s belongs to the workspace. Review it with /trust first, or pass --trust", name)
	}
	return server.Server, err
}

// Login signs in to a server with OAuth. Clients that run use the sign-in once they reconnect to it.
func (l *ServerList) Login(ctx context.Context, name string, user mcp.User) error {
	server, err := l.trusted(name)
	if err != nil {
		return err
	}
	return mcp.Login(ctx, l.host, server, user)
}

// Logout deletes a server's tokens, and reports whether it had any.
func (l *ServerList) Logout(ctx context.Context, name string) (wasSignedIn bool, err error) {
	servers, _ := l.configured()
	server, err := find(servers, name)
	if err != nil {
		return false, err
	}
	return mcp.Logout(ctx, l.host, server.Server)
}
