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

func (r Refusal) Unwrap() error { return r.error }

// Route is the way to a host that its gate has allowed.
type Route struct {
	host string
	port uint16
	gate Gate
	// upstream is the user's own proxy, if one serves this host.
	upstream *url.URL
	// addresses are set once they have been judged.
	addresses []netip.Addr
}

func (r Route) address() string { return net.JoinHostPort(r.host, strconv.Itoa(int(r.port))) }

// Dialer makes outward connections.
type Dialer struct {
	// Loopback connects to a port of a sandbox's own loopback, which needs no yes. It may be nil.
	Loopback func(port uint16) (net.Conn, error)
	// AskForLocal lets a yes open this machine's loopback and link-local addresses, as it does private ones.
	AskForLocal bool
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

// Port returns the port of an address, or that of its scheme. A CONNECT request has no scheme.
func Port(target *url.URL) (uint16, error) {
	usual := "443"
	if target.Scheme == "http" {
		usual = "80"
	}
	port, err := strconv.ParseUint(cmp.Or(target.Port(), usual), 10, 16)
	if err != nil || !slices.Contains([]string{"", "http", "https"}, target.Scheme) {
		return 0, errors.New("the address has no valid port")
	}
	return uint16(port), nil
}

// LoopbackRoute leads to a port that this process itself offers on the machine's loopback.
func LoopbackRoute(port uint16) Route {
	return Route{host: "127.0.0.1", port: port, addresses: loopbackAddresses()[:1]}
}

func loopbackAddresses() []netip.Addr {
	return []netip.Addr{netip.AddrFrom4([4]byte{127, 0, 0, 1}), netip.IPv6Loopback()}
}

// Route asks the gate before any lookup, since a name can itself carry data out.
func (d *Dialer) Route(target *url.URL, gate Gate) (Route, error) {
	host, err := CanonicalHost(target.Hostname())
	if err != nil {
		return Route{}, Refusal{err}
	}
	port, err := Port(target)
	if err != nil {
		return Route{}, Refusal{err}
	}
	r, reach := Route{host: host, port: port, gate: gate}, reachOfHost(host)
	switch {
	case reach == loopback && d.Loopback != nil:
		return r, nil
	case reach != public && !d.mayAskFor(reach):
		return Route{}, r.refuse(errors.New("it is " + d.neverReached()))
	}
	if err := gate.Allow(host); err != nil {
		return Route{}, Refusal{err}
	}
	// To the user's proxy, loopback is another machine.
	if reach != loopback {
		r.upstream, err = d.upstream(&url.URL{Scheme: cmp.Or(target.Scheme, "https"), Host: r.address()})
	}
	return r, err
}

func (d *Dialer) mayAskFor(reach reach) bool {
	return reach == private || d.AskForLocal && (reach == loopback || reach == linkLocal)
}

func (d *Dialer) neverReached() string {
	if d.AskForLocal {
		return "a cloud's metadata address, or a reserved one"
	}
	return "a loopback, link-local or metadata address"
}

func (r Route) refuse(reason error) error {
	r.gate.Refused(r.host, reason)
	return Refusal{fmt.Errorf("%s is closed: %w", r.host, reason)}
}

// Resolve returns the route with the addresses to use, which may take another yes. [Dialer.Dial] does so if it is not done.
func (d *Dialer) Resolve(ctx context.Context, r Route) (Route, error) {
	if r.upstream != nil || r.addresses != nil {
		return r, nil
	}
	// The yes was to the very address that these spell.
	if address, err := netip.ParseAddr(r.host); err == nil {
		r.addresses = []netip.Addr{address}
		return r, nil
	}
	if IsLoopback(r.host) {
		r.addresses = loopbackAddresses()
		return r, nil
	}
	found, err := d.Lookup(ctx, "ip", r.host)
	if err == nil {
		r.addresses, err = d.permitted(r, found)
	}
	return r, err
}

// Dial connects along a route.
func (d *Dialer) Dial(ctx context.Context, r Route) (net.Conn, error) {
	switch {
	case r.upstream != nil:
		return d.dialUpstream(ctx, r)
	case d.Loopback != nil && IsLoopback(r.host):
		return d.Loopback(r.port)
	}
	r, err := d.Resolve(ctx, r)
	if err != nil {
		return nil, err
	}
	return d.dialAny(ctx, r.addresses, r.port)
}

// permitted picks the addresses to use. The yes to a name covers only public ones: a private one needs its own.
func (d *Dialer) permitted(r Route, addresses []netip.Addr) ([]netip.Addr, error) {
	own, _ := net.InterfaceAddrs()
	var open, askable []netip.Addr
	for _, address := range addresses {
		if reach := reachOf(address, own); reach == public {
			open = append(open, address.Unmap())
		} else if d.mayAskFor(reach) {
			askable = append(askable, address.Unmap())
		}
	}
	switch {
	case len(open) > 0:
		return open, nil
	case len(askable) == 0:
		return nil, r.refuse(errors.New("it leads to " + d.neverReached()))
	}
	// Always the same one, so that the user is asked once.
	address := slices.MinFunc(askable, netip.Addr.Compare)
	if err := r.gate.Allow(address.WithZone("").String()); err != nil {
		return nil, r.refuse(fmt.Errorf("it leads to the private address %s, which needs a rule of its own: %w", address, err))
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
