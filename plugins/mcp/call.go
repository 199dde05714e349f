package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/zettcode/zettcode/internal/plain"
	"github.com/zettcode/zettcode/tools"
)

const defaultTimeout = 5 * time.Minute

// call is a request in flight.
type call struct {
	ctx context.Context
	// token is what the server's reports of progress refer to.
	token string
	// env is nil unless a tool made the request.
	env     *tools.Env
	timeout time.Duration
	timer   *time.Timer
	// using counts the uses of env, which must not outlast the request.
	using sync.WaitGroup
}

// calls are the requests in flight on a connection.
type calls struct {
	mu      sync.Mutex
	count   int
	running []*call
}

func (c *calls) add(active *call) (remove func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.count++
	active.token, c.running = strconv.Itoa(c.count), append(c.running, active)
	return func() {
		c.mu.Lock()
		c.running = slices.DeleteFunc(c.running, func(other *call) bool { return other == active })
		c.mu.Unlock()
		active.using.Wait()
	}
}

// acquire returns the latest matching call of a tool, which does not end until it is released.
func (c *calls) acquire(matches func(*call) bool) (found *call, release func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, active := range slices.Backward(c.running) {
		if active.env != nil && matches(active) {
			active.using.Add(1)
			return active, active.using.Done
		}
	}
	return nil, func() {}
}

func (c *calls) progress(_ context.Context, request *sdk.ProgressNotificationClientRequest) {
	report := request.Params
	active, release := c.acquire(func(active *call) bool { return report != nil && report.ProgressToken == active.token })
	defer release()
	if active == nil {
		return
	}
	active.timer.Reset(active.timeout)
	text := report.Message
	if text == "" && report.Total > 0 {
		text = fmt.Sprintf("%g of %g", report.Progress, report.Total)
	}
	if text != "" && active.env.Progress != nil {
		active.env.Progress(plain.Line(active.env.Secrets.Redact(text), 400))
	}
}

// request sends something to the server, which it first starts again if it has failed. A request is never repeated.
func request[Reply any](ctx context.Context, s *supervisor, env *tools.Env, send func(*sdk.ClientSession, *call) (Reply, error)) (reply Reply, err error) {
	conn := s.restart(false)
	if err := conn.await(ctx); err != nil {
		return reply, err
	}
	ctx, cancel := context.WithCancelCause(ctx)
	active := &call{ctx: ctx, env: env, timeout: cmp.Or(s.server.Timeout, defaultTimeout)}
	active.timer = time.AfterFunc(active.timeout, func() {
		cancel(fmt.Errorf("the MCP server %s did not answer within %s. The call may still have had its effect", s.server.Name, active.timeout))
	})
	defer active.timer.Stop()
	defer conn.calls.add(active)()
	defer cancel(nil)
	defer context.AfterFunc(conn.lifetime, func() { cancel(errStopped) })()

	reply, err = send(conn.session, active)
	if err == nil {
		return reply, nil
	}
	if cause := context.Cause(ctx); cause != nil && !errors.Is(cause, errStopped) {
		return reply, cause
	}
	if _, answered := errors.AsType[*jsonrpc.Error](err); !answered || errors.Is(err, sdk.ErrConnectionClosed) {
		// If the connection is going down, it knows the better reason.
		select {
		case <-conn.done:
			return reply, fmt.Errorf("%w. The next call starts it again", conn.failure)
		case <-time.After(5 * exitGrace):
		}
	}
	return reply, fmt.Errorf("the MCP server %s: %s", s.server.Name, conn.errorText(err))
}
