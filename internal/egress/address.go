package egress

import (
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strings"
)

// reach says where an address leads.
type reach int

const (
	public reach = iota
	// private addresses belong to the user's network, or to this machine.
	private
	loopback
	linkLocal
	// closed addresses are never connected to. A cloud's credentials are served at such.
	closed
)

// CanonicalHost returns the one spelling of a host that rules are matched against.
func CanonicalHost(host string) (string, error) {
	if address, err := netip.ParseAddr(host); err == nil && address.Zone() == "" {
		return address.Unmap().String(), nil
	}
	labels := strings.Split(strings.TrimSuffix(host, "."), ".")
	odd := func(label string) bool {
		return label == "" || strings.Trim(label, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_") != ""
	}
	// Resolvers take 2130706433 and 0x7f.1 for addresses.
	last := strings.ToLower(labels[len(labels)-1])
	if len(host) > 254 || slices.ContainsFunc(labels, odd) || strings.Trim(last, "0123456789") == "" || strings.HasPrefix(last, "0x") {
		return "", fmt.Errorf("%.80q is not a host name or an address", host)
	}
	return strings.ToLower(strings.Join(labels, ".")), nil
}

// IsLoopback reports whether a canonical host spells this machine's loopback.
func IsLoopback(host string) bool { return reachOfHost(host) == loopback }

// IsPublic is false for a canonical host that spells an address of this machine or of the user's network.
func IsPublic(host string) bool {
	address, err := netip.ParseAddr(host)
	if err != nil {
		return !IsLoopback(host)
	}
	own, _ := net.InterfaceAddrs()
	return reachOf(address, own) == public
}

// reachOfHost goes by the spelling of a canonical host, without a lookup.
func reachOfHost(host string) reach {
	if address, err := netip.ParseAddr(host); err == nil {
		return reachOf(address, nil)
	}
	if host == "localhost" || strings.HasSuffix(host, ".localhost") {
		return loopback
	}
	return public
}

// reachOf takes the addresses of this machine's interfaces too.
func reachOf(address netip.Addr, own []net.Addr) reach {
	address = address.Unmap().WithZone("")
	in := func(prefixes ...string) bool {
		return slices.ContainsFunc(prefixes, func(prefix string) bool { return netip.MustParsePrefix(prefix).Contains(address) })
	}
	isOwn := func(other net.Addr) bool {
		network, ok := other.(*net.IPNet)
		return ok && network.IP.Equal(address.AsSlice())
	}
	switch {
	case address.IsLoopback(), address.IsUnspecified():
		return loopback
	case in("64:ff9b::/96"): // NAT64 leads to the IPv4 address in the last four bytes
		if inner := reachOf(netip.AddrFrom4([4]byte(address.AsSlice()[12:])), own); inner != loopback && inner != linkLocal {
			return inner
		}
		return closed
	case address.IsLinkLocalUnicast() && !in("169.254.169.0/24", "169.254.170.0/24", "169.254.0.0/24", "169.254.42.42/32", "fe80::a9fe:a9fe/128"):
		return linkLocal
	case !address.IsGlobalUnicast(), in("0.0.0.0/8", "100.100.100.200/32", "168.63.129.16/32", "fd00:ec2::/32", "fd20:ce::254/128"):
		return closed
	case address.IsPrivate(), in("100.64.0.0/10", "192.0.0.0/24", "64:ff9b:1::/48", "fec0::/10"), slices.ContainsFunc(own, isOwn):
		return private
	}
	return public
}
