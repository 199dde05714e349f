package fetch

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/url"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/idna"

	"github.com/zettcode/zettcode/internal/egress"
	"github.com/zettcode/zettcode/internal/secrets"
)

// maxAddress bounds a URL, as most servers do.
const maxAddress = 8000

// ParseURL returns an address that can be fetched, with its host as rules spell it. The scheme may be left out.
func ParseURL(text string) (*url.URL, error) {
	text = strings.TrimSpace(text)
	if err := RefuseSecrets(text, nil); err != nil {
		return nil, err
	}
	start, _, _ := strings.Cut(text, "/")
	guessed := !strings.HasSuffix(start, ":")
	if guessed {
		text = "https://" + text
	}
	address, err := url.Parse(text)
	if err != nil {
		return nil, fmt.Errorf("it is not a valid URL: %w", errors.Unwrap(err))
	}
	if err := normalize(address); err != nil {
		return nil, err
	}
	if guessed && egress.IsLoopback(address.Hostname()) {
		address.Scheme = "http"
	}
	return address, nil
}

// normalize also refuses an address that is not fetched.
func normalize(address *url.URL) error {
	switch {
	case address.Scheme != "http" && address.Scheme != "https", address.Host == "":
		return errors.New("only http and https URLs are fetched, such as https://example.com/docs. For a file here, use read_file")
	case address.User != nil:
		return errors.New("the URL holds a user name or a password, and no credentials are sent")
	case len(address.String()) > maxAddress:
		return fmt.Errorf("the URL is longer than %d bytes", maxAddress)
	}
	host := address.Hostname()
	if utf8.RuneCountInString(host) != len(host) {
		ascii, _ := idna.Lookup.ToASCII(host) // what is left over is refused next
		host = cmp.Or(ascii, host)
	}
	host, err := egress.CanonicalHost(host)
	if err != nil {
		return err
	}
	address.Host = strings.TrimSuffix(net.JoinHostPort(host, address.Port()), ":")
	address.RawQuery = strings.ReplaceAll(address.RawQuery, " ", "%20")
	return nil
}

// RefuseSecrets looks at an address as it is written, and as a server reads it.
func RefuseSecrets(address string, known *secrets.Set) error {
	for _, text := range []string{address, unescape(address), unescape(strings.ReplaceAll(address, "+", " "))} {
		if secrets.FirstMarker(text) != "" || known.FoundIn(text) {
			return errors.New("the URL holds a secret or its marker, and no secret is sent. Leave it out, or ask the user")
		}
	}
	return nil
}

// unescape goes on after a bad escape, as servers do.
func unescape(address string) string {
	parts := strings.Split(address, "%")
	for i, part := range parts[1:] {
		digits := part[:min(len(part), 2)]
		decoded, err := url.PathUnescape("%" + digits)
		if err != nil {
			decoded = "%" + digits
		}
		parts[i+1] = decoded + part[len(digits):]
	}
	return strings.Join(parts, "")
}
