package fetch

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"
	"unicode/utf8"

	"github.com/zettcode/zettcode/internal/egress"
	"github.com/zettcode/zettcode/internal/secrets"
)

const madeUpKey = "sk-made+up/0123456789Abcdef"

// network is a client whose every connection ends at one server of the test's, whatever the address.
type network struct {
	*testing.T
	Client
	server  *httptest.Server
	allowed string
	mu      sync.Mutex
	events  []string
}

func newNetwork(t *testing.T, allowed string, settings map[string]string, handler http.HandlerFunc) *network {
	n := &network{T: t, allowed: allowed, server: httptest.NewServer(handler)}
	t.Cleanup(n.server.Close)
	dialer := egress.NewDialer(func(name string) string { return settings[name] })
	dialer.AskForLocal = true
	dialer.Lookup = func(_ context.Context, _, host string) ([]netip.Addr, error) {
		n.note("lookup " + host)
		names := map[string]string{"inner.test": "10.0.0.5", "home.test": "::ffff:127.0.0.1", "link.test": "169.254.7.7", "reserved.test": "224.0.0.1"}
		return []netip.Addr{netip.MustParseAddr(cmp.Or(names[host], "203.0.113.1"))}, nil
	}
	dialer.Connect = func(_ context.Context, _, address string) (net.Conn, error) {
		n.note("dial " + address)
		return net.Dial("tcp", n.server.Listener.Addr().String())
	}
	n.Client = Client{Dialer: dialer, Secrets: secrets.New(madeUpKey), Timeout: time.Minute, OwnServer: func(*url.URL) (uint16, error) { return 0, nil }}
	n.Allow = func(host string, _ *url.URL) error {
		n.note("ask " + host)
		if !slices.Contains(strings.Fields(n.allowed), host) {
			return errors.New("no rule for " + host)
		}
		return nil
	}
	return n
}

func (n *network) note(event string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.events = append(n.events, event)
}

func (n *network) get(text string) (Document, error) {
	n.events = nil
	address, err := ParseURL(text)
	if err != nil {
		return Document{}, err
	}
	return n.Get(n.Context(), address)
}

// expect checks a part of the text or of the error, and all that happened.
func (n *network) expect(address, want, events string) {
	n.Helper()
	document, err := n.get(address)
	if got, happened := fmt.Sprint(document.Text, err), strings.Join(n.events, ", "); !strings.Contains(got, want) || happened != events {
		n.Errorf("%.80s: got %.200q after %q, want %q after %q", address, got, happened, want, events)
	}
}

// echo redirects to the query's "to", or says what it was sent.
func echo(w http.ResponseWriter, r *http.Request) {
	if to := r.FormValue("to"); to != "" {
		w.Header().Set("Set-Cookie", "session=1")
		http.Redirect(w, r, strings.ReplaceAll(to, "KEY", url.QueryEscape(madeUpKey)), http.StatusFound)
		return
	}
	fmt.Fprint(w, "got ", r.Host, " ", r.RequestURI, " ", slices.Sorted(maps.Keys(r.Header)))
}

const reachA = "ask a.test, lookup a.test, dial 203.0.113.1:80"

func TestEachHostIsJudgedBeforeItIsLookedUp(t *testing.T) {
	n := newNetwork(t, "a.test b.test xn--bcher-kva.test", nil, echo)
	n.expect("http://A.test./x?q=a b#f", "got a.test /x?q=a%20b", reachA)
	n.expect("http://no.test/", "no rule for no.test", "ask no.test")
	n.expect("http://bücher.test", "got xn--bcher-kva.test", "ask xn--bcher-kva.test, lookup xn--bcher-kva.test, dial 203.0.113.1:80")
	n.expect("http://a.test/?to=//no.test/x", "it redirects to http://no.test/x: no rule", reachA+", ask no.test")
	n.expect("http://a.test/?to=//B.test:81/x", "got b.test:81 /x [Accept Accept-Encoding Connection User-Agent]", reachA+", ask b.test, lookup b.test, dial 203.0.113.1:81")
	n.expect("http://a.test/?to=file:///etc/hosts", "only http and https", reachA)
	n.expect("http://a.test/?to=//me:word@b.test/", "no credentials", reachA)
	for address, want := range map[string]string{
		"file:///etc/hosts": "use read_file", "./a.html": "not a host name", "": "only http", "http://me@a.test": "no credentials", "http://a.test:99999": "no valid port",
		"http://2130706433/": "not a host name", "http://0x7f.1/": "not a host name", "http://a b/": "not a valid URL", "a.test/" + strings.Repeat("x", maxAddress): "longer than",
	} {
		n.expect(address, want, "")
	}
}

