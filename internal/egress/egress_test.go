package egress

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strings"
	"testing"
)

// listGate allows some hosts, and notes what it hears.
type listGate struct{ allowed, events []string }

func (g *listGate) String() string { return strings.Join(g.events, ", ") }

func (g *listGate) Refused(host string, _ error) { g.events = append(g.events, "refuse "+host) }

func (g *listGate) Allow(host string) error {
	g.events = append(g.events, "ask "+host)
	if slices.Contains(g.allowed, host) {
		return nil
	}
	return errors.New("no")
}

func TestHostsHaveOneSpelling(t *testing.T) {
	for host, want := range map[string]string{
		"Registry.Example.": "registry.example", "::ffff:192.0.2.1": "192.0.2.1", "2001:DB8::0:1": "2001:db8::1", "a_b.3com": "a_b.3com",
		"": "", "a..b": "", "2130706433": "", "0x7f.1": "", "127.1": "", "1.0x1": "", "fe80::1%eth0": "", "a b": "", "a)*.b": "", "bücher.example": "", "a\x1b.b": "",
	} {
		if got, err := CanonicalHost(host); got != want || (err == nil) != (want != "") {
			t.Errorf("%q: got %q, %v", host, got, err)
		}
	}
}

func TestWhereAddressesLead(t *testing.T) {
	own := []net.Addr{&net.IPNet{IP: net.ParseIP("203.0.113.7")}}
	for want, addresses := range map[reach]string{
		public:    "203.0.113.8 2001:db8::1 64:ff9b::203.0.113.8",
		private:   "10.1.2.3 172.16.0.1 192.168.1.1 100.64.0.1 fd12::1 ::ffff:10.0.0.1 64:ff9b::10.0.0.1 203.0.113.7",
		loopback:  "127.0.0.1 127.9.9.9 ::1 0.0.0.0 :: ::ffff:127.0.0.1",
		linkLocal: "169.254.7.7 fe80::1",
		closed:    "169.254.169.254 169.254.170.2 64:ff9b::169.254.7.7 fd00:ec2::254 100.100.100.200 224.0.0.1 255.255.255.255 0.1.2.3 64:ff9b::127.0.0.1 64:ff9b::169.254.169.254",
	} {
		for address := range strings.FieldsSeq(addresses) {
			if got := reachOf(netip.MustParseAddr(address), own); got != want {
				t.Errorf("%s: got %d, want %d", address, got, want)
			}
		}
	}
}

func TestAnAllowedNameOpensOnlyPublicAddresses(t *testing.T) {
	for _, c := range []struct{ found, used, events string }{
		{"10.0.0.1 127.0.0.1 203.0.113.8", "[203.0.113.8]", ""},
		{"127.0.0.1 169.254.7.7 169.254.169.254", "[]", "refuse a.test"},
		{"10.0.0.1", "[]", "ask 10.0.0.1, refuse a.test"},
		{"10.0.0.9 10.0.0.2", "[10.0.0.2]", "ask 10.0.0.2"},
	} {
		var found []netip.Addr
		for address := range strings.FieldsSeq(c.found) {
			found = append(found, netip.MustParseAddr(address))
		}
		gate := &listGate{allowed: []string{"10.0.0.2", "127.0.0.1", "169.254.169.254"}}
		used, err := new(Dialer).permitted(Route{host: "a.test", gate: gate}, found)
		if fmt.Sprint(used) != c.used || gate.String() != c.events || (err != nil) != (used == nil) {
			t.Errorf("%s: used %v after %q: %v", c.found, used, gate, err)
		}
	}
}
