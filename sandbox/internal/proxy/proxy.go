// Package proxy is the HTTP proxy through which confined commands reach the hosts that are allowed.
package proxy

import (
	"context"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"sync"
	"time"

	"github.com/zettcode/zettcode/internal/egress"
)

// Options are what a proxy works with.
type Options struct {
	// Gate returns the gate for connections that arrive at a local address.
	Gate func(local string) egress.Gate
	// Loopback connects to a port of the commands' own loopback. It is nil if they have none.
	Loopback func(port uint16) (net.Conn, error)
	// Getenv has the user's own proxy settings.
	Getenv func(name string) string
}

// Proxy serves plain HTTP requests and CONNECT.
type Proxy struct {
	gate      func(local string) egress.Gate
	dialer    *egress.Dialer
	server    *http.Server
	transport *http.Transport
	forwarder *httputil.ReverseProxy
	end       context.CancelFunc
	work      sync.WaitGroup
}

// New returns a proxy that serves no listener yet.
func New(options Options) *Proxy {
	lifetime, end := context.WithCancel(context.Background())
	quiet := log.New(io.Discard, "", 0)
	p := &Proxy{gate: options.Gate, dialer: egress.NewDialer(options.Getenv), end: end}
	p.server = &http.Server{Handler: http.HandlerFunc(p.serve), ErrorLog: quiet, BaseContext: func(net.Listener) context.Context { return lifetime }}
	p.dialer.Loopback = options.Loopback
	p.transport = p.dialer.Transport()
	p.transport.DisableCompression, p.transport.MaxIdleConnsPerHost, p.transport.IdleConnTimeout = true, 16, 30*time.Second
	p.forwarder = &httputil.ReverseProxy{
		// The query goes on as it came, even if Go cannot parse it.
		Rewrite:   func(r *httputil.ProxyRequest) { r.Out.URL.RawQuery = r.In.URL.RawQuery },
		Transport: p.transport, FlushInterval: -1, ErrorLog: quiet,
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, err error) { fail(w, err) },
	}
	return p
}

// Serve takes connections in the background, until the listener or the proxy is closed.
func (p *Proxy) Serve(listener net.Listener) {
	p.work.Go(func() { _ = p.server.Serve(listener) })
}

// Close ends the listeners and every connection.
func (p *Proxy) Close() {
	p.end()
	_ = p.server.Close()
	p.work.Wait()
	p.transport.CloseIdleConnections()
}

func (p *Proxy) serve(w http.ResponseWriter, r *http.Request) {
	local := r.Context().Value(http.LocalAddrContextKey).(net.Addr)
	route, err := p.dialer.Route(r.URL, p.gate(local.String()))
	switch {
	case err != nil:
		fail(w, err)
	case r.Method == http.MethodConnect:
		p.tunnel(w, r, route)
	default:
		p.forwarder.ServeHTTP(w, r.WithContext(egress.WithRoute(r.Context(), route)))
	}
}

func (p *Proxy) tunnel(w http.ResponseWriter, r *http.Request, route egress.Route) {
	remote, err := p.dialer.Dial(r.Context(), route)
	if err != nil {
		fail(w, err)
		return
	}
	defer remote.Close()
	client, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	// A failed write shows again in the copy.
	_, _ = io.WriteString(client, "HTTP/1.1 200 OK\r\n\r\n")
	_, _ = io.CopyN(remote, buffered, int64(buffered.Reader.Buffered()))
	Join(r.Context(), client, remote)
}

// fail answers a refusal with 403, which package managers do not retry.
func fail(w http.ResponseWriter, err error) {
	status := http.StatusBadGateway
	if _, refused := errors.AsType[egress.Refusal](err); refused {
		status = http.StatusForbidden
	}
	http.Error(w, "zettcode's sandbox: "+err.Error(), status)
}

// Join copies both ways until both sides are done or ctx ends, and closes both.
func Join(ctx context.Context, a, b net.Conn) {
	closeBoth := func() { _, _ = a.Close(), b.Close() }
	defer closeBoth()
	defer context.AfterFunc(ctx, closeBoth)()
	relay := func(to, from net.Conn) {
		_, err := io.Copy(to, from)
		if half, ok := to.(interface{ CloseWrite() error }); err != nil || !ok || half.CloseWrite() != nil {
			closeBoth()
		}
	}
	var other sync.WaitGroup
	other.Go(func() { relay(a, b) })
	relay(b, a)
	other.Wait()
}