func TestPrivateAddressesNeedTheirOwnYes(t *testing.T) {
	n := newNetwork(t, "a.test inner.test home.test link.test reserved.test 224.0.0.1", nil, echo)
	for host, address := range map[string]string{"inner.test": "10.0.0.5", "home.test": "127.0.0.1", "link.test": "169.254.7.7"} {
		events := fmt.Sprintf("ask %[1]s, lookup %[1]s, ask %s", host, address)
		n.expect("http://"+host, "leads to the private address "+address, events)
		n.expect("http://a.test/?to=//"+address, "no rule for "+address, reachA+", ask "+address)
		n.allowed += " " + address
		n.expect("http://"+host, "got "+host, events+", dial "+address+":80")
	}
	n.expect("http://[::ffff:a00:6]/", "no rule", "ask 10.0.0.6")
	n.expect("http://app.LOCALHOST/", "no rule", "ask app.localhost")
	n.expect("http://reserved.test/", "is closed", "ask reserved.test, lookup reserved.test")
	n.expect("http://224.0.0.1/", "is closed", "")
	n.OwnServer = func(*url.URL) (uint16, error) { return 13000, nil }
	n.expect("localhost:3000/x", "got localhost:3000 /x", "dial 127.0.0.1:13000")
	n.OwnServer = func(*url.URL) (uint16, error) { return 13000, errors.New("a rule denies it") }
	n.expect("localhost:3000/x", "a rule denies it", "")
}

func TestSecretsNeitherLeaveNorArrive(t *testing.T) {
	n := newNetwork(t, "a.test", nil, echo)
	for _, secret := range []string{madeUpKey, url.QueryEscape(madeUpKey), "%zz%73" + madeUpKey[1:], secrets.Marker, url.QueryEscape(secrets.Marker)} {
		n.expect("http://a.test/?q="+secret, "no secret is sent", "")
	}
	n.expect("http://a.test/?to=/x?KEY", "no secret is sent", reachA)

	n = newNetwork(t, "a.test", nil, func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, madeUpKey, strings.Repeat(" ", MaxBytes-len(madeUpKey)-20), madeUpKey)
	})
	if document, err := n.get("http://a.test"); err != nil || strings.TrimSpace(document.Text) != secrets.Marker {
		t.Errorf("got %q, %v", strings.Fields(document.Text), err)
	}
}

func TestTheUsersProxyServesAllButLoopback(t *testing.T) {
	n := newNetwork(t, "a.test 0.0.0.0", map[string]string{"HTTP_PROXY": "proxy.test:3128", "HTTPS_PROXY": "proxy.test:3129"}, func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodConnect {
			w.WriteHeader(http.StatusProxyAuthRequired)
		}
		echo(w, r)
	})
	n.expect("http://a.test/x", "got a.test http://a.test/x", "ask a.test, dial proxy.test:3128")
	n.expect("a.test/x", "Proxy Authentication Required", "ask a.test, dial proxy.test:3129")
	n.expect("http://10.0.0.5/", "no rule", "ask 10.0.0.5")
	n.expect("http://0.0.0.0/x", "got 0.0.0.0 /x", "ask 0.0.0.0, dial 0.0.0.0:80")
}

func TestCertificatesAreChecked(t *testing.T) {
	n := newNetwork(t, "a.test example.com", nil, echo)
	n.server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, r.Proto) }))
	n.server.EnableHTTP2, n.server.Config.ErrorLog = true, log.New(io.Discard, "", 0)
	n.server.StartTLS()
	defer n.server.Close()
	n.tls = n.server.Client().Transport.(*http.Transport).TLSClientConfig
	n.expect("example.com", "HTTP/2.0", "ask example.com, lookup example.com, dial 203.0.113.1:443")
	n.expect("a.test", "certificate is valid for", "ask a.test, lookup a.test, dial 203.0.113.1:443")
}

