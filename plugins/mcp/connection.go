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
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/zettcode/zettcode/internal/chans"
	"github.com/zettcode/zettcode/internal/logging"
	"github.com/zettcode/zettcode/plugins"
)

const (
	// startTimeout leaves time for a package to be downloaded.
	startTimeout = 60 * time.Second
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

// connection is one attempt at a server: from its start until it fails or is stopped.
type connection struct {
	supervisor *supervisor
	server     *resolvedServer
	started    time.Time
	lifetime   context.Context
	stop       context.CancelCauseFunc
	// ready is closed once the connection has a session or has failed, and done once nothing of it is left.
	ready, done chan struct{}
	session     *sdk.ClientSession
	failure     error
	changed     chan struct{}
	calls       calls
	// expired is set once the server has forgotten the session.
	expired atomic.Bool
	// outdated is set once the server has another definition.
	outdated atomic.Bool
}

var errStopped = errors.New("it was stopped")

func (conn *connection) run(previous *connection) {
	becomeReady := sync.OnceFunc(func() { close(conn.ready) })
	defer becomeReady()
	defer close(conn.done)
	if previous != nil {
		if previous.expired.Load() {
			previous.calls.drain(conn.lifetime)
		} else if previous.outdated.Load() {
			previous.calls.wait(conn.lifetime)
		}
		previous.stop(errStopped)
		<-previous.done
	}
	conn.log().Info("MCP server starting", "command", conn.server.redact(conn.server.Command), "remote", conn.server.URL != "")
	conn.fail(logging.Recover(conn.lifetime, func() error { return conn.negotiate(becomeReady) }))
}

// finish ends the connection after the requests in flight.
func (conn *connection) finish() {
	conn.calls.wait(conn.lifetime)
	conn.stop(errStopped)
	<-conn.done
}

func (conn *connection) log() *slog.Logger {
	return logging.From(conn.lifetime).With("server", conn.server.Name)
}

// negotiate serves with the older protocol version, or with the latest if the server refuses that. An address that
// does not take Streamable HTTP is tried with SSE.
func (conn *connection) negotiate(becomeReady func()) error {
	if err := cmp.Or(context.Cause(conn.lifetime), conn.server.checkStartable()); err != nil {
		return err
	}
	conn.server.hideSecrets()
	err := conn.serve(handshakeVersion, conn.server.SSE, becomeReady)
	if conn.session != nil || conn.lifetime.Err() != nil {
		return err
	}
	if refusal, ok := errors.AsType[*jsonrpc.Error](err); ok && (refusal.Code == jsonrpc.CodeMethodNotFound || refusal.Code == sdk.CodeUnsupportedProtocolVersion) {
		return conn.serve("", conn.server.SSE, becomeReady)
	}
	if _, ok := errors.AsType[notStreamableError](err); ok {
		sseErr := conn.serve(handshakeVersion, true, becomeReady)
		if _, denied := errors.AsType[*loginError](sseErr); conn.session == nil && !denied {
			return fmt.Errorf("%w. With SSE: %w", err, sseErr)
		}
		return sseErr
	}
	return err
}

// serve connects, keeps the lists up to date, and returns why that is over.
func (conn *connection) serve(version string, sse bool, becomeReady func()) (err error) {
	var t transport
	if conn.server.Command != "" {
		t, err = startProcess(conn.supervisor.host, conn.server)
	} else {
		t, err = newEndpoint(conn.server, sse)
	}
	if err != nil {
		return err
	}
	ctx, end := context.WithCancelCause(conn.lifetime)
	var work sync.WaitGroup
	work.Go(func() {
		<-ctx.Done()
		if _, isRemote := t.(*endpoint); isRemote {
			// The session first tells the server that it ends.
			time.AfterFunc(exitGrace, func() { _ = t.Close() })
		} else {
			_ = t.Close()
		}
	})
	defer func() {
		end(err)
		work.Wait()
		_ = t.Close()
		err = context.Cause(ctx)
		if conn.lifetime.Err() == nil {
			err = t.explain(err)
		}
	}()
	slow := time.AfterFunc(startTimeout, func() { end(fmt.Errorf("it did not start within %.0f s", startTimeout.Seconds())) })
	defer slow.Stop()

	session, err := conn.client().Connect(ctx, t, &sdk.ClientSessionOptions{ProtocolVersion: version})
	if err != nil {
		return err
	}
	work.Go(func() { end(cmp.Or(session.Wait(), sdk.ErrConnectionClosed)) })
	work.Go(func() {
		<-ctx.Done()
		_ = session.Close()
	})
	conn.session = session
	if err := conn.list(ctx, func() { slow.Stop(); becomeReady() }); err != nil {
		return err
	}
	for {
		select {
		case <-conn.changed:
			if err := conn.list(ctx, func() {}); err != nil {
				conn.update(func(c *catalog) { c.detail = conn.errorText(err) })
			}
		case <-ctx.Done():
			return nil
		}
	}
}

func implementation(host *plugins.Host) *sdk.Implementation {
	return &sdk.Implementation{Name: "zettcode", Version: cmp.Or(host.Version, "(devel)")}
}

func (conn *connection) client() *sdk.Client {
	signal := func() {
		select {
		case conn.changed <- struct{}{}:
		default:
		}
	}
	client := sdk.NewClient(implementation(conn.supervisor.host), &sdk.ClientOptions{
		ToolListChangedHandler:      func(context.Context, *sdk.ToolListChangedRequest) { signal() },
		PromptListChangedHandler:    func(context.Context, *sdk.PromptListChangedRequest) { signal() },
		ResourceListChangedHandler:  func(context.Context, *sdk.ResourceListChangedRequest) { signal() },
		ProgressNotificationHandler: conn.calls.progress,
		ElicitationHandler: func(ctx context.Context, request *sdk.ElicitRequest) (*sdk.ElicitResult, error) {
			return conn.calls.elicit(ctx, conn.server.Name, request.Params)
		},
	})
	// The library calls the handlers on goroutines of its own, where a panic would end the process.
	client.AddReceivingMiddleware(func(next sdk.MethodHandler) sdk.MethodHandler {
		return func(ctx context.Context, method string, request sdk.Request) (result sdk.Result, err error) {
			defer func() {
				if value := recover(); value != nil {
					conn.supervisor.host.Notify(fmt.Sprintf("Handling %s of the MCP server %s failed: %v", method, conn.server.Name, logging.Panic(conn.lifetime, value)))
					err = errors.New("internal error")
				}
			}()
			return next(ctx, method, request)
		}
	})
	workspace := conn.supervisor.host.Config.Workspace
	root := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(workspace), "/")}
	client.AddRoots(&sdk.Root{URI: root.String(), Name: filepath.Base(workspace)}) //nolint:staticcheck // file servers still ask for roots
	return client
}

