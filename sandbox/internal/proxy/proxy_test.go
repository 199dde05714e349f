package proxy

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"testing"

	"go.uber.org/goleak"

	"github.com/zettcode/zettcode/internal/egress"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// recorder is a gate that allows some hosts, and notes all that happens.
type recorder struct {
	allowed []string
	mu      sync.Mutex
	events  []string
}

func (r *recorder) note(words ...string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.events = append(r.events, strings.Join(words, " "))
}

func (r *recorder) String() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return strings.Join(r.events, ", ")
}

func (r *recorder) Allow(host string) error {
	r.note("ask", host)
	if !slices.Contains(r.allowed, host) {
		return errors.New("no rule for " + host)
	}
	return nil
}

func (r *recorder) Refused(host string, _ error) { r.note("refuse", host) }

// fixture is a proxy for which every name leads to one server of the test's.
type fixture struct {
	recorder
	address string
}

func newFixture(t *testing.T, settings map[string]string, own ...string) *fixture {
	f := &fixture{recorder: recorder{allowed: []string{"a.test", "direct.test"}}}
	origin := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, "origin ", r.Host, r.RequestURI, r.Header.Get("Proxy-Authorization"))
	}))
	t.Cleanup(origin.Close)
	p := New(Options{Gate: func(string) egress.Gate { return f }, Getenv: func(name string) string { return settings[name] }})
	t.Cleanup(p.Close)
	p.dialer.Lookup = func(_ context.Context, _, host string) ([]netip.Addr, error) {
		f.note("lookup", host)
		return []netip.Addr{netip.MustParseAddr("203.0.113.1"), netip.MustParseAddr("203.0.113.2")}, nil
	}
	p.dialer.Connect = func(_ context.Context, _, address string) (net.Conn, error) {
		switch {
		case slices.Contains(own, address):
			return net.Dial("tcp", address)
		case strings.HasPrefix(address, "203.0.113.2:"):
			return net.Dial("tcp", origin.Listener.Addr().String())
		}
		return nil, errors.New("unreachable")
	}
	listener := listen(t)
	f.address = listener.Addr().String()
	p.Serve(listener)
	return f
}

func listen(t *testing.T) net.Listener {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	return listener
}

// expect sends a request, and checks all that comes back.
func (f *fixture) expect(t *testing.T, request, events string, wanted ...string) {
	t.Helper()
	f.mu.Lock()
	f.events = nil
	f.mu.Unlock()
	conn, err := net.Dial("tcp", f.address)
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	fmt.Fprint(conn, request)
	answer, _ := io.ReadAll(conn)
	for _, want := range wanted {
		if !strings.Contains(string(answer), want) || f.String() != events {
			t.Errorf("%q: after %q, %q is missing in %q", request, f, want, answer)
		}
	}
}

func get(url string) string {
	return "GET " + url + " HTTP/1.0\r\nHost: other.test\r\nProxy-Authorization: for-the-proxy\r\n\r\n"
}

// tunnelTo does not wait for the tunnel before it sends its request.
func tunnelTo(address string) string {
	return "CONNECT " + address + " HTTP/1.0\r\n\r\nGET /tunnelled HTTP/1.0\r\n\r\n"
}

func TestOnlyAllowedHostsAreLookedUpAndReached(t *testing.T) {
	f := newFixture(t, nil)
	f.expect(t, get("http://a.test/@x%2fy?a;b"), "ask a.test, lookup a.test", "200 OK", "origin a.test/@x%2fy?a;b")
	f.expect(t, tunnelTo("A.test.:443"), "ask a.test, lookup a.test", "200 OK", "origin /tunnelled")
	f.expect(t, get("http://b.test/"), "ask b.test", "403", "no rule for b.test")
	f.expect(t, tunnelTo("b.test:443"), "ask b.test", "403")
	f.expect(t, tunnelTo(f.address), "refuse 127.0.0.1", "403")
	f.expect(t, get("/no-host"), "", "403")
	f.expect(t, tunnelTo("a.test:99999"), "", "403")
}

