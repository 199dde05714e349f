package acp

import (
	"context"
	"errors"
	"path/filepath"
	"strconv"
	"time"

	protocol "github.com/coder/acp-go-sdk"

	"github.com/zettcode/zettcode"
	"github.com/zettcode/zettcode/internal/plain"
	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/plugins/mcp"
)

// openRequest is what the requests for a new, a loaded and a resumed session have in common.
type openRequest struct {
	cwd     string
	servers []protocol.McpServer
	// stored is nil for a new session.
	stored *protocol.SessionId
	replay bool
}

// open returns once the session's past has been read and, with replay, sent.
func (a *agent) open(request context.Context, o openRequest) (*session, error) {
	if err := checkDirectory(o.cwd); err != nil {
		return nil, err
	}
	servers, err := mcpServers(o.servers)
	if err != nil {
		return nil, err
	}
	var id protocol.SessionId
	if o.stored != nil {
		id = *o.stored
		a.loading.Lock()
		defer a.loading.Unlock()
		// An editor may load a session again without closing it.
		if err := a.close(id); err != nil {
			return nil, err
		}
	}
	l, err := a.clients.acquire(request, o.cwd, servers, string(id))
	if err != nil {
		return nil, err
	}
	s := &session{
		agent: a, lease: l, id: protocol.SessionId(l.conversation.ID()), cwd: o.cwd,
		finished: make(chan messages.Finished, 1), ended: make(chan struct{}),
	}
	if o.stored != nil && id != s.id {
		err := failure(codeNotFound, "no session has the id %q. Give a whole id, as session/list does", id)
		// The start of an id may have found a session that the editor is using.
		if open, _ := a.find(s.id); open != nil {
			return nil, errors.Join(err, a.clients.release(s.client))
		}
		return nil, errors.Join(err, s.close())
	}
	if err := s.start(request, o.replay); err != nil {
		return nil, errors.Join(err, s.close())
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.sessions[s.id] = s
	return s, nil
}

func checkDirectory(cwd string) error {
	if !filepath.IsAbs(cwd) {
		return invalid("cwd must be an absolute path, and %q is not", plain.Line(cwd, 200))
	}
	return nil
}

func mcpServers(given []protocol.McpServer) ([]mcp.Server, error) {
	servers := make([]mcp.Server, len(given))
	for i, server := range given {
		switch {
		case server.Stdio != nil:
			servers[i] = mcp.Server{Name: server.Stdio.Name, Command: server.Stdio.Command, Args: server.Stdio.Args, Env: map[string]string{}}
			for _, variable := range server.Stdio.Env {
				servers[i].Env[variable.Name] = variable.Value
			}
		case server.Http != nil:
			servers[i] = mcp.Server{Name: server.Http.Name, URL: server.Http.Url, Headers: headers(server.Http.Headers)}
		case server.Sse != nil:
			servers[i] = mcp.Server{Name: server.Sse.Name, URL: server.Sse.Url, Headers: headers(server.Sse.Headers), SSE: true}
		default:
			return nil, invalid("mcpServers[%d] has a transport that zettcode does not offer. Use stdio, http or sse", i)
		}
	}
	return servers, nil
}

func headers(given []protocol.HttpHeader) map[string]string {
	table := map[string]string{}
	for _, header := range given {
		table[header.Name] = header.Value
	}
	return table
}

const pageSize = 200

// ListSessions needs no model. Its cursor is the number of sessions on the pages before.
func (a *agent) ListSessions(ctx context.Context, request protocol.ListSessionsRequest) (page protocol.ListSessionsResponse, err error) {
	defer a.finish(&err)
	page = protocol.ListSessionsResponse{Sessions: []protocol.SessionInfo{}}
	cwd, skip := "", 0
	if request.Cwd != nil {
		cwd = *request.Cwd
		if err := checkDirectory(cwd); err != nil {
			return page, err
		}
	}
	if request.Cursor != nil {
		n, err := strconv.ParseUint(*request.Cursor, 10, 30)
		skip = int(n)
		if err != nil {
			return page, invalid("the cursor is not one that session/list gave. List again without it")
		}
	}
	err = a.archive(cwd, func(archive *zettcode.Archive) error {
		found, err := archive.Sessions(ctx, zettcode.SessionFilter{All: cwd == "", Limit: skip + pageSize + 1})
		found = found[min(skip, len(found)):]
		if len(found) > pageSize {
			found, page.NextCursor = found[:pageSize], new(strconv.Itoa(skip+pageSize))
		}
		for _, info := range found {
			if cwd != "" {
				// The store has resolved the symlinks in it, and the editor knows its own spelling.
				info.Workspace = cwd
			}
			page.Sessions = append(page.Sessions, protocol.SessionInfo{
				SessionId: protocol.SessionId(info.ID), Cwd: info.Workspace, Title: new(info.Name()), UpdatedAt: new(info.Updated.Format(time.RFC3339)),
			})
		}
		return err
	})
	return page, err
}
