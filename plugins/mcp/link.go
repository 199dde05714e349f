package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"log/slog"
	"net/url"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/zettcode/zettcode/internal/logging"
	"github.com/zettcode/zettcode/internal/plain"
)

const (
	// startLimit leaves time for a package to be downloaded.
	startLimit = 60 * time.Second
	// maxListed bounds each of a server's lists, whose pages might never end.
	maxListed = 10_000
	// handshakeVersion is tried first: some older servers exit on the request that newer versions start with.
	handshakeVersion = "2025-11-25"
)

type transport interface {
	sdk.Transport
	Close() error
	// explain says why a closed transport failed.
	explain(err error) error
}

// link is one attempt at a server: from its start until it fails or is stopped.
type link struct {
	peer    *peer
	server  *expansion
	started time.Time
	life    context.Context
	stop    context.CancelCauseFunc
	// ready is closed once the link has a session or has failed, and done once nothing of it is left.
	ready, done chan struct{}
	session     *sdk.ClientSession
	failure     error
	changed     chan struct{}
	calls       calls
}

var errStopped = errors.New("it was stopped")

func (l *link) run(previous *link) {
	becomeReady := sync.OnceFunc(func() { close(l.ready) })
	defer becomeReady()
	defer close(l.done)
	if previous != nil {
		previous.stop(errStopped)
		<-previous.done
	}
	l.log().Info("MCP server starting", "command", l.server.redact(l.server.Command), "remote", l.server.URL != "")
	l.fail(logging.Recover(l.life, func() error { return l.negotiate(becomeReady) }))
}

func (l *link) log() *slog.Logger { return logging.From(l.life).With("server", l.server.Name) }

// negotiate serves with the older protocol version, or with the latest if the server refuses that.
func (l *link) negotiate(becomeReady func()) error {
	if err := cmp.Or(context.Cause(l.life), l.server.usable()); err != nil {
		return err
	}
	err := l.serve(handshakeVersion, becomeReady)
	if refusal, ok := errors.AsType[*jsonrpc.Error](err); ok && l.session == nil && l.life.Err() == nil &&
		(refusal.Code == jsonrpc.CodeMethodNotFound || refusal.Code == sdk.CodeUnsupportedProtocolVersion) {
		return l.serve("", becomeReady)
	}
	return err
}

// serve connects, keeps the lists up to date, and returns why that is over.
func (l *link) serve(version string, becomeReady func()) (err error) {
	var t transport
	if l.server.Command != "" {
		t, err = startProcess(l.peer.host, l.server)
	} else {
		t, err = newEndpoint(l.server)
	}
	if err != nil {
		return err
	}
	ctx, end := context.WithCancelCause(l.life)
	var work sync.WaitGroup
	work.Go(func() {
		<-ctx.Done()
		if _, isRemote := t.(*endpoint); isRemote {
			// The session says goodbye first, if the server listens.
			time.AfterFunc(grace, func() { _ = t.Close() })
		} else {
			_ = t.Close()
		}
	})
	defer func() {
		end(err)
		work.Wait()
		_ = t.Close()
		if err = context.Cause(ctx); l.life.Err() == nil {
			err = t.explain(err)
		}
	}()
	slow := time.AfterFunc(startLimit, func() { end(fmt.Errorf("it did not start within %.0f s", startLimit.Seconds())) })
	defer slow.Stop()

	session, err := l.client().Connect(ctx, t, &sdk.ClientSessionOptions{ProtocolVersion: version})
	if err != nil {
		return err
	}
	work.Go(func() { end(cmp.Or(session.Wait(), sdk.ErrConnectionClosed)) })
	work.Go(func() {
		<-ctx.Done()
		_ = session.Close()
	})
	l.session = session
	if err := l.list(ctx, func() { slow.Stop(); becomeReady() }); err != nil {
		return err
	}
	for {
		select {
		case <-l.changed:
			if err := l.list(ctx, func() {}); err != nil {
				l.update(func(c *catalog) { c.detail = l.tell(err) })
			}
		case <-ctx.Done():
			return nil
		}
	}
}

