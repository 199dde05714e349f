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
	limit   time.Duration
	silence *time.Timer
	// using counts the uses of env, which must not outlast the request.
	using sync.WaitGroup
}

// calls are the requests in flight on a link.
type calls struct {
	mu      sync.Mutex
	count   int
	running []*call
}

func (c *calls) add(one *call) (remove func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.count++
	one.token, c.running = strconv.Itoa(c.count), append(c.running, one)
	return func() {
		c.mu.Lock()
		c.running = slices.DeleteFunc(c.running, func(other *call) bool { return other == one })
		c.mu.Unlock()
		one.using.Wait()
	}
}

// borrow returns the latest call of a tool that matches, which does not end until it is given back.
func (c *calls) borrow(matches func(*call) bool) (found *call, giveBack func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, one := range slices.Backward(c.running) {
		if one.env != nil && matches(one) {
			one.using.Add(1)
			return one, one.using.Done
		}
	}
	return nil, func() {}
}

func (c *calls) progress(_ context.Context, request *sdk.ProgressNotificationClientRequest) {
	report := request.Params
	one, giveBack := c.borrow(func(one *call) bool { return report != nil && report.ProgressToken == one.token })
	defer giveBack()
	if one == nil {
		return
	}
	one.silence.Reset(one.limit)
	text := report.Message
	if text == "" && report.Total > 0 {
		text = fmt.Sprintf("%g of %g", report.Progress, report.Total)
	}
	if text != "" && one.env.Progress != nil {
		one.env.Progress(plain.Line(one.env.Secrets.Redact(text), 400))
	}
}

// request sends something to the server, which it first starts again if it has failed. A request is never repeated.
func request[Reply any](ctx context.Context, p *peer, env *tools.Env, send func(*sdk.ClientSession, *call) (Reply, error)) (reply Reply, err error) {
	l := p.restart(false)
	if err := l.await(ctx); err != nil {
		return reply, err
	}
	ctx, cancel := context.WithCancelCause(ctx)
	one := &call{ctx: ctx, env: env, limit: cmp.Or(p.server.Timeout, defaultTimeout)}
	one.silence = time.AfterFunc(one.limit, func() {
		cancel(fmt.Errorf("the MCP server %s did not answer within %s. The call may still have had its effect", p.server.Name, one.limit))
	})
	defer one.silence.Stop()
	defer l.calls.add(one)()
	defer cancel(nil)
	defer context.AfterFunc(l.life, func() { cancel(errStopped) })()

	reply, err = send(l.session, one)
	if err == nil {
		return reply, nil
	}
	if cause := context.Cause(ctx); cause != nil && !errors.Is(cause, errStopped) {
		return reply, cause
	}
	if _, answered := errors.AsType[*jsonrpc.Error](err); !answered || errors.Is(err, sdk.ErrConnectionClosed) {
		// If the link is going down, it knows the better reason.
		select {
		case <-l.done:
			return reply, fmt.Errorf("%w. The next call starts it again", l.failure)
		case <-time.After(5 * grace):
		}
	}
	return reply, fmt.Errorf("the MCP server %s: %s", p.server.Name, l.tell(err))
}
