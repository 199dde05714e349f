// Package egress connects to the hosts that the user allows, for the sandbox's proxy and for tools.
// It judges the address that is really dialled, and honours the user's own proxy.
package egress

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/net/http/httpproxy"
)

// Gate decides for the connections of one command or call.
type Gate interface {
	// Allow returns why a host may not be reached, if so. It may wait for the user.
	Allow(host string) error
	// Refused is told of a host that is never connected to.
	Refused(host string, reason error)
}

// Refusal is an error that trying again does not cure.
type Refusal struct{ error }

// Route is the way to a host that its gate has allowed.
type Route struct {
	host string
	port uint16
	gate Gate
	// upstream is the user's own proxy, if one serves this host.
	upstream *url.URL
}

func (r Route) address() string { return net.JoinHostPort(r.host, strconv.Itoa(int(r.port))) }

// Dialer makes outward connections.
type Dialer struct {
	// Loopback connects to a port of a sandbox's own loopback, which needs no yes. It may be nil.
	Loopback func(port uint16) (net.Conn, error)
	// Lookup and Connect are the network.
	Lookup  func(ctx context.Context, network, host string) ([]netip.Addr, error)
	Connect func(ctx context.Context, network, address string) (net.Conn, error)

	upstream func(*url.URL) (*url.URL, error)
}

const connectTimeout = 30 * time.Second

// NewDialer takes the user's proxy settings from getenv.
func NewDialer(getenv func(name string) string) *Dialer {
	setting := func(name string) string { return cmp.Or(getenv(name), getenv(strings.ToLower(name))) }
	all := setting("ALL_PROXY")
	settings := httpproxy.Config{HTTPProxy: cmp.Or(setting("HTTP_PROXY"), all), HTTPSProxy: cmp.Or(setting("HTTPS_PROXY"), all), NoProxy: setting("NO_PROXY")}
	return &Dialer{Lookup: net.DefaultResolver.LookupNetIP, Connect: (&net.Dialer{Timeout: connectTimeout}).DialContext, upstream: settings.ProxyFunc()}
}

// Route asks the gate before any lookup, since a name can itself carry data out.
func (d *Dialer) Route(target *url.URL, gate Gate) (Route, error) {
	host, err := CanonicalHost(target.Hostname())
	if err != nil {
		return Route{}, Refusal{err}
	}
	scheme := cmp.Or(target.Scheme, "https") // CONNECT has none
	port, err := strconv.ParseUint(cmp.Or(target.Port(), map[string]string{"http": "80", "https": "443"}[scheme]), 10, 16)
	if err != nil {
		return Route{}, Refusal{fmt.Errorf("the request for %s has no valid port", host)}
	}
	r := Route{host: host, port: uint16(port), gate: gate}
	switch reach := reachOfHost(host); {
	case reach == loopback && d.Loopback != nil:
		return r, nil
	case reach == loopback, reach == closed:
		return Route{}, r.refuse(errors.New("it is a loopback, link-local or metadata address"))
	}
	if err := gate.Allow(host); err != nil {
		return Route{}, Refusal{err}
	}
	r.upstream, err = d.upstream(&url.URL{Scheme: scheme, Host: r.address()})
	return r, err
}

func (r Route) refuse(reason error) error {
	r.gate.Refused(r.host, reason)
	return Refusal{fmt.Errorf("%s is closed: %w", r.host, reason)}
}

// Dial connects along a route.
func (d *Dialer) Dial(ctx context.Context, r Route) (net.Conn, error) {
	switch {
	case r.upstream != nil:
		return d.dialUpstream(ctx, r)
	case reachOfHost(r.host) == loopback:
		return d.Loopback(r.port)
	}
	addresses, err := d.Lookup(ctx, "ip", r.host)
	if err == nil {
		addresses, err = r.permitted(addresses)
	}
	if err != nil {
		return nil, err
	}
	return d.dialAny(ctx, addresses, r.port)
}

// permitted picks the addresses to use. The yes to a name covers only public ones: a private one needs its own.
func (r Route) permitted(addresses []netip.Addr) ([]netip.Addr, error) {
	own, _ := net.InterfaceAddrs()
	found := map[reach][]netip.Addr{}
	for _, address := range addresses {
		reach := reachOf(address, own)
		found[reach] = append(found[reach], address.Unmap())
	}
	switch {
	case len(found[public]) > 0:
		return found[public], nil
	case len(found[private]) == 0:
		return nil, r.refuse(errors.New("it leads to a loopback, link-local or metadata address"))
	}
	// Always the same one, so that the user is asked once.
	address := slices.MinFunc(found[private], netip.Addr.Compare)
	if address.String() != r.host {
		if err := r.gate.Allow(address.String()); err != nil {
			return nil, r.refuse(fmt.Errorf("it leads to the private address %s, which needs a rule of its own: %w", address, err))
		}
	}
	return []netip.Addr{address}, nil
}

// dialAny connects to the addresses that were checked, never to the name again. One that hangs delays the next only briefly.
func (d *Dialer) dialAny(ctx context.Context, addresses []netip.Addr, port uint16) (net.Conn, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	type attempt struct {
		conn net.Conn
		err  error
	}
	attempts := make(chan attempt)
	try := func(address netip.Addr) {
		conn, err := d.Connect(ctx, "tcp", netip.AddrPortFrom(address, port).String())
		select {
		case attempts <- attempt{conn, err}:
		case <-ctx.Done():
			if err == nil {
				_ = conn.Close()
			}
		}
	}
	var failure error
	for open := 0; open > 0 || len(addresses) > 0; {
		var next <-chan time.Time
		if len(addresses) > 0 {
			go try(addresses[0])
			addresses, open, next = addresses[1:], open+1, time.After(250*time.Millisecond)
		}
		select {
		case done := <-attempts:
			if done.err == nil {
				return done.conn, nil
			}
			failure, open = cmp.Or(failure, done.err), open-1
		case <-next:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	return nil, failure
}
