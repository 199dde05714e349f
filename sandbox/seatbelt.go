package sandbox

import (
	"context"
	"fmt"
	"net"
	"net/netip"
	"strings"
)

// seatbeltBase allows what ordinary programs need. The keychain, other programs' services and every socket stay denied.
// The JVM's launcher asks for kern.grade_cputype in a way that counts as a write, and trustd checks certificates for Go and others.
const seatbeltBase = `(version 1)
(deny default)
(allow process-exec process-fork)
(allow signal (target same-sandbox))
(allow process-info* (target same-sandbox))
(allow sysctl-read)
(deny sysctl-read (sysctl-name-prefix "kern.procargs"))
(allow sysctl-write (sysctl-name "kern.grade_cputype"))
(allow iokit-open (iokit-registry-entry-class "RootDomainUserClient"))
(allow ipc-posix-sem)
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo") (global-name "com.apple.bsd.dirhelper")
  (global-name "com.apple.PowerManagement.control"))
(allow mach-lookup (global-name "com.apple.trustd") (global-name "com.apple.trustd.agent") (global-name "com.apple.TrustEvaluationAgent")
  (global-name "com.apple.ocspd") (global-name "com.apple.SystemConfiguration.configd"))
(allow file-read*)
(deny file-read* (regex #"^/dev/(tty.|r?disk)"))
(allow file-write* (literal "/dev/null") (literal "/dev/zero") (subpath "/dev/fd"))
`

// seatbeltNetwork allows IP sockets and name lookups.
const seatbeltNetwork = `(allow network-outbound (remote ip) (literal "/private/var/run/mDNSResponder"))
(allow network-bind network-inbound (local ip))
(allow system-socket)
(allow mach-lookup (global-name "com.apple.networkd") (global-name "com.apple.SystemConfiguration.DNSConfiguration"))
`

// seatbeltWith has no private network to offer. Each command may connect to one port of the host's loopback, where the proxy listens for it.
func seatbeltWith(program string, policy *Policy) confinement {
	start := func(l launch) error {
		allowed := seatbeltNetwork
		if !policy.options.Network {
			listener, err := net.Listen("tcp4", "127.0.0.1:0")
			if err != nil {
				return fmt.Errorf("start the sandbox's proxy: %w", err)
			}
			context.AfterFunc(l.gate.lifetime, func() { _ = listener.Close() })
			address := netip.MustParseAddrPort(listener.Addr().String())
			l.session.serveProxy(listener, l.cmd.Env)
			l.useProxy(address)
			allowed = fmt.Sprintf("(allow network-outbound (remote tcp \"localhost:%d\"))\n", address.Port())
		}
		if l.terminal != nil {
			allowed += fmt.Sprintf("(allow file-read* file-write* file-ioctl (literal \"/dev/tty\") (literal %q))\n", l.terminal.probe.Name())
		}
		wrap(l.cmd, program, seatbeltArgs(l.view, allowed))
		return l.cmd.Start()
	}
	return confinement{start: start, proxy: true, guards: guardsAll, gaps: []string{"This back end has never been tried on a Mac."}}
}

// seatbeltArgs returns the arguments of sandbox-exec. Paths travel as parameters, so no name can change the profile.
// A later rule overrides an earlier one, and a rule also holds for a path that does not exist yet.
func seatbeltArgs(view view, allowed string) []string {
	var args []string
	parameter := func(path string) string {
		name := fmt.Sprintf("P%d", len(args)/2)
		args = append(args, "-D", name+"="+path)
		return fmt.Sprintf("(param %q)", name)
	}

	var profile strings.Builder
	profile.WriteString(seatbeltBase + allowed)
	rules := view.rules
	fixed := view.existing.pinnedDirs()
	for _, rule := range rules.sorted() {
		format := "(allow file-read* (subpath %[1]s))\n(deny file-write* (subpath %[1]s))\n"
		switch {
		case rule.access == hidden:
			format = "(deny file-read* file-write* (subpath %s))\n"
		case rule.access.writes():
			format = "(allow file-read* file-write* (subpath %s))\n"
			fixed = append(fixed, rule.path)
		}
		fmt.Fprintf(&profile, format, parameter(rule.path))
	}
	for _, dir := range fixed {
		fmt.Fprintf(&profile, "(deny file-write-unlink (literal %s))\n", parameter(dir))
	}
	// The way to a readable path may lead through a hidden directory.
	profile.WriteString("(allow file-read-metadata)\n")
	return append(args, "-p", profile.String(), "--")
}
