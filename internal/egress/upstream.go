package egress

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/base64"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"

	socks "golang.org/x/net/proxy"
)

// dialUpstream opens a tunnel through the user's own proxy, which also looks the name up.
func (d *Dialer) dialUpstream(ctx context.Context, r Route) (conn net.Conn, err error) {
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	if strings.HasPrefix(r.upstream.Scheme, "socks") {
		conn, err = dialSOCKS(ctx, r)
	} else {
		conn, err = d.dialHTTP(ctx, r)
	}
	if err != nil {
		return nil, fmt.Errorf("connect to %s through your proxy %s: %w", r.host, r.upstream.Host, err)
	}
	return conn, nil
}

func dialSOCKS(ctx context.Context, r Route) (net.Conn, error) {
	through, err := socks.FromURL(r.upstream, socks.Direct)
	if err != nil {
		return nil, err
	}
	return through.(socks.ContextDialer).DialContext(ctx, "tcp", r.address())
}

func (d *Dialer) dialHTTP(ctx context.Context, r Route) (net.Conn, error) {
	secure, port := r.upstream.Scheme == "https", "80"
	if secure {
		port = "443"
	}
	plain, err := d.Connect(ctx, "tcp", net.JoinHostPort(r.upstream.Hostname(), cmp.Or(r.upstream.Port(), port)))
	if err != nil {
		return nil, err
	}
	defer context.AfterFunc(ctx, func() { _ = plain.Close() })()
	conn := plain
	if secure {
		conn = tls.Client(plain, &tls.Config{ServerName: r.upstream.Hostname()})
	}
	if err := requestTunnel(conn, r); err != nil {
		_ = conn.Close()
		return nil, err
	}
	return conn, nil
}

func requestTunnel(conn net.Conn, r Route) error {
	request := &http.Request{Method: http.MethodConnect, URL: &url.URL{Opaque: r.address()}, Host: r.address(), Header: http.Header{}}
	if user := r.upstream.User; user != nil {
		password, _ := user.Password()
		request.Header.Set("Proxy-Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(user.Username()+":"+password)))
	}
	if err := request.Write(conn); err != nil {
		return err
	}
	response, err := http.ReadResponse(bufio.NewReader(byteReader{io.LimitReader(conn, 64<<10)}), request) //nolint:bodyclose // the body is the tunnel
	if err != nil {
		return err
	}
	if response.StatusCode/100 != 2 {
		return fmt.Errorf("it answers %d %s", response.StatusCode, http.StatusText(response.StatusCode))
	}
	return nil
}

// byteReader reads a byte at a time, so that a buffer takes nothing of what follows the header.
type byteReader struct{ io.Reader }

func (r byteReader) Read(p []byte) (int, error) { return r.Reader.Read(p[:min(len(p), 1)]) }