// list fetches what the server offers. The connection is ready before the resources are listed, since they may be many.
func (conn *connection) list(ctx context.Context, onReady func()) error {
	ctx, cancel := context.WithTimeout(ctx, 2*startTimeout)
	defer cancel()
	offers := cmp.Or(conn.session.InitializeResult().Capabilities, &sdk.ServerCapabilities{})
	listed, err := collect(offers.Tools != nil, conn.session.Tools(ctx, nil))
	if err != nil {
		return fmt.Errorf("listing its tools: %w", err)
	}
	conn.setTools(slices.DeleteFunc(listed, func(tool *sdk.Tool) bool { return !conn.server.offers(tool.Name) }))
	prompts, err := collect(offers.Prompts != nil, conn.session.Prompts(ctx, nil))
	conn.update(func(c *catalog) { c.state, c.detail, c.prompts = Connected, conn.listError("prompts", err), prompts })
	conn.log().Info("MCP server connected", "tools", len(listed), "prompts", len(prompts), "uptime", time.Since(conn.started))
	onReady()
	resources, err := collect(offers.Resources != nil, conn.session.Resources(ctx, nil))
	conn.update(func(c *catalog) {
		c.detail, c.resources = cmp.Or(c.detail, conn.listError("resources", err)), resources
	})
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

func (conn *connection) listError(list string, err error) string {
	if err == nil {
		return ""
	}
	return "listing its " + list + ": " + conn.errorText(err)
}

func (conn *connection) errorText(err error) string { return conn.server.errorText(err) }

// await returns once the connection can be used, or else why not.
func (conn *connection) await(ctx context.Context) error {
	select {
	case <-conn.ready:
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	if chans.IsClosed(conn.done) {
		return conn.failure
	}
	return nil
}

func (conn *connection) isReady() bool { return chans.IsClosed(conn.ready) }