func TestContent(t *testing.T) {
	for _, c := range []struct{ contentType, body, want string }{
		{"text/html", "<p>a <b>b</b>", "a **b**"},
		{"application/octet-stream", "<html><p>a <b>b</b>", "a **b**"},
		{"text/plain", "<p>a  b\x1b[0m", "<p>a  b\x1b[0m"},
		{"application/json", "\uFEFF{\"a\":\n 1}", "{\"a\":\n 1}"},
		{"video/mp2t", "BMI: number", "BMI: number"},
		{"text/plain; charset=ISO-8859-1", "caf\xe9 \x80", "café €"},
		{"text/plain", "caf\xe9 au lait", "café au lait"},
		{"text/plain; charset=KOI8-R", "\xc4\xc1", "да"},
		{"text/html", "<meta charset='cp1251'>\xe4\xe0", "да"},
		{"text/html", `<meta http-equiv=Content-Type content="text/html; charset=Shift_JIS">` + "\x93\xfa\x96\x7b", "日本"},
		{"text/html; charset=gb2312", "<meta charset=big5>\xd6\xd0", "中"},
		{"text/xml", "<?xml encoding=\"euc-kr\"?>\xc7\xd1", "<?xml encoding=\"euc-kr\"?>한"},
		{"text/plain; charset=utf-8", "\xfe\xff\x00h\x00i", "hi"},
		{"image/png", "\x89PNG\r\n\x1a\n\x00\x00", "it is binary (image/png), and only text is fetched. To use it, download it with a command"},
		{"text/plain", "%PDF-1.7", "it is binary (text/plain), and only text is fetched. To use it, download it with a command"},
	} {
		document, err := newNetwork(t, "a.test", nil, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", c.contentType)
			fmt.Fprint(w, c.body)
		}).get("http://a.test")
		if err != nil {
			document.Text = err.Error()
		}
		if document.Text != c.want {
			t.Errorf("%s %q: got %q, want %q", c.contentType, c.body, document.Text, c.want)
		}
	}
}

func TestLimits(t *testing.T) {
	n := newNetwork(t, "a.test", nil, func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/loop":
			http.Redirect(w, r, "/loop", http.StatusFound)
		case "/stall":
			_ = http.NewResponseController(w).Flush()
			<-r.Context().Done()
		case "/packed":
			w.Header().Set("Content-Encoding", "gzip")
			packed, _ := gzip.NewWriterLevel(w, gzip.BestSpeed)
			// The stream never ends properly, so a reader without a limit fails.
			_, _ = packed.Write(bytes.Repeat([]byte("a"), MaxBytes+1<<20))
			_ = packed.Flush()
		}
	})
	if document, err := n.get("http://a.test/packed"); err != nil || !document.Cut || len(document.Text) > MaxBytes {
		t.Errorf("got %d bytes, cut: %v, %v", len(document.Text), document.Cut, err)
	}
	n.expect("http://a.test/loop", "more than 10 times", strings.Repeat(reachA+", ", maxRedirects)+reachA)
	n.Timeout = 50 * time.Millisecond
	if _, err := n.get("http://a.test/stall"); fmt.Sprint(err) != "it took longer than 50ms" {
		t.Errorf("got %v", err)
	}
}

func TestTheUsersTimeDoesNotCount(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dialer := egress.NewDialer(func(string) string { return "" })
		dialer.Connect = nil
		dialer.Lookup = func(ctx context.Context, _, _ string) ([]netip.Addr, error) { <-ctx.Done(); return nil, ctx.Err() }
		client := Client{Dialer: dialer, Timeout: Timeout, Allow: func(string, *url.URL) error { time.Sleep(time.Hour); return nil }}
		began := time.Now()
		_, err := client.Get(t.Context(), &url.URL{Scheme: "http", Host: "a.test"})
		if took := time.Since(began); took != time.Hour+Timeout || fmt.Sprint(err) != "it took longer than 30s" {
			t.Errorf("after %v: %v", took, err)
		}
	})
}

// The address that the user approves is read back as the same host.
func FuzzParseURL(f *testing.F) {
	f.Add("Bücher.invalid:8080/a b?c=%zz d#e")
	f.Add("http://[::1]/")
	f.Fuzz(func(t *testing.T, text string) {
		address, err := ParseURL(text)
		if err != nil {
			return
		}
		if again, err := url.Parse(address.String()); err != nil || again.Host != address.Host || again.User != nil {
			t.Errorf("%q is shown as %q: %v", text, address, err)
		}
	})
}

// A body becomes UTF-8 if its charset is known, and ASCII without one stays as it is.
func FuzzCharset(f *testing.F) {
	f.Add([]byte("<meta charset='gbk'>\xd6\xd0"), "")
	f.Add([]byte("\xff\xfea\x00"), "Latin-1")
	f.Fuzz(func(t *testing.T, body []byte, header string) {
		charset := charsetOf(body, header, true)
		text, isASCII := decode(body, charset), !bytes.ContainsFunc(body, func(r rune) bool { return r >= utf8.RuneSelf })
		if encodingNamed(charset) != nil && !utf8.ValidString(text) || charset == "" && isASCII && text != string(body) {
			t.Errorf("as %q, it is %q", charset, text)
		}
	})
}
