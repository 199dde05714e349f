package egress

import (
	"context"
	"net"
	"net/http"
	"net/url"
)

type routeKey struct{}

// WithRoute returns the context that a request needs for [Dialer.Transport].
func WithRoute(ctx context.Context, r Route) context.Context {
	return context.WithValue(ctx, routeKey{}, r)
}

func routeOf(ctx context.Context) Route { return ctx.Value(routeKey{}).(Route) }

// Transport returns a new transport that sends each request along the route in its context.
func (d *Dialer) Transport() *http.Transport {
	return &http.Transport{
		Proxy: func(r *http.Request) (*url.URL, error) { return routeOf(r.Context()).upstream, nil },
		DialContext: func(ctx context.Context, _, address string) (net.Conn, error) {
			if route := routeOf(ctx); route.upstream == nil {
				return d.Dial(ctx, route)
			}
			return d.Connect(ctx, "tcp", address)
		},
	}
}
