// Package fetch gets a web page as text for a model, from the hosts that are allowed.
package fetch

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/zettcode/zettcode/internal/egress"
	"github.com/zettcode/zettcode/internal/secrets"
)

// Limits of a fetch.
const (
	// MaxBytes bounds a body after decompression, and again its text.
	MaxBytes     = 10 << 20
	Timeout      = 30 * time.Second
	maxRedirects = 10
)

// Client fetches with GET. It sends no cookies, credentials or referrer.
type Client struct {
	Dialer *egress.Dialer
	// Allow returns nil if a host may be reached for an address. The host is the address's own, or the
	// private IP address that this leads to. It may wait for the user, which does not count as the fetch's time.
	Allow func(host string, address *url.URL) error
	// OwnServer returns the port of this machine's loopback that leads to the session's own server for a loopback address, or 0.
	// It takes the place of Allow for such a server.
	OwnServer func(address *url.URL) (uint16, error)
	// Secrets stay out of addresses and of the text.
	Secrets *secrets.Set
	Timeout time.Duration

	// tls is nil, for the system's roots, except in tests.
	tls *tls.Config
}

// Get takes an address from [ParseURL], and follows redirects.
func (c Client) Get(ctx context.Context, address *url.URL) (Document, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	late := fmt.Errorf("it took longer than %v", c.Timeout)
	g := &gate{allow: c.Allow, deadline: time.Now().Add(c.Timeout), timer: time.AfterFunc(c.Timeout, func() { cancel(late) })}
	defer g.timer.Stop()
	for redirects := range maxRedirects + 1 {
		g.address = address
		document, next, err := c.request(ctx, address, g)
		if err != nil && errors.Is(context.Cause(ctx), late) {
			err = late
		}
		switch {
		case err != nil && redirects > 0:
			return Document{}, fmt.Errorf("it redirects to %.300s: %w", c.Secrets.Redact(address.Redacted()), err)
		case next == nil:
			return document, err
		}
		address = next
	}
	return Document{}, fmt.Errorf("it redirects more than %d times. It may need cookies or a login", maxRedirects)
}

// request returns a document, or where a redirect leads.
func (c Client) request(ctx context.Context, address *url.URL, g *gate) (document Document, next *url.URL, err error) {
	route, err := c.route(ctx, address, g)
	if err != nil {
		return Document{}, nil, err
	}
	transport := c.Dialer.Transport()
	transport.DisableKeepAlives, transport.ForceAttemptHTTP2, transport.MaxResponseHeaderBytes, transport.TLSClientConfig = true, true, 256<<10, c.tls.Clone()
	request := &http.Request{Method: http.MethodGet, URL: address, Header: http.Header{
		"User-Agent": {"zettcode"}, "Accept": {"text/markdown, text/html;q=0.9, */*;q=0.8"},
	}}
	response, err := transport.RoundTrip(request.WithContext(egress.WithRoute(ctx, route)))
	if err != nil {
		return Document{}, nil, err
	}
	defer response.Body.Close()
	if location := response.Header.Get("Location"); response.StatusCode/100 == 3 && location != "" {
		if next, err = address.Parse(location); err == nil && !strings.Contains(location, "#") {
			next.Fragment = address.Fragment
		}
		return Document{}, next, err
	}
	document, err = read(ctx, response, address, c.Secrets)
	return document, nil, err
}

// route does all that may ask the user, before there is a connection.
func (c Client) route(ctx context.Context, address *url.URL, g *gate) (egress.Route, error) {
	if err := errors.Join(RefuseSecrets(address.String(), c.Secrets), normalize(address)); err != nil {
		return egress.Route{}, err
	}
	if egress.IsLoopback(address.Hostname()) {
		resume := g.pause()
		port, err := c.OwnServer(address)
		resume()
		if port != 0 {
			return egress.LoopbackRoute(port), err
		}
	}
	route, err := c.Dialer.Route(address, g)
	if err != nil {
		return egress.Route{}, err
	}
	return c.Dialer.Resolve(ctx, route)
}

// gate stops the fetch's clock while a host is decided on.
type gate struct {
	allow    func(host string, address *url.URL) error
	address  *url.URL
	timer    *time.Timer
	deadline time.Time
}

func (g *gate) pause() (resume func()) {
	left := time.Until(g.deadline)
	g.timer.Stop()
	return func() {
		g.deadline = time.Now().Add(left)
		g.timer.Reset(left)
	}
}

func (g *gate) Allow(host string) error {
	defer g.pause()()
	return g.allow(host, g.address)
}

// Refused has nothing to add to the fetch's error.
func (*gate) Refused(string, error) {}