func TestTheUsersProxyIsUsed(t *testing.T) {
	upstream := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.Header.Get("Proxy-Authorization") != "Basic bWU6bWFkZS11cA==":
			w.WriteHeader(http.StatusProxyAuthRequired)
		case r.Method == http.MethodConnect:
			conn, buffered, _ := http.NewResponseController(w).Hijack()
			defer conn.Close()
			fmt.Fprint(conn, "HTTP/1.1 200 OK\r\n\r\ngreeting from ", r.Host)
			_, _ = http.ReadRequest(buffered.Reader)
		default:
			fmt.Fprint(w, "upstream ", r.RequestURI)
		}
	}))
	defer upstream.Close()
	address := upstream.Listener.Addr().String()
	f := newFixture(t, map[string]string{"http_proxy": "me:made-up@" + address, "HTTPS_PROXY": "http://me:made-up@" + address, "NO_PROXY": "direct.test"}, address)
	f.expect(t, get("http://a.test/x"), "ask a.test", "upstream http://a.test/x")
	f.expect(t, tunnelTo("a.test:443"), "ask a.test", "greeting from a.test:443")
	f.expect(t, tunnelTo("direct.test:443"), "ask direct.test, lookup direct.test", "origin /tunnelled")
	f.expect(t, get("http://b.test/x"), "ask b.test", "403")
	newFixture(t, map[string]string{"ALL_PROXY": address}, address).expect(t, tunnelTo("a.test:443"), "ask a.test", "502", "your proxy "+address, "407")
}

func TestTheUsersProxyCanSpeakSOCKS(t *testing.T) {
	listener := listen(t)
	go func() {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		defer conn.Close()
		greeting, request := make([]byte, 3), make([]byte, 5+len("a.test")+2)
		_, _ = io.ReadFull(conn, greeting)
		fmt.Fprint(conn, "\x05\x00")
		_, _ = io.ReadFull(conn, request)
		fmt.Fprintf(conn, "\x05\x00\x00\x01\x00\x00\x00\x00\x00\x00socks to %s", request[5:11])
		_, _ = http.ReadRequest(bufio.NewReader(conn))
	}()
	newFixture(t, map[string]string{"ALL_PROXY": "socks5h://" + listener.Addr().String()}).expect(t, tunnelTo("a.test:443"), "ask a.test", "socks to a.test")
}

// FuzzRequest opens no socket: each lookup and connection is only noted.
func FuzzRequest(f *testing.F) {
	for _, seed := range []string{get("http://a.test/"), get("http://a.test@b.test:80/"), get("https://A.TEST./"), tunnelTo("a.test:443"), tunnelTo("[::ffff:203.0.113.9]:1"), get("*")} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		request, err := http.ReadRequest(bufio.NewReader(strings.NewReader(text)))
		if err != nil {
			return
		}
		gate := &recorder{allowed: []string{"a.test"}}
		p := New(Options{Gate: func(string) egress.Gate { return gate }, Getenv: func(string) string { return "" }})
		defer p.Close()
		p.dialer.Lookup = func(_ context.Context, _, host string) ([]netip.Addr, error) {
			gate.note("lookup", host)
			return []netip.Addr{netip.MustParseAddr("203.0.113.1")}, nil
		}
		p.dialer.Connect = func(_ context.Context, _, address string) (net.Conn, error) {
			host, _, _ := net.SplitHostPort(address)
			gate.note("connect", host)
			return nil, errors.New("unreachable")
		}
		answer := httptest.NewRecorder()
		p.serve(answer, request.WithContext(context.WithValue(t.Context(), http.LocalAddrContextKey, &net.TCPAddr{})))
		events := gate.String()
		refused := answer.Code == http.StatusForbidden && !strings.Contains(events, ",") && !strings.HasPrefix(events, "lookup") && !strings.HasPrefix(events, "connect")
		if !refused && events != "ask a.test" && events != "ask a.test, lookup a.test, connect 203.0.113.1" {
			t.Errorf("%d after %q", answer.Code, events)
		}
	})
}