func (l *link) client() *sdk.Client {
	signal := func() {
		select {
		case l.changed <- struct{}{}:
		default:
		}
	}
	client := sdk.NewClient(&sdk.Implementation{Name: "zettcode", Version: cmp.Or(l.peer.host.Version, "(devel)")}, &sdk.ClientOptions{
		ToolListChangedHandler:      func(context.Context, *sdk.ToolListChangedRequest) { signal() },
		PromptListChangedHandler:    func(context.Context, *sdk.PromptListChangedRequest) { signal() },
		ResourceListChangedHandler:  func(context.Context, *sdk.ResourceListChangedRequest) { signal() },
		ProgressNotificationHandler: l.calls.progress,
		ElicitationHandler: func(ctx context.Context, request *sdk.ElicitRequest) (*sdk.ElicitResult, error) {
			return l.calls.elicit(ctx, l.server.Name, request.Params)
		},
	})
	// The library calls the handlers on goroutines of its own, where a panic would end the process.
	client.AddReceivingMiddleware(func(next sdk.MethodHandler) sdk.MethodHandler {
		return func(ctx context.Context, method string, request sdk.Request) (result sdk.Result, err error) {
			defer func() {
				if value := recover(); value != nil {
					l.peer.host.Notify(fmt.Sprintf("Handling %s of the MCP server %s failed: %v", method, l.server.Name, logging.Panic(l.life, value)))
					err = errors.New("internal error")
				}
			}()
			return next(ctx, method, request)
		}
	})
	workspace := l.peer.host.Config.Workspace
	root := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(workspace), "/")}
	client.AddRoots(&sdk.Root{URI: root.String(), Name: filepath.Base(workspace)}) //nolint:staticcheck // file servers still ask for roots
	return client
}

// list fetches what the server offers. The link is of use before the resources are in, which may be many.
func (l *link) list(ctx context.Context, usable func()) error {
	ctx, cancel := context.WithTimeout(ctx, 2*startLimit)
	defer cancel()
	offers := cmp.Or(l.session.InitializeResult().Capabilities, &sdk.ServerCapabilities{})
	listed, err := collect(offers.Tools != nil, l.session.Tools(ctx, nil))
	if err != nil {
		return fmt.Errorf("listing its tools: %w", err)
	}
	l.setTools(listed)
	prompts, err := collect(offers.Prompts != nil, l.session.Prompts(ctx, nil))
	l.update(func(c *catalog) { c.state, c.detail, c.prompts = Connected, l.note("prompts", err), prompts })
	l.log().Info("MCP server connected", "tools", len(listed), "prompts", len(prompts), "uptime", time.Since(l.started))
	usable()
	resources, err := collect(offers.Resources != nil, l.session.Resources(ctx, nil))
	l.update(func(c *catalog) { c.detail, c.resources = cmp.Or(c.detail, l.note("resources", err)), resources })
	return nil
}

func collect[T any](offered bool, pages iter.Seq2[*T, error]) (all []*T, _ error) {
	if !offered {
		return nil, nil
	}
	for item, err := range pages {
		switch {
		case err != nil:
			return all, err
		case len(all) == maxListed:
			return all, fmt.Errorf("there are more than %d", maxListed)
		case item != nil:
			all = append(all, item)
		}
	}
	return all, nil
}

func (l *link) note(list string, err error) string {
	if err == nil {
		return ""
	}
	return "listing its " + list + ": " + l.tell(err)
}

// tell returns an error as one line, without the server's secrets.
func (l *link) tell(err error) string {
	return plain.Visible(plain.Line(l.server.redact(withoutURL(err.Error(), l.server.URL)), 1000))
}

// await returns once the link can be used, or else why not.
func (l *link) await(ctx context.Context) error {
	select {
	case <-l.ready:
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	select {
	case <-l.done:
		return l.failure
	default:
		return nil
	}
}
